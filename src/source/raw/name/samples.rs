//! Finds pixel formats in a name, whether whole (`nv12`) or in pieces (`420`, `10bit`).

use std::sync::LazyLock;

use regex_lite::Regex;

use super::geometry::NamedGeometry;
use super::{regex, words};
use crate::media::format::{Model, PixelFormat, Word};

/// Matches `10bit`, `8-bit` or `10bpc`.
static DEPTH: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:^|\D)(8|9|10|12|14|16)(?:[_ -]?bits?|bp[cs])(?:$|[^a-z0-9]|le|be)"));
/// Matches `10b`, `1080p10b` or `yuv10b`. After any other letter, `10b` is more likely the end of a hash.
static SHORT_DEPTH: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:^|[^a-z0-9]|\d[pi]|yuv|rgb|raw)(8|9|10|12|14|16)b(?:$|[^a-z0-9]|le|be)"));
/// Matches a whole word such as `420`, `p444`, `yuv422`, `444p10`, `yuv420sp` or `yuv420p8`.
static SUBSAMPLING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:yuv|ycbcr|p|cf)?(400|411|420|422|440|444)(sp|p)?(8|9|10|12|14|16)?(?:le|b|bit)?$"));

/// Matches a format's name that is written in two parts, such as `nv-21` or `yv_12`.
static SPLIT_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(^|[^a-z])(?:(nv|yv|yuy)[_ .-](\d{1,2})|(p)-([024]1[026]))($|\D)"));
/// Matches a sample type as NPP, OpenCV and NumPy write it, with an optional channel count: `8u`, `16uc1`, `8u_c3` or
/// `uint16`.
static SAMPLE_TYPE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:^|[^a-z0-9])(?:(8|16)u|u(?:int)?(8|16))(?:_?c([134])r?)?(?:$|[^a-z0-9])"));

/// Matches a type of float, such as `float32`, `fp16`, `half` or `32fc3`.
static FLOAT_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|[^a-z0-9])(?:(?:float|fp|f)(16|32|64)|(16|32|64)f(?:_?c([134])r?)?|(half|float))(?:$|[^a-z0-9])")
});
/// Matches a sensor's dump whose order is not given, such as `bayer`, `raw10` or `mipiraw12`.
static SENSOR: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:(?:bayer|mipi(?:raw)?)(8|10|12|14|16)?|raw(10|12|14))p?$"));

/// The hints about the pixel format that a name gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedSamples {
    /// These formats are named in full. The last in the name comes first, because `in_nv12_to_rgb24` holds RGB.
    whole: Vec<PixelFormat>,
    /// The 8-bit format that a word such as `420` or `rgb` suggests. The word may mean any format with the same colour
    /// model and subsampling.
    family: Option<PixelFormat>,
    pub depth: Option<u8>,
    /// The name says whether RGB is planar, as `chw` and `hwc` do.
    is_planar: Option<bool>,
    /// The name says that the samples are floats of this many bits.
    float_bits: Option<u8>,
    /// The name has the order of a mosaic.
    has_mosaic_order: bool,
    /// The hints come from the file's own name, not from a folder's.
    pub is_from_file_name: bool,
}

impl NamedSamples {
    /// `name` must be in lower case. `geometry` is what was found beside the size.
    pub fn read(name: &str, geometry: &NamedGeometry) -> Self {
        let name = &*SPLIT_NAME.replace_all(name, "$1$2$3$4$5$6");
        // The extension `.rgb` is used for any channel order, so `bgr` in the stem overrides it.
        let name = name.strip_suffix(".rgb").filter(|stem| words(stem).contains(&"bgr")).unwrap_or(name);
        let stated_depth = [&DEPTH, &SHORT_DEPTH].into_iter().find_map(|depth| depth.captures(name)?[1].parse().ok());
        let mut found = Self { depth: stated_depth.or(geometry.depth), is_from_file_name: true, ..Self::default() };
        let mut sensor = None;
        for word in words(name).into_iter().rev() {
            if let Some(captures) = SUBSAMPLING.captures(word).filter(|_| !is_ffmpeg_name(word)) {
                let family = match (&captures[1], captures.get(2).map(|kind| kind.as_str())) {
                    ("400", _) => "gray".into(),
                    ("420", Some("sp")) => "nv12".into(),
                    ("422", Some("sp")) => "nv16".into(),
                    ("444", Some("sp")) => "nv24".into(),
                    (digits, _) => format!("yuv{digits}p"),
                };
                found.family = found.family.or(family.parse().ok());
                found.depth = found.depth.or(captures.get(3).and_then(|depth| depth.as_str().parse().ok()));
            } else if matches!(word, "rgb" | "bgr" | "gray" | "grey" | "mono") {
                found.family = found.family.or(word.parse().ok());
            } else if matches!(word, "rggb" | "bggr" | "grbg" | "gbrg") {
                found.family = word.parse().ok();
                found.has_mosaic_order = true;
            } else if let Some(captures) = SENSOR.captures(word) {
                sensor = "bayer_rggb8".parse().ok();
                found.depth =
                    found.depth.or(captures.get(1).or(captures.get(2)).and_then(|it| it.as_str().parse().ok()));
            } else if matches!(word, "chw" | "nchw" | "hwc" | "nhwc") {
                found.is_planar = Some(word.ends_with('w'));
            } else if let Some(format) = word.parse().ok().or_else(|| embedded_format(word)) {
                found.whole.push(format);
            }
        }
        let mut channels = geometry.channels;
        if let Some(captures) = SAMPLE_TYPE.captures(name) {
            found.depth = found.depth.or(captures.get(1).or(captures.get(2)).and_then(|it| it.as_str().parse().ok()));
            channels = channels.or(captures.get(3).and_then(|count| count.as_str().parse().ok()));
        }
        // `f16` and `f32` are frame numbers as often as types, so the content must agree before any of these counts.
        if let Some(captures) = FLOAT_TYPE.captures(name) {
            let bits = captures.get(1).or(captures.get(2)).and_then(|bits| bits.as_str().parse().ok());
            found.float_bits = bits.or(Some(if captures[0].contains("half") { 16 } else { 32 }));
            channels = channels.or(captures.get(3).and_then(|count| count.as_str().parse().ok()));
        }
        found.is_planar = found.is_planar.or(geometry.is_planar);
        let by_channels = channels.or(found.is_planar.map(|_| 3)).and_then(|count| match count {
            1 => "gray".parse().ok(),
            3 => Some(PixelFormat::RGB24),
            _ => "rgba".parse().ok(),
        });
        found.family = found.family.or(sensor.or(by_channels).filter(|_| found.whole.is_empty()));
        found
    }

    pub fn or(self, weaker: Self) -> Self {
        match (self.whole.is_empty() && self.family.is_none(), self.depth) {
            (true, None) => weaker,
            (true, depth) => Self { depth, is_from_file_name: self.is_from_file_name, ..weaker },
            (false, _) => self,
        }
    }

    /// Returns the formats that match the name, the likeliest first. The list is empty if the name gives none.
    pub fn formats(&self) -> Vec<PixelFormat> {
        let implied = self.family.or(self.depth.filter(|_| self.whole.is_empty()).map(|_| PixelFormat::YUV420P));
        // A depth beside an 8-bit format selects its deeper variant, as in `nv12_10bit`.
        let deepen = |format: PixelFormat| match self.depth {
            Some(depth) if format.depth() == 8 => at_depth(format, depth).unwrap_or(format),
            _ => format,
        };
        let arranged = |format: PixelFormat| match (format.name(), self.is_planar) {
            ("rgb24" | "bgr24" | "rgba", Some(true)) => {
                format!("{}p", format.name().replace("24", "")).parse().unwrap_or(format)
            }
            _ => format,
        };
        let implied = implied.map(arranged);
        let as_floats = implied
            .zip(self.float_bits)
            .and_then(|(format, bits)| format!("{}f{bits}", format.name().replace("24", "")).parse().ok());
        let implied = implied.map(deepen);
        let packed = implied
            .filter(|format| format.model == Model::Bayer)
            .and_then(|it| it.name().replace("le", "p").parse().ok());
        self.whole.iter().copied().map(deepen).chain(as_floats).chain(implied).chain(packed).collect()
    }

    /// The word of the floats that the name mentions.
    pub fn float_word(&self) -> Option<Word> {
        let whole = self.whole.first().filter(|format| format.is_float()).copied();
        Some(whole.or_else(|| format!("grayf{}", self.float_bits?).parse().ok())?.word)
    }

    /// Whether the name tells U from V. `420sp` is said of both NV12 and NV21.
    pub fn states_order(&self) -> bool {
        !self.whole.is_empty() || self.family.is_some_and(|family| family.plane_count() != 2)
    }

    /// Whether the name states the bit depth. `420` alone does not.
    pub fn states_depth(&self) -> bool {
        !self.whole.is_empty() || self.depth.is_some()
    }

    /// Whether `format` contradicts nothing in the name.
    pub fn allows(&self, format: PixelFormat) -> bool {
        let is_in_family = |family: PixelFormat| {
            let is_semi_planar = |format: PixelFormat| format.plane_count() == 2;
            (family.model, family.chroma_shift) == (format.model, format.chroma_shift)
                && (is_semi_planar(format) || !is_semi_planar(family))
                && (!self.has_mosaic_order || family.red_site == format.red_site)
                && self
                    .is_planar
                    .is_none_or(|is_planar| format.model != Model::Rgb || is_planar == (format.plane_count() > 1))
        };
        // MSB-aligned samples are read as 16-bit ones.
        let has_depth = self.depth.is_none_or(|depth| depth == format.depth() || (depth > 8 && format.depth() == 16));
        let is_described = self.family.map_or(self.whole.is_empty(), is_in_family);
        (is_described && has_depth) || self.formats().contains(&format)
    }
}

/// FFmpeg's names, such as `yuv420p` and `yuv420p10le`, fix the depth. `yuv420` and `422p` leave it open.
fn is_ffmpeg_name(word: &str) -> bool {
    word.starts_with("yuv") && word.contains('p') && word.parse::<PixelFormat>().is_ok()
}

/// Finds a format at either end of a longer word, as in `outnv12` or `nv21frame`.
fn embedded_format(word: &str) -> Option<PixelFormat> {
    let ends = (4..word.len().min(14)).rev().flat_map(|length| {
        let (head, tail) = (word.split_at(length), word.split_at(word.len() - length));
        [(!head.1.starts_with(|c: char| c.is_ascii_digit())).then_some(head.0), Some(tail.1)]
    });
    // Short names such as `p010` and `y410` turn up by chance in counters and hashes.
    let is_distinct =
        |part: &&str| ["nv", "yuv", "yuy", "uyvy", "i420", "yv12", "rgb", "bgr"].iter().any(|s| part.starts_with(s));
    ends.flatten().filter(is_distinct).find_map(|part| part.parse().ok())
}

/// The little-endian format that is arranged like the 8-bit `format` and holds samples of `depth` bits.
fn at_depth(format: PixelFormat, depth: u8) -> Option<PixelFormat> {
    let name = match format.name() {
        _ if depth == 8 => return Some(format),
        "nv12" => format!("p0{depth}"),
        "nv16" => format!("p2{depth}"),
        "nv24" => format!("p4{depth}"),
        "yuyv422" => format!("y2{depth}"),
        "rgb24" | "bgr24" if depth == 16 => format.name().replace("24", "48"),
        "rgba" | "bgra" if depth == 16 => format!("{format}64"),
        "rgbp" | "bgrp" if depth == 16 => format!("{format}16"),
        name if format.model == Model::Bayer => name.replace('8', &depth.to_string()),
        // Deep RGB test sequences are planar.
        _ if format.model == Model::Rgb => format!("gbrp{depth}"),
        _ => format!("{format}{depth}"),
    };
    name.parse().ok()
}
