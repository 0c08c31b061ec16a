//! Built-in test patterns, whose correct colours are known, in any pixel format.

mod designs;
mod encode;
#[cfg(test)]
mod tests;

use super::raw::RawOptions;
use crate::base::{Error, Result, printable};
use crate::frame::Frame;
use crate::media::color::{ColorSettings, ColorTags, Origin, Sourced};
use crate::media::format::{PixelFormat, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Pattern {
    Bars,
    Ramps,
    Siting,
    Diagnostic,
}

impl Pattern {
    pub const ALL: [Self; 4] = [Self::Bars, Self::Ramps, Self::Siting, Self::Diagnostic];

    /// Parses the text after `pattern:`, ignoring case.
    pub fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|pattern| pattern.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let name = printable(name);
            let known = Self::ALL.map(|pattern| pattern.name()).join(", ");
            Error::Invalid(format!("there is no pattern '{name}'; the patterns are {known}"))
        })
    }

    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// A one-line description for the list of patterns.
    pub fn summary(&self) -> &'static str {
        match self {
            Self::Bars => "colour bars, at 75% above and 100% below",
            Self::Ramps => "ramps of every luma code, grey, red, green, blue, Cb and Cr",
            Self::Siting => "thin lines that are grey only with the right chroma siting and filter",
            Self::Diagnostic => "a picture on which every fault that diagnose knows looks different",
        }
    }

    /// Renders the pattern in the size and format of `options`, by default 1280x720 `yuv420p`. It is encoded with the
    /// matrix, range and siting that `settings` resolve to, and the frame's tags record them.
    pub fn render(&self, options: &RawOptions, settings: &ColorSettings) -> Result<Frame> {
        let size = options.size.or(options.size_hint).map_or_else(|| Size::new(1280, 720), Ok)?;
        let format = options.format.unwrap_or(PixelFormat::YUV420P);
        let color = settings.resolve(ColorTags::default(), format, size);
        let design = match self {
            Self::Bars => designs::bars,
            Self::Ramps => designs::ramps,
            Self::Siting => designs::siting,
            Self::Diagnostic => designs::diagnostic,
        };
        let mut frame = encode::frame(format, size, &color, |position| design(position, size));
        frame.info.tags = ColorTags {
            matrix: stated(color.matrix),
            range: stated(color.range),
            siting: stated(color.siting),
            ..ColorTags::default()
        };
        Ok(frame)
    }
}

/// A default that a picture was encoded with is a fact about that picture, so it is tagged as coming from the stream.
fn stated<T>(used: Sourced<T>) -> Option<Sourced<T>> {
    Some(Origin::Stream.says(used.value))
}
