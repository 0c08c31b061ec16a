//! Look-up tables of the curves. CUDA and the CPU read the same numbers, so neither side's `powf` affects the result.

use super::Curve;
use crate::process::convert::vector::{Block, INTEGER_BIAS, LANES, block};

const LENGTH: usize = 4096;
/// Tables of light are indexed by a float's own high bits: 64 steps to the octave, from 2^-56 up to 2^8.
const DARKEST_BITS: i32 = (127 - 56) << 23;
const FRACTION_BITS: u32 = 17;

/// Each entry is a value and the slope towards the next.
type Table = [[f32; 2]; LENGTH];

pub struct Tables {
    curve: Curve,
    /// The tables are in the order of `enum Table` in `conversion.cuh`.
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
    pub fn light(&self, signal: &Block) -> Block {
        let steps = (LENGTH - 1) as f32;
        let nearest: Block = block!(lane => signal[lane].mul_add(steps, INTEGER_BIAS));
        let beyond: Block = block!(lane => signal[lane].mul_add(steps, INTEGER_BIAS - nearest[lane]));
        let indices = block!(lane => nearest[lane].to_bits().wrapping_sub((beyond[lane] < 0.0).into()));
        let fractions = block!(lane => if beyond[lane] < 0.0 { beyond[lane] + 1.0 } else { beyond[lane] });
        interpolate(&self.tables[0], &indices, &fractions)
    }

    #[inline(always)]
    pub fn hlg_gain(&self, luminance: &Block) -> Block {
        by_light(&self.tables[1], luminance)
    }

    #[inline(always)]
    pub fn tone_gain(&self, light: &Block) -> Block {
        by_light(&self.tables[2], light)
    }

    #[inline(always)]
    pub fn signal(&self, light: &Block) -> Block {
        by_light(&self.tables[3], light)
    }
}

/// Tabulates `value`. `width` is the distance between entries, in the unit that slopes are multiplied by.
fn sample(width: f64, value: impl Fn(usize) -> f64) -> Table {
    let values: Vec<f64> = (0..=LENGTH).map(value).collect();
    std::array::from_fn(|index| [values[index] as f32, ((values[index + 1] - values[index]) / width) as f32])
}

/// Looks up a table that is indexed by light. Negative light reads the first entry.
#[inline(always)]
fn by_light(table: &Table, light: &Block) -> Block {
    let positions: [i32; LANES] = block!(lane => (light[lane].to_bits() as i32).max(DARKEST_BITS) - DARKEST_BITS);
    let fractions = block!(lane => (positions[lane] & ((1 << FRACTION_BITS) - 1)) as f32);
    interpolate(table, &block!(lane => positions[lane] as u32 >> FRACTION_BITS), &fractions)
}

#[inline(always)]
fn interpolate(table: &Table, indices: &[u32; LANES], fractions: &Block) -> Block {
    let entries: [[f32; 2]; LANES] = block!(lane => table[indices[lane] as usize % LENGTH]);
    block!(lane => entries[lane][1].mul_add(fractions[lane], entries[lane][0]))
}
