//! `XCICP` is our extension tag for the colour properties that Y4M has no tags for. Other programs skip it.
//!
//! Its fields are the H.273 code points of primaries, transfer, matrix and chroma location, and then the mastering
//! display's peak and black and MaxCLL, in cd/m². An empty or missing field is unknown. HDR10 is
//! `XCICP=9,16,9,2,1000,.005,800`. It is this terse because FFmpeg limits the length of the header.

use crate::media::color::{ColorTags, Light, Matrix, Origin, Primaries, Siting, Sourced, Transfer};

pub const KEY: &str = "XCICP=";

/// H.273 table 2.
const PRIMARIES: [(u8, Primaries); 7] = [
    (1, Primaries::Bt709),
    (4, Primaries::Bt470m),
    (5, Primaries::Bt470bg),
    (6, Primaries::Smpte170m),
    (9, Primaries::Bt2020),
    (11, Primaries::DciP3),
    (12, Primaries::P3),
];

/// H.273 table 3.
const TRANSFERS: [(u8, Transfer); 7] = [
    (1, Transfer::Bt709),
    (4, Transfer::Gamma22),
    (5, Transfer::Gamma28),
    (8, Transfer::Linear),
    (13, Transfer::Srgb),
    (16, Transfer::Pq),
    (18, Transfer::Hlg),
];

/// H.273 table 4.
const MATRICES: [(u8, Matrix); 8] = [
    (0, Matrix::Rgb),
    (1, Matrix::Bt709),
    (4, Matrix::Fcc),
    (6, Matrix::Bt601),
    (5, Matrix::Bt601),
    (7, Matrix::Smpte240m),
    (8, Matrix::Ycgco),
    (9, Matrix::Bt2020),
];

/// H.273 reserves this code point. Here it marks an unsupported matrix that has none of its own.
const UNLISTED_MATRIX: u8 = 3;

/// Unsupported matrices are written too, so that the Y4M file is not mistaken for ordinary Y'CbCr.
const UNSUPPORTED_MATRICES: [(u8, &str); 9] = [
    (UNLISTED_MATRIX, "one that H.273 does not list"),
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
const SITINGS: [(u8, Siting); 6] = [
    (0, Siting::Left),
    (1, Siting::Center),
    (2, Siting::TopLeft),
    (3, Siting::Top),
    (4, Siting::BottomLeft),
    (5, Siting::Bottom),
];

/// Returns the tag's value, which is empty if `tags` has nothing for it. The range goes in `XCOLORRANGE` instead.
pub fn format(tags: &ColorTags) -> String {
    fn code<T: PartialEq>(table: &[(u8, T)], value: Option<T>) -> Option<u8> {
        table.iter().find(|row| Some(&row.1) == value.as_ref()).map(|row| row.0)
    }
    let matrix = match tags.unsupported_matrix {
        Some(name) => code(&UNSUPPORTED_MATRICES, Some(name)).or(Some(UNLISTED_MATRIX)),
        None => code(&MATRICES, tags.matrix.map(|tag| tag.value)),
    };
    let codes = [
        code(&PRIMARIES, tags.primaries.map(|tag| tag.value)),
        code(&TRANSFERS, tags.transfer.map(|tag| tag.value)),
        matrix,
        code(&SITINGS, tags.siting.map(|tag| tag.value)),
    ];
    let Light { mastering_peak, mastering_black, content_peak } = tags.light;
    let numbers =
        codes.map(|code| code.map(f32::from)).into_iter().chain([mastering_peak, mastering_black, content_peak]);
    let field = |number: Option<f32>| {
        let text = number.map(|number| number.to_string()).unwrap_or_default();
        text.strip_prefix("0.").map_or(text.clone(), |decimals| format!(".{decimals}"))
    };
    numbers.map(field).collect::<Vec<_>>().join(",").trim_end_matches(',').to_owned()
}

pub fn parse(value: &str) -> ColorTags {
    fn tag<T: Copy>(table: &[(u8, T)], field: Option<&str>) -> Option<Sourced<T>> {
        let code: u8 = field?.parse().ok()?;
        table.iter().find(|row| row.0 == code).map(|row| Origin::Stream.says(row.1))
    }
    let field = |index| value.split(',').nth(index);
    let nits = |index| field(index)?.parse().ok().filter(|nits: &f32| nits.is_finite() && *nits >= 0.0);
    let peak = |index| nits(index).filter(|&nits| nits > 0.0);
    ColorTags {
        primaries: tag(&PRIMARIES, field(0)),
        transfer: tag(&TRANSFERS, field(1)),
        matrix: tag(&MATRICES, field(2)),
        unsupported_matrix: tag(&UNSUPPORTED_MATRICES, field(2)).map(|tag| tag.value),
        siting: tag(&SITINGS, field(3)),
        light: Light { mastering_peak: peak(4), mastering_black: nits(5), content_peak: peak(6) },
        ..ColorTags::default()
    }
}
