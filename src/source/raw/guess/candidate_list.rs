//! Lists the candidates that are worth scoring.

use std::ops::RangeInclusive;
use std::slice;

use super::candidate::{Candidate, width_of};
use super::usual;
use crate::media::format::{Layout, Packing, PixelFormat, Size};
use crate::source::raw::RawOptions;
use crate::source::raw::name::Hints;

/// Real buffers have at most this many rows of padding.
pub const MAX_PADDED_ROWS: u32 = 128;
/// More spare bytes than this are a partial frame, not a header.
pub const MAX_HEADER: u64 = 1 << 14;

/// Collects the candidates that agree with the options and have a whole frame within `length` bytes.
pub struct CandidateList<'a> {
    options: &'a RawOptions,
    length: u64,
    pub candidates: Vec<Candidate>,
}

impl<'a> CandidateList<'a> {
    pub fn new(options: &'a RawOptions, length: u64) -> Self {
        Self { options, length, candidates: Vec::new() }
    }

    /// The options' strides, padded height and plane offsets replace those given here.
    fn layout(&self, format: PixelFormat, size: Size, strides: &[usize], padded_height: Option<u32>) -> Option<Layout> {
        let strides = if self.options.strides.is_empty() { strides } else { &self.options.strides };
        Layout::padded(format, size, strides, self.options.padded_height.or(padded_height))
            .ok()?
            .with_offsets(&self.options.plane_offsets)
            .ok()
    }

    /// Adds `layout` even if bytes are left over. A second candidate then takes those bytes as a header.
    fn add(&mut self, layout: Option<Layout>) {
        let candidate = layout.and_then(|layout| Candidate::new(layout, self.options.frame_stride));
        let Some(candidate) = candidate.filter(|it| it.spacing.frames(self.length) > 0) else { return };
        self.candidates.push(candidate);
        let spare = candidate.spacing.left_over(self.length);
        if self.options.offset.is_none() && (1..=MAX_HEADER).contains(&spare) {
            self.candidates.push(Candidate { offset: spare, ..candidate });
        }
    }

    fn add_if_fills_file(&mut self, layout: Option<Layout>) {
        self.add(layout.filter(|layout| self.length.is_multiple_of(layout.frame_bytes() as u64)));
    }

    /// Returns the `heights` at which frames with the pitches of `rows` fill the file exactly.
    fn fitting_heights(&self, rows: &Layout, heights: RangeInclusive<u32>) -> Vec<u32> {
        let format = rows.format();
        let pitches = rows.pitches().iter().enumerate();
        let is_chroma =
            |plane| plane != format.plane_of(0) && [1, 2].iter().any(|&index| format.plane_of(index) == plane);
        let chroma: usize = pitches.filter(|&(plane, _)| is_chroma(plane)).map(|(_, pitch)| pitch).sum();
        let full = rows.pitches().iter().sum::<usize>() - chroma;
        let bytes = |height: u32| {
            full as u64 * u64::from(height) + chroma as u64 * u64::from(height.div_ceil(1 << format.chroma_shift[1]))
        };
        let within = heights.take_while(|&height| bytes(height) <= self.length);
        within.filter(|&height| self.length.is_multiple_of(bytes(height))).collect()
    }

    /// Adds a stated size without padding, with the padding that the name states, and with any padding that fits the
    /// file.
    pub fn add_stated(&mut self, format: PixelFormat, size: Size, hints: &Hints, pitches: &[usize]) {
        self.add(self.layout(format, size, hints.stride.as_slice(), hints.padded_height));
        self.add(self.layout(format, size, &[], None));
        let aligned = (0..=9).map(|power| Layout::aligned(format, size, 1 << power));
        let strides = aligned.flat_map(|layout| [layout.pitches().to_vec(), layout.pitches()[..1].to_vec()]);
        let seen = pitches.iter().filter(|&&pitch| pitch <= 2 * format.row_bytes(0, size)).map(|&pitch| vec![pitch]);
        let mut layouts: Vec<_> =
            strides.chain(seen).filter_map(|strides| self.layout(format, size, &strides, None)).collect();
        layouts.dedup();
        for rows in layouts {
            for height in self.fitting_heights(&rows, size.height()..=size.height() + MAX_PADDED_ROWS) {
                self.add_if_fills_file(self.layout(format, size, rows.pitches(), Some(height)));
            }
        }
    }

    /// The widest picture in rows of `pitch` bytes, if it fills them.
    fn with_pitch(&self, format: PixelFormat, pitch: usize, height: u32) -> Option<Layout> {
        // No whole number of MIPI groups fills an aligned row.
        let is_mipi = format.packing == Packing::Mipi;
        let size = Size::new(width_of(format, pitch) & if is_mipi { !3 } else { !0 }, height).ok()?;
        self.layout(format, size, if is_mipi { slice::from_ref(&pitch) } else { &[] }, None)
            .filter(|layout| layout.pitches()[0] == pitch)
    }

    /// Adds frames with rows of `pitch` bytes, at every height that fills the file exactly.
    pub fn add_fitting(&mut self, format: PixelFormat, pitch: usize) {
        let Some(rows) = self.with_pitch(format, pitch, 1) else { return };
        let width = rows.size().width();
        let plausible = (width / 16).max(4)..=(width * 8).min(Size::MAX_SIDE);
        let heights =
            self.options.padded_height.map_or_else(|| self.fitting_heights(&rows, plausible), |given| vec![given]);
        for height in heights {
            self.add(self.with_pitch(format, pitch, height));
        }
    }

    /// Adds frames with rows of `pitch` bytes that need not fill the file. Their heights are those `seen` in the
    /// content, the usual ones, and the greatest that leaves one frame.
    pub fn add_unfitting(&mut self, format: PixelFormat, pitch: usize, seen: &[u32]) {
        let Some(four_rows) = self.with_pitch(format, pitch, 4) else { return };
        let greatest = (self.length / (four_rows.frame_bytes() as u64 / 2) * 2).try_into().unwrap_or(0);
        let usual = usual::sizes().filter(|size| size.width() == four_rows.size().width()).map(Size::height);
        for height in seen.iter().copied().chain(usual).chain([greatest]) {
            self.add(self.with_pitch(format, pitch, height));
        }
    }

    /// Adds the usual sizes that fill the file exactly, for content in which no pitch can be detected.
    pub fn add_usual(&mut self, format: PixelFormat) {
        for size in usual::sizes() {
            self.add_if_fills_file(self.layout(format, size, &[], None));
        }
    }

    /// Adds any size of which the file holds a frame, so that the user has a picture to correct.
    pub fn add_last_resort(&mut self, format: PixelFormat) {
        let fits = |size: &Size| Layout::tight(format, *size).frame_bytes() as u64 <= self.length;
        let small = [64, 16].into_iter().filter_map(|side| Size::new(side, side).ok());
        let largest = usual::sizes().filter(|size| size.width() <= 1920).chain(small).find(fits);
        self.add(largest.and_then(|size| self.layout(format, size, &[], None)));
    }
}
