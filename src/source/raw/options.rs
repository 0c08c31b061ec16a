//! What the user says about a raw input.

use std::fmt;

use crate::base::Result;
use crate::media::format::{Layout, PixelFormat, Size};
use crate::media::time::Ratio;

/// How to read bare samples. What is left out comes from the file's name or content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawOptions {
    /// The visible picture.
    pub size: Option<Size>,
    /// The layout of its samples.
    pub format: Option<PixelFormat>,
    /// Frames a second.
    pub rate: Option<Ratio>,
    /// Bytes from row to row, by plane. Planes left out are padded in proportion to the first.
    pub strides: Vec<usize>,
    /// Rows that the first plane takes up, padding included.
    pub padded_height: Option<u32>,
    /// Bytes before the first frame.
    pub offset: Option<u64>,
    /// The size to take if neither `size`, a header nor the name gives one: that of the first of two inputs.
    pub size_hint: Option<Size>,
}

impl RawOptions {
    /// `format` at `size`, padded as these options say.
    pub(crate) fn layout(&self, format: PixelFormat, size: Size) -> Result<Layout> {
        Layout::padded(format, size, &self.strides, self.padded_height)
    }
}

/// The command-line flags that say the same.
impl fmt::Display for RawOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let strides: Vec<_> = self.strides.iter().map(usize::to_string).collect();
        let flags = [
            self.size.map(|size| format!("--size {size}")),
            self.format.map(|format| format!("--format {format}")),
            self.rate.map(|rate| format!("--fps {rate}")),
            (!strides.is_empty()).then(|| format!("--stride {}", strides.join(","))),
            self.padded_height.map(|height| format!("--padded-height {height}")),
            self.offset.map(|offset| format!("--offset {offset}")),
        ];
        f.pad(&flags.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
