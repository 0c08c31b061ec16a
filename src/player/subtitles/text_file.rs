//! Opens a file of subtitles in whatever encoding it was saved.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};

use crate::base::{Error, Result};
use crate::sys::ffmpeg::{Demuxer, Probing};

pub const NO_SUBTITLES: &str = "it holds no subtitles that can be read";
/// Heavily typeset episodes have a few tens of megabytes.
const LARGEST_FILE: u64 = 128 << 20;
/// The Encoding Standard lacks these names, which Windows and iconv use.
const ALIASES: [(&str, &str); 4] = [("cp932", "shift_jis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5")];

/// The value of `--sub-codepage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Codepage {
    encoding: &'static Encoding,
    /// With a `+` before its name, it holds also for a file that is valid UTF-8.
    is_forced: bool,
}

impl FromStr for Codepage {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim_start_matches('+');
        let name = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map_or(name, |alias| alias.1);
        let encoding = Encoding::for_label_no_replacement(name.as_bytes());
        let unknown = "write an encoding such as cp1252, cp1251, gbk, big5, shift_jis or euc-kr";
        encoding.map(|encoding| Self { encoding, is_forced: text.starts_with('+') }).ok_or(unknown)
    }
}

/// A byte order mark overrides any encoding. Zeros are no text: they come from UTF-16 that lacks the mark.
fn decode(bytes: &[u8], codepage: Option<Codepage>) -> Option<String> {
    let (text, _, has_errors) = UTF_8.decode(bytes);
    let is_unicode = !has_errors && !text.trim_end_matches('\0').contains('\0');
    match codepage.filter(|codepage| codepage.is_forced || !is_unicode) {
        Some(codepage) => Some(codepage.encoding.decode(bytes).0.into_owned()),
        None => is_unicode.then(|| text.into_owned()),
    }
}

/// FFmpeg stops reading WebVTT at the first block that is no cue, such as one with styles.
fn cues_only(text: &str) -> String {
    if !text.starts_with("WEBVTT") {
        return text.into();
    }
    let lines: Vec<_> = text.lines().skip(1).map(str::trim_end).collect();
    let cues =
        lines.split(|line| line.is_empty()).filter(|block| block.iter().take(2).any(|line| line.contains("-->")));
    cues.fold("WEBVTT\n\n".into(), |all, cue| all + &cue.join("\n") + "\n\n")
}

pub fn open(path: &Path, codepage: Option<Codepage>) -> Result<Demuxer> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)).map_err(Error::io(path))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(Error::input(path, format!("a file of subtitles may have {} MiB at most", LARGEST_FILE >> 20)));
    }
    let unknown = "it is not UTF-8 or UTF-16 text; name its encoding with --sub-codepage, such as cp1252 or gbk";
    let text = decode(&bytes, codepage).ok_or_else(|| Error::input(path, unknown))?;
    // FFmpeg reads all the lines when it opens the copy, and tells their format by the content.
    let mut copy = tempfile::NamedTempFile::new().map_err(Error::io(&std::env::temp_dir()))?;
    copy.write_all(cues_only(text.trim_start()).as_bytes()).map_err(Error::io(copy.path()))?;
    Demuxer::open(copy.path(), Probing::IfNeeded).map_err(|_| Error::input(path, NO_SUBTITLES))
}
