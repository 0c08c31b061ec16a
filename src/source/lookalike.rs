//! Recognises archives, text and failed downloads that have a video's name. The raw reader would show any of them as a
//! picture, and so would FFmpeg's low-confidence probes.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::raw::{self, RawOptions, npy, y4m};
use crate::base::{Error, Result};
use crate::sys::ffmpeg::{Demuxer, Probing};

const CHUNK_BYTES: u64 = 4096;
/// Fewer bytes can be text by chance.
const SHORTEST_TEXT: usize = 64;
/// Text has at least this many distinct bytes. A flat colour or a few bars can have fewer, all of them printable.
const FEWEST_CHARACTERS: usize = 8;

const UNPACK_FIRST: &str = "unpack it first";
const DOWNLOAD_AGAIN: &str = "download the video again";

struct Signature {
    position: usize,
    /// The signature is longer than the format's magic where possible, because `BZh` alone is also a dull blue pixel.
    bytes: &'static [u8],
    kind: &'static str,
    advice: &'static str,
}

const fn at(position: usize, bytes: &'static [u8], kind: &'static str, advice: &'static str) -> Signature {
    Signature { position, bytes, kind, advice }
}

const SIGNATURES: &[Signature] = &[
    at(0, b"\x1f\x8b\x08\x00", "a gzip archive", UNPACK_FIRST),
    at(0, b"\x1f\x8b\x08\x08", "a gzip archive", UNPACK_FIRST),
    at(0, b"\xfd7zXZ\x00", "an xz archive", UNPACK_FIRST),
    at(0, b"\x28\xb5\x2f\xfd", "a zstd archive", UNPACK_FIRST),
    at(0, b"\x04\x22\x4d\x18", "an lz4 archive", UNPACK_FIRST),
    at(4, b"1AY&SY", "a bzip2 archive", UNPACK_FIRST),
    at(0, b"PK\x03\x04", "a zip archive", UNPACK_FIRST),
    at(0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK_FIRST),
    at(0, b"Rar!\x1a\x07", "a RAR archive", UNPACK_FIRST),
    at(257, b"ustar\x0000", "a tar archive", UNPACK_FIRST),
    at(257, b"ustar  \x00", "a tar archive", UNPACK_FIRST),
    at(0, b"version https://git-lfs.", "a Git LFS pointer", "run 'git lfs pull'"),
    at(0, b"<!DOCTYPE html", "a web page", DOWNLOAD_AGAIN),
    at(0, b"<!DOCTYPE HTML", "a web page", DOWNLOAD_AGAIN),
    at(0, b"<!doctype html", "a web page", DOWNLOAD_AGAIN),
    at(0, b"<html>", "a web page", DOWNLOAD_AGAIN),
];

/// If the regular file at `path` is plainly not a video, returns a message that says what it is and what to do.
pub fn objection(path: &Path, options: &RawOptions) -> Result<Option<String>> {
    let file = File::open(path).map_err(Error::io(path))?;
    let start = read_chunk(&file, 0).map_err(Error::io(path))?;
    let matches = |known: &&Signature| start.get(known.position..).is_some_and(|rest| rest.starts_with(known.bytes));
    if let Some(Signature { kind, advice, .. }) = SIGNATURES.iter().find(matches) {
        return Ok(Some(format!("this is {kind}, not a video; {advice}")));
    }
    // Playlists, some stills and a dark grey Y4M are text too, and are read as what they are.
    let is_named_raw = raw::claims(path, options);
    if start.starts_with(y4m::MAGIC) || start.starts_with(npy::MAGIC) || !(is_named_raw || raw::might_be_raw(path)) {
        return Ok(None);
    }
    let is_dump =
        is_text(&file).map_err(Error::io(path))? && (is_named_raw || Demuxer::open(path, Probing::IfNeeded).is_err());
    Ok(is_dump.then(|| "this is text, not a video; raw samples must be bytes, not digits".into()))
}

fn read_chunk(mut file: &File, position: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(position))?;
    file.take(CHUNK_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Looks at two places inside the file, because samples may follow a header of text.
fn is_text(file: &File) -> io::Result<bool> {
    let length = file.metadata()?.len();
    Ok(has_lines(&read_chunk(file, length / 3)?) && has_lines(&read_chunk(file, length / 2)?))
}

/// A dark picture can be printable too, but one that has the value of a line feed also has the control codes near it.
fn has_lines(bytes: &[u8]) -> bool {
    bytes.len() >= SHORTEST_TEXT
        && bytes.contains(&b'\n')
        && bytes.iter().all(|byte| byte.is_ascii_graphic() || b" \t\r\n".contains(byte))
        && bytes.iter().collect::<HashSet<_>>().len() >= FEWEST_CHARACTERS
}
