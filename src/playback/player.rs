//! The state machine behind every key: playing, stepping, scrubbing and reverse all move one playhead.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::want::{AHEAD, Room, Want, Wisher};
use crate::time::Time;
use crate::timeline::Timeline;

/// How slow and how fast it plays, in either direction.
pub const SPEEDS: RangeInclusive<f64> = 1.0 / 16.0..=16.0;

/// Frames that must be ready before the clock starts, so that it does not begin by dropping some.
const PREROLL: usize = 3;
/// How long the picture waits for sound to begin.
const LONGEST_WAIT_FOR_SOUND: Duration = Duration::from_millis(500);
/// A decoder that has fallen behind is still asked for one frame in this many, so that the picture keeps moving.
const LONGEST_SKIP: f64 = 4.0;

/// Where a seek is headed. It may lie beyond what the scan has reached.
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
    /// By this many nanoseconds, from wherever earlier seeks are headed.
    SeekBy(i64),
    /// Pauses, and moves by this many frames.
    Step(isize),
    /// Negative plays backward.
    SetSpeed(f64),
    LoopFile(bool),
    /// Marks the start of a loop, then its end, then clears both.
    MarkLoop,
}

/// What the loudspeaker is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hearing {
    Silent,
    Starting,
    Heard(Time),
}

/// The picture that should be on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    pub frame: usize,
    /// The time of its second field has come, if it has fields.
    pub is_late_half: bool,
}

/// A stretch of uninterrupted playing. Sound starts anew for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub began: Instant,
    pub from: Time,
    pub speed: f64,
}

#[derive(Clone, Debug)]
pub struct Player {
    clock: Clock,
    run: Option<Run>,
    is_paused: bool,
    /// Every frame, as fast as they come.
    is_untimed: bool,
    has_ended: bool,
    goal: Option<Goal>,
    /// The direction of the last step, until something else moves the playhead.
    stepping: Option<isize>,
    /// Goals that a newer one overtook, oldest first. One that arrives after all is shown on the way.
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
            run: None,
            is_paused,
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

    pub fn run(&self) -> Option<Run> {
        self.run
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// It played to its end, and paused there.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The seek that has yet to land.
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

    /// Where the playhead is, or is headed.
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
            Some(_) => timeline.is_complete().then(|| available.end - 1),
        }
    }

    pub fn handle(&mut self, now: Instant, input: Input, timeline: &Timeline) {
        match input {
            Input::SetPaused(false) if self.has_ended => {
                self.seek(now, self.entry_of(0..=usize::MAX), timeline);
                self.is_paused = false;
            }
            Input::SetPaused(is_paused) if is_paused != self.is_paused => {
                self.halt(now, timeline);
                (self.is_paused, self.stepping) = (is_paused, None);
            }
            Input::SetPaused(_) => {}
            Input::Seek(goal) => self.seek(now, goal, timeline),
            Input::SeekBy(nanos) => {
                let time = self.position(now, timeline).min(self.furthest_time(timeline)).offset(nanos);
                self.seek(now, Goal::Time(time.max(Time::ZERO)), timeline);
            }
            Input::Step(frames) => {
                self.is_paused = true;
                if let Some(from) = self.playhead(timeline) {
                    self.seek(now, Goal::Frame(from.saturating_add_signed(frames)), timeline);
                    self.stepping = Some(frames.signum());
                }
            }
            Input::SetSpeed(speed) => {
                if speed.is_sign_negative() != self.is_backward() {
                    self.halt(now, timeline);
                    // Turning round at an end plays away from it.
                    self.is_paused &= !std::mem::take(&mut self.has_ended);
                }
                self.clock.set_speed(now, limit_speed(speed));
                self.run = None;
            }
            Input::LoopFile(loops) => self.loops_file = loops,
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

    /// Where playing enters `frames` in the present direction.
    fn entry_of(&self, frames: RangeInclusive<usize>) -> Goal {
        Goal::Frame(if self.is_backward() { *frames.end() } else { *frames.start() })
    }

    /// Stops the clock within the frame on screen, so that playing goes on from what was seen.
    fn halt(&mut self, now: Instant, timeline: &Timeline) {
        let mut position = self.clock.position(now);
        if let Some(Shown { frame, .. }) = self.shown.filter(|shown| timeline.frame_at(position) != shown.frame) {
            position = timeline.time_of(frame);
        }
        self.clock.stop_at(position);
        self.run = None;
    }

    fn seek(&mut self, now: Instant, goal: Goal, timeline: &Timeline) {
        self.halt(now, timeline);
        self.overtaken.extend(self.goal.and(self.playhead(timeline)));
        (self.goal, self.stepping, self.has_ended) = (Some(goal), None, false);
    }

    /// Moves on to `now`. `has` tells which frames are in the cache.
    pub fn tick(&mut self, now: Instant, timeline: &Timeline, room: Room, has: &dyn Fn(usize) -> bool, sound: Hearing) {
        if self.goal.is_some() {
            // A frame that a seek lands on is seen before anything moves.
            return self.land(timeline, has);
        }
        let Some(Shown { frame, .. }) = self.shown.filter(|_| !self.is_paused) else { return };
        if self.is_untimed {
            return self.advance_untimed(now, frame, timeline, has);
        }
        match self.run {
            Some(run) => {
                match sound {
                    Hearing::Heard(time) => self.clock.run_from(now, time),
                    Hearing::Starting if now < run.began + LONGEST_WAIT_FOR_SOUND => self.clock.run_from(now, run.from),
                    Hearing::Starting | Hearing::Silent => {}
                }
                self.advance(now, frame, timeline, has, matches!(sound, Hearing::Heard(_)));
            }
            None if self.is_ready_to_run(now, frame, timeline, room, has) => {
                let from = self.clock.position(now);
                self.clock.run_from(now, from);
                self.run = Some(Run { began: now, from, speed: self.speed() });
            }
            None => {}
        }
    }

    fn land(&mut self, timeline: &Timeline, has: &dyn Fn(usize) -> bool) {
        if let Some(frame) = self.playhead(timeline).filter(|&frame| has(frame)) {
            // A time keeps its place within the frame, so that short seeks add up to cross a long one.
            self.clock.stop_at(match self.goal.take() {
                Some(Goal::Time(time)) => time.min(self.furthest_time(timeline)).max(timeline.time_of(frame)),
                _ => timeline.time_of(frame),
            });
            self.overtaken.clear();
            self.show(frame, false);
        } else if let Some(newest) = self.overtaken.iter().rposition(|&frame| has(frame)) {
            self.show(self.overtaken[newest], false);
            self.overtaken.drain(..=newest);
        }
    }

    fn show(&mut self, frame: usize, is_late_half: bool) {
        self.frames_shown += u64::from(self.shown.is_none_or(|shown| shown.frame != frame));
        self.shown = Some(Shown { frame, is_late_half });
    }

    fn is_ready_to_run(
        &self,
        now: Instant,
        frame: usize,
        timeline: &Timeline,
        room: Room,
        has: &dyn Fn(usize) -> bool,
    ) -> bool {
        let wanted = self.want(now, timeline, room).spans.into_iter().flatten();
        // Backward, the first block may be a single frame and the next a long decode.
        let needed = if self.is_backward() { usize::MAX } else { PREROLL };
        (self.is_backward() || timeline.is_complete() || frame + 1 < timeline.len()) && wanted.take(needed).all(has)
    }

    /// The frames that playing from `frame` stays within, and whether it starts again at their other end.
    fn course(&self, frame: usize, timeline: &Timeline) -> (RangeInclusive<usize>, bool) {
        match self.loop_marks {
            [Some(first), Some(last)] if (first..=last).contains(&frame) => (first..=last, true),
            _ if timeline.is_complete() => (timeline.available().start..=timeline.len() - 1, self.loops_file),
            _ => (timeline.available().start..=usize::MAX, self.loops_file),
        }
    }

    fn advance_untimed(&mut self, now: Instant, frame: usize, timeline: &Timeline, has: &dyn Fn(usize) -> bool) {
        let next = frame.checked_add_signed(if self.is_backward() { -1 } else { 1 });
        match next.filter(|next| self.course(frame, timeline).0.contains(next)) {
            Some(next) if has(next) => {
                self.clock.stop_at(timeline.time_of(next));
                self.show(next, false);
            }
            Some(_) => {}
            None => self.finish_course(now, frame, timeline),
        }
    }

    fn advance(
        &mut self,
        now: Instant,
        frame: usize,
        timeline: &Timeline,
        has: &dyn Fn(usize) -> bool,
        is_heard: bool,
    ) {
        let (position, course) = (self.clock.position(now), self.course(frame, timeline).0);
        let due = timeline.frame_at(position).min(*course.end()).max(*course.start());
        let newest = match self.is_backward() {
            true => (due..frame).find(|&frame| has(frame)),
            false => (frame + 1..=due).rfind(|&frame| has(frame)),
        };
        let shown = newest.unwrap_or(frame);
        self.frames_dropped += shown.abs_diff(frame).saturating_sub(1) as u64;
        self.show(shown, position >= second_field_time(shown, timeline));
        if newest.is_some() {
            return;
        }

        let is_over = position >= timeline.time_of(frame + 1);
        if self.is_backward() {
            if frame <= *course.start() && position < timeline.time_of(frame) {
                self.finish_course(now, frame, timeline);
            }
        } else if is_over && frame == *course.end() {
            // Sound that outlasts the picture plays out, unless a loop was marked to end here.
            if !is_heard || self.loop_marks[1] == Some(frame) {
                self.finish_course(now, frame, timeline);
            }
        } else if is_over && frame + 1 == timeline.len() {
            // The input is slower than the clock, as a pipe may be: wait for it rather than drop what comes.
            self.clock.stop_at(timeline.time_of(frame + 1));
            self.run = None;
        }
    }

    fn finish_course(&mut self, now: Instant, frame: usize, timeline: &Timeline) {
        match self.course(frame, timeline) {
            (course, true) => self.seek(now, self.entry_of(course), timeline),
            (_, false) => {
                self.clock.stop_at(timeline.time_of(frame));
                (self.run, self.is_paused, self.has_ended) = (None, true, true);
            }
        }
    }

    /// When the picture changes next if nothing else happens. `None` when that depends on a key or a decoder.
    pub fn deadline(&self, now: Instant, timeline: &Timeline, shows_fields: bool) -> Option<Instant> {
        let position = self.clock.position(now);
        let frame = timeline.frame_at(position);
        let second_field = shows_fields.then(|| second_field_time(frame, timeline));
        let changes =
            [Some(timeline.time_of(frame)), second_field, Some(timeline.time_of(frame + 1))].into_iter().flatten();
        let next = match self.is_backward() {
            true => changes.filter(|&time| time <= position).max(),
            false => changes.filter(|&time| time > position).min(),
        };
        // Past the last frame only the sound can end it, so look again now and then.
        next.map_or(self.run.map(|_| now + Duration::from_millis(50)), |time| self.clock.passes(time))
    }

    /// The frames that the decoders should fetch.
    pub fn want(&self, now: Instant, timeline: &Timeline, room: Room) -> Want {
        let Some(frame) = self.playhead(timeline) else { return Want::default() };
        let mut wisher = Wisher::new(timeline, room, frame);
        let due = if self.clock.is_running() { timeline.frame_at(self.clock.position(now)) } else { frame };
        let pace = self.speed().abs().max(1.0);
        let (course, repeats) = self.course(frame, timeline);

        if self.stepping == Some(-1) {
            wisher.backward_from(frame, AHEAD);
            wisher.add(frame + 1..frame + 2);
        } else if self.goal.is_some() && self.stepping.is_none() {
            // Nothing may compete with the frame that someone is waiting for.
            let margin = usize::from(room.needs_neighbours);
            wisher.ahead(frame.saturating_sub(margin)..frame + 1 + margin);
        } else if self.is_paused {
            wisher.ahead(frame..frame + 1 + AHEAD.min(room.frames / 2));
            wisher.just_behind(frame);
        } else if self.is_backward() {
            let from = due.min(frame.saturating_sub(1)).max(*course.start());
            wisher.backward_from(from, (timeline.rate().value() * pace) as usize);
        } else {
            // When late, catch up by a few frames at a time, or at once if a keyframe has been passed.
            let soonest = (frame + (LONGEST_SKIP * pace) as usize).min(due).max(frame + 1);
            let keyframe = if room.may_leap { timeline.group_of(due.min(*course.end())).start } else { 0 };
            let start = soonest.max(keyframe).min(*course.end());
            let end = match self.is_untimed || pace > 2.0 {
                true => wisher.reach_for_all_decoders(start),
                false => start + (AHEAD as f64 * pace) as usize,
            };
            wisher.ahead(start..end.min(course.end().saturating_add(1)));
            if repeats && end > *course.end() {
                wisher.add(*course.start()..course.start() + AHEAD);
            }
        }
        if self.is_untimed && !self.is_paused {
            wisher.keep_little(frame);
        }
        wisher.finish()
    }
}

fn limit_speed(speed: f64) -> f64 {
    speed.abs().clamp(*SPEEDS.start(), *SPEEDS.end()).copysign(speed)
}

/// A field lasts half a nominal frame, even in a frame that repeats one and so lasts longer.
fn second_field_time(frame: usize, timeline: &Timeline) -> Time {
    let start = timeline.time_of(frame);
    let nominal = Time::from_ticks(1, timeline.rate().inverse()).since(Time::ZERO);
    start + timeline.time_of(frame + 1).since(start).min(nominal) / 2
}
