//! The description of a pixel format, and the plane sizes and sample addresses that follow from it.

use std::fmt;
use std::str::FromStr;

use super::{Size, Word, names, table};
use crate::base::{Error, Result};

/// Which components a format has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Model {
    Yuv,
    /// Only component 0 is stored.
    Gray,
    /// Components 0, 1 and 2 are G, B and R, the order of H.273's identity matrix.
    Rgb,
    /// Only component 0 is stored, and each of its samples is red, green or blue by its place.
    Bayer,
}

/// The components of [`Model::Rgb`] that hold R, G and B.
pub(crate) const RED_GREEN_BLUE: [usize; 3] = [2, 0, 1];

/// How the samples of a row follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packing {
    /// Samples are a fixed number of bytes apart.
    Regular,
    /// Samples are in UYVY order, three 10-bit samples to a word, and rows are padded to 48 pixels. A component's
    /// `offset` and `step` then count samples, not bytes.
    V210,
    /// MIPI CSI-2: the high bytes of a group of samples, and then all their low bits, the first sample's lowest.
    Mipi,
    /// The components share a word, and have this many bits each, as in RGB565.
    Bits([u8; 3]),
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
    /// The bits of a code. See [`Self::read`].
    pub(crate) depth: u8,
    /// The base-2 logarithm of the horizontal and vertical subsampling of components 1 and 2.
    pub(crate) chroma_shift: [u8; 2],
    /// The components are Y, U, V or G, B, R. Grey formats repeat Y.
    pub(crate) components: [Component; 3],
    /// An alpha or padding component occupies memory, but conversion ignores it.
    pub(crate) alpha: Option<Component>,
    /// The column and row of red in each 2x2 block of a mosaic.
    pub(crate) red_site: [u8; 2],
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

    /// Significant bits in a sample. Floats count as 16, and RGB of fewer than 8 bits as 8.
    pub const fn depth(self) -> u8 {
        self.depth
    }

    /// How many separate planes hold the picture.
    pub fn plane_count(self) -> usize {
        self.stored().map(|(_, component)| usize::from(component.plane) + 1).max().unwrap_or(1)
    }

    pub(crate) fn component_count(self) -> usize {
        if matches!(self.model, Model::Gray | Model::Bayer) { 1 } else { 3 }
    }

    pub(crate) const fn is_float(self) -> bool {
        self.word.is_float()
    }

    /// Whether each sample is an integer of [`Self::depth`] bits within one word, and no mosaic. Codecs give such
    /// formats, and the fast kernels and the deinterlacer take no others.
    pub(crate) fn is_plain(self) -> bool {
        !self.is_float() && self.model != Model::Bayer && matches!(self.packing, Packing::Regular | Packing::V210)
    }

    /// Whether the fourth component is alpha, and not padding.
    pub(crate) fn has_alpha(self) -> bool {
        self.alpha.is_some() && self.name.contains('a')
    }

    /// Which of G, B and R a mosaic has at a pixel.
    pub(crate) fn color_at(self, x: usize, y: usize) -> usize {
        match [x % 2 == usize::from(self.red_site[0]), y % 2 == usize::from(self.red_site[1])] {
            [true, true] => 2,
            [false, false] => 1,
            _ => 0,
        }
    }

    /// Indices 0 to 2 are the colour components, and 3 is alpha.
    fn component(self, index: usize) -> Component {
        if index < 3 { self.components[index] } else { self.alpha.expect("the format has alpha") }
    }

    /// Returns every component that occupies memory, with its index.
    pub(crate) fn stored(self) -> impl Iterator<Item = (usize, Component)> {
        let color = self.components.into_iter().enumerate().take(self.component_count());
        color.chain(self.alpha.map(|alpha| (3, alpha)))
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
            Packing::Mipi => {
                let (samples, bytes) = self.mipi_group();
                (size.width() as usize).div_ceil(samples) * bytes
            }
            Packing::Regular | Packing::Bits(_) => self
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

    /// The largest code.
    pub(crate) const fn max_sample(self) -> u16 {
        (u32::MAX >> (32 - self.depth)) as u16
    }

    /// The largest integer that component `index` stores.
    #[inline]
    pub(crate) fn max_stored(self, index: usize) -> u32 {
        if let Packing::Bits(bits) = self.packing { (1 << bits[index]) - 1 } else { self.max_sample().into() }
    }

    /// The [value](Self::value) of white in full range.
    pub(crate) fn white(self, index: usize) -> f32 {
        if self.is_float() { 1.0 } else { self.max_stored(index) as f32 }
    }

    /// How many samples, and how many bytes, a group of MIPI packing has.
    pub(crate) const fn mipi_group(self) -> (usize, usize) {
        let samples = if self.depth == 12 { 2 } else { 4 };
        (samples, samples * self.depth as usize / 8)
    }

    /// Returns the byte offset of the word that holds sample `x` of a component, and the sample's bit offset in it.
    #[inline]
    pub(crate) fn locate(self, index: usize, x: usize) -> (usize, u32) {
        let component = self.component(index);
        let position = usize::from(component.offset) + x * usize::from(component.step);
        match self.packing {
            Packing::V210 => (position / 3 * 4, position as u32 % 3 * 10),
            _ => (position, component.shift.into()),
        }
    }

    /// Returns the offset of the high byte of MIPI sample `x`, and the bit offset of its low bits in the row.
    fn locate_mipi(self, x: usize) -> (usize, usize) {
        let (samples, bytes) = self.mipi_group();
        let (start, place) = (x / samples * bytes, x % samples);
        (start + place, (start + samples) * 8 + place * usize::from(self.depth - 8))
    }

    #[inline]
    fn read_integer(self, row: &[u8], index: usize, x: usize) -> u32 {
        if self.packing == Packing::Mipi {
            let ((high, bit), count) = (self.locate_mipi(x), usize::from(self.depth - 8));
            let low = u16::from_le_bytes([row[bit / 8], row[(bit + count - 1) / 8]]) >> (bit % 8);
            return u32::from(row[high]) << count | u32::from(low) & ((1 << count) - 1);
        }
        let (byte, bit) = self.locate(index, x);
        self.word.load(&row[byte..]) >> bit & self.max_stored(index)
    }

    /// Reads sample `x` of component `index`, as it is stored, from a row of that component's plane.
    #[inline]
    pub(crate) fn value(self, row: &[u8], index: usize, x: usize) -> f32 {
        match self.is_float() {
            true => f32::from_bits(self.word.load(&row[self.locate(index, x).0..])),
            false => self.read_integer(row, index, x) as f32,
        }
    }

    /// Reads the sample as a code of [`Self::depth`] bits. That is its value, except that short RGB is widened and that
    /// floats from 0 to 1 are scaled to 16 bits.
    #[inline]
    pub(crate) fn read(self, row: &[u8], index: usize, x: usize) -> u16 {
        match self.packing {
            _ if self.is_float() => (self.value(row, index, x) * 65535.0 + 0.5) as u16,
            Packing::Bits(_) => rescale(self.read_integer(row, index, x), self.max_stored(index), 255) as u16,
            _ => self.read_integer(row, index, x) as u16,
        }
    }

    /// Writes the code that [`Self::read`] reads. The other bits of the word keep their value.
    #[inline]
    pub(crate) fn write(self, row: &mut [u8], index: usize, x: usize, code: u16) {
        let ((byte, bit), code) = (self.locate(index, x), u32::from(code & self.max_sample()));
        let stored = match self.packing {
            _ if self.is_float() => return self.word.store(&mut row[byte..], (code as f32 / 65535.0).to_bits()),
            Packing::Mipi => return self.write_mipi(row, x, code),
            Packing::Bits(_) => rescale(code, 255, self.max_stored(index)),
            Packing::Regular | Packing::V210 => code,
        };
        let others = self.word.load(&row[byte..]) & !(self.max_stored(index) << bit);
        self.word.store(&mut row[byte..], others | stored << bit);
    }

    fn write_mipi(self, row: &mut [u8], x: usize, code: u32) {
        let ((high, first_bit), count) = (self.locate_mipi(x), usize::from(self.depth - 8));
        row[high] = (code >> count) as u8;
        for (place, bit) in (first_bit..first_bit + count).enumerate() {
            row[bit / 8] = row[bit / 8] & !(1 << (bit % 8)) | ((code >> place) as u8 & 1) << (bit % 8);
        }
    }

    /// The format that differs only in having U and V, or R and B, exchanged.
    pub(crate) fn swapped_twin(self) -> Option<Self> {
        let [first, second, third] = self.components;
        let swapped = match self.model {
            Model::Gray => return None,
            Model::Bayer => Self { red_site: self.red_site.map(|place| 1 - place), ..self },
            Model::Yuv | Model::Rgb => Self { components: [first, third, second], ..self },
        };
        Self::all().find(|&row| row == Self { name: row.name, ..swapped } && row.has_alpha() == self.has_alpha())
    }

    /// FFmpeg's `yuvj` formats imply full range.
    pub(crate) fn is_jpeg_range(self) -> bool {
        self.name.starts_with("yuvj")
    }
}

/// Takes `value` from the range up to `from` to the nearest in the range up to `to`.
#[inline]
fn rescale(value: u32, from: u32, to: u32) -> u32 {
    (value * to + from / 2) / from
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
        names::find(text).ok_or_else(|| {
            Error::Invalid(format!(
                "'{text}' is not a pixel format; use FFmpeg's names or fourccs, such as yuv420p, nv12, p010 or yuy2"
            ))
        })
    }
}
