//! The RGB layouts that a conversion writes.

use crate::base::{Error, Result};
use crate::media::format::{PixelFormat, Size};

/// The bytes of one RGB pixel, in memory order. Alpha is always opaque.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum RgbFormat {
    /// R, G, B.
    Rgb24,
    /// B, G, R.
    Bgr24,
    /// R, G, B, A.
    Rgba,
    /// B, G, R, A: the word `0xAARRGGBB` on a little-endian machine.
    Bgra,
    /// A, R, G, B.
    Argb,
    /// R, G, B at 16 bits each, low byte first.
    Rgb48Le,
}

impl RgbFormat {
    /// The size of a pixel: 3, 4 or 6 bytes.
    pub const fn bytes_per_pixel(self) -> usize {
        match self {
            Self::Rgb24 | Self::Bgr24 => 3,
            Self::Rgba | Self::Bgra | Self::Argb => 4,
            Self::Rgb48Le => 6,
        }
    }

    pub(crate) fn pixel_format(self) -> PixelFormat {
        <&str>::from(self).parse().expect("the table has every output")
    }

    /// The code of white.
    pub(crate) const fn max_code(self) -> u16 {
        if matches!(self, Self::Rgb48Le) { u16::MAX } else { 255 }
    }

    /// Returns the byte offsets of R, G and B within a pixel.
    pub(crate) const fn offsets(self) -> [usize; 3] {
        match self {
            Self::Rgb24 | Self::Rgba => [0, 1, 2],
            Self::Bgr24 | Self::Bgra => [2, 1, 0],
            Self::Argb => [1, 2, 3],
            Self::Rgb48Le => [0, 2, 4],
        }
    }

    /// Reads the R, G and B codes of pixel `x` of a row.
    #[inline]
    pub(crate) fn read(self, row: &[u8], x: usize) -> [u16; 3] {
        let pixel = &row[x * self.bytes_per_pixel()..];
        let [red, green, blue] = self.offsets();
        let code = |at: usize| u16::from_le_bytes([pixel[at], if self == Self::Rgb48Le { pixel[at + 1] } else { 0 }]);
        [code(red), code(green), code(blue)]
    }

    pub(crate) const fn row_bytes(self, size: Size) -> usize {
        size.width() as usize * self.bytes_per_pixel()
    }

    /// Returns the number of bytes from the first pixel to the end of the last. Fails if rows `pitch` apart would
    /// overlap.
    pub(crate) fn span(self, size: Size, pitch: usize) -> Result<usize> {
        let row_bytes = self.row_bytes(size);
        let span = pitch.checked_mul(size.height() as usize - 1).and_then(|above| above.checked_add(row_bytes));
        span.filter(|_| pitch >= row_bytes).ok_or_else(|| {
            Error::Invalid(format!("{pitch} is not a pitch for {size} {self}, whose rows take {row_bytes} bytes"))
        })
    }
}
