//! Derives strictly increasing frame times from timestamps that may be missing, repeated or discontinuous.

use std::ops::Range;
use std::time::Duration;

use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::LONGEST_GAP;

/// A shorter packet duration is ignored: it is one tick of the time base, written in place of an unknown duration.
const SHORTEST_DURATION: Duration = Duration::from_micros(1001);
/// Repeated timestamps put frames after their stamps, and holes soon make that up. Past this, they are not waited for.
const LONGEST_LAG: Duration = Duration::from_millis(250);

/// Assigns times to frames, which must come in display order.
pub struct FrameClock {
    rate: Ratio,
    may_jump: bool,
    last: Option<Range<Time>>,
    last_stamp: Option<Time>,
    /// The container's timestamp minus our time, in nanoseconds.
    offset: Option<i64>,
}

impl FrameClock {
    pub fn new(rate: Ratio, may_jump: bool) -> Self {
        Self { rate, may_jump, last: None, last_stamp: None, offset: None }
    }

    pub fn set_rate(&mut self, rate: Ratio) {
        self.rate = rate;
    }

    pub fn offset(&self) -> Option<i64> {
        self.offset
    }

    /// Makes a first frame with `stamp` come at `time`.
    pub fn begin_at(&mut self, stamp: Time, time: Time) {
        self.offset = Some(stamp.nanos().saturating_sub(time.nanos()));
        self.last = Some(time.offset(-1)..time);
    }

    /// Whether a frame with `stamp` could follow the last one.
    pub fn could_follow(&self, stamp: Time) -> bool {
        self.time_of(stamp).is_some() || self.last.is_none()
    }

    fn time_of(&self, stamp: Time) -> Option<Time> {
        let (time, last) = (stamp.offset(self.offset?.saturating_neg()), self.last.as_ref()?.start);
        // The limit keeps a corrupt timestamp from using up the clock's range.
        let longest = if self.may_jump { LONGEST_GAP } else { Duration::from_secs(86_400) };
        (time > last && time.since(last) <= longest).then_some(time)
    }

    /// The time of a frame whose stamp is not a step back, but has been overtaken. The clock keeps its offset, or each
    /// repeated stamp would lengthen the video.
    fn time_of_repeat(&self, stamp: Time) -> Option<Time> {
        let (time, last) = (stamp.offset(self.offset?.saturating_neg()), self.last.as_ref()?);
        let is_repeat = stamp >= self.last_stamp? && time <= last.start && last.start.since(time) < LONGEST_LAG;
        is_repeat.then(|| last.end.min(last.start + self.nominal_duration()))
    }

    fn nominal_duration(&self) -> Duration {
        Time::from_ticks(1, self.rate.inverse()).since(Time::ZERO)
    }

    /// Returns the next frame's display interval. A frame without a plausible timestamp directly follows the last one.
    pub fn next(&mut self, stamp: Option<Time>, duration: Option<Duration>) -> Range<Time> {
        let start =
            stamp.and_then(|stamp| self.time_of(stamp).or_else(|| self.time_of_repeat(stamp))).unwrap_or_else(|| {
                let start = self.last.as_ref().map_or(Time::ZERO, |last| last.end);
                self.offset = stamp.map(|stamp| stamp.nanos().saturating_sub(start.nanos())).or(self.offset);
                start
            });
        let duration = duration.filter(|duration| (SHORTEST_DURATION..Duration::from_secs(86_400)).contains(duration));
        self.last_stamp = stamp.or(self.last_stamp);
        self.last.insert(start..start + duration.unwrap_or_else(|| self.nominal_duration())).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(may_jump: bool, stamps: &[Option<i64>]) -> Vec<i64> {
        let mut clock = FrameClock::new(Ratio::DEFAULT_RATE, may_jump);
        let stamps = stamps.iter().map(|stamp| stamp.map(|stamp| Time::from_nanos(stamp * 1_000_000)));
        stamps.map(|stamp| clock.next(stamp, None).start.nanos() / 1_000_000).collect()
    }

    #[test]
    fn sound_stamps_are_kept_and_start_at_zero() {
        assert_eq!(millis(false, &[Some(10_000), Some(10_030), Some(70_000)]), [0, 30, 60_000]);
    }

    #[test]
    fn missing_and_equal_stamps_follow_the_nominal_rate() {
        assert_eq!(millis(false, &[None, Some(500), None, Some(600)]), [0, 40, 80, 140]);
        assert_eq!(millis(false, &[Some(0), Some(0), Some(0)]), [0, 40, 80]);
    }

    #[test]
    fn repeated_stamps_do_not_lengthen_the_video() {
        let stamps = [0, 40, 40, 120, 120, 160, 240, 300].map(Some);
        assert_eq!(millis(false, &stamps), [0, 40, 80, 120, 160, 200, 240, 300]);
    }

    #[test]
    fn jumps_in_a_broadcast_are_splices() {
        let stamps = [Some(5000), Some(5040), Some(100), Some(120), Some(90_000), Some(90_020)];
        assert_eq!(millis(true, &stamps), [0, 40, 80, 100, 140, 160]);
    }
}
