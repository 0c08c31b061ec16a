//! Chooses how to read bare samples: by the options, then by the name.

use std::fs::File;
use std::path::Path;

use super::name::Hints;
use super::{RawDescription, RawOptions};
use crate::color::Origin;
use crate::error::{Error, Result};
use crate::format::PixelFormat;

pub fn describe(_: &File, _: u64, path: &Path, options: &RawOptions, hints: &Hints) -> Result<RawDescription> {
    let size = (options.size.map(|size| Origin::Option.says(size)))
        .or(hints.sizes.first().map(|named| Origin::Name.says(named.size)))
        .or(options.size_hint.map(|size| Origin::Default.says(size)))
        .ok_or_else(|| Error::input(path, "the picture's size is unknown; pass --size and --format"))?;
    let format = (options.format.map(|format| Origin::Option.says(format)))
        .or(hints.format().map(|format| Origin::Name.says(format)))
        .unwrap_or(Origin::Default.says(PixelFormat::YUV420P));
    RawDescription::bare(size, format, options, hints)
}
