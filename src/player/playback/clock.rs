//! The playback clock, which maps real time to a position in the video.

use std::time::{Duration, Instant};

use crate::media::time::Time;

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    position: Time,
    /// The instant at which the clock was at `position`, or `None` while it is stopped.
    since: Option<Instant>,
    /// The speed is negative for reverse playback, and is never zero.
    speed: f64,
}

impl Clock {
    pub fn new(speed: f64) -> Self {
        Self { position: Time::ZERO, since: None, speed }
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn is_running(&self) -> bool {
        self.since.is_some()
    }

    pub fn position(&self, now: Instant) -> Time {
        let elapsed = self.since.map_or(Duration::ZERO, |since| now.saturating_duration_since(since));
        self.position.offset((elapsed.as_nanos() as f64 * self.speed) as i64)
    }

    /// Returns the instant at which the clock will have passed `time`, or `None` while it is stopped.
    pub fn passes(&self, time: Time) -> Option<Instant> {
        let nanos = (time.nanos() - self.position.nanos()) as f64 / self.speed;
        // The margin covers rounding, so that a thread that wakes at this instant finds that `time` has passed.
        self.since?.checked_add(Duration::from_nanos(nanos as u64) + Duration::from_micros(1))
    }

    pub fn stop_at(&mut self, position: Time) {
        self.position = position;
        self.since = None;
    }

    pub fn run_from(&mut self, now: Instant, position: Time) {
        self.position = position;
        self.since = Some(now);
    }

    /// Changing the speed stops the clock, because the audio and the decoders must prepare for the new speed.
    pub fn set_speed(&mut self, now: Instant, speed: f64) {
        self.stop_at(self.position(now));
        self.speed = speed;
    }
}
