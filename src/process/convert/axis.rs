//! Finds the chroma samples and weights for each pixel along one axis.

use crate::media::color::ChromaFilter;

/// Maps pixels to positions among the chroma samples. Every siting falls on eighths of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    /// Pixels are this many eighths of a sample apart.
    step: i32,
    /// The first sample lies this many eighths after the first pixel.
    offset: i32,
    /// The mask is 7 to interpolate, and 0 to repeat samples.
    weight_mask: i32,
    /// The mask is 1 if odd and even samples belong to separate fields, and otherwise 0.
    field_mask: i32,
    /// The number of chroma samples along the axis.
    count: i32,
}

/// The two samples around a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Taps {
    pub first: usize,
    pub second: usize,
    /// The weight of the second sample, in eighths.
    pub weight: u8,
}

impl Axis {
    /// Describes `count` samples, each shared by a block of `1 << shift` pixels. `halves` is the siting: 0 at the
    /// block's first pixel, 1 at its centre and 2 at its last pixel.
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

    /// Returns a pixel's position in eighths, among the samples of its own field. The samples of the second field start
    /// half a sample later.
    fn position(self, pixel: i32) -> i32 {
        pixel * self.step - self.offset - (pixel & self.field_mask) * (self.weight_mask & 4)
    }

    #[inline]
    pub fn taps(self, pixel: usize) -> Taps {
        let position = self.position(pixel as i32);
        let field = pixel as i32 & self.field_mask;
        let last = (self.count - 1 - field) >> self.field_mask;
        let sample = |index: i32| ((index.clamp(0, last) << self.field_mask) + field) as usize;
        let weight = (position & self.weight_mask) as u8;
        Taps { first: sample(position >> 3), second: sample((position >> 3) + 1), weight }
    }

    /// Returns the weights of the previous, own and next sample for the first pixels of a block. They do not hold for
    /// an axis that is split by field.
    pub fn block_weights<const PIXELS: usize>(self) -> [[f32; 3]; PIXELS] {
        std::array::from_fn(|pixel| {
            let position = self.position(pixel as i32);
            let later = (position & self.weight_mask) as f32 / 8.0;
            if position < 0 { [1.0 - later, later, 0.0] } else { [0.0, 1.0 - later, later] }
        })
    }
}
