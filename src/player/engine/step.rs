//! One step of playing, over any number of inputs. It reads no clock, takes no lock and decodes nothing.

use std::time::{Duration, Instant};

use crate::analysis::pairing::{Pairing, Partner};
use crate::decode::{Limits, Request};
use crate::media::timeline::Timeline;
use crate::player::playback::{AudioClock, Capacity, Goal, Player, Shown, request_partners};

/// The scan does not wake the engine, so while it is waited for it is looked at this often.
const SCAN_POLL: Duration = Duration::from_millis(4);
/// While a seek waits for a pipe, the pipe is asked for this many frames beyond those known.
const PIPE_STRIDE: usize = 8;

/// An input as a step finds it. The first of a list has the playhead, and every `frame` here is one of its frames.
pub struct InputState<'a> {
    pub timeline: &'a Timeline,
    /// The numbers of the frames in its cache, in ascending order.
    pub cached: Vec<usize>,
    pub limits: Limits,
    /// How its frames go with those of the first input, which has no pairing.
    pub pairing: Option<&'a Pairing>,
}

impl InputState<'_> {
    fn partner(&self, frame: usize, first: &Timeline) -> Partner {
        match self.pairing.map(|pairing| pairing.partner(frame, first, self.timeline)) {
            None => Partner::Frame(frame),
            // The frame has left a pipe.
            Some(Partner::Frame(own)) if own < self.timeline.available().start => Partner::Before,
            Some(partner) => partner,
        }
    }

    /// Whether `frame` need not wait for this input: its partner is decoded, or it has none.
    fn is_ready_for(&self, frame: usize, first: &Timeline) -> bool {
        match self.partner(frame, first) {
            Partner::Frame(own) => self.cached.binary_search(&own).is_ok(),
            Partner::Before | Partner::Dropped | Partner::After => true,
            Partner::NotYetKnown => false,
        }
    }
}

/// What a step asks of one input.
#[derive(Debug, Default, PartialEq)]
pub struct InputOrders {
    /// `None` leaves the last request standing.
    pub request: Option<Request>,
    /// A pipe or a live input must be read on to this frame.
    pub demand: Option<usize>,
}

#[derive(Debug)]
pub struct Step {
    pub orders: Vec<InputOrders>,
    /// For each input, its picture on screen if it has one. It is set only when all of them are decoded.
    pub shown: Option<Vec<Option<Shown>>>,
    /// Every requested frame is decoded.
    pub is_ahead: bool,
    /// When to step again, unless something happens sooner.
    pub deadline: Option<Instant>,
}

/// All that is kept from one step to the next.
pub struct Transport {
    pub player: Player,
    /// While this is set, seeks land, but nothing plays or is fetched ahead.
    pub is_held: bool,
    /// This frame stays requested until every input has it. Otherwise the quicker input would have moved on whenever
    /// the slower delivers, and nothing would be shown while scrubbing or running late.
    awaited: Option<usize>,
}

impl Transport {
    pub fn new(player: Player) -> Self {
        Self { player, is_held: false, awaited: None }
    }

    pub fn step(&mut self, now: Instant, inputs: &[InputState<'_>], audio: AudioClock, shows_fields: bool) -> Step {
        let timeline = inputs[0].timeline;
        let has = |frame| inputs.iter().all(|input| input.is_ready_for(frame, timeline));
        let capacity = self.shared_capacity(now, inputs, shows_fields);
        let was_seeking = self.player.goal().is_some();
        let frame_before = self.player.shown().map(|shown| shown.frame);
        if was_seeking || !self.is_held {
            self.player.tick(now, timeline, capacity, &has, audio);
        }
        let is_seeking = self.player.goal().is_some();
        let mut request = self.player.request(now, timeline, capacity);
        let is_ahead = request.spans.iter().cloned().flatten().all(has);

        let mut orders: Vec<InputOrders> = inputs.iter().map(|_| InputOrders::default()).collect();
        let is_beyond_scan = self.player.playhead(timeline).is_none();
        if is_beyond_scan {
            // With nowhere to go yet, what is cached may still be shown on the way.
            orders[0].demand = Some(match self.player.goal() {
                Some(Goal::Frame(frame)) => frame,
                _ => timeline.len() + PIPE_STRIDE,
            });
        } else {
            if inputs.len() > 1 {
                let has_moved_on = self.player.shown().map(|shown| shown.frame) != frame_before;
                self.await_next(&mut request, has_moved_on, &|frame| {
                    timeline.available().contains(&frame) && !has(frame)
                });
            }
            for (input, orders) in inputs.iter().zip(&mut orders).skip(1) {
                *orders = follow(input, &request, timeline, shows_fields);
            }
            if timeline.is_live() && !self.player.is_paused() {
                orders[0].demand = self.player.playhead(timeline).map(|frame| frame + 1);
            }
            orders[0].request = Some(request).filter(|_| is_seeking || !self.is_held);
        }

        let is_starting = !self.player.is_paused() && self.player.segment().is_none();
        let awaits_first = !timeline.is_complete() && (is_beyond_scan || is_starting);
        let awaits_other = (is_seeking || is_starting) && orders[1..].iter().any(|orders| orders.demand.is_some());
        let deadline = if was_seeking != is_seeking {
            Some(now)
        } else if awaits_first || awaits_other {
            Some(now + SCAN_POLL)
        } else {
            self.player.deadline(now, timeline, shows_fields)
        };
        let shown = self.player.shown().filter(|shown| has(shown.frame)).map(|shown| {
            let own =
                |input: &InputState<'_>| Some(Shown { frame: input.partner(shown.frame, timeline).frame()?, ..shown });
            inputs.iter().map(own).collect()
        });
        Step { orders, shown, is_ahead, deadline }
    }

    /// The first input's capacity, cut down to what suits all of them on the way to the frame that is due.
    fn shared_capacity(&self, now: Instant, inputs: &[InputState<'_>], shows_fields: bool) -> Capacity {
        let timeline = inputs[0].timeline;
        let due = timeline.frame_at(self.player.position(now, timeline));
        let mut capacity = Capacity::new(inputs[0].limits, shows_fields);
        for input in &inputs[1..] {
            let partner = |frame| input.partner(frame, timeline).frame();
            let way = self.player.shown().and_then(|shown| partner(shown.frame)).zip(partner(due));
            capacity.may_skip_to_keyframe &= way.is_none_or(|(from, to)| input.timeline.group_of(to).start > from);
            capacity.frames = capacity.frames.min(input.limits.frames);
        }
        capacity
    }

    /// Keeps the awaited frame in `request`, or once it has come or been passed, awaits the next.
    fn await_next(&mut self, request: &mut Request, has_moved_on: bool, is_missing: &dyn Fn(usize) -> bool) {
        let still_awaited = self.awaited.filter(|&frame| !has_moved_on && is_missing(frame));
        self.awaited = still_awaited.or(request.next().filter(|&frame| is_missing(frame)));
        if let Some(frame) = self.awaited {
            request.prioritize(frame);
        }
    }
}

/// Orders `input` to fetch the partners of the first input's `request`.
fn follow(input: &InputState<'_>, request: &Request, first: &Timeline, shows_fields: bool) -> InputOrders {
    let is_unscanned = request.spans.iter().any(|span| input.partner(span.end - 1, first) == Partner::NotYetKnown);
    let capacity = Capacity::new(input.limits, shows_fields);
    InputOrders {
        request: Some(request_partners(request, input.timeline, capacity, &|frame| {
            input.partner(frame, first).frame()
        })),
        demand: is_unscanned.then(|| input.timeline.len() + PIPE_STRIDE),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::time::Ratio;

    fn timeline(frames: usize, is_complete: bool) -> Timeline {
        let mut timeline = Timeline::even(Ratio::DEFAULT_RATE);
        timeline.extend(frames);
        if is_complete {
            timeline.complete();
        }
        timeline
    }

    /// Steps a player that seeks to frame 10. Each input has a timeline, an offset and its cached frames.
    fn seek_step(inputs: &[(&Timeline, isize, &[usize])]) -> Step {
        let pairings: Vec<_> = inputs.iter().map(|&(_, offset, _)| Pairing { offset, ..Pairing::default() }).collect();
        let state = |(index, &(timeline, _, cached)): (usize, &(_, _, &[usize]))| InputState {
            timeline,
            cached: cached.to_vec(),
            limits: Limits::AT_FIRST,
            pairing: (index > 0).then_some(&pairings[index]),
        };
        let inputs: Vec<_> = inputs.iter().enumerate().map(state).collect();
        let mut transport = Transport::new(Player::new(Goal::Frame(10), 1.0, true, false));
        transport.step(Instant::now(), &inputs, AudioClock::Silent, false)
    }

    fn frames_shown(step: Step) -> Option<Vec<Option<usize>>> {
        Some(step.shown?.into_iter().map(|shown| Some(shown?.frame)).collect())
    }

    #[test]
    fn a_frame_is_shown_only_when_all_three_inputs_have_theirs() {
        let all = &timeline(50, true);
        let step = seek_step(&[(all, 0, &[10]), (all, 3, &[13]), (all, -2, &[])]);
        let first_needed: Vec<_> = step.orders.iter().map(|orders| orders.request.as_ref()?.next()).collect();
        assert_eq!(first_needed, [Some(10), Some(13), Some(8)]);
        assert_eq!(frames_shown(step), None);
        let step = seek_step(&[(all, 0, &[10]), (all, 3, &[13]), (all, -2, &[8])]);
        assert_eq!(frames_shown(step), Some(vec![Some(10), Some(13), Some(8)]));
    }

    #[test]
    fn an_input_that_has_ended_holds_nothing_up() {
        let step = seek_step(&[(&timeline(50, true), 0, &[10]), (&timeline(5, true), 0, &[])]);
        assert_eq!(frames_shown(step), Some(vec![Some(10), None]));
    }

    #[test]
    fn an_input_that_is_not_scanned_so_far_is_read_on_and_polled() {
        let step = seek_step(&[(&timeline(50, true), 0, &[10]), (&timeline(5, false), 0, &[])]);
        assert!(step.orders[1].demand > Some(10) && step.deadline.is_some(), "{step:?}");
        assert_eq!(frames_shown(step), None);
    }
}
