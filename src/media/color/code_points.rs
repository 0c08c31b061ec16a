//! The ITU-T H.273 code points that bitstreams and containers use for colour.

use super::{ColorTags, Light, Matrix, Origin, Primaries, Range, Siting, Sourced, Transfer};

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

// Where several code points mean the same, the first is the one to write.

/// H.273 table 2.
pub const PRIMARIES: [(u32, Primaries); 8] = [
    (1, Primaries::Bt709),
    (4, Primaries::Bt470m),
    (5, Primaries::Bt470bg),
    (6, Primaries::Smpte170m),
    (7, Primaries::Smpte170m),
    (9, Primaries::Bt2020),
    (11, Primaries::DciP3),
    (12, Primaries::P3),
];

/// H.273 table 3.
pub const TRANSFERS: [(u32, Transfer); 13] = [
    (1, Transfer::Bt709),
    (4, Transfer::Gamma22),
    (5, Transfer::Gamma28),
    (8, Transfer::Linear),
    (13, Transfer::Srgb),
    (16, Transfer::Pq),
    (18, Transfer::Hlg),
    (6, Transfer::Bt709),
    (7, Transfer::Bt709),
    (11, Transfer::Bt709),
    (12, Transfer::Bt709),
    (14, Transfer::Bt709),
    (15, Transfer::Bt709),
];

/// H.273 table 4.
pub const MATRICES: [(u32, Matrix); 8] = [
    (0, Matrix::Rgb),
    (1, Matrix::Bt709),
    (4, Matrix::Fcc),
    (6, Matrix::Bt601),
    (5, Matrix::Bt601),
    (7, Matrix::Smpte240m),
    (8, Matrix::Ycgco),
    (9, Matrix::Bt2020),
];

/// The rest of table 4.
pub const UNSUPPORTED_MATRICES: [(u32, &str); 8] = [
    (10, "BT.2020 constant luminance"),
    (11, "SMPTE ST 2085"),
    (12, "chromaticity-derived non-constant luminance"),
    (13, "chromaticity-derived constant luminance"),
    (14, "ICtCp"),
    (15, "IPT-C2"),
    (16, "YCgCo-Re"),
    (17, "YCgCo-Ro"),
];

/// H.273's Chroma420SampleLocType.
pub const SITINGS: [(u32, Siting); 6] = [
    (0, Siting::Left),
    (1, Siting::Center),
    (2, Siting::TopLeft),
    (3, Siting::Top),
    (4, Siting::BottomLeft),
    (5, Siting::Bottom),
];

impl CodePoints {
    /// Converts to tags. A reserved code point leaves its tag unset.
    pub fn tags(self) -> ColorTags {
        fn tag<T: Copy>(table: &[(u32, T)], code: u32) -> Option<Sourced<T>> {
            table.iter().find(|row| row.0 == code).map(|row| Origin::Stream.says(row.1))
        }
        let [primaries, transfer, matrix] = self.description.unwrap_or([UNSPECIFIED; 3]);
        let range = self.is_full_range.map(|is_full| if is_full { Range::Full } else { Range::Limited });
        ColorTags {
            matrix: tag(&MATRICES, matrix),
            unsupported_matrix: tag(&UNSUPPORTED_MATRICES, matrix).map(|tag| tag.value),
            range: range.map(|range| Origin::Stream.says(range)),
            siting: self.chroma_location.and_then(|code| tag(&SITINGS, code)),
            transfer: tag(&TRANSFERS, transfer),
            primaries: tag(&PRIMARIES, primaries),
            light: Light::default(),
        }
    }
}
