//! The text lines of YUV4MPEG2: one header, and a marker before each frame.

mod cicp;

use std::fmt;
use std::io::{self, BufRead};

use crate::base::printable;
use crate::frame::Scan;
use crate::media::color::{ColorTags, Light, Origin, Range, Siting};
use crate::media::format::{Model, PixelFormat, Size};
use crate::media::time::Ratio;

/// Every Y4M stream starts with these bytes.
pub const MAGIC: &[u8; 9] = b"YUV4MPEG2";

/// Y4M does not limit the length of a line. This limit only keeps a damaged file from being read whole.
const LONGEST_LINE: u64 = 1 << 16;

/// FFmpeg 5.1 refuses a longer header, its line end included.
const LONGEST_WRITTEN_HEADER: usize = 96;

/// Only these `C` values, all for 8-bit 4:2:0, state the chroma siting.
const SITED: [(&str, Siting); 4] =
    [("420jpeg", Siting::Center), ("420mpeg2", Siting::Left), ("420paldv", Siting::TopLeft), ("420", Siting::Center)];

/// The stream header, which is the first line.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub size: Size,
    pub format: PixelFormat,
    pub rate: Option<Ratio>,
    pub aspect: Option<Ratio>,
    pub scan: Scan,
    pub tags: ColorTags,
    pub warnings: Vec<String>,
}

impl Header {
    /// Reads the header and returns it with its length in bytes. The error is a message for the user.
    pub(super) fn read(reader: impl BufRead) -> Result<(Self, u64), String> {
        let line = read_line(reader).map_err(|error| error.to_string())?;
        if !line.ends_with(b"\n") {
            return Err("the Y4M header has no end; the file is damaged or was cut short".into());
        }
        Ok((Self::parse(&String::from_utf8_lossy(&line))?, line.len() as u64))
    }

    fn parse(line: &str) -> Result<Self, String> {
        let tag = |key: &str| line.split_ascii_whitespace().skip(1).filter_map(|word| word.strip_prefix(key)).last();
        let side = |key, meaning| {
            tag(key).and_then(|digits| digits.parse().ok()).ok_or(format!("the Y4M header gives no valid {meaning}"))
        };
        let size = Size::new(side("W", "width")?, side("H", "height")?).map_err(|error| error.to_string())?;
        let color_space = tag("C").or(tag("XYSCSS=")).map(str::to_ascii_lowercase);
        let format = match &color_space {
            None => PixelFormat::YUV420P,
            Some(name) => format_named(name).ok_or_else(|| {
                let name: String = printable(name).chars().take(40).collect();
                format!("the Y4M colour space '{name}' is unknown; known are 420, 422, 444, 411, mono and 420p10's kin")
            })?,
        };
        let siting = SITED.iter().find(|row| Some(row.0) == color_space.as_deref()).map(|row| row.1);
        let extension = tag(cicp::KEY).map(cicp::parse);
        // A header with `XCICP` and no range is limited range, because the writer may drop that tag to save room.
        let range = tag("XCOLORRANGE=").and_then(|name| name.parse().ok()).or(extension.map(|_| Range::Limited));
        let mut warnings = Vec::new();
        let scan = match tag("I") {
            Some("t") => Scan::TopFieldFirst,
            Some("b") => Scan::BottomFieldFirst,
            Some("m") => {
                warnings.push("interlaced and progressive frames are mixed; all are taken as progressive".into());
                Scan::Progressive
            }
            _ => Scan::Progressive,
        };
        // `0:0` is how the format writes "unknown".
        let ratio = |key| tag(key).and_then(|text| text.parse().ok());
        let tags = ColorTags {
            range: range.map(|range| Origin::Stream.says(range)),
            siting: siting.map(|siting| Origin::Stream.says(siting)),
            ..ColorTags::default()
        };
        let tags = extension.unwrap_or_default().or(tags);
        Ok(Self { size, format, rate: ratio("F"), aspect: ratio("A"), scan, tags, warnings })
    }
}

/// Prints the whole header line. `format` must be one that Y4M can hold.
impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ratio =
            |ratio: Option<Ratio>| ratio.map_or("0:0".into(), |r| format!("{}:{}", r.numerator(), r.denominator()));
        let scan = match self.scan {
            Scan::Progressive => 'p',
            Scan::TopFieldFirst => 't',
            Scan::BottomFieldFirst => 'b',
        };
        let (width, height) = (self.size.width(), self.size.height());
        let rate = ratio(self.rate);
        let aspect = ratio(self.aspect);
        let siting = self.tags.siting.map(|siting| siting.value);
        let color_space = color_space(self.format, siting).unwrap_or_default();
        let is_sited = SITED.iter().any(|&(name, sited)| name == color_space && Some(sited) == siting);
        let tags = ColorTags { siting: self.tags.siting.filter(|_| !is_sited), ..self.tags };
        let extension = |tags| Some(cicp::format(&tags)).filter(|value| !value.is_empty());

        let mut line = format!("YUV4MPEG2 W{width} H{height} F{rate} I{scan} A{aspect} C{color_space}");
        if let Some(range) = tags.range {
            line += &format!(" XCOLORRANGE={}", range.value.to_string().to_uppercase());
        }
        let Some(mut value) = extension(tags) else { return writeln!(f, "{line}") };
        let is_too_long =
            |line: &str, value: &str| format!("{line} {}{value}\n", cicp::KEY).len() > LONGEST_WRITTEN_HEADER;
        // A header that is too long loses the tags whose values every reader assumes. Grey keeps its range tag, because
        // readers do not assume that grey is limited range.
        let assumed = [" XCOLORRANGE=LIMITED", " A1:1", " Ip"];
        for word in &assumed[usize::from(self.format.model != Model::Yuv)..] {
            if is_too_long(&line, &value) {
                line = line.replacen(&format!("{word} "), " ", 1);
                line.truncate(line.strip_suffix(word).unwrap_or(&line).len());
            }
        }
        if is_too_long(&line, &value) && tags.light != Light::default() {
            log::warn!("the Y4M header has no room for the HDR peaks, so the file is tone mapped without them");
            value = extension(ColorTags { light: Light::default(), ..tags }).unwrap_or_default();
        }
        writeln!(f, "{line} {}{value}", cicp::KEY)
    }
}

fn format_named(color_space: &str) -> Option<PixelFormat> {
    let name = match color_space {
        sited if SITED.iter().any(|row| row.0 == sited) => "yuv420p".into(),
        "444alpha" => "yuva444p".into(),
        "420p8" | "422p8" | "444p8" => format!("yuv{}", &color_space[..4]),
        grey if grey.starts_with("mono") => grey.replacen("mono", "gray", 1),
        deep if deep.contains('p') => format!("yuv{deep}"),
        plain => format!("yuv{plain}p"),
    };
    name.parse().ok()
}

/// The `C` value for `format`, if Y4M has one that other programs read.
pub fn color_space(format: PixelFormat, siting: Option<Siting>) -> Option<String> {
    let name = format.name().strip_suffix("le").unwrap_or(format.name());
    match name {
        "yuv420p" => Some(SITED.iter().find(|row| Some(row.1) == siting).unwrap_or(&SITED[1]).0.into()),
        "yuv422p" | "yuv444p" | "yuv411p" => Some(name[3..6].into()),
        "yuva444p" => Some("444alpha".into()),
        "gray" | "gray9" | "gray10" | "gray12" | "gray16" => Some(name.replacen("gray", "mono", 1)),
        _ => {
            let (stem, depth) = name.split_at_checked(7)?;
            (matches!(stem, "yuv420p" | "yuv422p" | "yuv444p") && depth.parse::<u8>().is_ok()).then(|| name[3..].into())
        }
    }
}

/// A marker is what the stream holds at the position where a frame should start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    /// There is a `FRAME` line of this many bytes.
    Frame(u64),
    /// The stream ends, perhaps within the line.
    End,
    Damaged,
}

impl Marker {
    pub fn read(reader: impl BufRead) -> io::Result<Self> {
        let line = read_line(reader)?;
        let length = line.len() as u64;
        let is_tagged = line.starts_with(b"FRAME ");
        Ok(match line.last() {
            Some(b'\n') if is_tagged || line.trim_ascii_end() == b"FRAME" => Self::Frame(length),
            _ if length < LONGEST_LINE && (is_tagged || b"FRAME".starts_with(&line)) => Self::End,
            _ => Self::Damaged,
        })
    }
}

fn read_line(reader: impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    Ok(line)
}
