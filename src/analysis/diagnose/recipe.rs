//! A complete model of how a picture was converted, and the ways in which it can differ from the correct one.

use strum::VariantArray;

use super::arithmetic::{Arithmetic, Rounding};
use super::chroma::Chroma;
use super::memory::{ReadMode, WriteMode};

/// Every choice that a converter makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub reading: ReadMode,
    pub chroma: Chroma,
    pub arithmetic: Arithmetic,
    pub writing: WriteMode,
    pub flip: bool,
}

/// One way to differ from the correct conversion. Reports list causes in this order, and faults come before `Chroma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Stride,
    ChromaPlanes,
    ChromaPairs,
    Samples,
    OutputStride,
    OutputPlanes,
    Flip,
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
    Rounding,
    Precision,
}

impl Cause {
    /// A cause that is not a fault is a remark: correct converters differ in it too.
    pub fn is_fault(self) -> bool {
        self < Self::Chroma
    }
}

impl Recipe {
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Returns this recipe with one cause corrected.
    pub fn without(self, cause: Cause, correct: &Self) -> Self {
        let good = &correct.arithmetic;
        self.with(|Self { reading, chroma, arithmetic, writing, flip }| match cause {
            Cause::Stride => {
                reading.stride = None;
                reading.chroma_stride = None;
                reading.rows = None;
            }
            Cause::ChromaPlanes => reading.is_repacked = false,
            Cause::ChromaPairs => reading.splits_pairs = false,
            Cause::Samples => reading.sample_fault = None,
            Cause::OutputStride => writing.stride = None,
            Cause::OutputPlanes => writing.is_planar = correct.writing.is_planar,
            Cause::Flip => *flip = false,
            Cause::Order => writing.slots = correct.writing.slots,
            Cause::SwapUv => arithmetic.swap_uv = false,
            Cause::Coefficients if arithmetic.fitted.is_some() => {
                arithmetic.fitted = None;
                arithmetic.matrix = good.matrix;
                (arithmetic.luma, arithmetic.chroma_range) = (good.luma, good.chroma_range);
            }
            Cause::Matrix if arithmetic.fitted.is_none() => arithmetic.matrix = good.matrix,
            Cause::Range if arithmetic.fitted.is_none() => {
                (arithmetic.luma, arithmetic.chroma_range) = (good.luma, good.chroma_range);
            }
            Cause::Coefficients | Cause::Matrix | Cause::Range => {}
            Cause::White => arithmetic.has_shifted_white = false,
            Cause::Overflow => arithmetic.overflow = good.overflow,
            Cause::ToneMapping => arithmetic.is_tone_mapped = good.is_tone_mapped,
            Cause::Srgb => arithmetic.srgb = good.srgb,
            Cause::Chroma => *chroma = Chroma { siting: chroma.siting, ..correct.chroma },
            // An unknown filter has no siting of its own.
            Cause::Siting if chroma.is_unknown => {}
            Cause::Siting => chroma.siting = correct.chroma.siting,
            Cause::Rounding => {
                arithmetic.rounding = Rounding::Nearest;
                arithmetic.loss = good.loss;
            }
            Cause::Precision => arithmetic.precision = good.precision,
        })
    }

    pub fn causes(self, correct: &Self) -> impl Iterator<Item = Cause> {
        Cause::VARIANTS.iter().copied().filter(move |&cause| self.without(cause, correct) != self)
    }

    pub fn faults(self, correct: &Self) -> impl Iterator<Item = Cause> {
        self.causes(correct).filter(|cause| cause.is_fault())
    }
}
