//! The recipes that lie one step from another. Choices that can mask each other change together.

use strum::VariantArray;

use super::arithmetic::{Luma, Overflow, Precision, Rounding};
use super::case::Case;
use super::chroma::{Chroma, Kernel};
use super::curve::Srgb;
use super::recipe::Recipe;
use super::slip::Slip;
use crate::media::color::{Matrix, Range, Siting};
use crate::media::format::Model;

/// Gives the alternatives to a recipe in one respect.
pub type Move = fn(&Case, Recipe) -> Vec<Recipe>;

/// `recipe` changed in every combination of one of `firsts` and one of `seconds`.
fn cross<A: Copy, B: Copy>(
    recipe: Recipe,
    firsts: &[A],
    seconds: &[B],
    set: impl Fn(&mut Recipe, A, B),
) -> Vec<Recipe> {
    let pairs = firsts.iter().flat_map(|&first| seconds.iter().map(move |&second| (first, second)));
    pairs.map(|(first, second)| recipe.with(|recipe| set(recipe, first, second))).collect()
}

fn swaps(case: &Case) -> &'static [bool] {
    if case.source.format.model == Model::Yuv { &[false, true] } else { &[false] }
}

/// The matrices that somebody might have applied to this source.
pub fn matrices(case: &Case) -> Vec<Matrix> {
    match case.source.format.model {
        Model::Yuv => Matrix::VARIANTS.to_vec(),
        Model::Gray | Model::Rgb => vec![case.right.arithmetic.matrix],
    }
}

/// The gross layouts: which way up, and planes or pixels on either side.
pub fn layouts(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    let repackings: &[bool] =
        if case.source.has_chroma_planes() || case.source.is_packed_422() { &[false, true] } else { &[false] };
    let sources = cross(recipe, &[false, true], repackings, |recipe, flip, is_repacked| {
        (recipe.flip, recipe.reading.is_repacked) = (flip, is_repacked);
    });
    cross(recipe, &sources, &[false, true], |recipe, source, is_planar| {
        *recipe = source.with(|recipe| recipe.writing.is_planar = is_planar);
    })
}

/// The rarer ways to get at the samples wrongly.
pub fn slips(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    let source = &case.source;
    let slips = Slip::VARIANTS.iter().filter(|slip| slip.can_happen(source.format));
    let mut recipes: Vec<_> = slips.map(|&slip| recipe.with(|it| it.reading.slip = Some(slip))).collect();
    if source.has_chroma_planes() && source.has_chroma_pairs() && source.format.chroma_shift[0] == 1 {
        recipes.push(recipe.with(|it| (it.reading.splits_pairs, it.reading.is_repacked) = (true, false)));
    }
    recipes
}

pub fn whites(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    // Within a code of the source, a low white is no fault.
    [false, case.depths.output_max() - case.depths.shifted_white() > case.depths.tolerance()]
        .map(|is_shifted| recipe.with(|it| it.arithmetic.has_shifted_white = is_shifted))
        .into()
}

/// Every combination of the faults that change colours beyond recognition, from which a descent can start.
pub fn gross_colors(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    let mut orders: Vec<_> = case.output.orders().take(2 * (case.output.slot_count - 2)).collect();
    if !orders.contains(&recipe.writing.slots) {
        orders.push(recipe.writing.slots);
    }
    let curves = cross(recipe, &[Overflow::Clip, Overflow::Wrap], &Srgb::DISTINCT, |recipe, overflow, srgb| {
        (recipe.arithmetic.overflow, recipe.arithmetic.srgb) = (overflow, srgb);
    });
    let ranges = cross(recipe, &curves, Range::VARIANTS, |recipe, curve, range| {
        *recipe = curve;
        (recipe.arithmetic.luma, recipe.arithmetic.chroma_range) = (Luma::of(range), range);
    });
    let swapped = cross(recipe, &ranges, swaps(case), |recipe, range, swap| {
        *recipe = range.with(|recipe| recipe.arithmetic.swap_uv = swap);
    });
    cross(recipe, &orders, &swapped, |recipe, slots, color| *recipe = color.with(|recipe| recipe.writing.slots = slots))
}

pub fn channels(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    cross(recipe, &case.output.orders().collect::<Vec<_>>(), swaps(case), |recipe, slots, swap| {
        (recipe.writing.slots, recipe.arithmetic.swap_uv) = (slots, swap);
    })
}

pub fn ranges(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    let has_chroma = case.source.format.model == Model::Yuv && recipe.arithmetic.matrix != Matrix::Rgb;
    cross(recipe, Luma::VARIANTS, Range::VARIANTS, |recipe, luma, chroma| {
        recipe.arithmetic.luma = luma;
        recipe.arithmetic.chroma_range = if has_chroma { chroma } else { luma.range() };
    })
}

pub fn coefficients(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    cross(recipe, &matrices(case), &ranges(case, recipe), |recipe, matrix, range| {
        *recipe = range.with(|recipe| recipe.arithmetic.matrix = matrix);
    })
}

pub fn curves(_: &Case, recipe: Recipe) -> Vec<Recipe> {
    cross(recipe, Overflow::VARIANTS, Srgb::VARIANTS, |recipe, overflow, srgb| {
        (recipe.arithmetic.overflow, recipe.arithmetic.srgb) = (overflow, srgb);
    })
}

pub fn tone_mapping(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    [false, case.right.arithmetic.is_tone_mapped]
        .map(|is_on| recipe.with(|it| it.arithmetic.is_tone_mapped = is_on))
        .into()
}

pub fn roundings(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    // A slip of a code or less, with coarse arithmetic, would fit much that has other causes.
    if matches!(recipe.reading.slip, Some(Slip::ChromaCentredOnHalf | Slip::ChromaCentredLow)) {
        return [Rounding::Nearest, Rounding::Truncate]
            .map(|rounding| recipe.with(|it| it.arithmetic.rounding = rounding))
            .into();
    }
    let mut precisions = vec![Precision::Exact];
    for bits in [8].into_iter().chain(Some(case.depths.source).filter(|&bits| bits > 8)) {
        precisions.extend([Precision::Rounded { bits }, Precision::Truncated { bits }]);
    }
    cross(recipe, Rounding::VARIANTS, &precisions, |recipe, rounding, precision| {
        (recipe.arithmetic.rounding, recipe.arithmetic.precision) = (rounding, precision);
    })
}

pub fn filters(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    let (right, shift) = (case.right.chroma, case.source.format.chroma_shift);
    // Along an axis that is not subsampled every filter is the same, and so is every siting.
    let shapes = |kernel| match shift {
        [0, 0] => vec![],
        [0, _] | [_, 0] => vec![[kernel; 2]],
        _ => vec![[kernel; 2], [Kernel::Nearest, kernel], [kernel, Kernel::Nearest]],
    };
    let mut choices = vec![Chroma { is_by_field: !recipe.chroma.is_by_field, ..recipe.chroma }];
    for kernels in Kernel::INTERPOLATING.into_iter().chain([Kernel::Nearest]).flat_map(shapes) {
        let matters = |axis: usize| shift[axis] > 0 && kernels[axis] != Kernel::Nearest;
        let place = |siting: Siting| [0, 1].map(|axis| matters(axis).then(|| siting.halves()[axis]));
        let mut sitings = vec![right.siting];
        let is_common = kernels.iter().all(|kernel| matches!(kernel, Kernel::Nearest | Kernel::Linear))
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
