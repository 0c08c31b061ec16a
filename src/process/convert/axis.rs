//! Which chroma samples a pixel takes along one axis, and how much of each.

use crate::media::color::ChromaFilter;

/// Maps pixels to positions among the chroma samples. Every siting falls on eighths of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    /// Eighths from one pixel to the next.
    step: i32,
    /// Eighths from the first pixel to the first sample.
    offset: i32,
    /// 7 to interpolate, 0 to repeat.
    weight_mask: i32,
    /// 1 if odd and even samples belong to separate fields, otherwise 0.
    field_mask: i32,
    /// Samples along the axis.
    count: i32,
}

/// The two samples around a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Taps {
    pub first: usize,
    pub second: usize,
    /// Eighths of the second.
    pub weight: u8,
}

impl Axis {
    /// For `count` samples, each shared by `1 << shift` pixels and sited `halves` halves along them.
    pub fn new(count: u32, shift: u8, halves: u8, filter: ChromaFilter, is_interlaced: bool) -> Self {
        let field_mask = i32::from(is_interlaced && shift == 1 && count > 1);
        let step = 8 >> shift >> field_mask;
        let (offset, weight_mask) = match filter {
            ChromaFilter::Bilinear => (i32::from(halves) * ((1 << shift) - 1) * step / 2, 7),
            ChromaFilter::Nearest => (0, 0),
        };
        Self { step, offset, weight_mask, field_mask, count: count as i32 }
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    pub fn is_split_by_field(self) -> bool {
        self.field_mask == 1
    }

    /// In eighths, counting the samples of the pixel's own field. Those of the second field start half a sample on.
    fn position(self, pixel: i32) -> i32 {
        pixel * self.step - self.offset - (pixel & self.field_mask) * (self.weight_mask & 4)
    }

    #[inline]
    pub fn taps(self, pixel: usize) -> Taps {
        let (position, field) = (self.position(pixel as i32), pixel as i32 & self.field_mask);
        let last = (self.count - 1 - field) >> self.field_mask;
        let sample = |index: i32| ((index.clamp(0, last) << self.field_mask) + field) as usize;
        let weight = (position & self.weight_mask) as u8;
        Taps { first: sample(position >> 3), second: sample((position >> 3) + 1), weight }
    }

    /// For the first pixels of a block, the weights of the previous, own and next sample. Not for fields.
    pub fn block_weights<const PIXELS: usize>(self) -> [[f32; 3]; PIXELS] {
        std::array::from_fn(|pixel| {
            let position = self.position(pixel as i32);
            let later = (position & self.weight_mask) as f32 / 8.0;
            if position < 0 { [1.0 - later, later, 0.0] } else { [0.0, 1.0 - later, later] }
        })
    }
}
