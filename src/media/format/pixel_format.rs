//! The description of a pixel format, and the plane sizes and sample addresses that follow from it.

use std::fmt;
use std::str::FromStr;

use super::{Size, table};
use crate::base::{Error, Result};

/// The unit that is loaded from memory before a sample is shifted out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    U8,
    U16Le,
    U16Be,
    U32Le,
}

impl Word {
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16Le | Self::U16Be => 2,
            Self::U32Le => 4,
        }
    }

    #[inline]
    fn load(self, bytes: &[u8]) -> u32 {
        match self {
            Self::U8 => bytes[0].into(),
            Self::U16Le => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16Be => u16::from_be_bytes([bytes[0], bytes[1]]).into(),
            Self::U32Le => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    #[inline]
    fn store(self, bytes: &mut [u8], word: u32) {
        match self {
            Self::U8 => bytes[0] = word as u8,
            Self::U16Le => bytes[..2].copy_from_slice(&(word as u16).to_le_bytes()),
            Self::U16Be => bytes[..2].copy_from_slice(&(word as u16).to_be_bytes()),
            Self::U32Le => bytes[..4].copy_from_slice(&word.to_le_bytes()),
        }
    }
}

/// Which components a format has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Model {
    Yuv,
    /// Only component 0 is stored.
    Gray,
    /// Components 0, 1 and 2 are G, B and R, the order of H.273's identity matrix.
    Rgb,
}

/// How the samples of a row follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packing {
    /// Samples are a fixed number of bytes apart.
    Regular,
    /// Samples are in UYVY order, three 10-bit samples to a word, and rows are padded to 48 pixels. A component's
    /// `offset` and `step` then count samples, not bytes.
    V210,
}

/// Locates one component in memory: sample `x` of a row is in the word at byte `offset + x * step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Component {
    pub plane: u8,
    pub offset: u8,
    pub step: u8,
    /// Unused bits below the sample in its word.
    pub shift: u8,
}

/// A memory layout of samples, such as NV12 or `yuv422p10le`.
///
/// Common formats are constants. Any format can be looked up by name with [`str::parse`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PixelFormat {
    pub(crate) name: &'static str,
    pub(crate) model: Model,
    pub(crate) word: Word,
    pub(crate) packing: Packing,
    /// Significant bits in a sample.
    pub(crate) depth: u8,
    /// The base-2 logarithm of the horizontal and vertical subsampling of components 1 and 2.
    pub(crate) chroma_shift: [u8; 2],
    /// The components are Y, U, V or G, B, R. Grey formats repeat Y.
    pub(crate) components: [Component; 3],
    /// An alpha or padding component occupies memory, but conversion ignores it.
    pub(crate) alpha: Option<Component>,
}

impl PixelFormat {
    /// Returns every supported format.
    pub fn all() -> impl Iterator<Item = Self> {
        table::rows()
    }

    /// FFmpeg's name for the format, where it has one.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Significant bits in a sample.
    pub const fn depth(self) -> u8 {
        self.depth
    }

    /// How many separate planes hold the picture.
    pub fn plane_count(self) -> usize {
        self.stored().map(|(_, component)| usize::from(component.plane) + 1).max().unwrap_or(1)
    }

    pub(crate) fn component_count(self) -> usize {
        if self.model == Model::Gray { 1 } else { 3 }
    }

    /// Indices 0 to 2 are the colour components, and 3 is alpha.
    fn component(self, index: usize) -> Component {
        if index < 3 { self.components[index] } else { self.alpha.expect("the format has alpha") }
    }

    /// Returns every component that occupies memory, with its index.
    pub(crate) fn stored(self) -> impl Iterator<Item = (usize, Component)> {
        let colour = self.components.into_iter().enumerate().take(self.component_count());
        colour.chain(self.alpha.map(|alpha| (3, alpha)))
    }

    /// The plane that holds component `index`.
    pub(crate) fn plane_of(self, index: usize) -> usize {
        self.component(index).plane.into()
    }

    /// How many samples component `index` has in a picture of `size`.
    pub(crate) fn component_size(self, index: usize, size: Size) -> Size {
        if matches!(index, 1 | 2) { size.subsampled(self.chroma_shift) } else { size }
    }

    /// Returns the length of a row of `plane` in bytes, without padding.
    pub(crate) fn row_bytes(self, plane: usize, size: Size) -> usize {
        match self.packing {
            Packing::V210 => size.width().div_ceil(48) as usize * 128,
            Packing::Regular => self
                .largest_in(plane, size, |samples, component| samples.width() as usize * usize::from(component.step)),
        }
    }

    pub(crate) fn rows(self, plane: usize, size: Size) -> usize {
        self.largest_in(plane, size, |samples, _| samples.height() as usize)
    }

    fn largest_in(self, plane: usize, size: Size, measure: impl Fn(Size, Component) -> usize) -> usize {
        let in_plane = self.stored().filter(|(_, component)| usize::from(component.plane) == plane);
        in_plane.map(|(index, component)| measure(self.component_size(index, size), component)).max().unwrap_or(0)
    }

    /// The largest value a sample can hold.
    pub(crate) const fn max_sample(self) -> u16 {
        (u32::MAX >> (32 - self.depth)) as u16
    }

    /// Returns the byte offset of the word that holds sample `x` of a component, and the sample's bit offset in it.
    #[inline]
    fn locate(self, index: usize, x: usize) -> (usize, u32) {
        let component = self.component(index);
        let position = usize::from(component.offset) + x * usize::from(component.step);
        match self.packing {
            Packing::Regular => (position, component.shift.into()),
            Packing::V210 => (position / 3 * 4, position as u32 % 3 * 10),
        }
    }

    /// Reads sample `x` of component `index` from a row of that component's plane.
    #[inline]
    pub(crate) fn read(self, row: &[u8], index: usize, x: usize) -> u16 {
        let (byte, bit) = self.locate(index, x);
        (self.word.load(&row[byte..]) >> bit) as u16 & self.max_sample()
    }

    /// Writes the sample that [`Self::read`] reads. The other bits of the word keep their value.
    #[inline]
    pub(crate) fn write(self, row: &mut [u8], index: usize, x: usize, sample: u16) {
        let (byte, bit) = self.locate(index, x);
        let others = self.word.load(&row[byte..]) & !(u32::from(self.max_sample()) << bit);
        self.word.store(&mut row[byte..], others | u32::from(sample & self.max_sample()) << bit);
    }

    /// FFmpeg's `yuvj` formats imply full range.
    pub(crate) fn is_jpeg_range(self) -> bool {
        self.name.starts_with("yuvj")
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// Accepts FFmpeg's names and common fourccs in any case. A format is little-endian unless its name ends in `be`.
impl FromStr for PixelFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        table::find(text).ok_or_else(|| {
            Error::Invalid(format!(
                "'{text}' is not a pixel format; use FFmpeg's names or fourccs, such as yuv420p, nv12, p010 or yuy2"
            ))
        })
    }
}
