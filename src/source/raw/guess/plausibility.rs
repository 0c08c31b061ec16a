//! Judges whether a candidate shows a picture at all. The ranking only says which candidate is the least bad.

use std::io;

use super::candidate::{CandidateView, period, spread};
use super::roughness::{distance, mean};

/// This many bands of rows are looked at.
const BANDS: u32 = 12;
/// A wider picture is looked at only this far.
const WIDEST: u32 = 1024;
/// Where unrelated samples differ by less than this many codes, the picture is flat and could be anything.
const FLAT: f32 = 6.0;
/// In a picture, neighbours differ by less than this share of what unrelated samples do.
const NOISE_RATIO: f32 = 0.7;
/// Memory is cut into tiles of these widths and heights.
const TILE_SIDES: [usize; 6] = [4, 8, 16, 32, 64, 128];

/// Whether no component is noise, a mix of several components, or cut into tiles.
pub fn is_picture(view: CandidateView<'_>) -> io::Result<bool> {
    for component in 0..view.candidate.format().component_count() {
        if !is_component_smooth(view, component)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_component_smooth(view: CandidateView<'_>, component: usize) -> io::Result<bool> {
    let (format, size, frames) = (view.candidate.format(), view.candidate.size(), view.candidate.frames(view.content));
    let shifts = if component == 0 { [0, 0] } else { format.chroma_shift };
    let [across, down] = shifts.map(|shift| (period(format) as u32) << shift);
    let row = |frame, y| view.samples(frame, component, y, (0..size.width().min(WIDEST)).step_by(across as usize));
    if size.width() < 32 * across || size.height() < 32 * down {
        return Ok(true);
    }
    let mut bands = Vec::new();
    for (y, index) in spread(size.height() / down - 2, BANDS).zip(0..) {
        let frame = frames * index / u64::from(BANDS);
        bands.push([row(frame, y * down)?, row(frame, (y + 1) * down)?, row(frame, (y + 2) * down)?]);
    }
    let along = |lag: usize| mean(bands.iter().map(|[row, ..]| distance(row, &row[lag..])));
    let below = |rows: usize| mean(bands.iter().map(|band| distance(&band[0], &band[rows])));
    let width = bands[0][0].len();
    let unrelated =
        mean(bands.iter().zip(bands.iter().cycle().skip(5)).map(|(a, b)| distance(&a[0], &b[0][width / 3..])));
    // The rows of two fields may differ where those of one do not.
    let (horizontal, vertical) = (along(1), below(1).min(below(2)));
    let is_noise = horizontal.max(vertical) > NOISE_RATIO * unrelated;
    let is_interleaved = (2..=8).any(|lag| horizontal > 2.0 + 1.5 * along(lag));
    let is_lopsided = vertical > 6.0 + 5.0 * horizontal;

    let columns: Vec<_> =
        (1..width).map(|x| mean(bands.iter().flatten().map(|row| f32::from(row[x].abs_diff(row[x - 1]))))).collect();
    let first_rows =
        (0..(size.height() / down).min(257)).map(|y| row(frames / 2, y * down)).collect::<io::Result<Vec<_>>>()?;
    let rows: Vec<_> = first_rows.windows(2).map(|pair| distance(&pair[0], &pair[1])).collect();
    Ok(unrelated < FLAT || !(is_noise || is_interleaved || is_lopsided || has_seams(&columns) || has_seams(&rows)))
}

/// Whether the `changes` from each line to the next are far greater at most of the edges of some size of tile.
fn has_seams(changes: &[f32]) -> bool {
    let low_third = |mut values: Vec<f32>| {
        values.sort_by(f32::total_cmp);
        values[values.len() / 3]
    };
    let usual = mean(changes.iter().copied());
    let sides = TILE_SIDES.into_iter().filter(|side| changes.len() >= 4 * side);
    sides
        .map(|side| low_third(changes.iter().copied().skip(side - 1).step_by(side).collect()))
        .any(|at_edges| at_edges > 6.0 + 2.5 * usual)
}
