//! Advances the playhead as time passes and frames are decoded.

use std::time::{Duration, Instant};

use super::{AudioClock, Capacity, Goal, LONGEST_WAIT_FOR_SOUND, Player, Segment, Shown};
use crate::media::time::Time;
use crate::media::timeline::Timeline;

/// This many frames must be decoded before the clock starts, so that playback does not begin with dropped frames.
const PREROLL: usize = 3;

impl Player {
    /// Advances playback to `now`. `has` tells whether a frame is in the cache.
    pub fn tick(
        &mut self,
        now: Instant,
        timeline: &Timeline,
        capacity: Capacity,
        has: &dyn Fn(usize) -> bool,
        sound: AudioClock,
    ) {
        if self.goal.is_some() {
            // The target frame of a seek is shown before playback moves on.
            return self.complete_seek(timeline, has);
        }
        let Some(Shown { frame, .. }) = self.shown.filter(|_| !self.is_paused && !self.is_scrubbing) else { return };
        if self.is_untimed {
            return self.advance_untimed(now, frame, timeline, has);
        }
        match self.segment {
            Some(segment) => {
                match sound {
                    AudioClock::Heard(time) => self.clock.run_from(now, time),
                    AudioClock::Starting if now < segment.began + LONGEST_WAIT_FOR_SOUND => {
                        self.clock.run_from(now, segment.from)
                    }
                    AudioClock::Starting | AudioClock::Silent => {}
                }
                self.advance(now, frame, timeline, has, matches!(sound, AudioClock::Heard(_)));
            }
            None if self.is_ready_to_run(now, frame, timeline, capacity, has) => {
                let mut from = self.clock.position(now);
                if self.is_backward() && from == timeline.time_of(frame) {
                    // Reverse playback enters a frame at its end. Otherwise the frame would expire as soon as it was
                    // shown.
                    from = timeline.time_of(frame + 1).offset(-1);
                }
                self.clock.run_from(now, from);
                self.segment = Some(Segment { began: now, from, speed: self.speed() });
            }
            None => {}
        }
    }

    fn complete_seek(&mut self, timeline: &Timeline, has: &dyn Fn(usize) -> bool) {
        if let Some(frame) = self.playhead(timeline).filter(|&frame| has(frame)) {
            // A seek by time keeps its offset within the frame, so that repeated short seeks can cross a long frame.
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
        capacity: Capacity,
        has: &dyn Fn(usize) -> bool,
    ) -> bool {
        let wanted = self.request(now, timeline, capacity).spans.into_iter().flatten();
        // Reverse playback waits for all wanted frames, as the first block may be one frame and the next a long decode.
        let needed = if self.is_backward() { usize::MAX } else { PREROLL };
        (self.is_backward() || timeline.is_complete() || frame + 1 < timeline.len()) && wanted.take(needed).all(has)
    }

    fn advance_untimed(&mut self, now: Instant, frame: usize, timeline: &Timeline, has: &dyn Fn(usize) -> bool) {
        let next = frame.checked_add_signed(if self.is_backward() { -1 } else { 1 });
        match next.filter(|next| self.play_range(frame, timeline).0.contains(next)) {
            Some(next) if has(next) => {
                self.clock.stop_at(timeline.time_of(next));
                self.show(next, false);
            }
            Some(_) => {}
            None => self.finish_range(now, frame, timeline),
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
        let (position, range) = (self.clock.position(now), self.play_range(frame, timeline).0);
        let due = timeline.frame_at(position).min(*range.end()).max(*range.start());
        let newest = match self.is_backward() {
            true => (due..frame).find(|&frame| has(frame)),
            false => (frame + 1..=due).rfind(|&frame| has(frame)),
        };
        let shown = newest.unwrap_or(frame);
        let dropped = shown.abs_diff(frame).saturating_sub(1);
        if dropped > 0 {
            log::debug!("dropped {dropped} between frames {frame} and {shown}, with frame {due} due");
        }
        self.frames_dropped += dropped as u64;
        self.show(shown, position >= second_field_time(shown, timeline));
        if newest.is_some() {
            return;
        }

        let is_over = position >= timeline.time_of(frame + 1);
        if self.is_backward() {
            if frame <= *range.start() && position < timeline.time_of(frame) {
                self.finish_range(now, frame, timeline);
            }
        } else if is_over && frame == *range.end() {
            // Audio that outlasts the video plays to its end, unless a loop ends at this frame.
            if !is_heard || self.loop_marks[1] == Some(frame) {
                self.finish_range(now, frame, timeline);
            }
        } else if is_over && frame + 1 == timeline.len() {
            // The input is slower than the clock, as a pipe may be. The clock waits, so that late frames are not
            // dropped.
            self.clock.stop_at(timeline.time_of(frame + 1));
            self.segment = None;
        }
    }

    fn finish_range(&mut self, now: Instant, frame: usize, timeline: &Timeline) {
        match self.play_range(frame, timeline) {
            (_, Some(restart)) => self.seek(now, Goal::Frame(restart), timeline),
            (_, None) => {
                self.clock.stop_at(timeline.time_of(frame));
                self.segment = None;
                self.is_paused = true;
                self.has_ended = true;
            }
        }
    }

    /// Returns when the picture is next due to change, or `None` if that depends on user input or a decoder.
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
        // After the last frame, playback ends when the audio does, so the player polls for that.
        next.map_or(self.segment.map(|_| now + Duration::from_millis(50)), |time| self.clock.passes(time))
    }
}

/// A field lasts half a nominal frame, even in a frame that is longer because it repeats a field.
fn second_field_time(frame: usize, timeline: &Timeline) -> Time {
    let start = timeline.time_of(frame);
    let nominal = Time::from_ticks(1, timeline.rate().inverse()).since(Time::ZERO);
    start + timeline.time_of(frame + 1).since(start).min(nominal) / 2
}
