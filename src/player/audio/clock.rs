//! Which moment of the video is leaving the speaker.
//!
//! All that is kept is the instant at which the run's first sample was heard. Each callback measures it again,
//! so the clock follows the device's crystal, and between callbacks it runs on the system's.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::Instant;

use crate::media::time::Time;

const MILLISECOND: i64 = 1_000_000;

/// Sound that takes longer to start is not waited for: it joins in further on.
const LONGEST_START: i64 = 500 * MILLISECOND;

/// A device that is later than this has stalled. The picture goes on, and the sound skips what it missed.
const LONGEST_DELAY: i64 = 250 * MILLISECOND;

/// A smaller change in the measured latency is noise, and is averaged over `SMOOTHING` callbacks.
const LARGEST_JITTER: i64 = 30 * MILLISECOND;
const SMOOTHING: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// `play` was called, and nothing is heard yet.
    Starting,
    /// This position on the video's clock is leaving the speaker.
    Heard(Time),
    /// Stopped, ended, stalled, or there is no sound or no device.
    Silent,
}

/// The progress of one run of sound, shared without locks. Its numbers are nanoseconds of real time.
pub struct Clock {
    asked_at: Instant,
    start: Time,
    speed: f64,
    /// When the run's first sample is heard, counted from `asked_at`.
    origin: AtomicI64,
    /// How much of the run the device has been given.
    given: AtomicI64,
    /// How much has been reported as heard. If the origin moves later, the clock waits here rather than go back.
    reached: AtomicI64,
    length: AtomicI64,
    is_stopped: AtomicBool,
}

impl Clock {
    pub fn new(now: Instant, start: Time, speed: f64) -> Self {
        Self {
            asked_at: now,
            start,
            speed,
            origin: LONGEST_START.into(),
            given: 0.into(),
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

    /// Says how long the whole run lasts, once that is known.
    pub fn set_length(&self, length: Time) {
        self.length.store(length.nanos(), SeqCst);
    }

    pub fn has_ended(&self, now: Instant) -> bool {
        self.played(now) >= self.length.load(SeqCst)
    }

    pub fn status(&self, now: Instant) -> Status {
        let (given, played) = (self.given.load(SeqCst), self.played(now));
        if played < 0 {
            Status::Starting
        } else if given == 0 || played > given + LONGEST_DELAY || self.has_ended(now) {
            Status::Silent
        } else {
            Status::Heard(self.start.offset((played as f64 * self.speed) as i64))
        }
    }

    /// Learns, at `now`, that the part of the run from `next` on would be heard at `heard_at`.
    /// Returns how much of it must be skipped to catch up with the picture.
    pub fn measure(&self, now: Instant, next: Time, heard_at: Instant) -> Time {
        let origin = self.origin.load(SeqCst);
        let late = self.since_asked(heard_at) - next.nanos() - origin;
        let is_first = self.given.load(SeqCst) == 0;
        if late > if is_first { 0 } else { LONGEST_DELAY } {
            return Time::from_nanos(late);
        }
        self.reached.store(self.played(now), SeqCst);
        self.origin
            .store(origin + if is_first || late.abs() > LARGEST_JITTER { late } else { late / SMOOTHING }, SeqCst);
        Time::ZERO
    }

    pub fn set_given(&self, given: Time) {
        self.given.store(given.nanos(), SeqCst);
    }

    fn played(&self, now: Instant) -> i64 {
        (self.since_asked(now) - self.origin.load(SeqCst)).max(self.reached.load(SeqCst))
    }

    fn since_asked(&self, instant: Instant) -> i64 {
        instant.saturating_duration_since(self.asked_at).as_nanos() as i64
    }
}
