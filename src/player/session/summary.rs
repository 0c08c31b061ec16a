//! What the session records about each frame, and the summary that it ends with.

use std::time::{Duration, Instant};

use super::Session;
use crate::player::compare::Comparison;
use crate::player::engine::Showing;
use crate::player::screen::Screen;
use crate::player::statistics::{FramePath, Summary};
use crate::source::DecoderKind;

impl Session {
    pub(super) fn note_loaded(&mut self, screen: &Screen, showing: &Showing) {
        let route = screen.video.route().expect("a frame was loaded");
        let path = FramePath { decoder: showing.decoder, converter: self.converter.name(), route };
        self.statistics.note_loaded(path, showing);
        if self.startup.is_none() && self.statistics.final_path.replace(path) != Some(path) {
            let refusal = self.engine.source().nvdec_refusal().filter(|_| path.decoder == DecoderKind::Software);
            let reasons = [self.device.fallback(), refusal, screen.video.interop_failure()];
            let reasons: Vec<String> = reasons.into_iter().flatten().map(str::to_owned).collect();
            log::info!("{path}{}", reasons.iter().map(|why| format!("; {why}")).collect::<String>());
            self.statistics.summary.fallbacks = reasons;
        }
        if showing.frame.info.is_damaged {
            self.warn_once("some frames are damaged; playing on");
        }
        if let Some(warning) = showing.frame.color(&self.settings.source.color).unsupported_warning() {
            self.warn_once(warning);
        }
    }

    /// Call after drawing, which took `time`.
    pub fn note_drawn(&mut self, screen: &Screen, time: Duration) {
        self.statistics.summary.gl_errors += screen.gl.take_errors();
        if screen.picture().is_some() {
            self.statistics.note_drawn(Instant::now(), self.engine.player());
            if let Some(startup) = &self.startup {
                startup.note_picture_drawn();
            }
            let [fill, copy] = screen.video.times();
            self.statistics.note_times([self.engine.load().decode_time, fill, copy, time]);
        }
        self.note_traffic();
    }

    pub(super) fn note_traffic(&mut self) {
        if let Some(context) = self.device.context() {
            self.statistics.summary.pixel_bytes_to_host = context.pixel_bytes_to_host();
            self.statistics.summary.pixel_bytes_to_device = context.pixel_bytes_to_device();
        }
    }

    /// Waits for the measuring and scoring that is under way. The process must end soon: the decoders are not shut
    /// down in order, because the user would have to wait for that.
    pub fn finish(mut self) -> Summary {
        self.note_traffic();
        self.monitor.finish().ok();
        self.statistics.summary.skipped_calls = self.engine.source().skipped_calls();
        self.statistics.summary.last_frame_is_estimate = self.engine.source().timeline().has_estimated_numbers();
        self.statistics.summary.frames_measured = self.monitor.count;
        self.statistics.summary.frames_scored = self.comparison.as_ref().map(Comparison::finish);
        std::mem::forget((self.engine.into_readers(), self.disposals));
        self.statistics.summary
    }
}
