//! What a model takes: the channels, type, size and normalisation of a tensor.

use super::ResizeFilter;
use crate::base::{Error, Result};
use crate::media::format::{PixelFormat, Size, Word};
use crate::media::names::{number, switch, triple, unknown_option, variant};
use crate::process::convert::RgbFormat;

/// The order of a tensor's axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum TensorLayout {
    /// Rows, columns and channels: the channels are interleaved.
    Hwc,
    /// Channels, rows and columns: the channels are planes.
    Chw,
}

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum DataType {
    /// White is 255.
    Uint8,
    /// White is 65535.
    Uint16,
    /// White is 1 before normalisation.
    Float16,
    /// White is 1 before normalisation.
    Float32,
}

impl DataType {
    pub(crate) fn word(self) -> Word {
        [Word::U8, Word::U16Le, Word::F16Le, Word::F32Le][self as usize]
    }

    pub(crate) fn of(word: Word) -> Option<Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().find(|dtype| dtype.word() == word)
    }

    /// The size of an element.
    pub fn bytes(self) -> usize {
        self.word().bytes()
    }
}

/// How a picture meets a size of another shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Fit {
    /// It loses its shape.
    #[default]
    Stretch,
    /// Its middle fills the size, as with Pillow's `ImageOps.fit`.
    Crop,
    /// All of it lies between two bars, as with Pillow's `ImageOps.pad`.
    Letterbox,
}

/// Describes the tensor that a picture becomes. The default is upright 8-bit RGB in HWC, at the picture's own size.
///
/// ```
/// use lumaplay::{DataType, Fit, TensorLayout, TensorOptions};
///
/// let for_resnet = TensorOptions::default()
///     .layout(TensorLayout::Chw)
///     .dtype(DataType::Float16)
///     .size(224, 224)
///     .fit(Fit::Crop)
///     .normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct TensorOptions {
    /// It is always RGB in whole words of a [`DataType`].
    pub(crate) format: PixelFormat,
    pub(super) sides: [Option<u32>; 2],
    pub(super) fit: Fit,
    pub(super) filter: ResizeFilter,
    pub(super) mean: [f32; 3],
    pub(super) std: [f32; 3],
    pub(super) fill: f32,
    pub(super) rotates: bool,
}

impl Default for TensorOptions {
    fn default() -> Self {
        Self {
            format: PixelFormat::RGB24,
            sides: [None; 2],
            fit: Fit::default(),
            filter: ResizeFilter::default(),
            mean: [0.0; 3],
            std: [1.0; 3],
            fill: 0.0,
            rotates: true,
        }
    }
}

impl TensorOptions {
    /// Takes the channels and their order from `format`. `Rgb48Le` also sets the type.
    pub fn channels(self, format: RgbFormat) -> Self {
        let word = if format == RgbFormat::Rgb48Le { Word::U16Le } else { self.format.word };
        self.rebuilt(format.pixel_format(), self.is_planar(), word)
    }

    /// Takes the channels, the layout and the type from a format such as `rgbpf16le`.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless it is RGB of a [`DataType`].
    pub fn format(self, format: PixelFormat) -> Result<Self> {
        if format.rgb_places().and(DataType::of(format.word)).is_none() {
            let cure = "choose RGB of 8 or 16 bits, float16 or float32, such as rgb24, bgra, rgb48le or rgbpf16le";
            return Err(Error::Invalid(format!("{format} is not an output; {cure}")));
        }
        Ok(Self { format, ..self })
    }

    /// Whether the channels come last or first.
    pub fn layout(self, layout: TensorLayout) -> Self {
        self.rebuilt(self.format, layout == TensorLayout::Chw, self.format.word)
    }

    /// The type of the elements.
    pub fn dtype(self, dtype: DataType) -> Self {
        self.rebuilt(self.format, self.is_planar(), dtype.word())
    }

    /// The size of the result. A side that is `None` keeps the picture's shape.
    pub fn size(self, width: impl Into<Option<u32>>, height: impl Into<Option<u32>>) -> Self {
        Self { sides: [width.into(), height.into()], ..self }
    }

    /// How the picture meets a size of another shape.
    pub fn fit(self, fit: Fit) -> Self {
        Self { fit, ..self }
    }

    /// The filter that resizes.
    pub fn filter(self, filter: ResizeFilter) -> Self {
        Self { filter, ..self }
    }

    /// Floats become `(x - mean) / std`. The values go with the colour channels in the tensor's own order.
    pub fn normalize(self, mean: [f32; 3], std: [f32; 3]) -> Self {
        Self { mean, std, ..self }
    }

    /// The grey of a letterbox's bars, from 0 to 1. They are black by default.
    pub fn fill(self, fill: f32) -> Self {
        Self { fill, ..self }
    }

    /// Whether a frame is turned as its file says, as it is by default.
    pub fn rotate(self, rotates: bool) -> Self {
        Self { rotates, ..self }
    }

    /// Sets `to`, `layout`, `dtype`, `width`, `height`, `fit`, `filter`, `mean`, `std`, `fill` or `rotate` from text.
    ///
    /// # Errors
    /// [`Error::Invalid`] for another name, or a value that the option does not take.
    pub fn option(self, name: &str, value: &str) -> Result<Self> {
        Ok(match name {
            "to" => {
                let format: PixelFormat = value.parse()?;
                format.name().parse().map_or_else(|_| self.format(format), |order| Ok(self.channels(order)))?
            }
            "layout" => self.layout(variant(name, value)?),
            "dtype" => self.dtype(variant(name, value)?),
            "width" => self.size(number::<u32>(name, value)?, self.sides[1]),
            "height" => self.size(self.sides[0], number::<u32>(name, value)?),
            "fit" => self.fit(variant(name, value)?),
            "filter" => self.filter(variant(name, value)?),
            "mean" => self.normalize(triple(name, value)?, self.std),
            "std" => self.normalize(self.mean, triple(name, value)?),
            "fill" => self.fill(number(name, value)?),
            "rotate" => self.rotate(switch(name, value)?),
            _ => return Err(unknown_option(name)),
        })
    }

    /// Finds what is wrong with the options whatever the picture. Everything that takes them checks them too.
    ///
    /// # Errors
    /// [`Error::Invalid`], which names the option.
    pub fn check(&self) -> Result<()> {
        let complaint = if self.sides.iter().flatten().any(|side| !(1..=Size::MAX_SIDE).contains(side)) {
            "width and height must be from 1 to 16384"
        } else if (self.mean, self.std) != ([0.0; 3], [1.0; 3]) && !self.format.is_float() {
            "mean and std need a dtype of float16 or float32"
        } else if !self.mean.iter().all(|mean| mean.is_finite()) || !self.std.iter().all(|std| std.is_normal()) {
            "mean and std must be finite, and std must not be zero"
        } else if !(0.0..=1.0).contains(&self.fill) {
            "fill must be from 0 to 1"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(complaint.into()))
    }

    fn is_planar(&self) -> bool {
        self.format.plane_count() > 1
    }

    fn rebuilt(self, order: PixelFormat, is_planar: bool, word: Word) -> Self {
        let places = order.rgb_places().expect("it is RGB in whole words");
        Self { format: PixelFormat::rgb(places, order.stored().count() as u8, is_planar, word), ..self }
    }
}
