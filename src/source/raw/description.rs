//! The layout of an uncompressed input, and where each part of it came from.

use super::RawOptions;
use super::name::Hints;
use super::y4m::Header;
use crate::base::Result;
use crate::frame::FrameInfo;
use crate::media::color::{Origin, Sourced};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::media::time::Ratio;

/// A description holds everything that is known about an uncompressed input except its length.
#[derive(Clone, Debug)]
pub struct RawDescription {
    /// The input is Y4M. Otherwise it is headerless.
    pub has_header: bool,
    pub layout: Layout,
    pub info: FrameInfo,
    pub rate: Sourced<Ratio>,
    pub size_from: Origin,
    pub format_from: Origin,
    /// Another layout explains the bytes about as well as this one.
    pub is_ambiguous: bool,
    /// Opening the input with these options gives this layout again.
    pub options: RawOptions,
    /// These other layouts are worth trying. The likeliest comes first.
    pub runners_up: Vec<RawOptions>,
    pub warnings: Vec<String>,
}

impl RawDescription {
    /// Describes headerless video of a known size and format. The rest comes from `options`, or else from the name.
    pub(super) fn headerless(
        size: Sourced<Size>,
        format: Sourced<PixelFormat>,
        options: &RawOptions,
        hints: &Hints,
    ) -> Result<Self> {
        Ok(Self {
            has_header: false,
            layout: options.layout(format.value, size.value)?,
            info: FrameInfo { tags: hints.tags, scan: hints.scan, ..FrameInfo::plain(format.value) },
            rate: rate(options, None, hints),
            size_from: size.from,
            format_from: format.from,
            is_ambiguous: false,
            options: RawOptions {
                size: Some(size.value),
                format: Some(format.value),
                size_hint: None,
                ..options.clone()
            },
            runners_up: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// Describes a Y4M stream. Options may reinterpret its frames, but cannot change their length in bytes.
    pub(super) fn y4m(header: &Header, options: &RawOptions, hints: &Hints) -> Self {
        let stated = Layout::tight(header.format, header.size);
        let asked = options.layout(options.format.unwrap_or(header.format), options.size.unwrap_or(header.size));
        let asked = asked.ok().filter(|asked| asked.frame_bytes() == stated.frame_bytes());
        let layout = asked.unwrap_or(stated);
        let origin = |is_as_stated| if is_as_stated { Origin::Stream } else { Origin::Option };
        let mut warnings = header.warnings.clone();
        let mut used = RawOptions { offset: None, size_hint: None, ..options.clone() };
        if asked.is_none() {
            let Header { size, format, .. } = header;
            let ignored = RawOptions { rate: None, ..used };
            warnings.push(format!("the Y4M header says {size} {format}, so {ignored} is ignored"));
            used = RawOptions { rate: options.rate, ..RawOptions::default() };
        }
        Self {
            has_header: true,
            layout,
            info: FrameInfo {
                tags: header.tags.or(hints.tags),
                aspect: header.aspect.unwrap_or(Ratio::ONE),
                scan: header.scan,
                ..FrameInfo::plain(layout.format())
            },
            rate: rate(options, header.rate, hints),
            size_from: origin(layout.size() == header.size),
            format_from: origin(layout.format() == header.format),
            is_ambiguous: false,
            options: used,
            runners_up: Vec::new(),
            warnings,
        }
    }

    /// The error message for an input whose `available` bytes are less than one frame.
    pub(super) fn too_short(&self, available: u64) -> String {
        let (size, format) = (self.layout.size(), self.layout.format());
        let needed = self.layout.frame_bytes();
        let advice = if self.has_header { "the file was cut short" } else { "check --size and --format" };
        format!("one frame of {size} {format} takes {needed} bytes, but there are only {available}; {advice}")
    }

    /// The warning for `left` bytes after the last whole frame.
    pub(super) fn partial_frame(&self, left: u64) -> String {
        let needed = self.layout.frame_bytes();
        format!("the last {left} bytes are left out: a partial frame, where a whole one takes {needed}")
    }
}

fn rate(options: &RawOptions, stated: Option<Ratio>, hints: &Hints) -> Sourced<Ratio> {
    let sources = [(Origin::Option, options.rate), (Origin::Stream, stated), (Origin::Name, hints.rate)];
    let first = sources.into_iter().find_map(|(origin, rate)| Some(origin.says(rate?)));
    first.unwrap_or(Origin::Default.says(Ratio::DEFAULT_RATE))
}
