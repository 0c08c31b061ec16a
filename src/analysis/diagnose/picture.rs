//! The expected picture, theirs and their difference, side by side.

use super::case::Case;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::{PixelFormat, Size};

/// Differences are multiplied by this, so that two or three codes show.
pub const DIFFERENCE_GAIN: f32 = 16.0;
const GAP: usize = 8;

/// In RGB24. Pictures too wide to fit three times are thinned.
pub fn side_by_side(case: &Case) -> Result<Frame> {
    let step = case.width().div_ceil((Size::MAX_SIDE as usize - 2 * GAP) / 3);
    let (width, height) = (case.width().div_ceil(step), case.height().div_ceil(step));
    let (run, max) = (case.run(&case.right), case.depths.output_max());
    let size = Size::new((3 * width + 2 * GAP) as u32, height as u32)?;
    Ok(Frame::from_fn(PixelFormat::RGB24, size, |component, x, y| {
        let (panel, x, channel) = (x / (width + GAP), x % (width + GAP), (component + 1) % 3);
        let point = [x * step, y * step];
        let expected = || run.values(run.samples(point))[channel].clamp(0.0, max).round();
        let value = match panel {
            _ if x >= width => max / 2.0,
            0 => expected(),
            1 => run.theirs(point)[channel],
            _ => (expected() - run.theirs(point)[channel]).abs() * DIFFERENCE_GAIN,
        };
        (value / max * 255.0).round().min(255.0) as u16
    }))
}
