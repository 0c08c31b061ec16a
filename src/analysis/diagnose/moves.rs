//! The moves of the search: each lists the recipes one step from a given one. Choices that can mask each other change
//! together.

use strum::VariantArray;

use super::arithmetic::{Clamping, LumaRange, Overflow, Precision, Rounding};
use super::chroma::{Chroma, FilterKernel};
use super::curve::Srgb;
use super::geometry::{Geometry, INDEXINGS, Part};
use super::memory::{PairIndex, ReadMode};
use super::mistakes::MISTAKES;
use super::problem::Problem;
use super::recipe::Recipe;
use super::sample_fault::SampleFault;
use crate::media::color::{Matrix, Range, Siting};
use crate::media::format::Model;

/// Gives the alternatives to a recipe in one respect.
pub type Move = fn(&Problem, Recipe) -> Vec<Recipe>;

/// Applies `set` to `recipe` for every combination of one of `firsts` and one of `seconds`.
fn cross<A: Copy, B: Copy>(
    recipe: Recipe,
    firsts: &[A],
    seconds: &[B],
    set: impl Fn(&mut Recipe, A, B),
) -> Vec<Recipe> {
    let pairs = firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| (first, second)));
    pairs.map(|(first, second)| recipe.with(|recipe| set(recipe, first, second))).collect()
}

fn swaps(problem: &Problem) -> &'static [bool] {
    if problem.source.format.model == Model::Yuv { &[false, true] } else { &[false] }
}

/// Lists the matrices that a converter might have applied to this source.
fn matrices(problem: &Problem) -> Vec<Matrix> {
    match problem.source.format.model {
        Model::Yuv => Matrix::VARIANTS.to_vec(),
        _ => vec![problem.correct.arithmetic.matrix],
    }
}

/// Varies the vertical flip, and whether the source's chroma and the output are planar or interleaved.
pub fn layouts(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let repackings: &[bool] =
        if problem.source.has_chroma_planes() || problem.source.is_packed_422() { &[false, true] } else { &[false] };
    let sources = cross(recipe, &[false, true], repackings, |recipe, flip, is_repacked| {
        recipe.geometry.flip = flip;
        recipe.reading.is_repacked = is_repacked;
    });
    cross(recipe, &sources, &[false, true], |recipe, source, is_planar| {
        *recipe = source.with(|recipe| recipe.writing.is_planar = is_planar);
    })
}

/// Varies the wrong index, and the shift by one pixel.
pub fn indexings(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let own = recipe.geometry;
    let possible = INDEXINGS.iter().filter(|it| it.of != Part::Chroma || problem.source.format.model == Model::Yuv);
    let indexed = [None].into_iter().chain(possible.map(Some)).map(|indexing| Geometry { indexing, ..own });
    let shifted = [[1, 0], [-1, 0], [0, 1], [0, -1]]
        .map(|[x, y]| Geometry { shift: [own.shift[0] + x, own.shift[1] + y], ..own });
    indexed.chain(shifted).map(|geometry| Recipe { geometry, ..recipe }).collect()
}

/// Varies the wrong coefficients, together with the common matrices and ranges.
pub fn mistakes(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    if problem.source.format.model != Model::Yuv || recipe.arithmetic.fitted.is_some() {
        return Vec::new();
    }
    let ranged =
        cross(recipe, &[Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020], Range::VARIANTS, |recipe, matrix, range| {
            recipe.arithmetic.matrix = matrix;
            recipe.arithmetic.set_range(range);
        });
    let mistakes: Vec<_> = [None].into_iter().chain(MISTAKES.iter().map(Some)).collect();
    cross(recipe, &[&[recipe], &ranged[..]].concat(), &mistakes, |recipe, ranged, mistake| {
        *recipe = ranged.with(|it| it.arithmetic.mistake = mistake);
    })
}

pub fn clampings(_: &Problem, recipe: Recipe) -> Vec<Recipe> {
    Clamping::VARIANTS.iter().map(|&clamping| recipe.with(|it| it.arithmetic.clamping = clamping)).collect()
}

/// Only floats can be unclipped, which is the last variant. They can wrap too, if they were bytes before.
fn overflows(problem: &Problem) -> &'static [Overflow] {
    let all = Overflow::VARIANTS;
    if problem.output.format.is_float() { all } else { &all[..all.len() - 1] }
}

/// Lists the rarer mistakes in reading samples.
pub fn sample_faults(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let source = &problem.source;
    let sample_faults = SampleFault::VARIANTS.iter().filter(|sample_fault| sample_fault.can_happen(source.format));
    let mut recipes: Vec<_> =
        sample_faults.map(|&sample_fault| recipe.with(|it| it.reading.sample_fault = Some(sample_fault))).collect();
    if source.has_chroma_planes() && source.has_chroma_pairs() && source.format.chroma_shift[0] == 1 {
        recipes.extend([PairIndex::Column, PairIndex::HalfColumn].map(|pair_index| Recipe {
            reading: ReadMode { pair_index, is_repacked: false, ..recipe.reading },
            ..recipe
        }));
    }
    recipes
}

pub fn whites(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    // A white that is low by no more than one source code is not a fault.
    [false, problem.depths.output_max() - problem.depths.shifted_white() > problem.depths.one_code()]
        .map(|is_shifted| recipe.with(|it| it.arithmetic.has_shifted_white = is_shifted))
        .into()
}

/// Lists every combination of the faults that change colours beyond recognition, as starting points for a descent.
pub fn coarse_colors(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let mut orders: Vec<_> = problem.output.orders().take(2 * (problem.output.slot_count - 2)).collect();
    if !orders.contains(&recipe.writing.slots) {
        orders.push(recipe.writing.slots);
    }
    let curves = cross(recipe, &[Overflow::Clip, Overflow::Wrap], &Srgb::DISTINCT, |recipe, overflow, srgb| {
        recipe.arithmetic.overflow = overflow;
        recipe.arithmetic.srgb = srgb;
    });
    let ranges = cross(recipe, &curves, Range::VARIANTS, |recipe, curve, range| {
        *recipe = curve;
        recipe.arithmetic.set_range(range);
    });
    let swapped = cross(recipe, &ranges, swaps(problem), |recipe, range, swap| {
        *recipe = range.with(|recipe| recipe.arithmetic.swap_uv = swap);
    });
    cross(recipe, &orders, &swapped, |recipe, slots, color| *recipe = color.with(|recipe| recipe.writing.slots = slots))
}

pub fn channels(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    cross(recipe, &problem.output.orders().collect::<Vec<_>>(), swaps(problem), |recipe, slots, swap| {
        recipe.writing.slots = slots;
        recipe.arithmetic.swap_uv = swap;
    })
}

fn ranges(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let has_chroma = problem.source.format.model == Model::Yuv && recipe.arithmetic.matrix != Matrix::Rgb;
    cross(recipe, LumaRange::VARIANTS, Range::VARIANTS, |recipe, luma, chroma| {
        recipe.arithmetic.luma = luma;
        recipe.arithmetic.chroma_range = if has_chroma { chroma } else { luma.range() };
    })
}

pub fn coefficients(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    cross(recipe, &matrices(problem), &ranges(problem, recipe), |recipe, matrix, range| {
        *recipe = range.with(|recipe| recipe.arithmetic.matrix = matrix);
    })
}

pub fn curves(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    cross(recipe, overflows(problem), Srgb::VARIANTS, |recipe, overflow, srgb| {
        recipe.arithmetic.overflow = overflow;
        recipe.arithmetic.srgb = srgb;
    })
}

pub fn tone_mapping(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    [false, problem.correct.arithmetic.is_tone_mapped]
        .map(|is_on| recipe.with(|it| it.arithmetic.is_tone_mapped = is_on))
        .into()
}

pub fn roundings(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    // These faults move chroma by a code or less. With coarse arithmetic they would fit errors that have other causes.
    if matches!(recipe.reading.sample_fault, Some(SampleFault::ChromaCentredOnHalf | SampleFault::ChromaCentredLow)) {
        return [Rounding::Nearest, Rounding::Truncate]
            .map(|rounding| recipe.with(|it| it.arithmetic.rounding = rounding))
            .into();
    }
    let mut precisions = vec![Precision::Exact];
    for bits in [8].into_iter().chain(Some(problem.depths.source).filter(|&bits| bits > 8)) {
        precisions.extend([Precision::Rounded { bits }, Precision::Truncated { bits }]);
    }
    cross(recipe, Rounding::VARIANTS, &precisions, |recipe, rounding, precision| {
        recipe.arithmetic.rounding = rounding;
        recipe.arithmetic.precision = precision;
    })
}

pub fn filters(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let shift = problem.source.format.chroma_shift;
    // Along an axis that is not subsampled every filter is the same, and so is every siting.
    let shapes = |kernel| match shift {
        [0, 0] => vec![],
        [0, _] | [_, 0] => vec![[kernel; 2]],
        _ => vec![[kernel; 2], [FilterKernel::Nearest, kernel], [kernel, FilterKernel::Nearest]],
    };
    let mut choices = vec![Chroma { is_by_field: !recipe.chroma.is_by_field, ..recipe.chroma }];
    for kernels in FilterKernel::INTERPOLATING.into_iter().chain([FilterKernel::Nearest]).flat_map(shapes) {
        let matters = |axis: usize| shift[axis] > 0 && kernels[axis] != FilterKernel::Nearest;
        let place = |siting: Siting| [0, 1].map(|axis| matters(axis).then(|| siting.halves()[axis]));
        let mut sitings = vec![problem.correct.chroma.siting];
        let is_common = kernels.iter().all(|kernel| matches!(kernel, FilterKernel::Nearest | FilterKernel::Linear))
            || kernels == recipe.chroma.kernels;
        for &siting in if is_common { Siting::VARIANTS } else { &[Siting::Left, Siting::Center] } {
            if sitings.iter().all(|&seen| place(seen) != place(siting)) {
                sitings.push(siting);
            }
        }
        choices.extend(sitings.into_iter().map(|siting| Chroma { kernels, siting, ..recipe.chroma }));
    }
    choices.into_iter().map(|chroma| Recipe { chroma, ..recipe }).collect()
}
