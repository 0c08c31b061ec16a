//! Seeks by time in a long file without waiting for its scan, and keeps that scan out of the way of playing.

use std::time::Instant;

use super::Session;
use crate::media::time::Time;
use crate::player::playback::{Goal, Input};
use crate::source::Source;

/// Reverse play leaves an excerpt at its start, so the next one begins this many nanoseconds earlier.
const REVERSE_REACH: i64 = 10_000_000_000;

impl Session {
    /// Moves to an excerpt that has the goal of a seek, and back to the whole file once its scan has caught up.
    pub(super) fn choose_part_of_file(&mut self, now: Instant) {
        let source = self.engine.source().clone();
        // Two inputs are paired by their numbers, which must be exact.
        if self.comparison.is_some() || source.track().is_none() {
            return;
        }
        if self.loop_times[0].is_some() {
            let marks = self.loop_times.map(|time| Some(source.timeline().estimated_frame_at(time?)));
            self.handle(Input::RenumberLoop(marks));
        }
        let Some((time, goal)) = self.time_to_reach(&source) else {
            self.sought = None;
            let (player, time) = (self.engine.player(), self.engine.showing().map(|showing| showing.time));
            let is_resting = player.is_paused() && !player.has_ended();
            let is_scanned = |&time: &Time| source.is_excerpt() && source.whole().timeline().covers(time);
            if let Some(time) = time.filter(|_| player.goal().is_none()).filter(is_scanned)
                && (source.is_refuted() || is_resting)
            {
                self.move_to(now, source.whole(), Goal::Time(time));
            }
            return;
        };
        if self.sought.replace(time) == Some(time) || source.is_near(time) {
            return;
        }
        let reach = if self.engine.player().speed() < 0.0 { REVERSE_REACH } else { 0 };
        match (!source.whole().is_near(time)).then(|| source.excerpt(time.offset(-reach))).flatten() {
            Some(excerpt) => self.move_to(now, &excerpt, goal),
            None if source.is_excerpt() => self.move_to(now, source.whole(), goal),
            None => {}
        }
    }

    /// The time that the player is headed for, if a time can stand for it, and the goal that means the same in any part.
    fn time_to_reach(&self, source: &Source) -> Option<(Time, Goal)> {
        let (player, timeline) = (self.engine.player(), source.timeline());
        let first = timeline.available().start;
        let time = match player.goal() {
            Some(Goal::LAST) => return Some((timeline.estimated_end(), Goal::LAST)),
            Some(Goal::Time(time)) => time,
            Some(Goal::Frame(0)) if first > 0 => Time::ZERO,
            Some(Goal::Frame(frame)) if frame < first => timeline.middle_of(frame),
            None if first > 0
                && player.speed() < 0.0
                && !player.is_paused()
                && player.playhead(&timeline) == Some(first) =>
            {
                timeline.middle_of(first - 1)
            }
            _ => return None,
        };
        Some((time, Goal::Time(time)))
    }

    /// Leaves an excerpt, for what needs exact frame numbers. Without a `goal`, it stays on the same picture.
    pub(super) fn use_whole_file(&mut self, goal: Option<Goal>) {
        let source = self.engine.source().clone();
        if source.is_excerpt() {
            self.move_to(Instant::now(), source.whole(), goal.unwrap_or(Goal::Time(self.engine.position())));
        }
    }

    fn move_to(&mut self, now: Instant, source: &Source, goal: Goal) {
        log::debug!("going on in {}", if source.is_excerpt() { "an excerpt" } else { "the whole file" });
        let old = self.engine.move_to(now, source, &self.device, goal);
        self.dispose_of(old);
    }

    /// The scan of a long file waits while the decoders have work. An excerpt is never scanned further than it is played.
    pub(super) fn pace_scans(&self) {
        let (source, position) = (self.engine.source(), self.engine.position());
        let is_waited_for = self.options.is_untimed || self.comparison.is_some() || self.engine.playhead().is_none();
        let is_long = !source.whole().is_near(Time::from_nanos(i64::MAX));
        let yields = is_long && !self.engine.is_ahead() && (source.is_excerpt() || !is_waited_for);
        // A fast player fetches seconds ahead.
        let reach = position.offset((self.engine.player().speed().max(0.0) * 1e9) as i64);
        source.whole().limit_scan(yields.then_some(if source.is_excerpt() { Time::ZERO } else { reach }));
        if source.is_excerpt() {
            source.limit_scan((!self.options.is_untimed).then_some(reach));
        }
    }
}
