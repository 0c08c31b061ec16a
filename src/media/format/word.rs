//! The words that samples are stored in.

use half::f16;

/// The unit that is loaded from memory before a sample is shifted out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    U8,
    U16Le,
    U16Be,
    U32Le,
    F16Le,
    F16Be,
    F32Le,
    F32Be,
    F64Le,
}

impl Word {
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16Le | Self::U16Be | Self::F16Le | Self::F16Be => 2,
            Self::U32Le | Self::F32Le | Self::F32Be => 4,
            Self::F64Le => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        !matches!(self, Self::U8 | Self::U16Le | Self::U16Be | Self::U32Le)
    }

    pub const fn is_big_endian(self) -> bool {
        matches!(self, Self::U16Be | Self::F16Be | Self::F32Be)
    }

    /// A float of any size gives the bits of the nearest `f32`.
    #[inline]
    pub fn load(self, bytes: &[u8]) -> u32 {
        match self {
            Self::U8 => bytes[0].into(),
            Self::U16Le => u16::from_le_bytes(first(bytes)).into(),
            Self::U16Be => u16::from_be_bytes(first(bytes)).into(),
            Self::U32Le | Self::F32Le => u32::from_le_bytes(first(bytes)),
            Self::F16Le => f16::from_le_bytes(first(bytes)).to_f32().to_bits(),
            Self::F16Be => f16::from_be_bytes(first(bytes)).to_f32().to_bits(),
            Self::F32Be => u32::from_be_bytes(first(bytes)),
            Self::F64Le => (f64::from_le_bytes(first(bytes)) as f32).to_bits(),
        }
    }

    /// Writes what [`Self::load`] reads.
    #[inline]
    pub fn store(self, bytes: &mut [u8], word: u32) {
        let (bytes, float) = (&mut bytes[..self.bytes()], f32::from_bits(word));
        match self {
            Self::U8 => bytes[0] = word as u8,
            Self::U16Le => bytes.copy_from_slice(&(word as u16).to_le_bytes()),
            Self::U16Be => bytes.copy_from_slice(&(word as u16).to_be_bytes()),
            Self::U32Le | Self::F32Le => bytes.copy_from_slice(&word.to_le_bytes()),
            Self::F16Le => bytes.copy_from_slice(&f16::from_f32(float).to_le_bytes()),
            Self::F16Be => bytes.copy_from_slice(&f16::from_f32(float).to_be_bytes()),
            Self::F32Be => bytes.copy_from_slice(&word.to_be_bytes()),
            Self::F64Le => bytes.copy_from_slice(&f64::from(float).to_le_bytes()),
        }
    }
}

#[inline]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("the row holds the word")
}
