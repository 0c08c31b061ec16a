//! Finds the files that an input refers to: numbered files, and the members of an ffconcat list, an HLS playlist, a DASH
//! manifest or an IMF package.
//!
//! FFmpeg opens a member only when it reaches it, and does not report which file it opened, so the lists are parsed
//! here. Where a name could mean several files, all of them count.

mod xml;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::numbered::NumberedName;
use crate::sys::files::{FileId, name_from_bytes};

/// This many bytes are enough to tell whether a file is a list.
const SIGNATURE_BYTES: u64 = 64;
/// A day of one-second segments takes a tenth of this.
const LONGEST_LIST: u64 = 64 << 20;

/// Returns every existing file that `input` names, directly or through other lists. Most inputs name none.
pub fn of(input: &Path) -> Vec<PathBuf> {
    if let Some(name) = NumberedName::of_input(input) {
        return name.files().unwrap_or_default().into_iter().map(|(_, path)| path).collect();
    }
    let mut members = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![input.to_owned()];
    while let Some(list) = pending.pop() {
        for member in named_by(&list) {
            // The folder is part of the key, because a link to a list names other files from another folder.
            if let (Ok(file), Ok(folder)) = (member.metadata(), folder_of(&member).metadata())
                && file.is_file()
                && seen.insert((FileId::from(&file), FileId::from(&folder)))
            {
                members.push(member.clone());
                pending.push(member);
            }
        }
    }
    members
}

fn named_by(list: &Path) -> Vec<PathBuf> {
    let folder = folder_of(list);
    let resolve_all = |names: Vec<Vec<u8>>| names.iter().map(|name| resolve(folder, name_from_bytes(name))).collect();
    // Opening a pipe would block until it has a writer, and reading it would consume its frames.
    if !list.is_file() {
        return Vec::new();
    }
    let Ok(mut file) = File::open(list) else { return Vec::new() };
    let mut bytes = Vec::new();
    file.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut bytes).ok();
    let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
    let [is_ffconcat, is_hls, is_xml] = ["ffconcat", "#EXTM3U", "<"].map(|magic| start.starts_with(magic.as_bytes()));
    if !(is_ffconcat || is_hls || is_xml) {
        return Vec::new();
    }
    file.take(LONGEST_LIST).read_to_end(&mut bytes).ok();
    let lines = bytes.split(|byte| b"\r\n\0".contains(byte)).map(<[u8]>::trim_ascii);
    if is_ffconcat {
        resolve_all(lines.filter_map(ffconcat_file).collect())
    } else if is_hls {
        resolve_all(lines.filter_map(hls_uri).collect())
    } else {
        xml::members(folder, &String::from_utf8_lossy(&bytes))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Resolves a URL in a list to a path. FFmpeg's `file` protocol does not decode percent escapes.
fn resolve(folder: &Path, url: &OsStr) -> PathBuf {
    match url.as_encoded_bytes().strip_prefix(b"file:") {
        Some(path) => name_from_bytes(path).into(),
        None => folder.join(url),
    }
}

/// The argument of a `file` directive, unquoted as `av_get_token` does it.
fn ffconcat_file(line: &[u8]) -> Option<Vec<u8>> {
    let argument = line.strip_prefix(b"file").filter(|rest| rest.first().is_some_and(u8::is_ascii_whitespace))?;
    let mut bytes = argument.trim_ascii_start().iter();
    let mut name = Vec::new();
    let mut is_quoted = false;
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\'' => is_quoted = !is_quoted,
            _ if is_quoted => name.push(byte),
            b'\\' => name.extend(bytes.next()),
            _ if byte.is_ascii_whitespace() => break,
            _ => name.push(byte),
        }
    }
    Some(name)
}

/// A line that is not a tag names a segment or a playlist. Keys, initialisation sections and renditions are in the
/// `URI` attribute of a tag (RFC 8216, section 4).
fn hls_uri(line: &[u8]) -> Option<Vec<u8>> {
    if !line.starts_with(b"#") {
        return Some(line.to_vec());
    }
    let value = &line[memchr::memmem::find(line, b"URI=")? + b"URI=".len()..];
    let (value, end) = value.strip_prefix(b"\"").map_or((value, b','), |quoted| (quoted, b'"'));
    value.split(|&byte| byte == end).next().map(<[u8]>::to_vec)
}
