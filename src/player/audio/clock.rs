//! The audio clock: the position in the video that is being heard.
//!
//! The clock stores the instant at which the first sample since `play` was heard. Each callback measures that instant
//! again, so the clock follows the device's crystal, and the system clock interpolates between callbacks.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::Instant;

use crate::media::time::Time;
use crate::player::playback::{AudioClock, LONGEST_WAIT_FOR_SOUND};

const MILLISECOND: i64 = 1_000_000;

/// A device that is later than this has stalled. The video continues, and the audio skips what it missed.
const LONGEST_STALL: i64 = 250 * MILLISECOND;

/// A smaller change in the measured latency is noise, and is averaged over `SMOOTHING` callbacks.
const LARGEST_JITTER: i64 = 30 * MILLISECOND;
const SMOOTHING: i64 = 16;

/// The lock-free progress of the audio from one `play`. The atomic counters are nanoseconds of real time.
pub struct OutputClock {
    requested_at: Instant,
    start: Time,
    speed: f64,
    /// The instant at which the first sample is heard, relative to `requested_at`.
    origin: AtomicI64,
    /// The duration of audio that has been submitted to the device.
    submitted: AtomicI64,
    /// The duration already reported as heard. If the origin moves later, the clock holds here and never goes back.
    reached: AtomicI64,
    length: AtomicI64,
    is_stopped: AtomicBool,
}

impl OutputClock {
    pub fn new(now: Instant, start: Time, speed: f64) -> Self {
        Self {
            requested_at: now,
            start,
            speed,
            origin: (LONGEST_WAIT_FOR_SOUND.as_nanos() as i64).into(),
            submitted: 0.into(),
            reached: i64::MIN.into(),
            length: i64::MAX.into(),
            is_stopped: false.into(),
        }
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, SeqCst);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(SeqCst)
    }

    /// Sets the total duration of the audio, once the end of the track has been decoded.
    pub fn set_length(&self, length: Time) {
        self.length.store(length.nanos(), SeqCst);
    }

    pub fn has_ended(&self, now: Instant) -> bool {
        self.played(now) >= self.length.load(SeqCst)
    }

    pub fn status(&self, now: Instant) -> AudioClock {
        let (submitted, played) = (self.submitted.load(SeqCst), self.played(now));
        if played < 0 {
            AudioClock::Starting
        } else if submitted == 0 || played > submitted + LONGEST_STALL || self.has_ended(now) {
            AudioClock::Silent
        } else {
            AudioClock::Heard(self.start.offset((played as f64 * self.speed) as i64))
        }
    }

    /// Updates the clock from a callback at `now`, which reports that the audio at `next` would be heard at `heard_at`.
    /// Returns the duration of audio to skip to catch up with the video.
    pub fn measure(&self, now: Instant, next: Time, heard_at: Instant) -> Time {
        let origin = self.origin.load(SeqCst);
        let late = self.since_request(heard_at) - next.nanos() - origin;
        let is_first = self.submitted.load(SeqCst) == 0;
        if late > if is_first { 0 } else { LONGEST_STALL } {
            return Time::from_nanos(late);
        }
        self.reached.store(self.played(now), SeqCst);
        self.origin
            .store(origin + if is_first || late.abs() > LARGEST_JITTER { late } else { late / SMOOTHING }, SeqCst);
        Time::ZERO
    }

    pub fn set_submitted(&self, submitted: Time) {
        self.submitted.store(submitted.nanos(), SeqCst);
    }

    fn played(&self, now: Instant) -> i64 {
        (self.since_request(now) - self.origin.load(SeqCst)).max(self.reached.load(SeqCst))
    }

    fn since_request(&self, instant: Instant) -> i64 {
        instant.saturating_duration_since(self.requested_at).as_nanos() as i64
    }
}
