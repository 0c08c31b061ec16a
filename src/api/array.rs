//! Takes the arrays of NumPy, PyTorch and their kin for pictures.
#![allow(unsafe_code)]

use std::ffi::c_void;

use super::image::Claim;
use super::{Image, RgbFormat};
use crate::base::{Error, Result, printable};
use crate::frame::Strided;
use crate::media::format::{ArrayReadings, Layout, Model, PixelFormat, Size, Word, shape_text};
use crate::sys::cuda::Rows;

/// An array with any strides, as NumPy's array interface describes it.
#[derive(Clone, Copy, Debug)]
pub struct StridedArray<'a> {
    /// The address of its first element.
    pub address: u64,
    /// The length of each axis.
    pub shape: &'a [usize],
    /// The bytes from one element to the next along each axis.
    pub strides: &'a [isize],
    /// NumPy's name for the type, such as `|u1` or `<f4`.
    pub typestr: &'a str,
    /// Whether it is in GPU memory.
    pub is_on_gpu: bool,
}

impl StridedArray<'_> {
    /// PyTorch has long had no unsigned words, so signed ones may hold a format that is named.
    fn word(&self, has_format: bool) -> Result<Word> {
        let unsigned =
            if has_format && self.typestr != "|i1" { self.typestr.replace('i', "u") } else { self.typestr.into() };
        Word::from_typestr(&unsigned).ok_or_else(|| {
            let name = printable(self.typestr);
            Error::Invalid(format!(
                "an array of {name} is no picture; make it uint8, uint16, float16, float32 or float64"
            ))
        })
    }

    fn strided(&self, word: Word) -> Result<Strided> {
        Strided::new(self.address, self.shape, self.strides, word.bytes())
    }

    /// The layout that its elements have in their logical order.
    fn layout(&self, word: Word, format: Option<PixelFormat>) -> Option<Layout> {
        let readings = ArrayReadings::new(word, &self.shape.iter().map(|&side| side as u64).collect::<Vec<_>>());
        let Some(format) = format else { return readings.plain() };
        // A name such as `bgr24` may give only the order of the channels, whatever their type and layout.
        let reordered = readings.plain().filter(|_| format.name().parse::<RgbFormat>().is_ok()).and_then(|plain| {
            let (own, channels) = (plain.format(), format.stored().count());
            let named = PixelFormat::rgb(format.rgb_places()?, channels as u8, own.plane_count() > 1, own.word);
            let is_alike =
                own.model == Model::Rgb && own.stored().count() == channels && [Word::U8, word].contains(&format.word);
            is_alike.then(|| Layout::tight(named, plain.size()))
        });
        reordered.or_else(|| readings.as_format(format))
    }
}

impl Image<'_> {
    /// Takes one array for a whole picture, or one for each plane of `format`.
    ///
    /// With no format, the shape must be `(H, W)`, `(H, W, C)` or `(C, H, W)` for grey, RGB or RGBA. With one, a single
    /// array may also hold the rows of all planes, as `(H * 3 / 2, W)` does for NV12.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the arrays are not exactly one such picture.
    ///
    /// # Safety
    /// As for [`Image::from_raw`].
    pub unsafe fn from_arrays(
        arrays: &[StridedArray<'_>],
        format: Option<PixelFormat>,
        stream: *mut c_void,
    ) -> Result<Self> {
        let words = arrays.iter().map(|array| array.word(format.is_some())).collect::<Result<Vec<_>>>()?;
        let strided =
            arrays.iter().zip(&words).map(|(array, &word)| array.strided(word)).collect::<Result<Vec<_>>>()?;
        let layout = match (arrays, format) {
            ([array], _) => array.layout(words[0], format).filter(|layout| layout.frame_bytes() == strided[0].bytes()),
            (_, Some(format)) => layout_of_planes(arrays, &strided, format),
            (_, None) => None,
        };
        let layout = layout.filter(|layout| words.iter().all(|word| [Word::U8, layout.format().word].contains(word)));
        let layout = layout.ok_or_else(|| no_picture(arrays, format))?;
        let (format, size, count) = (layout.format(), layout.size(), layout.pitches().len());
        let claim = if arrays.iter().any(|array| array.is_on_gpu) { Claim::Gpu } else { Claim::Host };
        let mut image = Self::unchecked(format, size, Vec::new(), claim, stream);
        for (index, array) in strided.into_iter().enumerate() {
            let planes = if arrays.len() == 1 { 0..count } else { index..index + 1 };
            let offset = |plane: usize| layout.plane(plane).start - layout.plane(index).start;
            let in_place = |plane| array.rows(offset(plane), layout.pitches()[plane], format.rows(plane, size));
            let in_copy = |plane| Rows { address: offset(plane) as u64, pitch: layout.pitches()[plane] };
            if let Some(rows) = planes.clone().map(in_place).collect::<Option<Vec<_>>>() {
                image.planes.extend(rows);
            } else {
                image.planes.extend(planes.clone().map(in_copy));
                image.scattered.push((array, planes));
            }
        }
        Ok(image)
    }
}

fn layout_of_planes(arrays: &[StridedArray<'_>], strided: &[Strided], format: PixelFormat) -> Option<Layout> {
    let height = *arrays.first()?.shape.first()?;
    let width = format.width_of((strided[0].bytes() / height) as u64)?;
    let layout = Layout::tight(format, Size::new(width, height.try_into().ok()?).ok()?);
    let fits = |plane: usize| {
        arrays[plane].shape.first() == Some(&format.rows(plane, layout.size()))
            && strided[plane].bytes() == layout.plane(plane).len()
    };
    (arrays.len() == format.plane_count() && (0..arrays.len()).all(fits)).then_some(layout)
}

fn no_picture(arrays: &[StridedArray<'_>], format: Option<PixelFormat>) -> Error {
    let shapes: Vec<_> =
        arrays.iter().map(|array| format!("{} of {}", shape_text(array.shape), array.typestr)).collect();
    let shapes = if shapes.is_empty() { "nothing".into() } else { shapes.join(" with ") };
    let has_other_type = |format: PixelFormat| {
        arrays.iter().any(|array| array.word(true).is_ok_and(|word| ![Word::U8, format.word].contains(&word)))
    };
    Error::Invalid(match format {
        Some(format) if has_other_type(format) => format!(
            "{shapes} has another type than {format}, whose samples take {} byte(s); name a format with the array's depth, \
             such as p010 or bayer_rggb12, or convert the array",
            format.word.bytes()
        ),
        Some(format) => format!(
            "{shapes} is not one picture in {format}; give one array with the rows of all its planes, or one for each plane"
        ),
        None => format!("{shapes} is not one picture of grey, RGB or RGBA; index a batch, or name the format"),
    })
}
