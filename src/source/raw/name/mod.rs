//! Parses the names of a file and of its parent folders for hints about its frames.

mod color;
mod geometry;
mod samples;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

pub use geometry::NamedSize;
pub use samples::NamedSamples;

use crate::frame::Scan;
use crate::media::color::ColorTags;
use crate::media::format::{PixelFormat, Size};
use crate::media::time::Ratio;

/// Only this many parent folders are parsed. Those further up are rarely about the file.
const FOLDERS: usize = 2;
/// A size of fewer pixels, such as `16x9` or `8x8`, is more often an aspect ratio or a block size.
const TINY_PIXELS: usize = 256;
/// A longer file is never taken to hold tiny pictures. One QCIF frame is already longer.
const LONGEST_TINY_FILE: u64 = 32 << 10;

/// The number in `frame_444` or `take-709` counts something, and is neither a subsampling nor a matrix.
static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?<before>(?:^|[^a-z])(?:frame|frm|fr|f|image|img|picture|pic|shot|take|part|index|idx|number|num|nr|no|id",
        r"|seq|capture|cap|sample|buffer|buf|poc))[_ .#=-]\d{3}(?<after>$|[^a-z0-9])"
    ))
});

/// The properties that a name suggests. Any of them can be wrong.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// The most explicit size comes first.
    pub sizes: Vec<NamedSize>,
    pub stride: Option<usize>,
    pub padded_height: Option<u32>,
    pub samples: NamedSamples,
    pub rate: Option<Ratio>,
    pub scan: Scan,
    pub tags: ColorTags,
}

impl Hints {
    /// Parses the name of a file of `length` bytes, and fills the gaps from the names of its folders.
    pub fn of_file(path: &Path, length: u64) -> Self {
        let mut own = Self::of_file_name(path);
        own.sizes.retain(|named| length <= LONGEST_TINY_FILE || named.size.pixels() >= TINY_PIXELS);
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let folders = path.iter().rev().skip(1).take(FOLDERS);
        folders.fold(own, |hints, folder| hints.or(Self::of_folder(&folder.to_string_lossy())))
    }

    /// Parses only the last component of `path`.
    pub fn of_file_name(path: &Path) -> Self {
        Self::of_word(&path.file_name().unwrap_or_default().to_string_lossy())
    }

    pub fn of_word(name: &str) -> Self {
        let name = name.to_lowercase();
        let geometry = geometry::read(&name);
        let rest = COUNTER.replace_all(&geometry.rest, "${before}_${after}");
        let samples = NamedSamples::read(&rest, &geometry);
        Self {
            tags: color::read(&rest, samples.depth.is_some()),
            samples,
            sizes: geometry.sizes,
            stride: geometry.stride,
            padded_height: geometry.padded_height,
            rate: geometry.rate,
            scan: geometry.scan,
        }
    }

    /// A folder is shared by files of many kinds, so it is trusted less.
    fn of_folder(name: &str) -> Self {
        let mut hints = Self::of_word(name);
        hints.sizes.retain(|named| geometry::could_be_a_picture(named.size));
        for named in &mut hints.sizes {
            named.is_exact = false;
        }
        hints.samples.is_from_file_name = false;
        // On its own, `full` is an everyday word.
        let is_about_video = !hints.sizes.is_empty() || hints.format().is_some() || hints.tags.matrix.is_some();
        hints.tags.range = hints.tags.range.filter(|_| is_about_video || name.to_lowercase().contains("range"));
        hints
    }

    fn or(self, weaker: Self) -> Self {
        Self {
            sizes: if self.exact_size().is_some() { self.sizes } else { [self.sizes, weaker.sizes].concat() },
            samples: self.samples.or(weaker.samples),
            rate: self.rate.or(weaker.rate),
            tags: self.tags.or(weaker.tags),
            ..self
        }
    }

    /// The first size that the name states unambiguously.
    pub fn exact_size(&self) -> Option<Size> {
        self.sizes.iter().find(|named| named.is_exact).map(|named| named.size)
    }

    /// The likeliest format, if the name says anything about it.
    pub fn format(&self) -> Option<PixelFormat> {
        self.samples.formats().first().copied()
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Splits `name` into runs of letters and digits.
fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect()
}
