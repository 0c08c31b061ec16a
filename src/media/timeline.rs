//! Frame times and keyframe positions. The timeline grows while a file is scanned.

use std::collections::VecDeque;
use std::ops::Range;

use crate::media::time::{Ratio, Time};

/// Containers round timestamps (Matroska to 1 ms), so a time this close before a frame selects that frame.
const ROUNDING_NANOS: i64 = 500_000;

#[derive(Clone, Debug)]
enum Frames {
    /// The frame rate is constant, and every frame can be read independently.
    Even {
        count: usize,
    },
    Listed {
        starts: Vec<Time>,
        end: Time,
        keyframes: Vec<usize>,
    },
}

/// Frames are numbered from 0 in the order that a sequential decode outputs them. Their times strictly increase.
#[derive(Clone, Debug)]
pub struct Timeline {
    frames: Frames,
    rate: Ratio,
    /// The container's estimate of the duration is used until the scan is complete.
    estimated_end: Option<Time>,
    is_complete: bool,
    earliest: usize,
    /// The frames before `earliest` were not counted, so every number may be off by the same amount.
    has_estimated_numbers: bool,
    /// A live input has the number of the call of `show` that gave each available frame.
    calls: Option<VecDeque<u64>>,
}

impl Timeline {
    /// Creates an empty timeline for uncompressed frames at a constant rate.
    pub fn even(rate: Ratio) -> Self {
        Self {
            frames: Frames::Even { count: 0 },
            rate,
            estimated_end: None,
            is_complete: false,
            earliest: 0,
            has_estimated_numbers: false,
            calls: None,
        }
    }

    /// Creates an empty timeline whose frames are added with [`Self::push_call`]. It is never complete.
    pub fn live() -> Self {
        Self { calls: Some(VecDeque::new()), ..Self::even(Ratio::DEFAULT_RATE) }
    }

    pub fn is_live(&self) -> bool {
        self.calls.is_some()
    }

    pub fn push_call(&mut self, call: u64) {
        self.calls.as_mut().expect("it is live").push_back(call);
        self.extend(1);
    }

    pub fn call_of(&self, frame: usize) -> Option<u64> {
        self.calls.as_ref()?.get(frame.checked_sub(self.earliest)?).copied()
    }

    /// Creates an empty timeline whose frames are added with [`Self::push`].
    pub fn listed(rate: Ratio, estimated_end: Option<Time>) -> Self {
        let frames = Frames::Listed { starts: Vec::new(), end: Time::ZERO, keyframes: Vec::new() };
        Self { frames, estimated_end, ..Self::even(rate) }
    }

    /// Adds `more` frames to an even timeline.
    pub fn extend(&mut self, more: usize) {
        let Frames::Even { count } = &mut self.frames else { unreachable!("listed frames are pushed") };
        *count += more;
    }

    /// Adds a frame to a listed timeline. A frame lasts until the next one starts; the last lasts until `shown.end`.
    pub fn push(&mut self, shown: Range<Time>, is_keyframe: bool) {
        let Frames::Listed { starts, end, keyframes } = &mut self.frames else {
            unreachable!("even frames are counted")
        };
        debug_assert!(starts.last().is_none_or(|&last| last < shown.start));
        if is_keyframe || starts.is_empty() {
            keyframes.push(starts.len());
        }
        starts.push(shown.start);
        *end = shown.end;
    }

    /// Begins an empty listed timeline at `time`, as if `frames` had come evenly before it. They cannot be read.
    pub fn skip_estimated(&mut self, frames: usize, time: Time) {
        let at = |frame: usize| Time::from_nanos((i128::from(time.nanos()) * frame as i128 / frames as i128) as i64);
        (0..frames).for_each(|frame| self.push(at(frame)..at(frame + 1), false));
        self.earliest = frames;
        self.has_estimated_numbers = true;
    }

    pub fn has_estimated_numbers(&self) -> bool {
        self.has_estimated_numbers
    }

    pub fn confirm_numbers(&mut self) {
        self.has_estimated_numbers = false;
    }

    /// Whether the frame on screen at `time` is known, and can be read.
    pub fn covers(&self, time: Time) -> bool {
        time >= self.time_of(self.earliest) && (self.is_complete || time < self.time_of(self.len().saturating_sub(1)))
    }

    /// Corrects the nominal rate of a listed timeline.
    pub fn set_rate(&mut self, rate: Ratio) {
        self.rate = rate;
    }

    /// Records that no more frames will be added.
    pub fn complete(&mut self) {
        self.is_complete = true;
    }

    /// Records that the frames before `frame` can no longer be read, as happens with a pipe.
    pub fn forget_before(&mut self, frame: usize) {
        if let Some(calls) = &mut self.calls {
            calls.drain(..frame - self.earliest);
        }
        self.earliest = frame;
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The frames that can be read now.
    pub fn available(&self) -> Range<usize> {
        self.earliest..self.len()
    }

    /// Returns the number of frames known so far.
    pub fn len(&self) -> usize {
        match &self.frames {
            Frames::Even { count } => *count,
            Frames::Listed { starts, .. } => starts.len(),
        }
    }

    /// The nominal frame rate.
    pub fn rate(&self) -> Ratio {
        self.rate
    }

    /// Returns the presentation time of `frame`. For `len()`, it returns the end of the last known frame.
    pub fn time_of(&self, frame: usize) -> Time {
        match &self.frames {
            Frames::Even { count } => Time::from_ticks(frame.min(*count) as i64, self.rate.inverse()),
            Frames::Listed { starts, end, .. } => starts.get(frame).copied().unwrap_or(*end),
        }
    }

    pub fn middle_of(&self, frame: usize) -> Time {
        self.time_of(frame) + self.time_of(frame + 1).since(self.time_of(frame)) / 2
    }

    /// Returns the time at which the last known frame ends.
    pub fn end(&self) -> Time {
        self.time_of(self.len())
    }

    /// Returns the frame on screen at `time`, clamped to the available frames.
    pub fn frame_at(&self, time: Time) -> usize {
        self.known_frame_at(time).max(self.earliest)
    }

    /// Like [`Self::frame_at`], but outside the available frames it gives an estimate.
    pub fn estimated_frame_at(&self, time: Time) -> usize {
        match time < self.end() || self.is_complete {
            true => self.known_frame_at(time),
            false => self.len() + (time.since(self.end()).as_secs_f64() * self.rate.value()) as usize,
        }
    }

    fn known_frame_at(&self, time: Time) -> usize {
        let started = match &self.frames {
            Frames::Even { count } => {
                let nearest = time.to_ticks(self.rate.inverse()).clamp(0, *count as i64) as usize;
                (nearest + usize::from(self.time_of(nearest) <= time)).min(*count)
            }
            Frames::Listed { starts, .. } => starts.partition_point(|&start| start <= time),
        };
        started.saturating_sub(1)
    }

    /// Like [`Self::frame_at`], but tolerates the rounding in a typed time or in a sum of rounded times.
    pub fn frame_near(&self, time: Time) -> usize {
        let frame = self.frame_at(time);
        let is_just_before_next = self.time_of(frame) < time && self.time_of(frame + 1) <= time.offset(ROUNDING_NANOS);
        if is_just_before_next && frame + 1 < self.len() { frame + 1 } else { frame }
    }

    /// Returns the GOP of `frame`: the frames from its keyframe up to the next keyframe.
    pub fn group_of(&self, frame: usize) -> Range<usize> {
        match &self.frames {
            Frames::Even { .. } => frame..frame + 1,
            Frames::Listed { starts, keyframes, .. } => {
                let next = keyframes.partition_point(|&keyframe| keyframe <= frame);
                let start = next.checked_sub(1).map_or(0, |own| keyframes[own]);
                start..keyframes.get(next).copied().unwrap_or(starts.len())
            }
        }
    }

    pub fn is_keyframe(&self, frame: usize) -> bool {
        self.group_of(frame).start == frame
    }

    /// Returns the duration, which is an estimate until the timeline is complete.
    pub fn estimated_end(&self) -> Time {
        self.estimated_end.filter(|_| !self.is_complete).unwrap_or_default().max(self.end())
    }

    /// Returns the frame count, which is an estimate until the timeline is complete.
    pub fn estimated_len(&self) -> usize {
        let rest = self.estimated_end().since(self.end());
        self.len() + (rest.as_secs_f64() * self.rate.value()).round() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(value: f64) -> Time {
        Time::from_seconds(value)
    }

    #[test]
    fn even_frames_are_found_by_their_own_times() {
        let mut timeline = Timeline::even(Ratio::new(30000, 1001).unwrap());
        timeline.extend(1_000_000);
        for frame in [0, 1, 2, 29, 30, 999_999] {
            assert_eq!(timeline.frame_at(timeline.time_of(frame)), frame);
            assert_eq!(timeline.frame_at(timeline.time_of(frame + 1).offset(-1)), frame);
        }
        assert_eq!(timeline.frame_at(seconds(-5.0)), 0);
        assert_eq!(timeline.frame_at(seconds(1e9)), 999_999);
    }

    #[test]
    fn frames_outside_an_excerpt_are_estimated() {
        let mut timeline = Timeline::listed(Ratio::DEFAULT_RATE, Some(seconds(100.0)));
        timeline.skip_estimated(250, seconds(10.0));
        timeline.push(seconds(10.0)..seconds(10.04), true);
        assert_eq!([2.02, 10.02, 20.02].map(|time| timeline.estimated_frame_at(seconds(time))), [50, 250, 500]);
        assert_eq!((timeline.available(), timeline.frame_at(seconds(2.02))), (250..251, 250));
    }

    #[test]
    fn a_frame_stays_up_through_a_gap() {
        let mut timeline = Timeline::listed(Ratio::DEFAULT_RATE, Some(seconds(4.0)));
        for (start, is_keyframe) in [(0.0, true), (0.04, false), (2.4, true), (2.44, false)] {
            timeline.push(seconds(start)..seconds(start + 0.04), is_keyframe);
        }
        assert_eq!(timeline.frame_at(seconds(1.5)), 1);
        assert_eq!((timeline.frame_at(seconds(2.3996)), timeline.frame_near(seconds(2.3996))), (1, 2));
        assert_eq!((timeline.group_of(1), timeline.group_of(2)), (0..2, 2..4));
        assert_eq!(timeline.estimated_len(), 42);
        timeline.complete();
        assert_eq!(timeline.estimated_len(), 4);
    }
}
