//! The curves as tables. CUDA and the CPU read the same numbers, so neither side's `powf` is involved.

use super::Curve;
use crate::convert::vector::INTEGER_BIAS;

const LENGTH: usize = 4096;
/// Tables of light are indexed by a float's own high bits: 64 steps to the octave, from 2^-56 up to 2^8.
const DARKEST_BITS: i32 = (127 - 56) << 23;
const FRACTION_BITS: u32 = 17;

/// Each entry is a value and the slope towards the next.
type Table = [[f32; 2]; LENGTH];

pub struct Tables {
    curve: Curve,
    /// In the order of `enum Table` in `conversion.cuh`.
    tables: Box<[Table; 4]>,
}

impl Tables {
    pub fn new(curve: Curve) -> Self {
        let light_at =
            |index: usize| f64::from(f32::from_bits(DARKEST_BITS as u32 + ((index as u32) << FRACTION_BITS)));
        let fraction = f64::from(1 << FRACTION_BITS);
        let tables = [
            sample(1.0, |index| curve.light(index as f64 / (LENGTH - 1) as f64)),
            sample(fraction, |index| curve.hlg_gain(light_at(index))),
            sample(fraction, |index| curve.tone_gain(light_at(index))),
            sample(fraction, |index| curve.signal(light_at(index))),
        ];
        Self { curve, tables: Box::new(tables) }
    }

    pub fn curve(&self) -> Curve {
        self.curve
    }

    pub fn entries(&self) -> &[[f32; 2]] {
        self.tables.as_flattened()
    }

    #[inline(always)]
    pub fn light(&self, signal: f32) -> f32 {
        let steps = (LENGTH - 1) as f32;
        let nearest = signal.mul_add(steps, INTEGER_BIAS);
        let beyond = signal.mul_add(steps, INTEGER_BIAS - nearest);
        let is_before = beyond < 0.0;
        let [value, slope] = self.tables[0][nearest.to_bits().wrapping_sub(is_before.into()) as usize % LENGTH];
        slope.mul_add(if is_before { beyond + 1.0 } else { beyond }, value)
    }

    #[inline(always)]
    pub fn hlg_gain(&self, luminance: f32) -> f32 {
        by_light(&self.tables[1], luminance)
    }

    #[inline(always)]
    pub fn tone_gain(&self, light: f32) -> f32 {
        by_light(&self.tables[2], light)
    }

    #[inline(always)]
    pub fn signal(&self, light: f32) -> f32 {
        by_light(&self.tables[3], light)
    }
}

/// `width` is the distance between entries in the unit that slopes are multiplied by.
fn sample(width: f64, value: impl Fn(usize) -> f64) -> Table {
    let values: Vec<f64> = (0..=LENGTH).map(value).collect();
    std::array::from_fn(|index| [values[index] as f32, ((values[index + 1] - values[index]) / width) as f32])
}

/// Negative light reads the first entry.
#[inline(always)]
fn by_light(table: &Table, light: f32) -> f32 {
    let position = (light.to_bits() as i32).max(DARKEST_BITS) - DARKEST_BITS;
    let [value, slope] = table[(position >> FRACTION_BITS) as usize % LENGTH];
    slope.mul_add((position & ((1 << FRACTION_BITS) - 1)) as f32, value)
}
