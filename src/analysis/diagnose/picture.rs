//! Draws the expected picture, theirs and their difference side by side.

use super::problem::Problem;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::{PixelFormat, Size};

/// Differences are multiplied by this, so that two or three codes show.
pub const DIFFERENCE_GAIN: f32 = 16.0;
/// The bar between two panels is this many pixels wide.
const GAP: usize = 8;

/// The result is RGB24. Pictures too wide to fit three times are decimated.
pub fn side_by_side(problem: &Problem) -> Result<Frame> {
    let step = problem.width().div_ceil((Size::MAX_SIDE as usize - 2 * GAP) / 3);
    let (width, height) = (problem.width().div_ceil(step), problem.height().div_ceil(step));
    let evaluator = problem.evaluator(&problem.correct);
    let max = problem.depths.output_max();
    let size = Size::new((3 * width + 2 * GAP) as u32, height as u32)?;
    Ok(Frame::from_fn(PixelFormat::RGB24, size, |component, x, y| {
        let (panel, x) = (x / (width + GAP), x % (width + GAP));
        let channel = (component + 1) % 3;
        let point = [x * step, y * step];
        let expected = || evaluator.values(evaluator.samples(point))[channel].clamp(0.0, max).round();
        let value = match panel {
            _ if x >= width => max / 2.0,
            0 => expected(),
            1 => evaluator.theirs(point)[channel],
            _ => (expected() - evaluator.theirs(point)[channel]).abs() * DIFFERENCE_GAIN,
        };
        (value / max * 255.0).round().min(255.0) as u16
    }))
}
