//! Workarounds for HEIC and AVIF still pictures with older versions of FFmpeg.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::base::{Error, Result};
use crate::media::format::Orientation;
use crate::sys::ffmpeg;

const BRANDS: [&[u8]; 4] = [b"avif", b"heic", b"heix", b"mif1"];
/// This much of the file covers the item list, which comes first and takes about 20 bytes per tile.
const HEADER_BYTES: u64 = 16 << 10;

/// Returns the start of the file if it is a HEIC or AVIF picture.
fn header(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut start)).map_err(Error::io(path))?;
    let is_heif = start.len() >= 12 && &start[4..8] == b"ftyp" && BRANDS.contains(&&start[8..12]);
    Ok(is_heif.then_some(start))
}

/// Rejects a picture that this FFmpeg would report as damaged, or of which it would decode only one tile.
pub fn require_support(path: &Path) -> Result<()> {
    if cfg!(ffmpeg_7_1) {
        return Ok(());
    }
    let Some(header) = header(path)? else { return Ok(()) };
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

/// Reads the orientation from Exif, where cameras also record it, because FFmpeg before 8.0 does not export it.
pub fn unexported_orientation(path: &Path) -> Result<Option<Orientation>> {
    if cfg!(ffmpeg_8_0) || header(path)?.is_none() {
        return Ok(None);
    }
    Ok(Orientation::from_exif_in(&fs::read(path).map_err(Error::io(path))?))
}
