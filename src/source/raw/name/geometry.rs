//! Finds sizes, padding and frame rates in a name.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{regex, words};
use crate::frame::Scan;
use crate::media::format::Size;
use crate::media::time::Ratio;

/// A bare number after the size is a frame rate only if it is one of these. Any other is a frame or take number.
const USUAL_RATES: [u32; 12] = [15, 20, 24, 25, 30, 48, 50, 60, 90, 100, 120, 240];

/// A scan letter, a rate and a depth may follow a size, as in `p_60_10` or `i25`.
const AFTER_SIZE: &str =
    r"(?:[_ @-]?(?<rate>(?:23|29|59|119)\.?9\d{1,2}|[1-9]\d{1,2})(?:[_-](?<depth>8|10|12|16))?(?:$|[^a-z0-9]))?";

/// Matches `1920x1080`.
static WIDTH_X_HEIGHT: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"(?<width>\d+) ?[x×*] ?(?<height>\d+)(?<scan>[pi])?{AFTER_SIZE}")));
/// Matches the shape of a tensor, such as `1x3x224x224` or `480x640x3`.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| regex(r"\d+(?:[x×]\d+){2,3}"));
/// Matches `w1920_h1080`, `width=1920,height=1080` or `w[1920]_h[1080]`.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|[^a-z])w(?:idth)?[_=\[-]?(?<width>\d+)[^a-z0-9]{0,2}h(?:eight)?[_=\[-]?(?<height>\d+)")
});
/// Matches `1920w_1080h`.
static SUFFIXED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?<width>\d+)w[_x-]?(?<height>\d+)h"));
/// Matches `720p50`.
static LINES: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(r"(?:^|\D)(?<height>240|288|360|480|486|540|576|720|1080|1440|2160|4320)(?<scan>[pi]){AFTER_SIZE}"))
});
/// Matches `352_288`. The first number may be the end of a word.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"^(?<width>[1-9]\d{{1,4}})[_,. -](?<height>[1-9]\d+){AFTER_SIZE}")));
/// The `i` of `640x480i420` or `640x480input` does not mean interlaced.
static WORD_AFTER_SIZE: LazyLock<Regex> = LazyLock::new(|| regex(r"\di(?:[a-z]|[024][124][024])"));
/// Matches rates such as `29,97` and `59_94`, in which another character replaces the decimal point. The capture group
/// is that character.
static DECIMAL_RATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|[^\dx])(?:(?:23|29|47|59|119)([,_p-])(?:976|9[4578]|952|88)(?:$|\D)|\d{1,2}(,)5[_ -]?(?:fps|hz))")
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"\d+"));
static RATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|\D)(\d{1,3}\.\d{1,3}|\d{1,4})fps|(?:^|[^a-z])fps[_=-]?(\d{1,3}(?:\.\d+)?)|(\d{1,3})[_ -]fps")
});
static HERTZ: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|[^a-z0-9]|(?<before>[a-z]))(?<rate>\d{1,3}\.\d{1,3}|\d{1,4})[_ -]?hz(?<after>[a-z0-9])?")
});
static STRIDE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:stride|pitch)[_=\[-]?(\d+)"));
static PADDED_HEIGHT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:scanlines?|slice_?height)[_=\[-]?(\d+)"));

/// A size that a name suggests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NamedSize {
    pub size: Size,
    /// The size is unambiguous. `1080p` and `12_34` are not.
    pub is_exact: bool,
}

#[derive(Default)]
pub struct NamedGeometry {
    pub sizes: Vec<NamedSize>,
    pub stride: Option<usize>,
    pub padded_height: Option<u32>,
    pub rate: Option<Ratio>,
    pub depth: Option<u8>,
    pub scan: Scan,
    /// A tensor's shape gives the number of channels, and whether they come before the rows.
    pub channels: Option<u32>,
    pub is_planar: Option<bool>,
    /// The name with its sizes blanked out, because their digits could be mistaken for a subsampling or a matrix.
    pub rest: String,
}

/// `name` must be in lower case.
pub fn read(name: &str) -> NamedGeometry {
    let name = &with_decimal_points(name);
    let mut found = NamedGeometry { rest: name.into(), ..NamedGeometry::default() };
    if let Some(shape) = SHAPE.find(name)
        && found.add_shape(shape.as_str()).is_some()
    {
        found.rest.replace_range(shape.range(), &"_".repeat(shape.len()));
    }
    let without_shape = found.rest.clone();
    for captures in
        [&WIDTH_X_HEIGHT, &LABELLED, &SUFFIXED].into_iter().flat_map(|pattern| pattern.captures_iter(&without_shape))
    {
        if let Some(size) = size_of(&captures) {
            found.add(size, true, Some(&captures));
            let (width, height) = (captures.name("width"), captures.name("height"));
            let span = width.map_or(0, |width| width.start())..height.map_or(0, |height| height.end());
            found.rest.replace_range(span.clone(), &"_".repeat(span.len()));
        }
    }
    let rest = found.rest.clone();
    for word in words(&rest).into_iter().filter(|word| !word.ends_with(['p', 'i'])) {
        // `cif30` is CIF at 30 frames a second.
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(size) = Size::named(stem).filter(|_| stem == word || stem.ends_with("cif")) {
            found.add(size, stem.ends_with("cif") || stem.ends_with("ga"), None);
            found.rate = found.rate.or(usual_rate(&word[stem.len()..]));
        }
    }
    for captures in LINES.captures_iter(&rest) {
        let height: u32 = captures["height"].parse().expect("the pattern lists numbers");
        let wide = (height * 16).div_ceil(18) * 2;
        let widths = match height {
            240 | 288 => vec![352, wide, height * 4 / 3],
            480 | 486 | 576 => vec![720, wide, height * 4 / 3, 704],
            _ => vec![wide],
        };
        for size in widths.into_iter().filter_map(|width| Size::new(width, height).ok()) {
            found.add(size, false, Some(&captures));
        }
    }
    if !found.sizes.iter().any(|named| named.is_exact) {
        for captures in NUMBER.find_iter(&rest).filter_map(|number| PAIR.captures(&rest[number.start()..])) {
            if let Some(size) = size_of(&captures).filter(|&size| could_be_a_picture(size)) {
                found.add(size, false, Some(&captures));
            }
        }
    }
    let stated_rate =
        RATE.captures(&rest).and_then(|captures| rate_of(captures.iter().skip(1).flatten().next()?.as_str()));
    found.rate = stated_rate.or_else(|| rate_in_hertz(&rest)).or(found.rate);
    found.stride = STRIDE.captures(name).and_then(|captures| captures[1].parse().ok());
    found.padded_height = PADDED_HEIGHT.captures(name).and_then(|captures| captures[1].parse().ok());
    found
}

fn with_decimal_points(name: &str) -> String {
    let mut pointed = name.to_owned();
    for separator in DECIMAL_RATE.captures_iter(name).filter_map(|captures| captures.get(1).or(captures.get(2))) {
        pointed.replace_range(separator.range(), ".");
    }
    pointed
}

impl NamedGeometry {
    /// A tensor's height comes before its width, but `1920x1080x3` is written the other way round.
    fn add_shape(&mut self, shape: &str) -> Option<()> {
        let sides: Vec<u32> = shape.split(['x', '×']).map(str::parse).collect::<Result<_, _>>().ok()?;
        let (channels, is_planar, [width, height]) = match sides[..] {
            [_, height, width, channels @ (1 | 3 | 4)] | [width, height, channels @ (1 | 3 | 4)] => {
                (channels, false, [width, height])
            }
            [.., channels @ (1 | 3 | 4), height, width] => (channels, true, [width, height]),
            _ => return None,
        };
        // Smaller sides are those of a kernel's weights.
        if width.min(height) < 16 {
            return None;
        }
        for size in [Size::new(width, height).ok()?, Size::new(height, width).ok()?] {
            self.add(size, true, None);
        }
        // After a size, a lone number may as well count frames.
        if is_planar || sides.len() == 4 {
            (self.channels, self.is_planar) = (Some(channels), Some(is_planar));
        }
        Some(())
    }

    fn add(&mut self, size: Size, is_exact: bool, captures: Option<&Captures<'_>>) {
        let part = |name| Some(captures?.name(name)?.as_str());
        if let Some(rate) = part("rate").and_then(usual_rate).filter(|_| self.rate.is_none()) {
            self.rate = Some(rate);
            self.depth = part("depth").and_then(|depth| depth.parse().ok());
        }
        if part("scan") == Some("i") && !WORD_AFTER_SIZE.is_match(&self.rest) {
            // Only NTSC material is usually bottom field first.
            self.scan = if matches!(size.height(), 480 | 486) { Scan::BottomFieldFirst } else { Scan::TopFieldFirst };
        }
        if self.sizes.iter().all(|named| named.size != size) {
            self.sizes.push(NamedSize { size, is_exact });
        }
    }
}

fn size_of(captures: &Captures<'_>) -> Option<Size> {
    Size::new(captures["width"].parse().ok()?, captures["height"].parse().ok()?).ok()
}

/// Tells `352_288` from `1080_60` and `2023_12`.
pub fn could_be_a_picture(size: Size) -> bool {
    let (short, long) = (size.width().min(size.height()), size.width().max(size.height()));
    short >= 32 && long <= short * 4
}

fn rate_of(text: &str) -> Option<Ratio> {
    match text {
        "2397" | "2398" | "23976" => Ratio::new(24000, 1001),
        "2997" => Ratio::new(30000, 1001),
        "5994" => Ratio::new(60000, 1001),
        _ => text.parse().ok(),
    }
}

/// The letters `hz` turn up by chance, as in `tmp.m4hzr2`, so inside a word only a usual rate counts.
fn rate_in_hertz(name: &str) -> Option<Ratio> {
    let captures = HERTZ.captures(name)?;
    let is_within_a_word = captures.name("before").or(captures.name("after")).is_some();
    if is_within_a_word { usual_rate(&captures["rate"]) } else { rate_of(&captures["rate"]) }
}

fn usual_rate(text: &str) -> Option<Ratio> {
    rate_of(text).filter(|rate| rate.denominator() == 1001 || USUAL_RATES.map(f64::from).contains(&rate.value()))
}
