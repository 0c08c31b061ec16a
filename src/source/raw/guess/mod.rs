//! Chooses how to read bare samples: by the options, then by the name, and by the content, which checks the name.
//!
//! A picture is smooth, and most wrong readings of it are not. From an [`excerpt`] of the file come the [`storage`]
//! of single samples and the [`pitch`] of rows; those and the file's length give [`candidates`]; [`ranking`] orders
//! them by [`roughness`], [`prior`] and [`structure`]; and [`verdict`] says how sure the winner is.

mod candidates;
mod excerpt;
mod padding;
mod pitch;
mod prior;
mod question;
mod ranking;
mod reading;
mod roughness;
mod storage;
mod structure;
#[cfg(test)]
mod tests;
mod usual;
mod verdict;

use std::fs::File;
use std::path::Path;

use self::excerpt::Content;
use self::question::Question;
use super::name::Hints;
use super::{RawDescription, RawOptions};
use crate::base::Result;
use crate::media::color::Origin;

/// How to read the `length` bytes of `file`. The description may have no whole frame, which the caller reports.
pub fn describe(file: &File, length: u64, path: &Path, options: &RawOptions, hints: &Hints) -> Result<RawDescription> {
    if let (Some(size), Some(format)) = (options.size, options.format) {
        return RawDescription::bare(Origin::Option.says(size), Origin::Option.says(format), options, hints);
    }
    let start = options.offset.unwrap_or(0);
    let content = Content { file, start, length: length.saturating_sub(start) };
    verdict::reach(&Question::new(content, options, hints), path)
}
