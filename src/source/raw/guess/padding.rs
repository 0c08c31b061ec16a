//! Detects padding at the right and at the bottom of a picture.

use std::io;

use super::candidate::{Candidate, CandidateView, period, spread};
use super::roughness::distance;
use crate::media::format::{Layout, Model, Size};

/// This many samples are taken along each column or row.
const SAMPLES: u32 = 64;
/// Codecs pad their last block, of this many pixels, with data that looks like picture.
const BLOCK: u32 = 16;
/// Buffers are aligned to at most this many columns and rows.
const MAX_ALIGNMENT: [u32; 2] = [512, 64];

/// Samples one component along each of `places`, which are columns for `axis` 0 and rows for `axis` 1.
fn lines(view: CandidateView<'_>, component: usize, axis: usize, places: &[u32]) -> io::Result<Vec<Vec<u8>>> {
    let size = view.candidate.size();
    let frame = view.candidate.frames(view.content) / 2;
    if axis == 1 {
        return places.iter().map(|&y| view.samples(frame, component, y, spread(size.width(), SAMPLES))).collect();
    }
    let rows = spread(size.height(), SAMPLES).map(|y| view.samples(frame, component, y, places.iter().copied()));
    let rows = rows.collect::<io::Result<Vec<_>>>()?;
    Ok((0..places.len()).map(|index| rows.iter().map(|row| row[index]).collect()).collect())
}

fn is_constant(line: &[u8]) -> bool {
    line.iter().all(|&sample| sample == line[0])
}

/// Filler is a constant line, a copy of the line `before` it, or noise.
pub fn is_filler(line: &[u8], before: &[u8]) -> bool {
    is_constant(line) || line == before || distance(line, before) > 50.0
}

/// Whether the area that the candidate takes for padding holds more picture.
pub fn hides_picture(view: CandidateView<'_>) -> io::Result<bool> {
    let candidate = view.candidate;
    let sides =
        [(candidate.size().width(), candidate.stored_width()), (candidate.size().height(), candidate.stored_height())];
    for (axis, (visible, stored)) in sides.into_iter().enumerate() {
        if candidate.is_padded() && stored >= visible + BLOCK {
            let middle = visible.midpoint(stored);
            let lines = lines(view, 0, axis, &[middle, middle + period(candidate.format()) as u32])?;
            if !is_filler(&lines[1], &lines[0]) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Returns the candidate with its padding cropped off. A fill colour that no picture has is always padding. Other
/// filler is padding only with `if_aligned`, and only where it rounds the size up to a buffer alignment. Rows of such
/// filler count only if the columns are padded too.
pub fn trim(mut view: CandidateView<'_>, if_aligned: bool) -> io::Result<Candidate> {
    for axis in [0, 1] {
        let candidate = view.candidate;
        let mut sides = [candidate.size().width(), candidate.size().height()];
        sides[axis] -= padding(view, axis, sides[axis], if_aligned)?;
        let trimmed = Size::new(sides[0], sides[1]).and_then(|size| {
            Layout::padded(candidate.format(), size, candidate.layout.pitches(), Some(candidate.stored_height()))
        });
        let trimmed = trimmed.and_then(|layout| layout.with_offsets(candidate.layout.offsets())).ok();
        if let Some(trimmed) = trimmed.and_then(|layout| Candidate::new(layout, Some(candidate.spacing.stride))) {
            view.candidate = Candidate { offset: candidate.offset, ..trimmed };
        }
    }
    Ok(view.candidate)
}

/// Counts how many of the last of `stored` columns or rows are padding.
fn padding(view: CandidateView<'_>, axis: usize, stored: u32, if_aligned: bool) -> io::Result<u32> {
    let places: Vec<_> = (stored / 2..stored).rev().take(MAX_ALIGNMENT[axis] as usize + 1).collect();
    let luma = lines(view, 0, axis, &places)?;
    let opposite = lines(view, 0, axis, &[0, 1.min(stored - 1)])?;
    let fill = luma[0][0];
    let is_filled = |line: &[u8]| line.iter().all(|&sample| sample == fill);
    let filled = luma.iter().take_while(|line| is_filled(line)).count();
    let is_padding = match view.candidate.format().model {
        // One byte value in every plane makes a green or a pink that no picture has, unless it makes grey.
        Model::Yuv => fill != 128 && is_filled(&lines(view, 1, axis, &places[..1])?[0]),
        // Black on both sides is a letterbox.
        Model::Gray | Model::Rgb | Model::Bayer => {
            fill == 0 && filled >= 4 && !is_filled(&opposite[0]) && stored.is_multiple_of(BLOCK)
        }
    };
    if is_padding && filled < luma.len() {
        return Ok(filled as u32);
    }
    let filler = luma.windows(2).take_while(|pair| is_filler(&pair[0], &pair[1])).count() as u32;
    let alignment = (1 << stored.trailing_zeros()).min(MAX_ALIGNMENT[axis]);
    let is_aligned = alignment >= BLOCK && (4..alignment).contains(&filler) && filler + 1 < luma.len() as u32;
    let is_border = is_filler(&opposite[0], &opposite[1]);
    Ok(if if_aligned && (axis == 0 || view.candidate.is_padded()) && is_aligned && !is_border {
        filler / 2 * 2
    } else {
        0
    })
}
