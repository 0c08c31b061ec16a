//! Notices when OpenGL on the CPU cannot scale smoothly in time. A plainer filter is better than dropped frames.

use std::time::Duration;

/// Drawing may take this share of a frame's time. Decoding and converting need the same cores.
const DRAWING_SHARE: f64 = 0.7;
/// A single slow picture may have had to compile its shaders.
const SLOW_IN_A_ROW: u32 = 3;

/// Reset it whenever playing stops or the window changes, so that a still picture is always at its best.
#[derive(Default)]
pub struct DraftMode {
    slow_pictures: u32,
}

impl DraftMode {
    pub fn is_on(&self) -> bool {
        self.slow_pictures >= SLOW_IN_A_ROW
    }

    pub fn note_drawn(&mut self, time: Duration, frames_per_second: f64) {
        if !self.is_on() {
            let is_slow = time.as_secs_f64() * frames_per_second > DRAWING_SHARE;
            self.slow_pictures = if is_slow { self.slow_pictures + 1 } else { 0 };
        }
    }
}
