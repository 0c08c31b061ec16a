//! The best way to pair a stretch of one input with a stretch of another, by dynamic programming over their signatures.
//!
//! A pair earns [`FULL_MERIT`] if neither of its frames has a clearly better match, and nothing if one has. Skipping
//! frames earns nothing and costs [`GAP_COST`]. So stills, fades and poor encodes, in which many matches are about as
//! good, stay paired by number, and a ruined frame is scored rather than skipped.

use std::sync::Arc;

use rayon::prelude::*;

use super::signature::{Distance, Signature};

const FULL_MERIT: f64 = 4.0;
pub const GAP_COST: f64 = 3.0;
/// An encode is more often cut at its start or its end than in its middle.
const EDGE_GAP_COST: f64 = 2.0;
/// A gap that the timestamps show earns this, which any evidence in the pictures outweighs.
const STAMPED_GAP_MERIT: f64 = 1.0;
/// Costs that differ by less than this are equal, even for placing a gap.
const NOISE: f64 = 0.3;
/// Differences within the margin count this little. That places a gap, and can never add up to one.
const PLACING_WEIGHT: f64 = 0.004;
/// Of equal paths the one with the later gap wins, so that a repeat and not its original is the extra frame.
const LATENESS: f64 = 1e-6;

/// Frames of one input that follow one another.
pub struct Stretch {
    pub signatures: Vec<Arc<Signature>>,
    /// Each frame comes this many of its input's usual frame durations after the one before. It is empty unless
    /// timestamps may explain a gap.
    pub steps: Vec<usize>,
    pub reaches_end: bool,
}

/// Rows are frames of A and columns frames of B, both counted from the start of their stretch.
pub struct Window {
    pub stretches: [Stretch; 2],
    distances: Vec<Distance>,
    /// Each row, and each column, has the place and the cost of its best match.
    best: [Vec<(usize, f64)>; 2],
    /// A match is clearly better if its cost is lower by this.
    margin: f64,
}

impl Window {
    /// Neither stretch is empty.
    pub fn new(stretches: [Stretch; 2], margin: f64) -> Self {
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
        Self { stretches, distances, best, margin }
    }

    pub fn sides(&self) -> [usize; 2] {
        self.stretches.each_ref().map(|stretch| stretch.signatures.len())
    }

    pub fn signatures(&self, pair: [usize; 2]) -> [&Arc<Signature>; 2] {
        [0, 1].map(|side| &self.stretches[side].signatures[pair[side]])
    }

    pub fn distance(&self, [row, column]: [usize; 2]) -> Distance {
        self.distances[row * self.sides()[1] + column]
    }

    pub fn merit(&self, pair: [usize; 2]) -> f64 {
        let excess = self.distance(pair).cost - self.best[0][pair[0]].1.min(self.best[1][pair[1]].1);
        FULL_MERIT
            - (excess - self.margin).clamp(0.0, FULL_MERIT)
            - PLACING_WEIGHT * (excess.min(self.margin) - NOISE).max(0.0)
    }

    /// Whether B's frame matches nothing better than A's or its neighbour, and not only because the window ends there.
    pub fn is_best_match(&self, pair: [usize; 2]) -> bool {
        let (best, [a, b]) = (self.best[1][pair[1]].0, self.signatures(pair));
        let is_cut_off = best + 1 == self.sides()[0] && !self.stretches[0].reaches_end;
        best.abs_diff(pair[0]) <= 1 && !is_cut_off && a.resembles(b) == Some(true)
    }

    /// The pair before `pair` if the timestamps of `side` have a hole here and those of the other input have none.
    fn before_hole(&self, side: usize, pair: [usize; 2]) -> Option<[Option<usize>; 2]> {
        let steps = *self.stretches[side].steps.get(pair[side]).filter(|&&steps| steps > 1)?;
        let (other, mut before) = (pair[1 - side], [None; 2]);
        let passed = self.stretches[1 - side].steps.get((other + 1).checked_sub(steps)?..=other)?;
        before[side] = pair[side].checked_sub(1);
        before[1 - side] = other.checked_sub(steps);
        passed.iter().all(|&steps| steps == 1).then_some(before)
    }

    /// The pairs in order, up to the end of either stretch. Timestamps count only for frames that `longer` has too many.
    pub fn best_path(&self, is_at_start: bool, longer: Option<usize>) -> Vec<[usize; 2]> {
        let [rows, columns] = self.sides();
        // A cell is a pair moved on by one row and one column, and cell 0 stands for the pair before the window.
        let cell = |pair: [Option<usize>; 2]| {
            let [row, column] = pair.map(|at| at.map_or(0, |at| at + 1));
            row * (columns + 1) + column
        };
        let mut totals = vec![(f64::NEG_INFINITY, 0); (rows + 1) * (columns + 1)];
        totals[0].0 = 0.0;
        let better = |a: (f64, usize), b: (f64, usize)| if b.0 > a.0 { b } else { a };
        let mut above = vec![(f64::NEG_INFINITY, 0); columns];
        for row in 0..rows {
            let mut beside = (f64::NEG_INFINITY, 0);
            for (column, above) in above.iter_mut().enumerate() {
                let diagonal = cell([row.checked_sub(1), column.checked_sub(1)]);
                let straight = (totals[diagonal].0, diagonal);
                let (total, from) = better(*above, beside);
                let gap_cost = if is_at_start && from == 0 { EDGE_GAP_COST } else { GAP_COST };
                let mut way = better(straight, (total - gap_cost + LATENESS * (row + column) as f64, from));
                if let Some(from) = longer.and_then(|longer| self.before_hole(1 - longer, [row, column])).map(cell) {
                    way = better(way, (totals[from].0 + STAMPED_GAP_MERIT, from));
                }
                totals[cell([Some(row), Some(column)])] = (way.0 + self.merit([row, column]), way.1);
                (*above, beside) = (better(*above, straight), better(beside, straight));
            }
        }

        let ends = (0..rows).map(|row| [row, columns - 1]).chain((0..columns).map(|column| [rows - 1, column]));
        let ending = |pair: [usize; 2]| {
            let is_over = |side: usize| pair[side] + 1 == self.sides()[side] && self.stretches[side].reaches_end;
            let at = cell(pair.map(Some));
            (totals[at].0 - if is_over(0) == is_over(1) { 0.0 } else { EDGE_GAP_COST }, at)
        };
        let last = ends.map(ending).reduce(better).expect("no stretch is empty").1;
        let cells = std::iter::successors(Some(last), |&at| Some(totals[at].1).filter(|&from| from > 0));
        let mut path: Vec<_> = cells.map(|at| [at / (columns + 1) - 1, at % (columns + 1) - 1]).collect();
        path.reverse();
        path
    }
}
