//! The likeliest way to pair a stretch of one input with a stretch of another, by dynamic programming.
//!
//! A pair earns [`FULL_MERIT`] if its frames have no better match, and nothing if they have a far better one. Skipping
//! frames earns nothing and costs [`GAP_COST`], so a ruined frame is scored rather than skipped.

use std::sync::Arc;

use rayon::prelude::*;

use super::signature::{Distance, Signature};

const FULL_MERIT: f64 = 4.0;
pub const GAP_COST: f64 = 2.0;
/// An encode is more often cut at its start or its end than in its middle.
const EDGE_GAP_COST: f64 = 1.0;
/// A frame of A may match another frame of B better by this only because that one is coded better.
pub const QUALITY_SWING: f64 = 1.4;

/// Frames of one input that follow one another.
pub struct Stretch {
    pub signatures: Vec<Arc<Signature>>,
    pub reaches_end: bool,
}

/// Rows are frames of A and columns frames of B, both counted from the start of their stretch.
pub struct Window {
    pub stretches: [Stretch; 2],
    distances: Vec<Distance>,
    /// Each row, and each column, has the place and the cost of its best match.
    best: [Vec<(usize, f64)>; 2],
}

impl Window {
    /// Neither stretch is empty.
    pub fn new(stretches: [Stretch; 2]) -> Self {
        let [a, b] = stretches.each_ref().map(|stretch| &stretch.signatures);
        let distances: Vec<_> = a.par_iter().flat_map_iter(|a| b.iter().map(|b| a.distance(b))).collect();
        let best_of = |first: usize, step: usize, count: usize| {
            let costs = distances[first..].iter().step_by(step).take(count).map(|distance| distance.cost);
            costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("no stretch is empty")
        };
        let best = [
            (0..a.len()).map(|row| best_of(row * b.len(), 1, b.len())).collect(),
            (0..b.len()).map(|column| best_of(column, b.len(), a.len())).collect(),
        ];
        Self { stretches, distances, best }
    }

    pub fn sides(&self) -> [usize; 2] {
        self.stretches.each_ref().map(|stretch| stretch.signatures.len())
    }

    /// How many frames can be paired by number.
    pub fn diagonal(&self) -> usize {
        self.sides()[0].min(self.sides()[1])
    }

    pub fn has(&self, pair: [usize; 2]) -> bool {
        (0..2).all(|side| pair[side] < self.sides()[side])
    }

    /// Up to `count` pairs that follow one another.
    pub fn run_from(&self, first: [usize; 2], count: usize) -> Vec<[usize; 2]> {
        (0..count).map(|step| first.map(|at| at + step)).take_while(|&pair| self.has(pair)).collect()
    }

    pub fn signatures(&self, pair: [usize; 2]) -> [&Arc<Signature>; 2] {
        [0, 1].map(|side| &self.stretches[side].signatures[pair[side]])
    }

    pub fn distance(&self, [row, column]: [usize; 2]) -> Distance {
        self.distances[row * self.sides()[1] + column]
    }

    pub fn resembles(&self, pair: [usize; 2]) -> Option<bool> {
        let [a, b] = self.signatures(pair);
        a.resembles(b)
    }

    pub fn merit(&self, pair: [usize; 2]) -> f64 {
        let best = self.best[1][pair[1]].1.min(self.best[0][pair[0]].1 + QUALITY_SWING);
        (FULL_MERIT - (self.distance(pair).cost - best)).max(0.0)
    }

    /// Whether B's frame matches nothing better than A's or its neighbour, and not only because the window ends there.
    pub fn is_best_match(&self, pair: [usize; 2]) -> bool {
        let best = self.best[1][pair[1]].0;
        let is_cut_off = best + 1 == self.sides()[0] && !self.stretches[0].reaches_end;
        best.abs_diff(pair[0]) <= 1 && !is_cut_off && self.resembles(pair) == Some(true)
    }

    /// The pairs in order, until both stretches have given `horizon` frames or either has no more. Paths with a gap and
    /// without one then have as many pairs.
    pub fn best_path(&self, horizon: usize, is_at_start: bool) -> Vec<[usize; 2]> {
        let [rows, columns] = self.sides();
        // Cells are pairs moved on by one row and one column, and cell 0 stands for the pair before the window.
        let cell = |row: usize, column: usize| row * (columns + 1) + column;
        // Each cell has its total, and the cell before it.
        let mut totals = vec![(f64::NEG_INFINITY, 0); cell(rows, columns) + 1];
        totals[0].0 = 0.0;
        let better = |a: (f64, usize), b: (f64, usize)| if b.0 > a.0 { b } else { a };
        let (mut above, mut last) = (vec![(f64::NEG_INFINITY, 0); columns], (f64::NEG_INFINITY, 0));
        for row in 0..rows {
            let mut beside = (f64::NEG_INFINITY, 0);
            for (column, above) in above.iter_mut().enumerate() {
                let (straight, own) = ((totals[cell(row, column)].0, cell(row, column)), cell(row + 1, column + 1));
                let (total, from) = better(*above, beside);
                let way =
                    better(straight, (total - if is_at_start && from == 0 { EDGE_GAP_COST } else { GAP_COST }, from));
                totals[own] = (way.0 + self.merit([row, column]), way.1);
                (*above, beside) = (better(*above, straight), better(beside, straight));

                let (progress, is_last) = (row.min(column) + 1, [row + 1 == rows, column + 1 == columns]);
                if progress == horizon || (progress < horizon && is_last.contains(&true)) {
                    let [a_ends, b_ends] = [0, 1].map(|side| is_last[side] && self.stretches[side].reaches_end);
                    last = better(last, (totals[own].0 - if a_ends == b_ends { 0.0 } else { EDGE_GAP_COST }, own));
                }
            }
        }
        let cells = std::iter::successors(Some(last.1), |&at| Some(totals[at].1).filter(|&from| from > 0));
        let mut path: Vec<_> = cells.map(|at| [at / (columns + 1) - 1, at % (columns + 1) - 1]).collect();
        path.reverse();
        path
    }
}
