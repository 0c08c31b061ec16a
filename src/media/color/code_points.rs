//! Conversion from the ITU-T H.273 code points that bitstreams and containers use for colour.

use super::{ColorTags, Light, Matrix, Origin, Primaries, Range, Siting, Transfer};

/// The code points in a header. Each is optional.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodePoints {
    /// `ColourPrimaries`, `TransferCharacteristics` and `MatrixCoefficients`.
    pub description: Option<[u32; 3]>,
    pub is_full_range: Option<bool>,
    /// `Chroma420SampleLocType`.
    pub chroma_location: Option<u32>,
}

/// This code point means "unspecified" for primaries, transfer and matrix alike.
pub const UNSPECIFIED: u32 = 2;

impl CodePoints {
    /// Converts to tags. A reserved code point leaves its tag unset.
    pub fn tags(self) -> ColorTags {
        use Siting::{Bottom, BottomLeft, Center, Left, Top, TopLeft};
        let [primaries, transfer, matrix] = self.description.unwrap_or([UNSPECIFIED; 3]);
        let matrix = matrix_of(matrix);
        let range = self.is_full_range.map(|is_full| if is_full { Range::Full } else { Range::Limited });
        let sitings = [Left, Center, TopLeft, Top, BottomLeft, Bottom];
        let siting = self.chroma_location.and_then(|code| sitings.get(code as usize).copied());
        ColorTags {
            matrix: matrix.unwrap_or(None).map(|matrix| Origin::Stream.says(matrix)),
            unsupported_matrix: matrix.err(),
            range: range.map(|range| Origin::Stream.says(range)),
            siting: siting.map(|siting| Origin::Stream.says(siting)),
            transfer: transfer_of(transfer).map(|transfer| Origin::Stream.says(transfer)),
            primaries: primaries_of(primaries).map(|primaries| Origin::Stream.says(primaries)),
            light: Light::default(),
        }
    }
}

/// Fails with the name of the matrix if it is defined but not supported.
fn matrix_of(code: u32) -> Result<Option<Matrix>, &'static str> {
    Ok(Some(match code {
        0 => Matrix::Rgb,
        1 => Matrix::Bt709,
        4 => Matrix::Fcc,
        5 | 6 => Matrix::Bt601,
        7 => Matrix::Smpte240m,
        8 => Matrix::Ycgco,
        9 => Matrix::Bt2020,
        10 => return Err("BT.2020 constant luminance"),
        11 => return Err("SMPTE ST 2085"),
        12 => return Err("chromaticity-derived non-constant luminance"),
        13 => return Err("chromaticity-derived constant luminance"),
        14 => return Err("ICtCp"),
        15 => return Err("IPT-C2"),
        16 => return Err("YCgCo-Re"),
        17 => return Err("YCgCo-Ro"),
        _ => return Ok(None),
    }))
}

fn transfer_of(code: u32) -> Option<Transfer> {
    Some(match code {
        1 | 6 | 7 | 11 | 12 | 14 | 15 => Transfer::Bt709,
        4 => Transfer::Gamma22,
        5 => Transfer::Gamma28,
        8 => Transfer::Linear,
        13 => Transfer::Srgb,
        16 => Transfer::Pq,
        18 => Transfer::Hlg,
        _ => return None,
    })
}

fn primaries_of(code: u32) -> Option<Primaries> {
    Some(match code {
        1 => Primaries::Bt709,
        4 => Primaries::Bt470m,
        5 => Primaries::Bt470bg,
        6 | 7 => Primaries::Smpte170m,
        9 => Primaries::Bt2020,
        11 => Primaries::DciP3,
        12 => Primaries::P3,
        _ => return None,
    })
}
