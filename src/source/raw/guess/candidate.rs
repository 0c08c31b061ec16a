//! One possible layout of a file, and access to the file's samples under it.

use std::io;

use super::content_sample::Content;
use super::storage::{SampleStorage, companded};
use crate::media::format::{Layout, Model, PixelFormat, Size};
use crate::source::raw::RawOptions;
use crate::source::raw::spacing::Spacing;

/// A candidate takes the file as consecutive frames of one layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub layout: Layout,
    /// The length in bytes of a header that the options do not mention.
    pub offset: u64,
    pub spacing: Spacing,
}

impl Candidate {
    /// Returns `None` if such frames would overlap.
    pub fn new(layout: Layout, frame_stride: Option<u64>) -> Option<Self> {
        Some(Self { layout, offset: 0, spacing: Spacing::new(&layout, frame_stride).ok()? })
    }

    pub fn format(&self) -> PixelFormat {
        self.layout.format()
    }

    pub fn size(&self) -> Size {
        self.layout.size()
    }

    /// The number of rows in the first plane, padding included.
    pub fn stored_height(&self) -> u32 {
        self.size().height().max((self.layout.plane(0).len() / self.layout.pitches()[0]) as u32)
    }

    /// The number of pixels that would fit in a row of the first plane, padding included.
    pub fn stored_width(&self) -> u32 {
        width_of(self.format(), self.layout.pitches()[0]).max(self.size().width())
    }

    pub fn is_padded(&self) -> bool {
        self.layout != Layout::tight(self.format(), self.size())
    }

    /// Whether frames do not simply follow each other.
    pub fn has_gaps(&self) -> bool {
        self.spacing.stride != self.layout.frame_bytes() as u64
    }

    pub fn frames(&self, content: Content<'_>) -> u64 {
        self.spacing.frames(content.length.saturating_sub(self.offset))
    }

    /// Whether frames fill the file exactly.
    pub fn fills_file(&self, content: Content<'_>) -> bool {
        (self.offset == 0 || self.has_gaps()) && self.left_over(content) == 0
    }

    /// The number of bytes after the last whole frame.
    pub fn left_over(&self, content: Content<'_>) -> u64 {
        self.spacing.left_over(content.length.saturating_sub(self.offset))
    }

    /// Returns the fewest options that select this candidate, keeping the rate and offset of those `given`.
    pub fn options(&self, given: &RawOptions) -> RawOptions {
        let format = self.format();
        let size = self.size();
        let pitches = self.layout.pitches();
        let padded_height = Some(self.stored_height()).filter(|&height| height != size.height());
        let stacked = |strides: &[usize]| Layout::padded(format, size, strides, padded_height).ok();
        let is_enough = |strides: &&[usize]| stacked(strides).is_some_and(|layout| layout.pitches() == pitches);
        let has_offsets = stacked(pitches) != Some(self.layout);
        RawOptions {
            size: Some(size),
            format: Some(format),
            rate: given.rate,
            strides: [&[], &pitches[..1]].into_iter().find(is_enough).unwrap_or(pitches).to_vec(),
            padded_height,
            plane_offsets: if has_offsets { self.layout.offsets().to_vec() } else { Vec::new() },
            frame_stride: self.has_gaps().then_some(self.spacing.stride),
            offset: given.offset.or((self.offset > 0).then_some(self.offset)),
            size_hint: None,
        }
    }
}

/// The widest picture whose first plane fits in rows of `pitch` bytes.
pub fn width_of(format: PixelFormat, pitch: usize) -> u32 {
    // A width of 48 fills whole words and blocks in every format.
    let bytes_of_48 = format.row_bytes(0, Size::new(48, 1).expect("within the limits"));
    (pitch * 48 / bytes_of_48).min(Size::MAX_SIDE as usize) as u32
}

/// Rows, and columns, this far apart have the same colours.
pub fn period(format: PixelFormat) -> usize {
    if format.model == Model::Bayer { 2 } else { 1 }
}

/// Reads a file as a candidate lays it out. All samples are reduced to 8 bits.
#[derive(Clone, Copy)]
pub struct CandidateView<'a> {
    pub content: Content<'a>,
    pub candidate: Candidate,
}

impl CandidateView<'_> {
    /// The byte offset of row `y` of a plane. The row may lie past the plane's end.
    pub fn position(&self, frame: u64, plane: usize, y: usize) -> u64 {
        let layout = &self.candidate.layout;
        frame
            .saturating_mul(self.candidate.spacing.stride)
            .saturating_add(self.candidate.offset + layout.row(plane, y).start as u64)
    }

    /// Reads a row of the first plane, with its components in stored order. Of a long row, only the middle is read.
    pub fn row(&self, frame: u64, y: usize) -> io::Result<Vec<u8>> {
        const ENOUGH: usize = 2048;
        let length = self.candidate.layout.row(0, 0).len();
        let skipped = length.saturating_sub(ENOUGH) / 8 * 4;
        let bytes = self.content.read(self.position(frame, 0, y).saturating_add(skipped as u64), length.min(ENOUGH))?;
        Ok(SampleStorage::of(self.candidate.format()).to_8_bit(&bytes))
    }

    /// Reads one component of the pixels at `columns` in row `y`. They may all lie in the padding.
    pub fn samples(
        &self,
        frame: u64,
        component: usize,
        y: u32,
        columns: impl IntoIterator<Item = u32>,
    ) -> io::Result<Vec<u8>> {
        let format = self.candidate.format();
        let [across, down] = if matches!(component, 1 | 2) { format.chroma_shift } else { [0, 0] };
        let plane = format.plane_of(component);
        let pitch = self.candidate.layout.pitches()[plane];
        let mut row = self.content.read(self.position(frame, plane, (y >> down) as usize), pitch)?;
        // A column in the padding of the first plane can lie past the end of another's row.
        let stored = Size::new(self.candidate.stored_width(), 1).expect("within the limits");
        row.resize(pitch.max(format.row_bytes(plane, stored)), 0);
        let sample = |x: usize| match format.is_float() {
            true => companded(format.value(&row, component, x)),
            false => (format.read(&row, component, x) >> (format.depth - 8)) as u8,
        };
        Ok(columns.into_iter().map(|x| sample((x >> across) as usize)).collect())
    }

    /// Samples one component on a coarse grid, from the first frame to the last. The grid is the same for all
    /// candidates of one size.
    pub fn thumbnail(&self, component: usize) -> io::Result<Vec<u8>> {
        let size = self.candidate.size();
        let frames = self.candidate.frames(self.content);
        // The right and the bottom may be padding that has not been found yet.
        let [width, height] = [size.width(), size.height()].map(|side| (side * 3).div_ceil(4));
        let rows = spread(height, 12)
            .zip(0..)
            .map(|(y, index)| self.samples(frames * index / 12, component, y, spread(width, 24)));
        Ok(rows.collect::<io::Result<Vec<_>>>()?.concat())
    }
}

/// Returns `count` evenly spaced numbers below `length`.
pub fn spread(length: u32, count: u32) -> impl Iterator<Item = u32> + Clone {
    (0..count).map(move |index| (2 * index + 1) * length / (2 * count))
}
