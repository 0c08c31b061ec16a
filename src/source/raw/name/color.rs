//! Matrix, range and transfer in a name.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{regex, words};
use crate::color::{ColorTags, Matrix, Origin, Primaries, Range, Transfer};

/// `bt709`, `BT.601`, `rec2020`; `ct2020` is JVET's word for the container that the colours are coded in.
static STANDARD: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:^|[^a-z])(?:bt|rec|itu|ct)[._ -]?(601|709|2020|2100)(?:$|\D)"));

/// A name that begins like `full_moon`, where the first word describes the second.
static TITLE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:full|limited)[._ -]([a-z]{4,})(?:$|[^a-z0-9])"));

/// `name` is in lower case. With `has_depth` it is technical enough for a bare `709` not to be a frame number.
pub fn read(name: &str, has_depth: bool) -> ColorTags {
    let words = words(name);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let has_pair =
        |firsts: &[&str], second| words.windows(2).any(|pair| firsts.contains(&pair[0]) && pair[1] == second);

    let is_full =
        has(&["fullrange", "pcrange"]) || has_pair(&["pc"], "range") || (has(&["full"]) && !has_pair(&["full"], "hd"));
    let is_limited = has(&["limited", "limitedrange", "videorange", "tvrange"]) || has_pair(&["tv", "video"], "range");
    // A name with both, such as `full_to_limited`, does not say which the file is.
    let range = (is_full != is_limited).then_some(if is_full { Range::Full } else { Range::Limited });
    let range = range.filter(|_| TITLE.captures(name).is_none_or(|title| matches!(&title[1], "range" | "swing")));

    let transfer = (has(&["pq", "hdr10", "st2084", "smpte2084"]).then_some(Transfer::Pq))
        .or(has(&["hlg"]).then_some(Transfer::Hlg));
    let bare = words.iter().copied().find(|word| matches!(*word, "601" | "709") && (has_depth || range.is_some()));
    let standard = STANDARD.captures_iter(name).last().and_then(|captures| captures.get(1));
    let matrix = match standard.map(|digits| digits.as_str()).or(bare) {
        Some("601") => Some(Matrix::Bt601),
        Some("709") => Some(Matrix::Bt709),
        Some(_) => Some(Matrix::Bt2020),
        None if has(&["smpte240m"]) => Some(Matrix::Smpte240m),
        None if has(&["ycgco"]) => Some(Matrix::Ycgco),
        None => transfer.map(|_| Matrix::Bt2020),
    };
    let primaries = (transfer.is_some() && matrix == Some(Matrix::Bt2020)).then_some(Primaries::Bt2020);
    ColorTags {
        matrix: matrix.map(|matrix| Origin::Name.says(matrix)),
        range: range.map(|range| Origin::Name.says(range)),
        transfer: transfer.map(|transfer| Origin::Name.says(transfer)),
        primaries: primaries.map(|primaries| Origin::Name.says(primaries)),
        ..ColorTags::default()
    }
}
