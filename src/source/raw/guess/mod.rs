//! Chooses the layout of headerless video. The options come first, then the name, which is checked against the content.
//!
//! A picture is smooth, and under most wrong layouts it is not. An [`excerpt`] of the file gives the [`storage`] of
//! single samples and the row [`pitch`]. Those and the file's length give the [`candidate_list`]. [`ranking`] orders
//! the candidates by [`roughness`], [`prior`] and [`structure`], and [`decision`] says how certain the winner is.

mod candidate;
mod candidate_list;
mod decision;
mod excerpt;
mod input;
mod padding;
mod pitch;
mod prior;
mod ranking;
mod roughness;
mod storage;
mod structure;
#[cfg(test)]
mod tests;
mod usual;

use std::fs::File;
use std::path::Path;

use self::excerpt::Content;
use self::input::GuessInput;
use super::name::Hints;
use super::{RawDescription, RawOptions};
use crate::base::Result;
use crate::media::color::Origin;

/// Describes the `length` bytes of `file`. They may be less than one frame of the result, which the caller reports.
pub fn describe(file: &File, length: u64, path: &Path, options: &RawOptions, hints: &Hints) -> Result<RawDescription> {
    if let (Some(size), Some(format)) = (options.size, options.format) {
        return RawDescription::headerless(Origin::Option.says(size), Origin::Option.says(format), options, hints);
    }
    let start = options.offset.unwrap_or(0);
    let content = Content { file, start, length: length.saturating_sub(start) };
    decision::decide(&GuessInput::new(content, options, hints), path)
}
