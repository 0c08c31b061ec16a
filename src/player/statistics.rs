//! What was shown and how quickly, for the information panel and the summary at the end.

use std::fmt;
use std::time::{Duration, Instant};

use super::engine::Showing;
use super::playback::Player;
use super::render::Route;
use crate::source::DecoderKind;

/// The rate is measured from this frame on, to leave start-up out.
const WARM_FRAME: u64 = 20;

/// How a frame got to the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct FramePath {
    pub decoder: DecoderKind,
    pub converter: &'static str,
    pub route: Route,
}

impl fmt::Display for FramePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "decoder {}, converter {}, route {}", self.decoder, self.converter, self.route)
    }
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Summary {
    pub decoder: Option<DecoderKind>,
    pub converter: Option<&'static str>,
    pub route: Option<Route>,
    /// These are the reasons why any part of the GPU path was not used.
    pub fallbacks: Vec<String>,
    pub frames_shown: u64,
    pub frames_dropped: u64,
    pub frames_damaged: u64,
    /// A live input counts the calls of `show` that gave no frame.
    pub skipped_calls: Option<u64>,
    /// The frames for which the scopes were computed.
    pub frames_measured: u64,
    pub last_frame: Option<usize>,
    /// A seek went by the container's index, and the scan has not yet confirmed the number of the frame.
    pub last_frame_is_estimate: bool,
    /// This frame of the second input was paired with `last_frame`.
    pub last_b_frame: Option<usize>,
    /// Pairs that got a PSNR and an SSIM, if there is a second input.
    pub frames_scored: Option<usize>,
    pub fps: f64,
    pub first_frame_ms: Option<f64>,
    pub ready_ms: Option<f64>,
    pub pixel_bytes_to_host: u64,
    pub pixel_bytes_to_device: u64,
    pub gl_errors: u64,
    /// Files of the playlist that could not be opened.
    pub files_skipped: u64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} frames shown at {:.1} fps, {} dropped", self.frames_shown, self.fps, self.frames_dropped)
    }
}

pub struct Statistics {
    pub summary: Summary,
    /// How the last frame got to the screen. It is `None` while the CPU is used because the GPU is still starting.
    pub final_path: Option<FramePath>,
    launched: Instant,
    /// The frames that were shown and dropped in the files before this one.
    earlier: [u64; 2],
    /// The count and the time of the frame that the rate is measured from.
    measured_from: Option<(u64, Instant)>,
    /// A running mean of each stage: decoding, converting, copying to the texture, drawing.
    pub stage_times: [Duration; 4],
}

impl Statistics {
    pub fn new(launched: Instant) -> Self {
        let (summary, stage_times) = Default::default();
        Self { summary, final_path: None, launched, earlier: [0; 2], measured_from: None, stage_times }
    }

    /// Call before `player` is replaced by that of another file.
    pub fn carry_over(&mut self, player: &Player) {
        self.earlier[0] += player.frames_shown();
        self.earlier[1] += player.frames_dropped();
    }

    pub fn note_loaded(&mut self, path: FramePath, showing: &Showing) {
        let summary = &mut self.summary;
        summary.decoder = Some(path.decoder);
        summary.converter = Some(path.converter);
        summary.route = Some(path.route);
        let is_new = summary.last_frame.replace(showing.number) != Some(showing.number);
        summary.last_b_frame = showing.partner().map(|partner| partner.number);
        summary.frames_damaged += u64::from(is_new && showing.frame.info.is_damaged);
    }

    pub fn note_drawn(&mut self, now: Instant, player: &Player) {
        let (summary, millis) = (&mut self.summary, (now - self.launched).as_secs_f64() * 1000.0);
        let frames_shown = self.earlier[0] + player.frames_shown();
        summary.frames_dropped = self.earlier[1] + player.frames_dropped();
        summary.first_frame_ms.get_or_insert(millis);
        if self.final_path.is_none() {
            return;
        }
        summary.ready_ms.get_or_insert(millis);
        match self.measured_from {
            Some((from, since)) if frames_shown > summary.frames_shown => {
                summary.fps = (frames_shown - from) as f64 / (now - since).as_secs_f64();
                self.measured_from = Some(if frames_shown == WARM_FRAME { (frames_shown, now) } else { (from, since) });
            }
            Some(_) => {}
            None => self.measured_from = Some((frames_shown, now)),
        }
        summary.frames_shown = frames_shown;
    }

    pub fn note_times(&mut self, times: [Duration; 4]) {
        for (mean, time) in self.stage_times.iter_mut().zip(times) {
            *mean = if mean.is_zero() { time } else { (*mean * 7 + time) / 8 };
        }
    }
}
