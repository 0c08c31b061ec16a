//! Finding the coefficients that a converter really used, by least squares.

use std::collections::HashSet;

use super::arithmetic::{Calculator, Formula, Luma, Overflow, Rounding};
use super::case::{Case, Sample};
use super::moves;
use super::recipe::Recipe;
use crate::media::color::{Matrix, Range};

/// Four unknowns a channel fit any four colours, so it takes more before a fit means anything.
const FEWEST_COLORS: usize = 6;
/// In 8-bit codes: half a code of each sample through its gain, and half a code of each product.
const MOST_LOST: f32 = 3.0;

/// `recipe` with the coefficients that best give their picture, if those could be a converter's.
pub fn fit(sample: &Sample<'_>, recipe: Recipe) -> Option<Recipe> {
    let (case, run) = (sample.case, sample.case.run(&recipe));
    let pixels: Vec<_> = (sample.points.iter())
        .map(|&point| (run.calculator.inputs(run.samples(point)), run.theirs(point)))
        .filter(|(inputs, theirs)| inputs.iter().chain(theirs).all(|value| !value.is_nan()))
        .collect();
    let colors: HashSet<_> = pixels.iter().map(|(inputs, _)| inputs.map(|input| input as u32)).collect();
    if colors.len() < FEWEST_COLORS || recipe.arithmetic.is_tone_mapped || recipe.reading.slip.is_some() {
        return None;
    }
    let (max, mut formula) = (case.depths.output_max(), run.calculator.formula);
    let wraps = recipe.arithmetic.overflow != Overflow::Clip;
    for channel in 0..3 {
        let unclipped = pixels.iter().filter(|(_, theirs)| 0.0 < theirs[channel] && theirs[channel] < max);
        let known: Vec<_> =
            unclipped.map(|(inputs, theirs)| (*inputs, run.calculator.before_curve(theirs[channel]))).collect();
        // Each round trusts a narrower band around the last, which sheds pixels that something else has moved.
        for band in [64.0, 16.0, 4.0, 2.0, 2.0] {
            let residuals = known.iter().map(|&(inputs, theirs)| {
                let residual = theirs - formula.apply(channel, inputs);
                let turns = if wraps { (residual / (max + 1.0)).round() } else { 0.0 };
                (inputs, residual - turns * (max + 1.0))
            });
            let change = least_squares(residuals, formula.origin, band * max / 255.0);
            (0..3).for_each(|input| formula.gains[channel][input] += change[input]);
            formula.offsets[channel] += change[3];
        }
    }
    // A picture that does not follow the luma at all is fitted perfectly by zeros, and is no conversion.
    let unit = max / 255.0 / case.depths.source_scale();
    let follows_luma = formula.gains.iter().all(|row| (0.25..4.0).contains(&(row[0] / unit)));
    // Nor does one that ignores chroma say where chroma was read, which may have been past the end of the source.
    let has_chroma = formula.gains.iter().any(|row| row[1].abs().max(row[2].abs()) > unit / 20.0);
    (follows_luma && (has_chroma || recipe.reading == case.right.reading)).then(|| name_nearest(case, recipe, formula))
}

/// `recipe` with what each channel loses on average, if truncations can account for that: they only ever darken.
pub fn fit_loss(sample: &Sample<'_>, recipe: Recipe) -> Option<Recipe> {
    let (run, code) = (sample.case.run(&recipe), sample.case.depths.output_max() / 255.0);
    let pixels: Vec<_> =
        sample.points.iter().map(|&point| (run.values(run.samples(point)), run.theirs(point))).collect();
    let loss = [0, 1, 2].map(|channel| {
        let lacks =
            pixels.iter().filter_map(|(values, theirs)| run.calculator.shortfall(values[channel], theirs[channel]));
        let near: Vec<_> = lacks.filter(|lack| lack.abs() < 2.0 * MOST_LOST * code).collect();
        recipe.arithmetic.loss[channel] - near.iter().sum::<f32>() / near.len().max(1) as f32
    });
    let is_truncation = loss.iter().all(|loss| (-0.25..MOST_LOST).contains(&(loss / code)));
    is_truncation.then(|| recipe.with(|it| it.arithmetic.loss = loss))
}

/// The change to three gains and an offset that best removes the residuals, with little weight on those past `band`.
fn least_squares(residuals: impl Iterator<Item = ([f32; 3], f32)>, origin: [f32; 3], band: f32) -> [f32; 4] {
    // The diagonal starts above zero, so that a gain which the picture does not exercise stays as it was.
    let mut system: [[f64; 5]; 4] = std::array::from_fn(|i| std::array::from_fn(|j| if i == j { 0.01 } else { 0.0 }));
    for ([y, u, v], residual) in residuals {
        let row = [y - origin[0], u - origin[1], v - origin[2], 1.0, residual].map(f64::from);
        let weight = 1.0 / (1.0 + f64::from(residual / band).powi(2));
        for (equation, factor) in system.iter_mut().zip(row) {
            (0..5).for_each(|j| equation[j] += weight * factor * row[j]);
        }
    }
    // The system is positive definite, so elimination needs no pivoting.
    for i in 0..4 {
        let pivot = system[i].map(|value| value / system[i][i]);
        system = system.map(|equation| std::array::from_fn(|j| equation[j] - equation[i] * pivot[j]));
        system[i] = pivot;
    }
    system.map(|equation| equation[4] as f32)
}

/// How far apart two recipes' gains are, in the units of an 8-bit conversion.
pub fn distance(case: &Case, a: &Recipe, b: &Recipe) -> f32 {
    let [a, b] = [a, b].map(|recipe| Calculator::new(recipe.arithmetic, case.depths).formula);
    gains_apart(case, &a, &b)
}

fn gains_apart(case: &Case, a: &Formula, b: &Formula) -> f32 {
    let pairs = a.gains.as_flattened().iter().zip(b.gains.as_flattened());
    let unit = case.depths.output_max() / 255.0 / case.depths.source_scale();
    pairs.map(|(a, b)| ((a - b) / unit).powi(2)).sum::<f32>().sqrt()
}

/// A fit absorbs channel order and swapped chroma. This takes them out again, where that leaves the
/// coefficients much nearer to a standard's, and names that standard.
fn name_nearest(case: &Case, recipe: Recipe, fitted: Formula) -> Recipe {
    // Luma's gain alone tells the range: chroma's gains would outvote it, though they may be anything.
    let luma_miss = |range| {
        let standard = Formula::standard(Matrix::Bt709, Luma::of(range), range, case.depths);
        fitted.gains.iter().map(|row| (row[0] - standard.gains[0][0]).abs()).sum::<f32>()
    };
    let range = if luma_miss(Range::Limited) < luma_miss(Range::Full) { Range::Limited } else { Range::Full };
    let rearranged = moves::channels(case, recipe).into_iter().filter_map(|other| {
        let [red, green, blue] = other.writing.slots.map(|slot| recipe.writing.slots.iter().position(|&it| it == slot));
        let rows = [red?, green?, blue?];
        let mut gains = rows.map(|row| fitted.gains[row]);
        if other.arithmetic.swap_uv != recipe.arithmetic.swap_uv {
            gains.iter_mut().for_each(|row| row.swap(1, 2));
        }
        Some((other, Formula { gains, offsets: rows.map(|row| fitted.offsets[row]), ..fitted }))
    });
    let named = rearranged.flat_map(|(other, formula)| {
        let whole = moves::coefficients(case, other).into_iter();
        whole.filter(|it| (it.arithmetic.luma, it.arithmetic.chroma_range) == (Luma::of(range), range)).map(move |it| {
            let standard =
                Formula::standard(it.arithmetic.matrix, it.arithmetic.luma, it.arithmetic.chroma_range, case.depths);
            let doubts = i32::from(it.arithmetic.swap_uv) + i32::from(it.writing.slots != case.right.writing.slots);
            ((gains_apart(case, &formula, &standard) + 1e-3) * 2f32.powi(doubts), it, formula, standard.origin)
        })
    });
    let (_, mut nearest, formula, origin) =
        named.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the fit's own order is one");
    // Truncation shows as half a code missing from every offset.
    let offsets = [0, 1, 2].map(|channel| formula.apply(channel, origin));
    let is_truncated = offsets.iter().all(|offset| (-0.75..-0.25).contains(offset));
    let offsets = offsets.map(|offset| if is_truncated { offset + 0.5 } else { offset });
    nearest.arithmetic.rounding = if is_truncated { Rounding::Truncate } else { Rounding::Nearest };
    (nearest.arithmetic.loss, nearest.arithmetic.has_shifted_white) = ([0.0; 3], false);
    nearest.arithmetic.fitted = Some(Formula { gains: formula.gains, origin, offsets });
    nearest
}
