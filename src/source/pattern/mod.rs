//! Built-in test patterns, whose correct colours are known, in any pixel format.

mod designs;
mod encode;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::raw::RawOptions;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::color::{ColorSettings, ColorTags, Origin, Sourced};
use crate::media::format::{PixelFormat, Size};

/// Returns NAME of `pattern:NAME`. A file that happens to be called so comes first.
pub fn name_in(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("pattern:").filter(|_| !path.exists())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Pattern {
    /// Colour bars, at 75% above and 100% below.
    Bars,
    /// Ramps of every luma code, grey, red, green, blue, Cb and Cr.
    Ramps,
    /// Thin lines that are grey only with the right chroma siting and filter.
    Siting,
    /// Every fault that `diagnose` knows looks different on this one.
    Diagnostic,
}

impl Pattern {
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
