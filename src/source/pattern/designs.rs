//! Each function gives a pattern's colour at a position. Positions are in luma samples and may be fractional.

use super::encode::Signal;
use crate::media::format::Size;

/// The bars are white, yellow, cyan, green, magenta, red, blue and black.
const BARS: [[u8; 3]; 8] = [[1, 1, 1], [1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1], [0, 0, 0]];

/// At most this many pixels in a row or column share a chroma sample.
const CHROMA_BLOCK: u32 = 4;

/// The lines of the siting chart are this many pixels apart. The number is odd, so that the lines fall on every phase
/// of a chroma block.
pub const LINE_SPACING: u32 = 33;

/// Returns which of `parts` equal parts of `length` holds `position`. No border cuts through a chroma block.
fn part(position: f64, length: u32, parts: u32) -> usize {
    let block = if length >= parts * CHROMA_BLOCK { CHROMA_BLOCK } else { 1 };
    (position as u32 / block * block * parts / length).min(parts - 1) as usize
}

/// Runs from 0 in the first column to 1 in the last.
fn horizontal_fraction(x: f64, size: Size) -> f64 {
    (x / f64::from(size.width() - 1).max(1.0)).min(1.0)
}

/// Maps `fraction` to limited-range luma codes 0 to 255, which go below black and above white.
fn every_luma_code(fraction: f64) -> Signal {
    Signal::Yuv([(255.0 * fraction - 16.0) / 219.0, 0.0, 0.0])
}

pub fn bars([x, y]: [f64; 2], size: Size) -> Signal {
    let level = [0.75, 1.0][part(y, size.height(), 2)];
    Signal::Rgb(BARS[part(x, size.width(), 8)].map(|is_on| f64::from(is_on) * level))
}

pub fn ramps([x, y]: [f64; 2], size: Size) -> Signal {
    let level = horizontal_fraction(x, size);
    match part(y, size.height(), 7) {
        0 => every_luma_code(level),
        1 => Signal::Rgb([level; 3]),
        2 => Signal::Rgb([level, 0.0, 0.0]),
        3 => Signal::Rgb([0.0, level, 0.0]),
        4 => Signal::Rgb([0.0, 0.0, level]),
        5 => Signal::Yuv([0.5, level - 0.5, 0.0]),
        _ => Signal::Yuv([0.5, 0.0, level - 0.5]),
    }
}

/// Chroma crosses neutral linearly at each line, so upsampling with the right siting leaves the line grey, and any
/// other siting tints it. Vertical lines on the left test horizontal siting, and horizontal lines on the right test
/// vertical siting.
pub fn siting([x, y]: [f64; 2], size: Size) -> Signal {
    let is_vertical = part(x, size.width(), 2) == 0;
    let distance = if is_vertical { x } else { y } % f64::from(LINE_SPACING) - f64::from(LINE_SPACING / 2);
    let reach = f64::from(CHROMA_BLOCK);
    let tint = 0.25 * distance.signum() * (1.0 - (distance.abs() / reach - 1.0).abs()).max(0.0);
    let luma = if distance == 0.0 { 0.75 } else { 0.5 };
    Signal::Yuv(if is_vertical { [luma, tint, 0.0] } else { [luma, 0.0, tint] })
}

/// From the top, the bands are large patches, many of them out of gamut; small patches in gamut, whose edges reveal the
/// chroma filter and siting; saturated colours; greys, which reveal range, rounding and gamma; and small patches again.
/// The patches are pseudo-random, so the picture has no symmetry. Every pixel's luma differs from its neighbours', so a
/// wrong index shows wherever it is.
pub fn diagnostic([x, y]: [f64; 2], size: Size) -> Signal {
    let patch = |side: u32| hash_to_fractions([side, x as u32 / side, y as u32 / side]);
    let grain = patch(1)[0] - 0.5;
    match part(y, size.height(), 16) {
        0..=5 => {
            let [luma, cb, cr] = patch(if size.width() < 320 { 8 } else { 32 });
            Signal::Yuv([luma + 0.2 * grain, cb - 0.5, cr - 0.5])
        }
        11 | 12 => {
            Signal::Rgb(BARS[part(x, size.width(), 8)].map(|is_on| 0.9 * f64::from(is_on) + 0.2 * (grain + 0.25)))
        }
        13 | 14 => every_luma_code(horizontal_fraction(x, size) + 0.2 * grain),
        _ => {
            let [luma, cb, cr] = patch([1, 2, 4, 8][part(x, size.width(), 4)]);
            Signal::Yuv([0.35 + 0.3 * luma + 0.2 * grain, 0.3 * (cb - 0.5), 0.3 * (cr - 0.5)])
        }
    }
}

/// Hashes `key` to three independent numbers from 0 to 1. A library's generator is not used, because its next version
/// might draw another picture.
fn hash_to_fractions(key: [u32; 3]) -> [f64; 3] {
    let mix = |state: u64, part: u32| {
        let product = (state ^ u64::from(part)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ (product >> 29)
    };
    let bits = mix(key.into_iter().fold(0, mix), 0);
    [16, 32, 48].map(|shift| f64::from((bits >> shift) as u16) / f64::from(u16::MAX))
}
