//! Decides which files are read as raw video and which are left to FFmpeg.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::name::Hints;
use super::{RawOptions, npy, y4m};
use crate::media::format::PixelFormat;

/// These extensions mean headerless video, as do the names of pixel formats.
const RAW: &[&str] = &[
    "yuv", "raw", "npy", "y", "yvu", "qcif", "cif", "4cif", "sif", "420", "422", "444", "420p", "444p", "raw8",
    "raw10", "raw12", "raw14", "raw16", "mipi", "mipiraw", "bayer", "f16", "f32", "fp16", "fp32",
];

/// These extensions say nothing about the content.
const NEUTRAL: &[&str] = &["bin", "dat", "data", "dump", "dmp", "out", "buf", "img", "frame", "fb", "rec", "tmp"];

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn has_magic(path: &Path) -> bool {
    let mut start = [0; y4m::MAGIC.len()];
    // Reading from a pipe would take the bytes away from its real reader.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read(&mut start)).is_ok()
        && (start == *y4m::MAGIC || start.starts_with(npy::MAGIC))
}

/// Whether the file is Y4M or NumPy, or the user has described it as raw.
pub fn is_certainly_raw(path: &Path, options: &RawOptions) -> bool {
    options.size.is_some() || options.format.is_some() || has_magic(path)
}

/// Whether the file is Y4M or NumPy, or is named as the latter.
pub fn has_header(path: &Path) -> bool {
    has_magic(path) || extension(path) == "npy"
}

pub fn has_raw_extension(path: &Path) -> bool {
    let extension = extension(path);
    RAW.contains(&&*extension) || extension.parse::<PixelFormat>().is_ok()
}

/// Whether the file is certainly raw, or has an extension that says it is.
pub fn claims(path: &Path, options: &RawOptions) -> bool {
    has_raw_extension(path) || is_certainly_raw(path, options)
}

/// Whether a file that FFmpeg cannot read is worth trying as raw: its extension names no other kind of file.
pub fn might_be_raw(path: &Path) -> bool {
    let extension = extension(path);
    // A numeric extension is a frame counter, as in `frame.0001`, except that `.264` and the like are elementary
    // streams.
    let is_counter = extension.bytes().all(|byte| byte.is_ascii_digit())
        && !matches!(&*extension, "261" | "263" | "264" | "265" | "266");
    // In `dump.640x480` or `clip_29.97fps_cif`, the dot does not start an extension.
    let is_description = !Hints::of_word(&extension).sizes.is_empty() || extension.contains(['_', '-', ' ']);
    is_counter || is_description || NEUTRAL.contains(&&*extension)
}
