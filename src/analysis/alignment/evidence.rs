//! Whether the pictures prove a gap. Stills, fades and poor encodes always suggest some.
//!
//! Gains are differences of costs, and so logarithms of ratios of errors.

use super::window::{GAP_COST, QUALITY_SWING, Window};

/// A poor encode lags behind its reference, so a gain from earlier frames of A must be this many times larger.
const LAG_FACTOR: f64 = 3.0;
/// One pair's evidence is capped, so that a single outlier cannot outweigh the rest of a run.
const MOST_EVIDENCE_PER_PAIR: f64 = 2.0 * GAP_COST;

/// What the lengths of the inputs say of a gap.
#[derive(Clone, Copy, PartialEq)]
pub enum Support {
    /// They would end together after it.
    Exact,
    /// They would end nearer together.
    Partial,
    None,
}

impl Support {
    /// The gap skips `shift` frames of A, or if that is negative of B. A has `surplus` more frames left than B.
    fn of(shift: isize, surplus: Option<isize>) -> Self {
        match surplus {
            Some(surplus) if surplus == shift => Self::Exact,
            Some(surplus) if (surplus - shift).abs() < surplus.abs() => Self::Partial,
            // A pipe's length is not known.
            None => Self::Partial,
            _ => Self::None,
        }
    }

    /// A gain below this is no evidence. On real footage, encoding alone gives next to none from later frames of A,
    /// and up to 0.11 from earlier ones.
    fn margin(self) -> f64 {
        match self {
            Self::Exact => 0.04,
            Self::Partial => 0.13,
            Self::None => 0.25,
        }
    }

    /// The evidence that proves a gap.
    pub fn proof(self) -> f64 {
        if self == Self::Exact { GAP_COST / 2.0 } else { GAP_COST }
    }
}

#[derive(Clone, Copy)]
pub struct GapInWindow {
    /// This many frames before it are paired by number.
    pub start: usize,
    pub next_pair: [usize; 2],
}

/// Returns the earliest gap within `reach` that `path` proves, or that is `stamped` and not refuted by the pictures.
pub fn first_proven_gap(
    window: &Window,
    path: &[[usize; 2]],
    reach: usize,
    stamped: Option<GapInWindow>,
    surplus: Option<isize>,
) -> Option<GapInWindow> {
    let shift = |[row, column]: [usize; 2]| row as isize - column as isize;
    let end = window.diagonal().min(reach);
    let mut first = stamped.filter(|gap| {
        gap.start < end
            && evidence(window, &window.run_from(gap.next_pair, reach), Support::Partial) > -Support::Partial.proof()
    });
    for run in path.chunk_by(|&a, &b| shift(a) == shift(b)).filter(|run| shift(run[0]) != 0) {
        let run = surplus.and_then(|surplus| ending_together(window, run, surplus)).unwrap_or_else(|| run.to_vec());
        let (start, support) = (run[0][0].min(run[0][1]), Support::of(shift(run[0]), surplus));
        // Timestamps place a gap better than pictures do.
        let is_new = first.map_or(start < end, |gap| start < gap.start && shift(gap.next_pair) != shift(run[0]));
        if is_new && evidence(window, &run, support) > support.proof() {
            let later = usize::from(is_repeat_first(window, &run));
            first = Some(GapInWindow { start: start + later, next_pair: run[later] });
        }
    }
    first
}

/// How much better the frames of `run`, which follow one another, are paired so than by number. It can be negative.
pub fn evidence(window: &Window, run: &[[usize; 2]], support: Support) -> f64 {
    let skips_b = run[0][1] > run[0][0];
    let margin = support.margin() * if skips_b { LAG_FACTOR } else { 1.0 };
    // In a fade, a wrong range makes the brightness match another frame's.
    let cost =
        |pair| if support == Support::None { window.distance(pair).error.ln() } else { window.distance(pair).cost };
    let gain = |pair, by_number: usize, margin: f64| {
        let gain = if by_number < window.diagonal() { cost([by_number; 2]) - cost(pair) } else { 0.0 };
        (gain.abs() - margin).clamp(0.0, MOST_EVIDENCE_PER_PAIR).copysign(gain)
    };
    let of_pair = |&pair: &[usize; 2]| {
        // B's extra frames show only in how badly they would go with A's, as a slate before a still does.
        let from_skipped = if skips_b && support != Support::None && pair[0] < run[0][1] {
            gain(pair, pair[0], QUALITY_SWING)
        } else {
            0.0
        };
        let total = gain(pair, pair[1], margin) + from_skipped.max(0.0);
        let [a, b] = window.signatures(pair);
        // The dark end of a poorly coded fade is nearer to the wrong frames than to its own, but close to none.
        let is_credible = match support {
            Support::Exact => a.resembles(b) != Some(false),
            _ => {
                a.is_close_to(b)
                    || (pair[1] < window.diagonal() && window.signatures([pair[1]; 2]).iter().all(|it| it.is_flat()))
            }
        };
        if is_credible { total } else { total.min(0.0) }
    };
    run.iter().map(of_pair).sum()
}

/// Returns `run` with the gap that would make the inputs end together, if the pictures fit that about as well.
fn ending_together(window: &Window, run: &[[usize; 2]], surplus: isize) -> Option<Vec<[usize; 2]>> {
    let at = run[0][0].min(run[0][1]);
    let moved =
        run.iter().filter_map(|&[row, column]| Some(([row, column], [column.checked_add_signed(surplus)?, column])));
    let moved: Vec<_> = moved.filter(|&(_, pair)| window.has(pair) && pair[0] >= at).collect();
    let loss: f64 = moved.iter().map(|&(found, pair)| window.distance(pair).cost - window.distance(found).cost).sum();
    let is_same_way = (run[0][0] as isize - run[0][1] as isize).signum() == surplus.signum();
    let first = [at + surplus.max(0) as usize, at + (-surplus).max(0) as usize];
    (is_same_way && 2 * moved.len() >= run.len() && loss < LAG_FACTOR * Support::Exact.margin() * moved.len() as f64)
        .then(|| window.run_from(first, run.len()))
}

/// Whether the frame of B that is skipped before `run` is the original of its first, which should be the extra one.
fn is_repeat_first(window: &Window, run: &[[usize; 2]]) -> bool {
    let [row, column] = run[0];
    let is_copy = || {
        let [skipped, kept] = [row, column].map(|column| window.signatures([row, column])[1]);
        skipped.distance(kept).error <= window.distance(run[0]).error
    };
    run.len() > 1 && column > row && is_copy()
}
