//! Models a wrong type, shift or offset that changes the samples between memory and the matrix.

use super::arithmetic::BLACK;
use crate::media::format::{Model, PixelFormat, Word};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum SampleFault {
    ChromaIgnored,
    /// Chroma's zero is not subtracted.
    ChromaUncentred,
    /// Chroma's zero is taken to be half of the largest code, as `u - 0.5` does in a shader.
    ChromaCentredOnHalf,
    /// Chroma's zero is taken to be one code lower: 127 for 128.
    ChromaCentredLow,
    /// The zero is subtracted in an unsigned type.
    ChromaWrapped,
    /// Chroma is read as a signed type in place of subtracting its zero.
    ChromaSigned,
    /// Luma's black level is subtracted in an unsigned type.
    LumaWrapped,
    /// All samples are read as signed bytes, and then used as they should be.
    SignedBytes,
    /// Deep samples go into the 8-bit formula as they are.
    Unscaled,
    /// Only the low byte of deep samples goes into the 8-bit formula.
    LowByte,
    /// Samples in the high bits of their words are not shifted down, or those in the low bits are.
    Misaligned,
    ByteSwapped,
}

impl SampleFault {
    pub fn can_happen(self, format: PixelFormat) -> bool {
        match self {
            Self::SignedBytes => format.word == Word::U8,
            Self::Unscaled | Self::LowByte => format.depth() > 8,
            Self::Misaligned => format.word.bytes() == 2 && format.depth() < 16,
            Self::ByteSwapped => format.word.bytes() == 2,
            _ => format.model == Model::Yuv,
        }
    }

    /// Returns the samples for which the correct formula gives what this fault gives for `[y, u, v]`.
    pub fn apply(self, format: PixelFormat, [y, u, v]: [f32; 3]) -> [f32; 3] {
        let power = |bits: u8| (1u32 << bits) as f32;
        let modulus = power(format.depth());
        let zero = power(format.depth() - 1);
        let scale = power(format.depth() - 8);
        let alignment = power(format.components[0].shift);
        let signed = |sample: f32| if sample >= zero { sample - modulus } else { sample };
        let change = |sample: f32| match self {
            // Multiplying by zero keeps the NaN of a missing sample.
            Self::ChromaIgnored => zero + sample * 0.0,
            Self::ChromaUncentred => sample + zero,
            Self::ChromaCentredOnHalf => sample + 0.5,
            Self::ChromaCentredLow => sample + 1.0,
            Self::ChromaWrapped => {
                if sample < zero {
                    sample + modulus
                } else {
                    sample
                }
            }
            Self::ChromaSigned => signed(sample) + zero,
            Self::LumaWrapped => sample + if sample < BLACK * scale { modulus } else { 0.0 },
            Self::SignedBytes => signed(sample),
            Self::Unscaled => sample * scale,
            Self::LowByte => sample % 256.0 * scale,
            Self::Misaligned if alignment > 1.0 => sample * alignment,
            Self::Misaligned => sample / power(16 - format.depth()),
            Self::ByteSwapped => {
                let word = sample * alignment;
                (word % 256.0 * 256.0 + (word / 256.0).floor()) / alignment
            }
        };
        match self {
            _ if format.model == Model::Gray || self == Self::LumaWrapped => [change(y), u, v],
            Self::SignedBytes | Self::Unscaled | Self::LowByte | Self::Misaligned | Self::ByteSwapped => {
                [y, u, v].map(change)
            }
            _ => [y, change(u), change(v)],
        }
    }
}
