//! Chooses the layout of headerless video. The options come first, then the name, which is checked against the content.
//!
//! A picture is smooth, and under most wrong layouts it is not. A [`content_sample`] of the file gives the [`storage`] of
//! single samples and the row [`pitch`]. Those and the file's length give the [`candidate_list`]. [`ranking`] orders
//! the candidates by [`roughness`], [`prior`] and [`structure`], and [`decision`] says how certain the winner is.
//! Where the size is stated, [`placement`] looks for the gaps that devices leave between planes and frames.

mod borders;
mod candidate;
mod candidate_list;
mod content_sample;
mod decision;
mod encoding;
mod input;
mod padding;
mod pitch;
mod placement;
mod plausibility;
mod prior;
mod ranking;
mod roughness;
mod storage;
mod structure;
#[cfg(test)]
mod tests;
mod usual;

use std::fs::File;
use std::io;
use std::path::Path;

use self::content_sample::{Content, ContentSample};
use self::input::GuessInput;
use super::name::Hints;
use super::spacing::Spacing;
use super::{RawDescription, RawOptions};
use crate::base::{Error, Result};
use crate::media::color::Origin;
use crate::media::format::{Layout, Packing, Word};

/// Describes the `length` bytes of `file`. They may be less than one frame of the result, which the caller reports.
pub fn describe(file: &File, length: u64, path: &Path, options: &RawOptions, hints: &Hints) -> Result<RawDescription> {
    let start = options.offset.unwrap_or(0);
    let content = Content { file, start, length: length.saturating_sub(start) };
    let (Some(size), Some(format)) = (options.size, options.format) else {
        return decision::decide(&GuessInput::new(content, options, hints), path);
    };
    let describe =
        |options| RawDescription::headerless(Origin::Option.says(size), Origin::Option.says(format), options, hints);
    let as_named = options.with_named_padding(hints);
    let mut stated = match describe(&as_named) {
        Ok(padded) if padded.spacing.left_over(content.length) == 0 => padded,
        _ => describe(options)?,
    };
    stated.depth_warning = depth_warning(content, &stated.layout).map_err(Error::io(path))?;
    let is_unexplained = options.frame_stride.is_none() && stated.spacing.left_over(content.length) > 0;
    match Spacing::one_byte_short(&stated.layout) {
        Some(short) if is_unexplained && content.length.is_multiple_of(short.stride) => {
            let mut found = describe(&RawOptions { frame_stride: Some(short.stride), ..options.clone() })?;
            found.warnings.push("each frame lacks its last byte, as Android's do; its neighbour is repeated".into());
            Ok(found)
        }
        _ => Ok(stated),
    }
}

/// Warns if the middle row has samples that are too large for the format, whose high bits would be dropped.
fn depth_warning(content: Content<'_>, layout: &Layout) -> io::Result<Option<String>> {
    let (format, size) = (layout.format(), layout.size());
    if !matches!(format.word, Word::U16Le | Word::U16Be) || format.packing != Packing::Regular {
        return Ok(None);
    }
    let start = layout.plane(0).start + size.height() as usize / 2 * layout.pitches()[0];
    let row = content.read(start as u64, format.row_bytes(0, size))?;
    let first = format.components[0];
    let words = row.chunks_exact(2).skip(usize::from(first.offset / 2)).step_by(usize::from(first.step / 2));
    let highest = words.map(|word| format.word.load(word) >> first.shift).max().unwrap_or(0);
    Ok((highest > format.max_sample().into())
        .then(|| format!("samples reach {highest}, but {format} has only {} bits; check --format", format.depth())))
}

/// The word of the floats that a file holds, if it holds floats.
pub fn float_word(path: &Path) -> Result<Option<Word>> {
    let file = File::open(path).map_err(Error::io(path))?;
    let length = file.metadata().map_err(Error::io(path))?.len();
    let content_sample = ContentSample::read(Content { file: &file, start: 0, length }).map_err(Error::io(path))?;
    Ok(encoding::floats(&content_sample.probes().collect::<Vec<_>>(), Hints::of_file_name(path).samples.float_word()))
}
