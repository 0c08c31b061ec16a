//! The few operations that every pixel goes through, each rounding exactly as its twin in `conversion.cuh` does.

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

/// The code nearest to a value in 0..1, in the low bits of the result.
#[inline(always)]
pub fn quantize(value: f32, max_code: f32) -> u32 {
    value.mul_add(max_code, INTEGER_BIAS).to_bits()
}
