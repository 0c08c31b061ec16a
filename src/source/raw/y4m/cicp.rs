//! `XCICP` is our extension tag for the colour properties that Y4M has no tags for. Other programs skip it.
//!
//! Its fields are the H.273 code points of primaries, transfer, matrix and chroma location, and then the mastering
//! display's peak and black and MaxCLL, in cd/m². An empty or missing field is unknown. HDR10 is
//! `XCICP=9,16,9,2,1000,.005,800`. It is this terse because FFmpeg limits the length of the header.

use crate::media::color::code_points::{MATRICES, PRIMARIES, SITINGS, TRANSFERS, UNSUPPORTED_MATRICES};
use crate::media::color::{CodePoints, ColorTags, Light, UNSPECIFIED};

pub const KEY: &str = "XCICP=";

/// H.273 reserves this code point. Here it marks an unsupported matrix that has none of its own. Such matrices are
/// written too, so that the Y4M file is not mistaken for ordinary Y'CbCr.
const UNLISTED_MATRIX: (u32, &str) = (3, "one that H.273 does not list");

/// Returns the tag's value, which is empty if `tags` has nothing for it. The range goes in `XCOLORRANGE` instead.
pub fn format(tags: &ColorTags) -> String {
    fn code<T: PartialEq>(table: &[(u32, T)], value: Option<T>) -> Option<u32> {
        table.iter().find(|row| Some(&row.1) == value.as_ref()).map(|row| row.0)
    }
    let matrix = match tags.unsupported_matrix {
        Some(name) => code(&UNSUPPORTED_MATRICES, Some(name)).or(Some(UNLISTED_MATRIX.0)),
        None => code(&MATRICES, tags.matrix.map(|tag| tag.value)),
    };
    let codes = [
        code(&PRIMARIES, tags.primaries.map(|tag| tag.value)),
        code(&TRANSFERS, tags.transfer.map(|tag| tag.value)),
        matrix,
        code(&SITINGS, tags.siting.map(|tag| tag.value)),
    ];
    let Light { mastering_peak, mastering_black, content_peak } = tags.light;
    let numbers = codes.map(|code| code.map(|code| code as f32)).into_iter().chain([
        mastering_peak,
        mastering_black,
        content_peak,
    ]);
    let field = |number: Option<f32>| {
        let text = number.map(|number| number.to_string()).unwrap_or_default();
        text.strip_prefix("0.").map_or(text.clone(), |decimals| format!(".{decimals}"))
    };
    numbers.map(field).collect::<Vec<_>>().join(",").trim_end_matches(',').to_owned()
}

pub fn parse(value: &str) -> ColorTags {
    let field = |index| value.split(',').nth(index);
    let nits = |index| field(index)?.parse().ok().filter(|nits: &f32| nits.is_finite() && *nits >= 0.0);
    let peak = |index| nits(index).filter(|&nits| nits > 0.0);
    let code = |index| field(index)?.parse().ok();
    let description = Some([0, 1, 2].map(|index| code(index).unwrap_or(UNSPECIFIED)));
    let tags = CodePoints { description, is_full_range: None, chroma_location: code(3) }.tags();
    ColorTags {
        unsupported_matrix: tags
            .unsupported_matrix
            .or((code(2) == Some(UNLISTED_MATRIX.0)).then_some(UNLISTED_MATRIX.1)),
        light: Light { mastering_peak: peak(4), mastering_black: nits(5), content_peak: peak(6) },
        ..tags
    }
}
