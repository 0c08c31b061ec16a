//! One way to read a file, and what the file looks like when read so.

use std::io;

use super::excerpt::Content;
use super::storage::Storage;
use crate::media::format::{Layout, PixelFormat, Size};
use crate::source::raw::RawOptions;

/// Frames of one layout, one after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub layout: Layout,
    /// Bytes of a header that the options do not mention.
    pub offset: u64,
}

impl Reading {
    pub fn format(&self) -> PixelFormat {
        self.layout.format()
    }

    pub fn size(&self) -> Size {
        self.layout.size()
    }

    /// Rows in the first plane, padding included.
    pub fn stored_height(&self) -> u32 {
        (self.layout.plane(0).len() / self.layout.pitches()[0]) as u32
    }

    /// Pixels that would fit in a row of the first plane.
    pub fn stored_width(&self) -> u32 {
        width_of(self.format(), self.layout.pitches()[0]).max(self.size().width())
    }

    pub fn is_padded(&self) -> bool {
        self.layout != Layout::tight(self.format(), self.size())
    }

    pub fn frames(&self, content: Content<'_>) -> u64 {
        content.length.saturating_sub(self.offset) / self.layout.frame_bytes() as u64
    }

    /// Whether frames fill the file exactly.
    pub fn is_whole(&self, content: Content<'_>) -> bool {
        self.offset == 0 && self.left_over(content) == 0
    }

    /// Bytes after the last whole frame.
    pub fn left_over(&self, content: Content<'_>) -> u64 {
        content.length.saturating_sub(self.offset) % self.layout.frame_bytes() as u64
    }

    /// The fewest options that say the same, on top of those `given`.
    pub fn options(&self, given: &RawOptions) -> RawOptions {
        let (format, size, pitches) = (self.format(), self.size(), self.layout.pitches());
        let padded_height = Some(self.stored_height()).filter(|&height| height != size.height());
        let is_enough = |strides: &&[usize]| {
            Layout::padded(format, size, strides, padded_height).is_ok_and(|layout| layout == self.layout)
        };
        RawOptions {
            size: Some(size),
            format: Some(format),
            rate: given.rate,
            strides: [&[], &pitches[..1]].into_iter().find(is_enough).unwrap_or(pitches).to_vec(),
            padded_height,
            offset: given.offset.or((self.offset > 0).then_some(self.offset)),
            size_hint: None,
        }
    }
}

/// The widest picture whose first plane fits in rows of `pitch` bytes.
pub fn width_of(format: PixelFormat, pitch: usize) -> u32 {
    // A width that fills whole words and blocks in every format.
    let bytes_of_48 = format.row_bytes(0, Size::new(48, 1).expect("within the limits"));
    (pitch * 48 / bytes_of_48).min(Size::MAX_SIDE as usize) as u32
}

/// A file under a reading. All samples come at 8 bits.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub content: Content<'a>,
    pub reading: Reading,
}

impl View<'_> {
    /// Where row `y` of a plane starts. It may lie past the plane's end.
    pub fn position(&self, frame: u64, plane: usize, y: usize) -> u64 {
        let layout = &self.reading.layout;
        self.reading.offset + frame * layout.frame_bytes() as u64 + layout.row(plane, y).start as u64
    }

    /// Samples of all components from a row of the first plane, in the order stored: the middle of a long row.
    pub fn row(&self, frame: u64, y: usize) -> io::Result<Vec<u8>> {
        const ENOUGH: usize = 2048;
        let length = self.reading.layout.row(0, 0).len();
        let skipped = length.saturating_sub(ENOUGH) / 8 * 4;
        let bytes = self.content.read(self.position(frame, 0, y) + skipped as u64, length.min(ENOUGH))?;
        Ok(Storage::of(self.reading.format()).coarse(&bytes))
    }

    /// One component of the pixels at `columns` in row `y`, which may all lie in the padding.
    pub fn samples(
        &self,
        frame: u64,
        component: usize,
        y: u32,
        columns: impl IntoIterator<Item = u32>,
    ) -> io::Result<Vec<u8>> {
        let format = self.reading.format();
        let [across, down] = if matches!(component, 1 | 2) { format.chroma_shift } else { [0, 0] };
        let plane = format.plane_of(component);
        let pitch = self.reading.layout.pitches()[plane];
        let mut row = self.content.read(self.position(frame, plane, (y >> down) as usize), pitch)?;
        // A column in the padding of the first plane can lie past the end of another's row.
        let stored = Size::new(self.reading.stored_width(), 1).expect("within the limits");
        row.resize(pitch.max(format.row_bytes(plane, stored)), 0);
        let sample = |x: u32| format.read(&row, component, (x >> across) as usize) >> (format.depth - 8);
        Ok(columns.into_iter().map(|x| sample(x) as u8).collect())
    }

    /// One component at the same few places in any reading of this size, from the first frame to the last.
    pub fn thumbnail(&self, component: usize) -> io::Result<Vec<u8>> {
        let (size, frames) = (self.reading.size(), self.reading.frames(self.content));
        // The right and the bottom may be padding that has not been found yet.
        let [width, height] = [size.width(), size.height()].map(|side| (side * 3).div_ceil(4));
        let rows = spread(height, 12)
            .zip(0..)
            .map(|(y, index)| self.samples(frames * index / 12, component, y, spread(width, 24)));
        Ok(rows.collect::<io::Result<Vec<_>>>()?.concat())
    }
}

/// `count` evenly spread numbers below `length`.
pub fn spread(length: u32, count: u32) -> impl Iterator<Item = u32> + Clone {
    (0..count).map(move |index| (2 * index + 1) * length / (2 * count))
}
