//! What a wrong type, shift or offset makes of the samples on their way from memory to the matrix.

use crate::media::format::{Model, PixelFormat, Word};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Slip {
    ChromaIgnored,
    /// Chroma's zero is not subtracted.
    ChromaUncentred,
    /// Chroma's zero is taken to be half of the largest code, as `u - 0.5` does in a shader.
    ChromaCentredOnHalf,
    /// It is taken to be one code lower: 127 for 128.
    ChromaCentredLow,
    /// The zero is subtracted in an unsigned type.
    ChromaWrapped,
    /// Chroma is read as a signed type in place of subtracting its zero.
    ChromaSigned,
    /// All samples are read as signed bytes, and then used as they should be.
    SignedBytes,
    /// Deep samples go into the 8-bit formula as they are.
    Unscaled,
    /// Only their low byte does.
    LowByte,
    /// Samples in the high bits of their words are not shifted down, or those in the low bits are.
    Misaligned,
    ByteSwapped,
}

impl Slip {
    pub fn can_happen(self, format: PixelFormat) -> bool {
        match self {
            Self::SignedBytes => format.word == Word::U8,
            Self::Unscaled | Self::LowByte => format.depth() > 8,
            Self::Misaligned => format.word.bytes() == 2 && format.depth() < 16,
            Self::ByteSwapped => format.word.bytes() == 2,
            _ => format.model == Model::Yuv,
        }
    }

    /// The samples for which the right formula gives what the slip gives for these.
    pub fn apply(self, format: PixelFormat, [y, u, v]: [f32; 3]) -> [f32; 3] {
        let power = |bits: u8| (1u32 << bits) as f32;
        let (turn, zero, scale) = (power(format.depth()), power(format.depth() - 1), power(format.depth() - 8));
        let alignment = power(format.components[0].shift);
        let signed = |sample: f32| if sample >= zero { sample - turn } else { sample };
        let change = |sample: f32| match self {
            // Times zero keeps the NaN of a sample that is not there.
            Self::ChromaIgnored => zero + sample * 0.0,
            Self::ChromaUncentred => sample + zero,
            Self::ChromaCentredOnHalf => sample + 0.5,
            Self::ChromaCentredLow => sample + 1.0,
            Self::ChromaWrapped => {
                if sample < zero {
                    sample + turn
                } else {
                    sample
                }
            }
            Self::ChromaSigned => signed(sample) + zero,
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
            _ if format.model == Model::Gray => [change(y), u, v],
            Self::SignedBytes | Self::Unscaled | Self::LowByte | Self::Misaligned | Self::ByteSwapped => {
                [y, u, v].map(change)
            }
            _ => [y, change(u), change(v)],
        }
    }
}
