//! The operations that every pixel goes through. Each rounds exactly as its counterpart in `conversion.cuh` does.

/// A float of 2^23 or a little more holds an integer in its low bits.
pub const INTEGER_BIAS: f32 = 8_388_608.0;

pub type Matrix3 = [[f32; 3]; 3];

#[inline(always)]
pub fn dot(row: [f32; 3], [x, y, z]: [f32; 3]) -> f32 {
    row[0].mul_add(x, row[1].mul_add(y, row[2] * z))
}

#[inline(always)]
pub fn multiply(matrix: &Matrix3, vector: [f32; 3]) -> [f32; 3] {
    [dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)]
}

#[inline(always)]
pub fn clip([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x.clamp(0.0, 1.0), y.clamp(0.0, 1.0), z.clamp(0.0, 1.0)]
}

#[inline(always)]
pub fn largest([x, y, z]: [f32; 3]) -> f32 {
    x.max(y.max(z))
}

#[inline(always)]
pub fn smallest([x, y, z]: [f32; 3]) -> f32 {
    x.min(y.min(z))
}

/// Rounds a value in 0..1 to the nearest code, which is in the low bits of the result.
#[inline(always)]
pub fn quantize(value: f32, max_code: f32) -> u32 {
    value.mul_add(max_code, INTEGER_BIAS).to_bits()
}

/// What rounding a value in 0..1 to 8 bits leaves over, in fifths of a code, plus 2. It runs from 0 to 4.
#[inline(always)]
pub fn fraction_digit(value: f32) -> u32 {
    let remainder = value.mul_add(255.0, INTEGER_BIAS - value.mul_add(255.0, INTEGER_BIAS));
    // The 8 keeps the sum above the bias, below which floats are no longer whole.
    remainder.mul_add(5.0, INTEGER_BIAS + 8.0 + 2.0).to_bits() & 7
}

/// The number of pixels in a block. A stage that does one operation on a whole block can be vectorised, whereas one
/// pixel's whole path through tables and branches cannot.
pub const LANES: usize = 64;

pub type Block = [f32; LANES];

/// A block of pixels, channel by channel.
#[derive(Clone, Copy)]
pub struct Colors(pub [Block; 3]);

impl Colors {
    #[inline(always)]
    pub fn at(&self, lane: usize) -> [f32; 3] {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, color: [f32; 3]) {
        [self.0[0][lane], self.0[1][lane], self.0[2][lane]] = color;
    }
}

/// Evaluates an expression for each lane into [`Colors`]. A closure would not always be inlined, and so would not be
/// vectorised.
macro_rules! colors {
    ($lane:ident => $color:expr) => {{
        let mut colors = $crate::process::convert::vector::Colors([[0.0; $crate::process::convert::vector::LANES]; 3]);
        for $lane in 0..$crate::process::convert::vector::LANES {
            colors.set($lane, $color);
        }
        colors
    }};
}
pub(super) use colors;

/// Evaluates an expression for each lane into a [`Block`].
macro_rules! block {
    ($lane:ident => $value:expr) => {{
        let mut block = [Default::default(); $crate::process::convert::vector::LANES];
        for ($lane, value) in block.iter_mut().enumerate() {
            *value = $value;
        }
        block
    }};
}
pub(super) use block;
