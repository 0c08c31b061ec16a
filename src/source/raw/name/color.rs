//! Finds the matrix, range and transfer in a name.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{regex, words};
use crate::media::color::{ColorTags, Matrix, Origin, Primaries, Range, Transfer};
use crate::media::format::PixelFormat;

/// Matches `bt709`, `BT.601` or `rec2020`. JVET writes `ct2020` for the container that the colours are coded in.
static STANDARD: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:^|[^a-z])(?:bt|rec|itu|ct)[._ -]?(601|709|2020|2100)(?:$|\D)"));

/// Matches a leading separator and the word after it, unless that word is the extension.
static NEXT_WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:[_ -]([a-z0-9]+)|\.([a-z0-9]+)\.)"));
/// Matches the words that can follow a range. Before any other word, `full` or `limited` is an ordinary adjective, as
/// in `full_length` and `limited_edition`.
static AFTER_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:range|swing|levels?|to|vs|in|out|input|output|src|dst|ref|reference|dec|decoded|rec|recon|cpu|gpu|cuda",
        r"|bt|itu|pq|hlg|hdr|sdr|yuv|ycbcr|rgb|bgr|gr[ae]y|[a-z]|.*\d.*)$"
    ))
});

/// `name` must be in lower case. A bare `709` may be a frame number, so it counts only if the name also has a depth
/// (`has_depth`) or a range.
pub fn read(name: &str, has_depth: bool) -> ColorTags {
    let words = words(name);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let has_pair =
        |firsts: &[&str], second| words.windows(2).any(|pair| firsts.contains(&pair[0]) && pair[1] == second);

    let is_full = has(&["fullrange", "pcrange"]) || has_pair(&["pc"], "range") || states_range(name, "full");
    let is_limited = has(&["limitedrange", "videorange", "tvrange"])
        || has_pair(&["tv", "video"], "range")
        || states_range(name, "limited");
    // A name with both, such as `full_to_limited`, does not say which the file is.
    let range = (is_full != is_limited).then_some(if is_full { Range::Full } else { Range::Limited });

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

/// Whether `word`, which is `full` or `limited`, stands in the name for a range.
fn states_range(name: &str, word: &str) -> bool {
    let is_in_a_word = |c: char| c.is_ascii_alphanumeric();
    name.match_indices(word).any(|(at, _)| {
        let (before, after) = (&name[..at], &name[at + word.len()..]);
        let next = NEXT_WORD.captures(after).and_then(|captures| captures.get(1).or(captures.get(2)));
        let may_follow = |next: &str| AFTER_RANGE.is_match(next) || next.parse::<PixelFormat>().is_ok();
        !before.ends_with(is_in_a_word)
            && !after.starts_with(is_in_a_word)
            && next.is_none_or(|next| may_follow(next.as_str()))
    })
}
