//! Which decoder fetches which frame. Going on is cheap; starting afresh costs the frames from a keyframe.

use super::Request;
use crate::media::timeline::Timeline;

#[derive(Clone, Copy, Debug, Default)]
struct DecoderState {
    /// The frame that the decoder is fetching, or if it is idle the one that it could give next.
    at: Option<usize>,
    is_busy: bool,
    /// It is set if the frame was the most urgent when it was begun, and counts the jobs begun until then.
    urgent_turn: Option<u64>,
}

/// Decoders are known by their index. The schedule starts no thread and reads no clock.
#[derive(Debug)]
pub struct Schedule {
    decoders: Vec<DecoderState>,
    /// Only this many of `decoders` get new work.
    usable: usize,
    /// A decoder this close before a keyframe is left to run on through it, rather than another being started.
    run_on: usize,
    turns: u64,
    /// This many have had work, and so exist.
    made: usize,
}

impl Schedule {
    pub fn new(decoders: usize, run_on: usize) -> Self {
        Self { decoders: vec![DecoderState::default(); decoders], usable: decoders, run_on, turns: 0, made: 0 }
    }

    pub fn resize(&mut self, decoders: usize, run_on: usize) {
        self.decoders.resize(self.decoders.len().max(decoders), DecoderState::default());
        self.usable = decoders;
        self.run_on = run_on;
    }

    /// Gives work to idle decoders. Each pair is a decoder and the frame that it should now fetch.
    pub fn assign(
        &mut self,
        request: &Request,
        timeline: &Timeline,
        has: &dyn Fn(usize) -> bool,
    ) -> Vec<(usize, usize)> {
        let mut jobs = Vec::new();
        for (rank, frame) in needs(request, timeline, has).enumerate() {
            let Some(any_idle) = self.idle().next() else { break };
            let is_urgent = rank == 0 && request.spans[0].contains(&frame);
            let last_resort = (is_urgent || self.usable == 1).then_some(any_idle);
            let taker = self.nearest_before(frame, timeline).or_else(|| self.free_decoder(request)).or(last_resort);
            // Giving a frame up takes one packet, and making a decoder as long as dozens.
            let one_is_giving_up = || (0..self.made).any(|index| self.should_abandon(index, request, timeline));
            let taker = taker.filter(|&index| index < self.made || !one_is_giving_up());
            if let Some(index) = taker.filter(|&index| !self.decoders[index].is_busy) {
                self.turns += 1;
                self.made = self.made.max(index + 1);
                self.decoders[index] =
                    DecoderState { at: Some(frame), is_busy: true, urgent_turn: is_urgent.then_some(self.turns) };
                jobs.push((index, frame));
            }
        }
        jobs
    }

    /// The decoder is idle again. It has either fetched its frame or given it up.
    pub fn end(&mut self, index: usize, has_fetched: bool) {
        let at = self.decoders[index].at.filter(|_| has_fetched).map(|frame| frame + 1);
        self.decoders[index] = DecoderState { at, ..DecoderState::default() };
    }

    /// Whether a busy decoder should give its frame up. The newest request wins, but the oldest urgent frame is always
    /// finished: otherwise a held key would change its mind for ever and show nothing.
    pub fn should_abandon(&self, index: usize, request: &Request, timeline: &Timeline) -> bool {
        let DecoderState { at: Some(frame), is_busy: true, urgent_turn } = self.decoders[index] else { return false };
        let rest_of_group = frame..timeline.group_of(frame).end;
        let is_on_the_way = request.spans.iter().any(|span| span.start < rest_of_group.end && frame < span.end);
        let is_oldest =
            urgent_turn.is_some() && urgent_turn == self.decoders.iter().filter_map(|index| index.urgent_turn).min();
        !is_on_the_way && !is_oldest
    }

    fn idle(&self) -> impl Iterator<Item = usize> {
        (0..self.usable).filter(|&index| !self.decoders[index].is_busy)
    }

    /// A fresh start goes to the first decoder that is free, so that later ones need never be made.
    fn free_decoder(&self, request: &Request) -> Option<usize> {
        let parked =
            self.idle().find(|&index| request.frontier.is_some() && self.decoders[index].at == request.frontier);
        self.idle().find(|&index| Some(index) != parked)
    }

    /// The decoder that will reach `frame` soonest just by going on.
    fn nearest_before(&self, frame: usize, timeline: &Timeline) -> Option<usize> {
        let earliest = timeline.group_of(frame).start.min(frame.saturating_sub(self.run_on));
        let on_the_way = (0..self.usable)
            .filter(|&index| self.decoders[index].at.is_some_and(|at| (earliest..=frame).contains(&at)));
        on_the_way.max_by_key(|&index| (self.decoders[index].at, self.decoders[index].is_busy))
    }
}

/// The first missing frame in each group of pictures of each span, most urgent first.
fn needs<'a>(
    request: &'a Request,
    timeline: &'a Timeline,
    has: &'a dyn Fn(usize) -> bool,
) -> impl Iterator<Item = usize> + 'a {
    request.spans.iter().flat_map(move |span| {
        let first_missing = move |from: usize| (from..span.end).find(|&frame| !has(frame));
        std::iter::successors(first_missing(span.start), move |&frame| first_missing(timeline.group_of(frame).end))
    })
}
