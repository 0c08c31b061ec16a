//! The table of the ways in which a recipe can differ from the correct one.

use super::arithmetic::Rounding;
use super::chroma::Chroma;
use super::memory::PairIndex;
use super::problem::Problem;
use super::recipe::Recipe;
use super::wording::{Words, color, layout, reading};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Stride,
    ChromaPlanes,
    ChromaPairs,
    Samples,
    OutputStride,
    OutputPlanes,
    Flip,
    Mirror,
    Shift,
    Indexing,
    Order,
    SwapUv,
    Coefficients,
    Matrix,
    Range,
    White,
    Overflow,
    ToneMapping,
    Srgb,
    Chroma,
    Siting,
    Clamping,
    Rounding,
    Precision,
    // The rest are no part of a recipe. They are found in what it leaves.
    Frame,
    Unwritten,
    Stray,
    Imprecision,
    Alpha,
    Normalization,
}

/// A cause that is not a fault is a remark: correct converters differ in it too.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Weight {
    Fault,
    Remark,
}

struct CauseRow {
    cause: Cause,
    weight: Weight,
    /// Makes the first recipe like the second, the correct one, in this respect.
    undo: fn(&mut Recipe, &Recipe),
    describe: fn(&Problem, &Recipe) -> Words,
}

const fn fault(cause: Cause, describe: fn(&Problem, &Recipe) -> Words, undo: fn(&mut Recipe, &Recipe)) -> CauseRow {
    CauseRow { cause, weight: Weight::Fault, undo, describe }
}

const fn remark(cause: Cause, describe: fn(&Problem, &Recipe) -> Words, undo: fn(&mut Recipe, &Recipe)) -> CauseRow {
    CauseRow { weight: Weight::Remark, ..fault(cause, describe, undo) }
}

/// The rows are in the order of [`Cause`].
const CAUSES: [CauseRow; 24] = [
    fault(Cause::Stride, reading::stride, |it, _| it.reading = it.reading.with_real_strides()),
    fault(Cause::ChromaPlanes, reading::chroma_planes, |it, _| it.reading.is_repacked = false),
    fault(Cause::ChromaPairs, reading::chroma_pairs, |it, _| it.reading.pair_index = PairIndex::EvenColumn),
    fault(Cause::Samples, reading::sample_fault, |it, _| it.reading.sample_fault = None),
    fault(Cause::OutputStride, layout::output_stride, |it, _| it.writing.stride = None),
    fault(Cause::OutputPlanes, layout::output_planes, |it, good| it.writing.is_planar = good.writing.is_planar),
    fault(Cause::Flip, layout::flip, |it, _| {
        it.geometry.mirror &= !it.geometry.flip;
        it.geometry.flip = false;
    }),
    // Together with a flip, a mirror is a half turn.
    fault(Cause::Mirror, layout::mirror, |it, _| it.geometry.mirror &= it.geometry.flip),
    fault(Cause::Shift, layout::shift, |it, _| it.geometry.shift = [0, 0]),
    fault(Cause::Indexing, layout::indexing, |it, _| it.geometry.indexing = None),
    fault(Cause::Order, layout::order, |it, good| it.writing.slots = good.writing.slots),
    fault(Cause::SwapUv, reading::swap_uv, |it, _| it.arithmetic.swap_uv = false),
    fault(Cause::Coefficients, color::coefficients, |it, good| {
        it.arithmetic.mistake = None;
        if it.arithmetic.fitted.take().is_some() {
            it.arithmetic.matrix = good.arithmetic.matrix;
            it.arithmetic.set_range(good.arithmetic.chroma_range);
        }
    }),
    fault(Cause::Matrix, color::matrix, |it, good| {
        if it.arithmetic.fitted.is_none() {
            it.arithmetic.matrix = good.arithmetic.matrix;
        }
    }),
    fault(Cause::Range, color::range, |it, good| {
        if it.arithmetic.fitted.is_none() {
            it.arithmetic.set_range(good.arithmetic.chroma_range);
        }
    }),
    fault(Cause::White, color::white, |it, _| it.arithmetic.has_shifted_white = false),
    fault(Cause::Overflow, color::overflow, |it, good| it.arithmetic.overflow = good.arithmetic.overflow),
    fault(Cause::ToneMapping, color::tone_mapping, |it, good| {
        it.arithmetic.is_tone_mapped = good.arithmetic.is_tone_mapped
    }),
    fault(Cause::Srgb, color::srgb, |it, good| it.arithmetic.srgb = good.arithmetic.srgb),
    remark(Cause::Chroma, reading::chroma, |it, good| it.chroma = Chroma { siting: it.chroma.siting, ..good.chroma }),
    // An unknown filter has no siting of its own.
    remark(Cause::Siting, reading::siting, |it, good| {
        if !it.chroma.is_unknown {
            it.chroma.siting = good.chroma.siting;
        }
    }),
    remark(Cause::Clamping, color::clamping, |it, good| it.arithmetic.clamping = good.arithmetic.clamping),
    remark(Cause::Rounding, color::rounding, |it, good| {
        it.arithmetic.rounding = Rounding::Nearest;
        it.arithmetic.loss = good.arithmetic.loss;
    }),
    remark(Cause::Precision, color::precision, |it, good| it.arithmetic.precision = good.arithmetic.precision),
];

/// These methods are for the causes that are part of a recipe.
impl Cause {
    pub fn is_fault(self) -> bool {
        CAUSES[self as usize].weight == Weight::Fault
    }

    pub fn describe(self, problem: &Problem, recipe: &Recipe) -> Words {
        (CAUSES[self as usize].describe)(problem, recipe)
    }
}

impl Recipe {
    /// Returns this recipe with one cause corrected.
    pub fn without(self, cause: Cause, correct: &Self) -> Self {
        self.with(|it| (CAUSES[cause as usize].undo)(it, correct))
    }

    pub fn causes(self, correct: &Self) -> impl Iterator<Item = Cause> {
        CAUSES.iter().map(|row| row.cause).filter(move |&cause| self.without(cause, correct) != self)
    }

    pub fn faults(self, correct: &Self) -> impl Iterator<Item = Cause> {
        self.causes(correct).filter(|cause| cause.is_fault())
    }
}

#[test]
fn each_row_is_in_its_causes_place() {
    assert!(CAUSES.iter().enumerate().all(|(place, row)| row.cause as usize == place));
    assert_eq!(CAUSES.len(), Cause::Frame as usize);
}
