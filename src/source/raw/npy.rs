//! NumPy's `.npy` files, in versions 1 to 3 of the format: a header that states a type and a shape, and then the array.

use std::io::{self, Read};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::name::Hints;
use super::{RawContainer, RawDescription, RawOptions};
use crate::base::{Error, Result, printable};
use crate::media::color::Origin;
use crate::media::format::{ArrayReadings, Layout, Model, Orientation, PixelFormat, Size, Word, shape_text};

pub const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// NumPy itself refuses a longer header.
const LONGEST_HEADER: u32 = 10_000;
/// Every header that we write is this long, so that it can be replaced once the number of frames is known.
const WRITTEN_HEADER: usize = 128;

/// The header is a Python dictionary with these three keys.
static FIELDS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [("descr", r#"['"]([^'"]*)['"]"#), ("fortran_order", "(True|False)"), ("shape", r"\(([\d\s,L]*)\)")]
        .map(|(key, value)| Regex::new(&format!(r#"['"]{key}['"]\s*:\s*{value}"#)).expect("the pattern is valid"))
});

pub struct NpyHeader {
    /// The length of the header in bytes.
    pub length: u64,
    word: Word,
    /// The axes are in memory order, the slowest first.
    shape: Vec<u64>,
    is_fortran_order: bool,
}

fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

impl NpyHeader {
    pub fn read(mut reader: impl Read) -> Result<Self> {
        let mut next = |count: u32| {
            let mut bytes = vec![0; count as usize];
            reader.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => invalid("its .npy header is cut short"),
                _ => invalid(error),
            })
        };
        let length_bytes = match next(8)?[MAGIC.len()] {
            1 => 2,
            2 | 3 => 4,
            version => return Err(invalid(format!("it is in version {version} of .npy, and only 1 to 3 are known"))),
        };
        let text_bytes = next(length_bytes)?.iter().rfold(0, |length, &byte| length << 8 | u32::from(byte));
        if text_bytes > LONGEST_HEADER {
            return Err(invalid(format!(
                "its .npy header claims {text_bytes} bytes, and the limit is {LONGEST_HEADER}"
            )));
        }
        let text = String::from_utf8_lossy(&next(text_bytes)?).into_owned();
        let [Some(name), Some(order), Some(shape)] =
            FIELDS.each_ref().map(|field| Some(field.captures(&text)?.get(1)?.as_str()))
        else {
            return Err(invalid("its .npy header is damaged, or describes records and not a picture"));
        };
        let Some(word) = Word::from_typestr(name) else {
            let name = printable(name);
            return Err(invalid(format!("its type is {name}; save it as uint8, uint16, float16, float32 or float64")));
        };
        let sides = shape.split([',', ' ', 'L']).filter(|side| !side.is_empty());
        let mut shape: Vec<u64> = sides
            .map(str::parse)
            .collect::<Result<_, _>>()
            .map_err(|_| invalid("its .npy header has an impossible shape"))?;
        let is_fortran_order = order == "True";
        if is_fortran_order {
            shape.reverse();
        }
        Ok(Self { length: (8 + length_bytes + text_bytes).into(), word, shape, is_fortran_order })
    }

    /// The shape as NumPy prints it.
    fn shape_text(&self) -> String {
        let mut shape = self.shape.clone();
        if self.is_fortran_order {
            shape.reverse();
        }
        shape_text(&shape)
    }

    fn array_bytes(&self) -> Option<u64> {
        self.shape.iter().try_fold(self.word.bytes() as u64, |bytes, &side| bytes.checked_mul(side))
    }

    fn readings(&self) -> ArrayReadings {
        let mut shape = &self.shape[..];
        // In Fortran order, a batch of one is the last axis.
        while let [rest @ .., 1] = shape
            && rest.len() > 2
            && self.is_fortran_order
        {
            shape = rest;
        }
        ArrayReadings::new(self.word, shape)
    }

    /// `available` is the number of bytes after the header, if it is known.
    pub fn describe(&self, available: Option<u64>, options: &RawOptions, hints: &Hints) -> Result<RawDescription> {
        let shape = self.shape_text();
        let bytes = self.array_bytes().filter(|&bytes| bytes > 0);
        let bytes = bytes.ok_or_else(|| invalid(format!("its shape, {shape}, holds no picture")))?;
        if let Some(available) = available.filter(|&available| available != bytes) {
            let cause =
                if available < bytes { "it was cut short" } else { "the header is wrong, or more arrays follow" };
            return Err(invalid(format!(
                "its shape, {shape}, takes {bytes} bytes, but there are {available}; {cause}"
            )));
        }
        let readings = self.readings();
        let reading_as = |format| readings.as_format(format);
        let plain = readings.plain();
        // A name may tell the order of the channels, or what one plane holds, but it cannot undo the shape.
        let named =
            hints.samples.formats().into_iter().filter(|_| hints.samples.is_from_file_name).find_map(|format| {
                let like_plain =
                    plain.and_then(|plain| plain.format().swapped_twin()).filter(|_| format.name().starts_with("bgr"));
                let layout = reading_as(like_plain.unwrap_or(format))?;
                let keeps_shape = |plain: Layout| {
                    plain.size() == layout.size() || plain.format().model == Model::Gray && format.model != Model::Rgb
                };
                plain.is_none_or(keeps_shape).then_some(layout)
            });
        let (layout, from) = match (options.format, options.size) {
            (Some(format), Some(size)) => (Some(options.layout(format, size)?), Origin::Option),
            (Some(format), None) => (reading_as(format), Origin::Option),
            (None, _) if named.is_some() => (named, Origin::Name),
            (None, _) => (plain, Origin::Stream),
        };
        let Some(layout) = layout else {
            let what =
                options.format.map_or("picture of grey, RGB or RGBA".into(), |format| format!("picture in {format}"));
            return Err(invalid(format!("an array of {shape} is no {what}; reshape it, or pass --size and --format")));
        };
        let (size, format) = (layout.size(), layout.format());
        let stated = RawOptions { offset: None, ..options.clone() };
        let mut found = RawDescription::headerless(Origin::Stream.says(size), from.says(format), &stated, hints)?;
        let frames = bytes / found.spacing.stride;
        if !bytes.is_multiple_of(found.spacing.stride)
            || options.size.is_some_and(|given| given != size)
            || options.offset.is_some()
        {
            return Err(invalid(format!("an array of {shape} does not hold whole frames of {options}")));
        } else if self.is_fortran_order && (frames > 1 || !matches!(format.model, Model::Gray | Model::Rgb)) {
            return Err(invalid("it is in Fortran order; save np.ascontiguousarray() of it"));
        }
        found.container = RawContainer::Npy;
        found.stated_frames = Some(frames);
        found.size_from = if options.size.is_some() { Origin::Option } else { Origin::Stream };
        found.info.orientation = Orientation { swaps_axes: self.is_fortran_order, ..Orientation::default() };
        let twin = format.swapped_twin().filter(|_| from == Origin::Stream);
        found.runners_up.extend(twin.map(|twin| RawOptions { format: Some(twin), ..found.options.clone() }));
        Ok(found)
    }
}

/// The header for this many tightly packed frames. One frame has no batch axis.
pub fn header_for(format: PixelFormat, size: Size, frames: usize) -> Vec<u8> {
    let shape = shape_text(&[Vec::from_iter((frames > 1).then_some(frames)), format.array_shape(size)].concat());
    let name = format.word.typestr();
    let text = format!("{{'descr': '{name}', 'fortran_order': False, 'shape': {shape}, }}");
    let text = format!("{text:<0$}\n", WRITTEN_HEADER - MAGIC.len() - 5);
    [MAGIC, &[1, 0][..], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
