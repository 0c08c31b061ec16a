//! The state machine behind every key: playing, stepping, scrubbing and reverse all move one playhead.

mod advance;

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::prefetch::{AHEAD, Capacity, RequestBuilder};
use crate::decode::Request;
use crate::media::time::Time;
use crate::media::timeline::Timeline;

/// How slow and how fast it plays, in either direction.
pub const SPEEDS: RangeInclusive<f64> = 1.0 / 16.0..=16.0;

/// A decoder that has fallen behind is still asked for one frame in this many, so that the picture keeps moving.
const LONGEST_SKIP: f64 = 4.0;

/// The target of a seek. It may lie beyond what the scan has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Frame(usize),
    Time(Time),
}

impl Goal {
    pub const LAST: Self = Self::Frame(usize::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    SetPaused(bool),
    Seek(Goal),
    /// Sets whether the seek bar's knob is held. Playback waits until it is released.
    SetScrubbing(bool),
    /// Seeks by this many nanoseconds, relative to the target of any pending seek.
    SeekBy(i64),
    /// Pauses, and moves by this many frames.
    Step(isize),
    /// A negative speed plays backward.
    SetSpeed(f64),
    LoopFile(bool),
    /// Marks the start of a loop, then its end, then clears both.
    MarkLoop,
    /// The marked frames have got other numbers.
    RenumberLoop([Option<usize>; 2]),
}

/// The video waits at most this long for the audio to start. Audio that is later joins at a later position.
pub const LONGEST_WAIT_FOR_SOUND: Duration = Duration::from_millis(500);

/// The state of the audio output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AudioClock {
    /// It has been started, and nothing is heard yet.
    Starting,
    /// This position on the video's clock is being heard.
    Heard(Time),
    /// Playback has stopped, ended or stalled, or there is no audio track or no device.
    Silent,
}

/// The picture that should be on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    pub frame: usize,
    /// The frame's second field is due, if it has fields.
    pub is_late_half: bool,
}

/// A stretch of uninterrupted playback. The audio restarts for each segment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub began: Instant,
    pub from: Time,
    pub speed: f64,
}

#[derive(Clone, Debug)]
pub struct Player {
    clock: Clock,
    segment: Option<Segment>,
    is_paused: bool,
    is_scrubbing: bool,
    /// Untimed playback shows every frame as soon as it is decoded.
    is_untimed: bool,
    has_ended: bool,
    goal: Option<Goal>,
    /// The direction of the last step, until something else moves the playhead.
    stepping: Option<isize>,
    /// These seek targets were superseded, oldest first. One that is decoded anyway is shown on the way.
    overtaken: Vec<usize>,
    shown: Option<Shown>,
    loops_file: bool,
    loop_marks: [Option<usize>; 2],
    frames_shown: u64,
    frames_dropped: u64,
}

impl Player {
    pub fn new(start: Goal, speed: f64, is_paused: bool, is_untimed: bool) -> Self {
        Self {
            clock: Clock::new(limit_speed(speed)),
            segment: None,
            is_paused,
            is_scrubbing: false,
            is_untimed,
            has_ended: false,
            goal: Some(start),
            stepping: None,
            overtaken: Vec::new(),
            shown: None,
            loops_file: false,
            loop_marks: [None; 2],
            frames_shown: 0,
            frames_dropped: 0,
        }
    }

    pub fn shown(&self) -> Option<Shown> {
        self.shown
    }

    pub fn segment(&self) -> Option<Segment> {
        self.segment
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Returns whether playback reached the end and paused there.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Returns the target of the pending seek.
    pub fn goal(&self) -> Option<Goal> {
        self.goal
    }

    pub fn speed(&self) -> f64 {
        self.clock.speed()
    }

    pub fn loops_file(&self) -> bool {
        self.loops_file
    }

    /// The first and the last frame of the A-B loop, as far as they are marked.
    pub fn loop_marks(&self) -> [Option<usize>; 2] {
        self.loop_marks
    }

    pub fn frames_shown(&self) -> u64 {
        self.frames_shown
    }

    pub fn frames_dropped(&self) -> u64 {
        self.frames_dropped
    }

    /// Returns the playhead's time, or the target of the pending seek.
    pub fn position(&self, now: Instant, timeline: &Timeline) -> Time {
        match self.goal {
            Some(Goal::Time(time)) => time,
            Some(Goal::Frame(frame)) if frame < timeline.len() => timeline.time_of(frame),
            Some(Goal::Frame(_)) => timeline.estimated_end(),
            None => self.clock.position(now),
        }
    }

    /// The frame that the playhead is on or is headed for; `None` while the scan has yet to get there.
    pub fn playhead(&self, timeline: &Timeline) -> Option<usize> {
        let available = timeline.available();
        match self.goal {
            None => self.shown.map(|shown| shown.frame),
            Some(Goal::Frame(frame)) if frame < available.end => Some(frame.max(available.start)),
            Some(Goal::Time(time)) if time < timeline.time_of(available.end - 1) => Some(timeline.frame_near(time)),
            // A step from a live input's newest frame waits for the next. Anything further means the newest.
            Some(Goal::Frame(frame)) if frame == available.end && !timeline.is_complete() => None,
            Some(_) => (timeline.is_complete() || timeline.is_live()).then(|| available.end - 1),
        }
    }

    pub fn handle(&mut self, now: Instant, input: Input, timeline: &Timeline) {
        match input {
            Input::SetPaused(false) if self.has_ended => {
                self.seek(now, if self.is_backward() { Goal::LAST } else { Goal::Frame(0) }, timeline);
                self.is_paused = false;
            }
            Input::SetPaused(is_paused) if is_paused != self.is_paused => {
                self.halt(now, timeline);
                self.is_paused = is_paused;
                self.stepping = None;
            }
            Input::SetPaused(_) => {}
            Input::Seek(goal) => self.seek(now, goal, timeline),
            Input::SetScrubbing(is_scrubbing) => {
                if is_scrubbing {
                    self.halt(now, timeline);
                }
                self.is_scrubbing = is_scrubbing;
            }
            Input::SeekBy(nanos) => {
                let time = self.position(now, timeline).min(self.furthest_time(timeline)).offset(nanos);
                self.seek(now, Goal::Time(time.max(Time::ZERO)), timeline);
            }
            Input::Step(frames) => {
                self.is_paused = true;
                let unscanned = if let Some(Goal::Frame(frame)) = self.goal { Some(frame) } else { None };
                if let Some(from) = self.playhead(timeline).or(unscanned) {
                    self.seek(now, Goal::Frame(from.saturating_add_signed(frames)), timeline);
                    self.stepping = Some(frames.signum());
                }
            }
            Input::SetSpeed(speed) => {
                if speed.is_sign_negative() != self.is_backward() {
                    self.halt(now, timeline);
                    // Reversing direction at an end resumes playback.
                    self.is_paused &= !std::mem::take(&mut self.has_ended);
                }
                self.clock.set_speed(now, limit_speed(speed));
                self.segment = None;
            }
            Input::LoopFile(loops) => self.loops_file = loops,
            Input::RenumberLoop(marks) => self.loop_marks = marks,
            Input::MarkLoop => {
                self.loop_marks = match (self.loop_marks, self.playhead(timeline)) {
                    ([None, _], here) => [here, None],
                    ([Some(mark), None], Some(here)) => [Some(mark.min(here)), Some(mark.max(here))],
                    _ => [None; 2],
                };
            }
        }
    }

    /// Stops the clock and fetches the frame on screen again, for when the cache has been emptied.
    pub fn refetch(&mut self, now: Instant, timeline: &Timeline) {
        self.halt(now, timeline);
        self.goal = self.goal.or(self.shown.map(|shown| Goal::Frame(shown.frame)));
    }

    fn furthest_time(&self, timeline: &Timeline) -> Time {
        if timeline.is_complete() { timeline.time_of(timeline.len() - 1) } else { Time::from_nanos(i64::MAX) }
    }

    fn is_backward(&self) -> bool {
        self.speed() < 0.0
    }

    /// Stops the clock within the frame on screen, so that playing goes on from what was seen.
    fn halt(&mut self, now: Instant, timeline: &Timeline) {
        let mut position = self.clock.position(now);
        if let Some(Shown { frame, .. }) = self.shown.filter(|shown| timeline.frame_at(position) != shown.frame) {
            position = timeline.time_of(frame);
        }
        self.clock.stop_at(position);
        self.segment = None;
    }

    fn seek(&mut self, now: Instant, goal: Goal, timeline: &Timeline) {
        self.halt(now, timeline);
        self.overtaken.extend(self.goal.and(self.playhead(timeline)));
        self.goal = Some(goal);
        self.stepping = None;
        self.has_ended = false;
    }

    /// Returns the range that playback from `frame` stays within, and the frame that it loops back to, if any.
    fn play_range(&self, frame: usize, timeline: &Timeline) -> (RangeInclusive<usize>, Option<usize>) {
        let start = timeline.available().start;
        let end = if timeline.is_complete() { timeline.len() - 1 } else { usize::MAX };
        // A loop counts while it is still ahead, or dropped frames could carry the playhead over it.
        match (self.loop_marks, self.is_backward()) {
            ([Some(first), Some(last)], false) if frame <= last => (start..=last, Some(first)),
            ([Some(first), Some(last)], true) if frame >= first => (first.max(start)..=end, Some(last)),
            (_, is_backward) => (start..=end, self.loops_file.then_some(if is_backward { end } else { 0 })),
        }
    }

    /// The frames that the decoders should fetch.
    pub fn request(&self, now: Instant, timeline: &Timeline, capacity: Capacity) -> Request {
        let Some(frame) = self.playhead(timeline) else { return Request::default() };
        // Playback needs only future frames, but a second field is made from the frame on screen and the one before.
        let held = if capacity.needs_neighbours && !self.is_paused && self.goal.is_none() { 2 } else { 0 };
        let mut builder = RequestBuilder::new(timeline, Capacity { frames: capacity.frames - held, ..capacity }, frame);
        let due = if self.clock.is_running() { timeline.frame_at(self.clock.position(now)) } else { frame };
        let pace = self.speed().abs().max(1.0);
        let (range, restart) = self.play_range(frame, timeline);

        if self.stepping == Some(-1) {
            builder.backward_from(frame, AHEAD);
            builder.add(frame + 1..frame + 2);
        } else if self.goal.is_some() && self.stepping.is_none() {
            // Nothing may compete with the frame that someone is waiting for.
            let margin = usize::from(capacity.needs_neighbours);
            builder.ahead(frame.saturating_sub(margin)..frame + 1 + 2 * margin);
        } else if self.is_paused {
            builder.ahead(frame..frame + 1 + AHEAD.min(capacity.frames / 2));
            builder.just_behind(frame);
        } else if self.is_backward() {
            let from = due.min(frame.saturating_sub(1)).max(*range.start());
            builder.backward_from(from, (timeline.rate().value() * pace) as usize);
        } else {
            // When late, catch up by a few frames at a time, or at once if a keyframe has been passed.
            let soonest = (frame + (LONGEST_SKIP * pace) as usize).min(due).max(frame + 1);
            let keyframe =
                if capacity.may_skip_to_keyframe { timeline.group_of(due.min(*range.end())).start } else { 0 };
            let start = soonest.max(keyframe).min(*range.end());
            let end = match self.is_untimed || pace > 2.0 {
                true => builder.reach_for_all_decoders(start),
                false => start + (AHEAD as f64 * pace) as usize,
            };
            builder.ahead(start..end.min(range.end().saturating_add(1)));
            if let Some(restart) = restart.filter(|_| end > *range.end()) {
                builder.add(restart..restart + AHEAD);
            }
        }
        if self.is_untimed && !self.is_paused {
            builder.keep_little(frame);
        }
        builder.finish()
    }
}

fn limit_speed(speed: f64) -> f64 {
    speed.abs().clamp(*SPEEDS.start(), *SPEEDS.end()).copysign(speed)
}
