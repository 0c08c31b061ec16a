//! Which decoder fetches which frame. Going on is cheap; starting afresh costs the frames from a keyframe.

use super::Request;
use crate::media::timeline::Timeline;

#[derive(Clone, Copy, Debug, Default)]
struct DecoderState {
    /// The frame that it is fetching, or if idle the one that it could give next.
    at: Option<usize>,
    is_busy: bool,
    /// If its frame was the most urgent when it began: how many such had begun before.
    urgent_turn: Option<u64>,
}

/// The seats of a pool of decoders.
#[derive(Debug)]
pub struct Schedule {
    seats: Vec<DecoderState>,
    /// A decoder this close before a keyframe is left to run on through it, rather than another being started.
    run_on: usize,
    turns: u64,
    /// The first so many seats have had work, and so have a decoder.
    made: usize,
}

impl Schedule {
    pub fn new(decoders: usize, run_on: usize) -> Self {
        Self { seats: vec![DecoderState::default(); decoders], run_on, turns: 0, made: 0 }
    }

    /// Gives work to idle seats: each pair is a seat and the frame that it should now fetch.
    pub fn assign(&mut self, want: &Request, timeline: &Timeline, has: &dyn Fn(usize) -> bool) -> Vec<(usize, usize)> {
        let mut jobs = Vec::new();
        for (rank, frame) in needs(want, timeline, has).enumerate() {
            let Some(any_idle) = self.idle().next() else { break };
            let is_urgent = rank == 0 && want.spans[0].contains(&frame);
            let last_resort = (is_urgent || self.seats.len() == 1).then_some(any_idle);
            let taker = self.nearest_before(frame, timeline).or_else(|| self.starter(want)).or(last_resort);
            // Giving a frame up takes one packet, and making a decoder as long as dozens.
            let one_is_giving_up = || (0..self.made).any(|seat| self.should_abandon(seat, want, timeline));
            let taker = taker.filter(|&seat| seat < self.made || !one_is_giving_up());
            if let Some(seat) = taker.filter(|&seat| !self.seats[seat].is_busy) {
                (self.turns, self.made) = (self.turns + 1, self.made.max(seat + 1));
                self.seats[seat] =
                    DecoderState { at: Some(frame), is_busy: true, urgent_turn: is_urgent.then_some(self.turns) };
                jobs.push((seat, frame));
            }
        }
        jobs
    }

    /// `seat` is idle again, with its frame or having given it up.
    pub fn end(&mut self, seat: usize, has_fetched: bool) {
        let at = self.seats[seat].at.filter(|_| has_fetched).map(|frame| frame + 1);
        self.seats[seat] = DecoderState { at, ..DecoderState::default() };
    }

    /// Whether a busy seat should give its frame up. The newest wish wins, but the oldest urgent frame is always
    /// finished: otherwise a held key would change its mind for ever and show nothing.
    pub fn should_abandon(&self, seat: usize, want: &Request, timeline: &Timeline) -> bool {
        let DecoderState { at: Some(frame), is_busy: true, urgent_turn } = self.seats[seat] else { return false };
        let rest_of_group = frame..timeline.group_of(frame).end;
        let is_on_the_way = want.spans.iter().any(|span| span.start < rest_of_group.end && frame < span.end);
        let is_oldest =
            urgent_turn.is_some() && urgent_turn == self.seats.iter().filter_map(|seat| seat.urgent_turn).min();
        !is_on_the_way && !is_oldest
    }

    fn idle(&self) -> impl Iterator<Item = usize> {
        (0..self.seats.len()).filter(|&seat| !self.seats[seat].is_busy)
    }

    /// The seat for the next fresh start: the first that is free, so that later ones need never make a decoder.
    fn starter(&self, want: &Request) -> Option<usize> {
        let parked = self.idle().find(|&seat| want.frontier.is_some() && self.seats[seat].at == want.frontier);
        self.idle().find(|&seat| Some(seat) != parked)
    }

    /// The seat that will reach `frame` soonest just by going on.
    fn nearest_before(&self, frame: usize, timeline: &Timeline) -> Option<usize> {
        let earliest = timeline.group_of(frame).start.min(frame.saturating_sub(self.run_on));
        let on_the_way = (0..self.seats.len())
            .filter(|&seat| self.seats[seat].at.is_some_and(|at| (earliest..=frame).contains(&at)));
        on_the_way.max_by_key(|&seat| (self.seats[seat].at, self.seats[seat].is_busy))
    }
}

/// The first missing frame in each group of pictures of each span, most urgent first.
fn needs<'a>(
    want: &'a Request,
    timeline: &'a Timeline,
    has: &'a dyn Fn(usize) -> bool,
) -> impl Iterator<Item = usize> + 'a {
    want.spans.iter().flat_map(move |span| {
        let first_missing = move |from: usize| (from..span.end).find(|&frame| !has(frame));
        std::iter::successors(first_missing(span.start), move |&frame| first_missing(timeline.group_of(frame).end))
    })
}
