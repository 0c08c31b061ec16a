//! Checks what roughness misses: whether planes and frames end where a candidate says, and whether its chroma and alpha
//! are plausible.

use std::io;

use super::candidate::{Candidate, CandidateView, period, spread};
use super::content_sample::Content;
use super::padding;
use super::roughness::{bits, distance, mean};
use super::storage::SampleStorage;
use crate::media::format::Model;

// These penalties are in bits per sample, like roughness.
const NO_BOUNDARY: f32 = 0.16;
const STACKED_FRAMES: f32 = 0.25;
const SPLIT_PICTURE: f32 = 0.06;
const UNRELATED_FRAMES: f32 = 0.1;
const SHIFTED_ROWS: f32 = 0.25;
const PICTURE_IN_PADDING: f32 = 0.45;
const OVERSATURATED_CHROMA: f32 = 0.05;
const CHROMA_LIKE_LUMA: f32 = 0.3;
const U_LIKE_V: f32 = 0.2;
const NOISY_ALPHA: f32 = 0.1;
const NO_MOSAIC: f32 = 0.3;
const GREEN_ELSEWHERE: f32 = 0.06;
const RGB_PLANES: f32 = 0.3;

/// The sum of the structural penalties of a candidate, which must have at least one frame.
pub fn penalty(view: CandidateView<'_>) -> io::Result<f32> {
    let candidate = view.candidate;
    let height = candidate.stored_height() as usize;
    let frames = candidate.frames(view.content);
    let boundary = match candidate.format().plane_count() {
        1 if frames == 1 && candidate.left_over(view.content) == 0 => 0.5,
        1 => (seam(view, frames.saturating_sub(1) / 2, height)? + repetition(view, height)?).min(1.0),
        _ => mean([seam(view, 0, height)?, seam(view, frames / 2, height)?]),
    };
    let (mut stacked, mut split) = (0.0_f32, 0.0_f32);
    for parts in [2, 3, 5].into_iter().filter(|parts| height.is_multiple_of(*parts)) {
        stacked = stacked.max(repetition(view, height / parts)?);
        split = split.max(seam(view, 0, height / parts)?);
    }
    let unrelated = 1.0 - continuity(view)?;
    // Spare bytes are either at the start or at the end, and only the picture's left edge tells which.
    let unshifted = CandidateView { candidate: Candidate { offset: 0, ..candidate }, ..view };
    let moves_columns = !candidate.offset.is_multiple_of(candidate.layout.pitches()[0] as u64);
    let shifted = if moves_columns { left_edge(unshifted)? - left_edge(view)? } else { 0.0 };
    let hidden = if padding::hides_picture(view)? { PICTURE_IN_PADDING } else { 0.0 };
    let geometry = NO_BOUNDARY * (1.0 - boundary) + STACKED_FRAMES * stacked + SPLIT_PICTURE * split;
    Ok(geometry + UNRELATED_FRAMES * unrelated + SHIFTED_ROWS * shifted + hidden + components(view)?)
}

/// Scores from 0 to 1 how much each frame resembles the one before. A single frame scores 1.
pub fn continuity(view: CandidateView<'_>) -> io::Result<f32> {
    let height = view.candidate.size().height();
    let frames = view.candidate.frames(view.content);
    let (mut in_time, mut in_space) = (Vec::new(), Vec::new());
    for (y, index) in spread(height, 8).zip(0..).filter(|_| frames > 1) {
        let frame = (frames - 1) * index / 8;
        let aside = (y + height / 3) % height;
        let row = view.row(frame, y as usize)?;
        in_time.push(bits(&row, &view.row(frame + 1, y as usize)?));
        in_space.push(bits(&row, &view.row(frame, aside as usize)?));
    }
    // A still picture passes even if all its rows are alike.
    Ok(((1.0 - mean(in_time) / (mean(in_space) + 0.2)) / 0.25).clamp(0.0, 1.0))
}

/// Scores from 0 to 1 how sharp the discontinuity is between row `y` and the row before it.
pub fn seam(view: CandidateView<'_>, frame: u64, y: usize) -> io::Result<f32> {
    let apart = period(view.candidate.format());
    let change = |y: usize| io::Result::Ok(bits(&view.row(frame, y.saturating_sub(apart))?, &view.row(frame, y)?));
    // The baseline skips the last row, which in many pictures is a black border.
    let before = change(y.saturating_sub(2))?;
    // After detailed luma, the seam stands out only against the smoother chroma that follows it.
    let usual =
        if view.candidate.format().plane_count() > 1 { before.min(before.midpoint(change(y + 1)?)) } else { before };
    Ok(((change(y)? - usual - 0.3) / 0.7).clamp(0.0, 1.0))
}

/// Scores from 0 to 1 how clearly the picture repeats after this many `rows`, as it does from frame to frame.
fn repetition(view: CandidateView<'_>, rows: usize) -> io::Result<f32> {
    let mut gains = Vec::new();
    let frame = view.candidate.frames(view.content).saturating_sub(1) / 2;
    for y in spread(rows as u32, 6).map(|y| y as usize) {
        let [row, nearer, again] = [y, y + (rows * 5 / 8).next_multiple_of(period(view.candidate.format())), y + rows]
            .map(|y| view.row(frame, y));
        let (row, again) = (row?, again?);
        if again.len() == row.len() {
            gains.push(bits(&row, &nearer?) - bits(&row, &again));
        }
    }
    Ok((mean(gains) - 0.5).clamp(0.0, 1.0))
}

/// Scores from 0 to 1 how sharp the discontinuity is between the end of one row and the start of the next.
fn left_edge(view: CandidateView<'_>) -> io::Result<f32> {
    let size = view.candidate.size();
    let frame = view.candidate.frames(view.content) / 2;
    let mut jumps = Vec::new();
    for y in spread(size.height(), 24).filter(|&y| y > 0 && size.width() > 1) {
        let start = view.samples(frame, 0, y, [0, 1])?;
        let end = view.samples(frame, 0, y - 1, [view.candidate.stored_width() - 1])?;
        jumps.push(bits(&start, &end) - bits(&start, &start[1..]));
    }
    Ok(mean(jumps).clamp(0.0, 1.0))
}

/// The penalty for components that do not relate to each other as those of the format do.
pub fn components(view: CandidateView<'_>) -> io::Result<f32> {
    let format = view.candidate.format();
    let mut penalty = 0.0;
    if format.alpha.is_some() {
        let alpha = view.thumbnail(3)?;
        penalty += NOISY_ALPHA * bits(&alpha, &alpha[1..]).min(1.0);
    }
    if format.model == Model::Yuv {
        let (luma, u, v) = (view.thumbnail(0)?, view.thumbnail(1)?, view.thumbnail(2)?);
        let saturation = mean(u.iter().chain(&v).map(|sample| f32::from(sample.abs_diff(128))));
        penalty += OVERSATURATED_CHROMA * ((saturation - 20.0) / 30.0).clamp(0.0, 1.0);
        // If U resembles V, they are probably neighbouring samples of one plane. Only grey really has U equal to V.
        penalty += U_LIKE_V * (bits(&u, std::iter::repeat(&128)) - 2.0 * bits(&u, &v)).clamp(0.0, 1.0);
        // If both correlate with luma, the planes are probably G, B and R, or three grey frames.
        let likeness = correlation(&luma, &u).min(correlation(&luma, &v));
        penalty += CHROMA_LIKE_LUMA * ((likeness - 0.55) / 0.25).clamp(0.0, 1.0);
    }
    if format.model == Model::Bayer {
        penalty += mosaic(view)?;
    } else if format.model == Model::Rgb && format.plane_count() > 1 {
        penalty += rgb_planes(view)?;
    }
    Ok(penalty)
}

/// The two greens of a block lie on a diagonal, and are more alike than any other two of its samples.
fn mosaic(view: CandidateView<'_>) -> io::Result<f32> {
    let (size, frames) = (view.candidate.size(), view.candidate.frames(view.content));
    let mut sites: [Vec<u8>; 4] = Default::default();
    for (y, index) in spread(size.height() / 2, 24).zip(0..) {
        for (site, samples) in (0..).zip(&mut sites) {
            let columns = spread(size.width() / 2, 48).map(|x| 2 * x + site % 2).filter(|&x| x < size.width());
            samples.extend(view.samples(frames * index / 24, 0, 2 * y + site / 2, columns)?);
        }
    }
    let [column, row] = view.candidate.format().red_site.map(usize::from);
    let red = 2 * row + column;
    let [greens, others] =
        [[red ^ 1, red ^ 2], [red, red ^ 3]].map(|[first, second]| bits(&sites[first], &sites[second]));
    let sides = mean([[0, 1], [0, 2], [1, 3], [2, 3]].map(|[first, second]| bits(&sites[first], &sites[second])));
    let evidence = ((sides - greens.min(others)) / 0.3).clamp(0.0, 1.0);
    Ok(NO_MOSAIC * (1.0 - evidence) + GREEN_ELSEWHERE * ((greens - others) / 0.3).clamp(0.0, 1.0))
}

/// The planes of RGB have the same edges at other levels, as frames of grey video have not. Green is the likest to the
/// other two. The result is negative, a bonus, if the planes are clearly of one picture.
fn rgb_planes(view: CandidateView<'_>) -> io::Result<f32> {
    let size = view.candidate.size();
    let (mut levels, mut edges): ([Vec<u8>; 3], [Vec<u8>; 3]) = Default::default();
    for y in spread(size.height(), 24) {
        for component in 0..3 {
            let row = view.samples(0, component, y, 0..size.width().min(1024))?;
            edges[component].extend(row.windows(4).map(|four| four[3].wrapping_sub(four[0]).wrapping_add(128)));
            levels[component].extend(row);
        }
    }
    let pairs = [[0, 1], [0, 2], [1, 2]];
    let apart = pairs.map(|[a, b]| distance(&levels[a], &levels[b]));
    let edges_apart = mean(pairs.map(|[a, b]| distance(&edges[a], &edges[b])));
    let likeness = mean(pairs.map(|[a, b]| correlation(&edges[a], &edges[b])));
    let has_other_levels = (mean(apart) / (edges_apart + 0.3) - 1.2).clamp(0.0, 1.0);
    let evidence = has_other_levels * ((likeness - 0.4) / 0.3).clamp(0.0, 1.0);
    let misplaced = ((apart[0].max(apart[1]) - apart[2]) / (apart[2] + 1.0) * 4.0).clamp(0.0, 1.0);
    Ok(GREEN_ELSEWHERE * misplaced - RGB_PLANES * evidence)
}

/// Pearson's correlation, damped so that it is near 0 if either input hardly varies.
pub fn correlation(a: &[u8], b: &[u8]) -> f32 {
    let centred = |samples: &[u8]| {
        let middle = mean(samples.iter().copied().map(f32::from));
        samples.iter().map(|&sample| f32::from(sample) - middle).collect::<Vec<_>>()
    };
    let (a, b) = (centred(a), centred(b));
    let product = |a: &[f32], b: &[f32]| mean(a.iter().zip(b).map(|(a, b)| a * b));
    product(&a, &b) / ((product(&a, &a) + 4.0) * (product(&b, &b) + 4.0)).sqrt()
}

/// Finds the rows, `pitch` bytes apart, at which the start of the file changes most abruptly. One of them is probably
/// the picture's height, which the length of a truncated file does not reveal.
pub fn abrupt_rows(content: Content<'_>, storage: SampleStorage, pitch: usize) -> io::Result<Vec<u32>> {
    const MAX_ROWS: usize = 4400;
    const COMPARED_BYTES: usize = 512;
    let start = (pitch.saturating_sub(COMPARED_BYTES) / 8 * 4) as u64;
    let count = (content.length / pitch as u64).min(MAX_ROWS.min(2 * pitch) as u64);
    let rows =
        (0..count).map(|y| Ok(storage.to_8_bit(&content.read(start + y * pitch as u64, pitch.min(COMPARED_BYTES))?)));
    let rows = rows.collect::<io::Result<Vec<_>>>()?;
    let changes: Vec<_> = rows.windows(2).map(|pair| bits(&pair[0], &pair[1])).collect();
    let mut spikes: Vec<_> = changes.windows(5).map(|five| five[2] - five[0].max(five[4])).zip(3..).collect();
    spikes.retain(|spike| spike.0 > 0.5);
    // Later frames repeat the seams of the first.
    let mut heights: Vec<_> = spikes.iter().take(3).map(|spike| spike.1).collect();
    spikes.sort_by(|a, b| b.0.total_cmp(&a.0));
    heights.extend(spikes.iter().take(8).map(|spike| spike.1));
    Ok(heights)
}
