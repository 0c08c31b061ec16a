//! The layout of an uncompressed input, and where each part of it came from.

use super::RawOptions;
use super::name::Hints;
use super::spacing::Spacing;
use super::y4m::Header;
use crate::base::Result;
use crate::frame::FrameInfo;
use crate::media::color::{Origin, Sourced};
use crate::media::format::{Layout, Model, PixelFormat, Size};
use crate::media::time::Ratio;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum RawContainer {
    /// Bare samples, whose layout only the options, the name or a guess can tell.
    Raw,
    Y4m,
    Npy,
}

/// A description holds everything that is known about an uncompressed input except its length.
#[derive(Clone, Debug)]
pub struct RawDescription {
    pub container: RawContainer,
    pub layout: Layout,
    pub(super) spacing: Spacing,
    /// The number of frames that the header promises.
    pub(super) stated_frames: Option<u64>,
    pub info: FrameInfo,
    pub rate: Sourced<Ratio>,
    pub size_from: Origin,
    pub format_from: Origin,
    /// If nothing tells the order of U and V, this is the format that has them the other way round.
    pub swapped_twin: Option<PixelFormat>,
    /// Another layout explains the bytes about as well as this one.
    pub is_ambiguous: bool,
    /// Opening the input with these options gives this layout again.
    pub options: RawOptions,
    /// These other layouts are worth trying. The likeliest comes first.
    pub runners_up: Vec<RawOptions>,
    pub warnings: Vec<String>,
    /// It is about the samples and not the layout, so numbered files may differ in it.
    pub depth_warning: Option<String>,
}

impl RawDescription {
    /// Describes headerless video of a known size and format. The rest comes from `options`, or else from the name.
    pub(super) fn headerless(
        size: Sourced<Size>,
        format: Sourced<PixelFormat>,
        options: &RawOptions,
        hints: &Hints,
    ) -> Result<Self> {
        let layout = options.layout(format.value, size.value)?;
        let is_order_stated =
            format.from == Origin::Option || (format.from == Origin::Name && hints.samples.states_order());
        Ok(Self {
            container: RawContainer::Raw,
            layout,
            spacing: Spacing::new(&layout, options.frame_stride)?,
            stated_frames: None,
            swapped_twin: format.value.swapped_twin().filter(|twin| twin.model == Model::Yuv && !is_order_stated),
            info: FrameInfo { tags: hints.tags, scan: hints.scan, ..FrameInfo::plain(format.value) },
            rate: rate(options, None, hints),
            size_from: size.from,
            format_from: format.from,
            is_ambiguous: false,
            options: RawOptions {
                size: Some(size.value),
                format: Some(format.value),
                size_hint: None,
                // Padding that the name states would come back, unless the options say that there is none.
                strides: match hints.stride {
                    Some(_) if options.strides.is_empty() => layout.pitches().to_vec(),
                    _ => options.strides.clone(),
                },
                padded_height: options.padded_height.or(hints.padded_height.map(|_| size.value.height())),
                ..options.clone()
            },
            runners_up: Vec::new(),
            warnings: Vec::new(),
            depth_warning: None,
        })
    }

    /// Describes a Y4M stream. Options may reinterpret its frames, but cannot change their length in bytes.
    pub(super) fn y4m(header: &Header, options: &RawOptions, hints: &Hints) -> Self {
        let stated = Layout::tight(header.format, header.size);
        let asked = options.layout(options.format.unwrap_or(header.format), options.size.unwrap_or(header.size));
        let moves_frames = options.frame_stride.is_some() || options.offset.is_some();
        let asked = asked.ok().filter(|asked| asked.frame_bytes() == stated.frame_bytes() && !moves_frames);
        let layout = asked.unwrap_or(stated);
        let origin = |is_as_stated| if is_as_stated { Origin::Stream } else { Origin::Option };
        let mut warnings = header.warnings.clone();
        let mut used = RawOptions { size_hint: None, ..options.clone() };
        if asked.is_none() {
            let Header { size, format, .. } = header;
            let ignored = RawOptions { rate: None, ..used };
            warnings.push(format!("the Y4M header says {size} {format}, so {ignored} is ignored"));
            used = RawOptions { rate: options.rate, ..RawOptions::default() };
        }
        Self {
            container: RawContainer::Y4m,
            layout,
            spacing: Spacing { stride: layout.frame_bytes() as u64, stored: layout.frame_bytes() },
            stated_frames: None,
            swapped_twin: None,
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
            depth_warning: None,
        }
    }

    pub fn frame_stride(&self) -> u64 {
        self.spacing.stride
    }

    pub fn is_y4m(&self) -> bool {
        self.container == RawContainer::Y4m
    }

    /// The error message for an input whose `available` bytes are less than one frame.
    pub(super) fn too_short(&self, available: u64) -> String {
        let (size, format) = (self.layout.size(), self.layout.format());
        let needed = self.spacing.stored;
        let advice =
            if self.container == RawContainer::Raw { "check --size and --format" } else { "the file was cut short" };
        format!("one frame of {size} {format} takes {needed} bytes, but there are only {available}; {advice}")
    }

    /// The warning for `left` bytes after the last whole frame.
    pub(super) fn partial_frame(&self, left: u64) -> String {
        let needed = self.spacing.stored;
        format!("the last {left} bytes are left out: a partial frame, where a whole one takes {needed}")
    }
}

fn rate(options: &RawOptions, stated: Option<Ratio>, hints: &Hints) -> Sourced<Ratio> {
    let sources = [(Origin::Option, options.rate), (Origin::Stream, stated), (Origin::Name, hints.rate)];
    let first = sources.into_iter().find_map(|(origin, rate)| Some(origin.says(rate?)));
    first.unwrap_or(Origin::Default.says(Ratio::DEFAULT_RATE))
}
