//! Finds the coefficients that a converter really used, by iteratively reweighted least squares.

use std::collections::HashSet;
use std::ops;

use super::arithmetic::{Calculator, Formula, LumaRange, Overflow, Rounding};
use super::moves;
use super::problem::Problem;
use super::recipe::Recipe;
use super::statistics::{OUTLIER_BANDS, least_squares};
use super::subset::PixelSubset;
use crate::media::color::{Matrix, Range};

/// Each channel has four unknowns, which fit any four colours, so a meaningful fit needs more colours than that.
const MIN_COLORS: usize = 6;
/// Truncations lose at most this many 8-bit codes: half a code of each sample through its gain, and half a code of each
/// product.
const MAX_LOSS: f32 = 3.0;
/// Truncations only darken, but a measured loss may be slightly negative through noise. The unit is 8-bit codes.
const MIN_LOSS: f32 = -0.25;
/// Residuals beyond this many 8-bit codes have another cause than truncation, and stay out of the mean loss.
const MAX_LOSS_RESIDUAL: f32 = 2.0 * MAX_LOSS;
/// A real converter's luma gain is near 1. A picture that ignores luma is fitted perfectly by zeros, and is no
/// conversion.
const PLAUSIBLE_LUMA_GAIN: ops::Range<f32> = 0.25..4.0;
/// A fit ignores chroma if all its chroma gains are this many times smaller than 1. Real converters have some above 1.
const NEGLIGIBLE_CHROMA_GAIN_DIVISOR: f32 = 20.0;
/// This is added to the distance from a standard, so that a penalty factor still acts on an exact match.
const DISTANCE_FLOOR: f32 = 1e-3;
/// Swapped chroma and another channel order each multiply the distance by this, so they are named only if they help.
const REORDER_PENALTY: f32 = 2.0;
/// Truncation shows as about half a code missing from every offset.
const TRUNCATION_OFFSET: ops::Range<f32> = -0.75..-0.25;

/// Returns `recipe` with the coefficients that best reproduce their picture, if a converter could have those.
pub fn fit(subset: &PixelSubset<'_>, recipe: Recipe) -> Option<Recipe> {
    let problem = subset.problem;
    let evaluator = problem.evaluator(&recipe);
    let pixels: Vec<_> = (subset.points.iter())
        .map(|&point| (evaluator.calculator.inputs(evaluator.samples(point)), evaluator.theirs(point)))
        .filter(|(inputs, theirs)| inputs.iter().chain(theirs).all(|value| !value.is_nan()))
        .collect();
    let colors: HashSet<_> = pixels.iter().map(|(inputs, _)| inputs.map(|input| input as u32)).collect();
    if colors.len() < MIN_COLORS || recipe.arithmetic.is_tone_mapped || recipe.reading.sample_fault.is_some() {
        return None;
    }
    let max = problem.depths.output_max();
    let mut formula = evaluator.calculator.formula;
    let wraps = !matches!(recipe.arithmetic.overflow, Overflow::Clip | Overflow::Unclipped);
    for channel in 0..3 {
        let unclipped = pixels.iter().filter(|(_, theirs)| 0.0 < theirs[channel] && theirs[channel] < max);
        let known: Vec<_> =
            unclipped.map(|(inputs, theirs)| (*inputs, evaluator.calculator.before_curve(theirs[channel]))).collect();
        for band in OUTLIER_BANDS {
            let residuals = known.iter().map(|&(inputs, theirs)| {
                let residual = theirs - formula.apply(channel, inputs);
                let wrap_count = if wraps { (residual / (max + 1.0)).round() } else { 0.0 };
                (inputs, residual - wrap_count * (max + 1.0))
            });
            let change = least_squares(residuals, formula.origin, band * max / 255.0);
            for (gain, change) in formula.gains[channel].iter_mut().zip(change) {
                *gain += change;
            }
            formula.offsets[channel] += change[3];
        }
    }
    let unit = problem.depths.unit_gain();
    let follows_luma = formula.gains.iter().all(|row| PLAUSIBLE_LUMA_GAIN.contains(&(row[0] / unit)));
    // A fit that ignores chroma cannot say where chroma was read, which may have been past the end of the source.
    let has_chroma =
        formula.gains.iter().any(|row| row[1].abs().max(row[2].abs()) > unit / NEGLIGIBLE_CHROMA_GAIN_DIVISOR);
    (follows_luma && (has_chroma || recipe.reading == problem.correct.reading))
        .then(|| name_nearest(problem, recipe, formula))
}

/// Returns `recipe` with the mean loss of each channel, if truncations can account for that loss.
pub fn fit_loss(subset: &PixelSubset<'_>, recipe: Recipe) -> Option<Recipe> {
    let evaluator = subset.problem.evaluator(&recipe);
    let code = subset.problem.depths.output_max() / 255.0;
    let pixels: Vec<_> = subset
        .points
        .iter()
        .map(|&point| (evaluator.values(evaluator.samples(point)), evaluator.theirs(point)))
        .collect();
    let loss = [0, 1, 2].map(|channel| {
        let residuals = pixels
            .iter()
            .filter_map(|(values, theirs)| evaluator.calculator.residual(values[channel], theirs[channel]));
        let near: Vec<_> = residuals.filter(|residual| residual.abs() < MAX_LOSS_RESIDUAL * code).collect();
        recipe.arithmetic.loss[channel] - near.iter().sum::<f32>() / near.len().max(1) as f32
    });
    let is_truncation = loss.iter().all(|loss| (MIN_LOSS..MAX_LOSS).contains(&(loss / code)));
    is_truncation.then(|| recipe.with(|it| it.arithmetic.loss = loss))
}

/// Returns the Euclidean distance between two recipes' gains, scaled to those of an 8-bit conversion.
pub fn distance(problem: &Problem, a: &Recipe, b: &Recipe) -> f32 {
    let [a, b] = [a, b].map(|recipe| Calculator::new(recipe.arithmetic, problem.depths).formula);
    gains_apart(problem, &a, &b)
}

fn gains_apart(problem: &Problem, a: &Formula, b: &Formula) -> f32 {
    let pairs = a.gains.as_flattened().iter().zip(b.gains.as_flattened());
    let unit = problem.depths.unit_gain();
    pairs.map(|(a, b)| ((a - b) / unit).powi(2)).sum::<f32>().sqrt()
}

/// Names the standard that is nearest to a fit. A fit absorbs channel order and swapped chroma, so this takes them out
/// again where that leaves the coefficients much nearer to a standard's.
fn name_nearest(problem: &Problem, recipe: Recipe, fitted: Formula) -> Recipe {
    // Only the luma gain decides the range. The chroma gains may be anything, and would outweigh it.
    let luma_miss = |range| {
        let standard = Formula::standard(Matrix::Bt709, LumaRange::of(range), range, None, problem.depths);
        fitted.gains.iter().map(|row| (row[0] - standard.gains[0][0]).abs()).sum::<f32>()
    };
    let range = if luma_miss(Range::Limited) < luma_miss(Range::Full) { Range::Limited } else { Range::Full };
    let rearranged = moves::channels(problem, recipe).into_iter().filter_map(|other| {
        let [red, green, blue] = other.writing.slots.map(|slot| recipe.writing.slots.iter().position(|&it| it == slot));
        let rows = [red?, green?, blue?];
        let mut gains = rows.map(|row| fitted.gains[row]);
        if other.arithmetic.swap_uv != recipe.arithmetic.swap_uv {
            for row in &mut gains {
                row.swap(1, 2);
            }
        }
        Some((other, Formula { gains, offsets: rows.map(|row| fitted.offsets[row]), ..fitted }))
    });
    let named = rearranged.flat_map(|(other, formula)| {
        let whole =
            moves::coefficients(problem, other).into_iter().filter(|it| problem.is_likely(it.arithmetic.matrix));
        whole.filter(|it| (it.arithmetic.luma, it.arithmetic.chroma_range) == (LumaRange::of(range), range)).map(
            move |it| {
                let standard = Formula::standard(
                    it.arithmetic.matrix,
                    it.arithmetic.luma,
                    it.arithmetic.chroma_range,
                    None,
                    problem.depths,
                );
                let reorders =
                    i32::from(it.arithmetic.swap_uv) + i32::from(it.writing.slots != problem.correct.writing.slots);
                (
                    (gains_apart(problem, &formula, &standard) + DISTANCE_FLOOR) * REORDER_PENALTY.powi(reorders),
                    it,
                    formula,
                    standard.origin,
                )
            },
        )
    });
    let (_, mut nearest, formula, origin) =
        named.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the fit's own order is one");
    let offsets = [0, 1, 2].map(|channel| formula.apply(channel, origin));
    let is_truncated = offsets.iter().all(|offset| TRUNCATION_OFFSET.contains(offset));
    let offsets = offsets.map(|offset| if is_truncated { offset + 0.5 } else { offset });
    nearest.arithmetic.rounding = if is_truncated { Rounding::Truncate } else { Rounding::Nearest };
    nearest.arithmetic.mistake = None;
    nearest.arithmetic.loss = [0.0; 3];
    nearest.arithmetic.has_shifted_white = false;
    nearest.arithmetic.fitted = Some(Formula { gains: formula.gains, origin, offsets });
    nearest
}
