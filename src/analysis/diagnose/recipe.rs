//! One complete account of how a picture was converted, and the ways it can differ from the right one.

use strum::VariantArray;

use super::arithmetic::{Arithmetic, Rounding};
use super::chroma::Chroma;
use super::memory::{Reading, Writing};

/// Every choice that a converter makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub reading: Reading,
    pub chroma: Chroma,
    pub arithmetic: Arithmetic,
    pub writing: Writing,
    pub flip: bool,
}

/// One way to differ from the right conversion, in the order that reports list them.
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
    /// Good converters differ in the rest, which only earn a remark.
    pub fn is_fault(self) -> bool {
        self < Self::Chroma
    }
}

impl Recipe {
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// This recipe with one matter put right.
    pub fn without(self, cause: Cause, right: &Self) -> Self {
        let good = &right.arithmetic;
        self.with(|Self { reading, chroma, arithmetic, writing, flip }| match cause {
            Cause::Stride => (reading.stride, reading.chroma_stride, reading.rows) = (None, None, None),
            Cause::ChromaPlanes => reading.is_repacked = false,
            Cause::ChromaPairs => reading.splits_pairs = false,
            Cause::Samples => reading.slip = None,
            Cause::OutputStride => writing.stride = None,
            Cause::OutputPlanes => writing.is_planar = right.writing.is_planar,
            Cause::Flip => *flip = false,
            Cause::Order => writing.slots = right.writing.slots,
            Cause::SwapUv => arithmetic.swap_uv = false,
            Cause::Coefficients if arithmetic.fitted.is_some() => {
                (arithmetic.fitted, arithmetic.matrix) = (None, good.matrix);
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
            Cause::Chroma => *chroma = Chroma { siting: chroma.siting, ..right.chroma },
            // An unknown filter has no siting of its own.
            Cause::Siting if chroma.is_unknown => {}
            Cause::Siting => chroma.siting = right.chroma.siting,
            Cause::Rounding => (arithmetic.rounding, arithmetic.loss) = (Rounding::Nearest, good.loss),
            Cause::Precision => arithmetic.precision = good.precision,
        })
    }

    pub fn causes(self, right: &Self) -> impl Iterator<Item = Cause> {
        Cause::VARIANTS.iter().copied().filter(move |&cause| self.without(cause, right) != self)
    }

    pub fn faults(self, right: &Self) -> impl Iterator<Item = Cause> {
        self.causes(right).filter(|cause| cause.is_fault())
    }
}
