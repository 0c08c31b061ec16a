//! The thresholds of the search. They are empirical: after changing one, run this module's tests with a large
//! `LUMAPLAY_SEEDS`.
//!
//! A pixel is "missed" when a recipe's result is more than one code from their picture. "Cost" is
//! [`Score::cost`](super::subset::Score::cost), in bits per pixel.

// How many pixels the recipes are tried on.

/// A wrong layout or channel order changes most pixels, so a few pixels are enough to rank the many starting points.
pub const COARSE_PIXELS: usize = 64;
/// A descent tries hundreds of recipes, so it runs on a small subset.
pub const DESCENT_PIXELS: usize = 192;
/// Close recipes differ in only a few pixels, so the final choice needs a larger subset.
pub const FINAL_PIXELS: usize = 1024;
/// This many missed pixels join the subset in each retry, so that a rare fault has weight among the random pixels.
pub const RETRY_PIXELS: usize = 128;

// Shares of missed pixels.

/// A recipe that misses more than this share has not explained the picture. The margin allows for picture edges.
pub const MAX_MISSED: f32 = 0.02;
/// Above this share the search tries rarer faults. A subset only estimates the share, so this is below `MAX_MISSED`.
pub const KEEP_SEARCHING_MISSED: f32 = MAX_MISSED / 2.0;
/// An unknown chroma filter has two free values in each pixel and fits more easily, so it must miss fewer.
pub const UNKNOWN_FILTER_MAX_MISSED: f32 = MAX_MISSED / 4.0;
/// This share is two of `FINAL_PIXELS`, which is too few to justify fitted coefficients or a truncation loss.
pub const NEGLIGIBLE_MISSED: f32 = 0.002;
/// A retry looks for a rare fault, so it is skipped if more than one pixel in this many is missed.
pub const RETRY_MAX_MISSED_ONE_IN: usize = 4;

// Limits on the work.

/// Each retry may evaluate the whole picture, which is the slow step.
pub const MAX_RETRIES: usize = 3;
/// A descent stops when no move helps. This limit on passes over the kinds of move bounds its time.
pub const MAX_DESCENT_PASSES: usize = 5;
/// The coarse ranking can be wrong about close starting points, so this many of the best get a descent.
pub const MAX_DESCENTS: usize = 3;
/// A fit and the choice of chroma filter depend on each other, so they alternate this many times.
pub const REFIT_ROUNDS: usize = 2;
/// Neighbouring recipes share the samples that a subset has cached, so a thread takes at least this many in a row.
pub const MIN_RECIPES_PER_TASK: usize = 8;

// Penalties that make the simpler of two equally good recipes win.

/// A fault counts double, so that their code is not blamed for what a remark explains as well.
pub const FAULT_PENALTY: f32 = 2.0;
/// A remark is the unit of the penalties.
pub const REMARK_PENALTY: f32 = 1.0;
/// An uncommon choice counts less than a remark, since it only has to break ties.
pub const UNCOMMON_PENALTY: f32 = 0.5;
/// Each unit of penalty raises the cost by this share, which decides between recipes that both fit poorly.
pub const RELATIVE_COST_PER_PENALTY: f32 = 0.01;
/// Each unit also adds this many bits, which decides between recipes whose cost is zero.
pub const ABSOLUTE_COST_PER_PENALTY: f32 = 0.004;

// When fitted coefficients replace a standard's. A fit has twelve free values, so it must win clearly.

/// A faulty standard that misses no pixel and costs less than this is nearly exact, so no fit is tried.
pub const NEARLY_EXACT_COST: f32 = 0.2;
/// A fit explains more only if it divides the missed pixels by more than this.
pub const FIT_MISSED_FACTOR: f32 = 4.0;
/// A fit is more exact than a faulty standard only if it divides the cost by more than this.
pub const FIT_COST_FACTOR: f32 = 2.0;
/// A fit whose gains are within this distance of a standard's is that standard with rounded coefficients.
pub const FIT_MIN_DISTANCE: f32 = 0.03;
/// Gains that were rounded to six bits, as libyuv's are, move a result by no more than this many codes.
pub const ROUNDED_GAINS_CODES: f32 = 2.0;
/// FCC or SMPTE 240M is named only if it divides the cost of its common twin by more than this.
pub const RARE_MATRIX_COST_FACTOR: f32 = 4.0;
/// A truncation loss has three free values, so it must bring the missed pixels below this share of what they were.
pub const LOSS_MAX_MISSED_RATIO: f32 = 0.75;

// When the chroma filter is reported as unknown.

/// A fit under the wrong chroma filter is noisy, so its gains count as different only beyond this distance.
pub const UNKNOWN_FILTER_FIT_MIN_DISTANCE: f32 = 0.05;
/// A fit that costs less than this share of the standard's cost shows that the gains are wrong, not the filter.
pub const WRONG_GAINS_COST_RATIO: f32 = 0.75;
/// An unknown filter must divide the far-off pixels by at least this, since any that remain point to a fault.
pub const UNKNOWN_FILTER_FAR_FACTOR: usize = 1000;
/// It must divide the missed pixels by at least this. Some may remain, because it does not model their rounding.
pub const UNKNOWN_FILTER_MISSED_FACTOR: usize = 4;

// When a fault is dropped from the result.

/// If dropping a fault adds less than this share of misses, another filter or rounding may account for them.
pub const REMARKS_MAY_EXPLAIN_MISSED: f32 = 0.25;
/// A fault is dropped if the misses grow by no more than this factor, which may be chance.
pub const DROPPED_FAULT_MISSED_RATIO: f32 = 1.125;
/// Where arithmetic is imprecise, a fault is kept only if dropping it multiplies the largest error by more than this.
pub const PROVEN_FAULT_ERROR_FACTOR: f32 = 2.0;

// What a recipe may leave, and still be named.

/// Sums of shifts, and gains of a few bits, are off by up to this many codes. A larger error has another cause.
pub const NEAR_CODES: f32 = 10.0;
/// A fit whose gains are within this distance of a standard's has that standard's matrix and range.
pub const NEAR_STANDARD_DISTANCE: f32 = 0.12;
