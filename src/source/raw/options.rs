//! The user's options for a raw input.

use std::fmt;

use super::name::Hints;
use super::spacing::Spacing;
use crate::base::Result;
use crate::media::format::{Layout, PixelFormat, Size};
use crate::media::time::Ratio;

/// These options describe headerless video. Whatever they leave out comes from the file's name or content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawOptions {
    /// The size of the visible picture, without padding.
    pub size: Option<Size>,
    pub format: Option<PixelFormat>,
    /// The frame rate, in frames per second.
    pub rate: Option<Ratio>,
    /// The stride of each plane, in bytes. Planes that are left out are padded in proportion to the first.
    pub strides: Vec<usize>,
    /// The number of rows in the first plane, padding included.
    pub padded_height: Option<u32>,
    /// Where each plane starts in a frame, in bytes.
    pub plane_offsets: Vec<usize>,
    /// The number of bytes from the start of one frame to the start of the next.
    pub frame_stride: Option<u64>,
    /// The number of bytes before the first frame.
    pub offset: Option<u64>,
    /// This size applies if neither `size`, a header nor the name gives one. The second of two inputs gets the first
    /// one's size this way.
    pub size_hint: Option<Size>,
}

impl RawOptions {
    /// Adds the padding that the input's name states, where these options give none.
    pub(crate) fn with_named_padding(&self, hints: &Hints) -> Self {
        let strides = if self.strides.is_empty() { hints.stride.as_slice() } else { &self.strides }.to_vec();
        Self { strides, padded_height: self.padded_height.or(hints.padded_height), ..self.clone() }
    }

    /// Lays out `format` at `size` with the padding that these options give.
    pub(crate) fn layout(&self, format: PixelFormat, size: Size) -> Result<Layout> {
        let layout =
            Layout::padded(format, size, &self.strides, self.padded_height)?.with_offsets(&self.plane_offsets)?;
        Spacing::new(&layout, self.frame_stride).map(|_| layout)
    }
}

/// Prints the equivalent command-line flags.
impl fmt::Display for RawOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |name: &str, numbers: &[usize]| {
            let numbers: Vec<_> = numbers.iter().map(usize::to_string).collect();
            (!numbers.is_empty()).then(|| format!("{name} {}", numbers.join(",")))
        };
        let flags = [
            self.size.map(|size| format!("--size {size}")),
            self.format.map(|format| format!("--format {format}")),
            self.rate.map(|rate| format!("--fps {rate}")),
            list("--stride", &self.strides),
            self.padded_height.map(|height| format!("--padded-height {height}")),
            list("--plane-offsets", &self.plane_offsets),
            self.frame_stride.map(|stride| format!("--frame-stride {stride}")),
            self.offset.map(|offset| format!("--offset {offset}")),
        ];
        f.pad(&flags.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
