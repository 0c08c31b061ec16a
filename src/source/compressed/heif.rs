//! What older versions of FFmpeg miss in a HEIC or AVIF still picture.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::base::{Error, Result};
use crate::media::format::Orientation;
use crate::sys::ffmpeg;

const BRANDS: [&[u8]; 4] = [b"avif", b"heic", b"heix", b"mif1"];
/// The list of items comes first in the file, and takes about 20 bytes a tile.
const HEADER_BYTES: u64 = 16 << 10;

/// The start of the file, if it is such a picture.
fn header(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut start)).map_err(Error::io(path))?;
    let is_heif = start.len() >= 12 && &start[4..8] == b"ftyp" && BRANDS.contains(&&start[8..12]);
    Ok(is_heif.then_some(start))
}

/// Refuses a picture that this FFmpeg would call damaged, or of which it would give one tile.
pub fn require_support(path: &Path) -> Result<()> {
    let Some(header) = header(path)?.filter(|_| !cfg!(ffmpeg_7_1)) else { return Ok(()) };
    // An item's type is 12 bytes into its `infe` box (ISO/IEC 14496-12, 8.11.6).
    let has_item = |kind: &[u8]| header.windows(16).any(|entry| entry.starts_with(b"infe") && entry.ends_with(kind));
    let kind = if has_item(b"grid") {
        "tiled"
    } else if has_item(b"hvc1") && !cfg!(ffmpeg_7_0) {
        "HEIC"
    } else {
        return Ok(());
    };
    let cause = format!("FFmpeg {} cannot read {kind} pictures; build against FFmpeg 7.1 or later", ffmpeg::version());
    Err(Error::input(path, cause))
}

/// Before 8.0, FFmpeg does not export how such a picture is turned. Cameras note it in Exif too.
pub fn unexported_orientation(path: &Path) -> Result<Option<Orientation>> {
    if cfg!(ffmpeg_8_0) || header(path)?.is_none() {
        return Ok(None);
    }
    Ok(Orientation::from_exif_in(&fs::read(path).map_err(Error::io(path))?))
}
