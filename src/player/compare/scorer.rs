//! Two threads that fill the scoreboards. One scores the pair on screen; the other is the sweep.

use std::sync::Arc;

use super::background;
use super::scoreboard::{PairScore, Scoreboard};
use super::second_input::{ScoreSettings, SecondInput};
use super::sweep::Sweep;
use crate::analysis::metrics::ErrorMap;
use crate::analysis::pairing::{Comparer, Pairing};
use crate::base::{Result, Watched};
use crate::decode::{Device, Wake};
use crate::frame::Frame;
use crate::player::engine::Showing;
use crate::source::Source;
use crate::sys::cuda::Stream;

/// What the player wants of the sweep.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Demand {
    pub playhead: usize,
    /// Playing has every frame that it needs.
    pub is_idle: bool,
    pub wants_scores: bool,
}

/// Which pair is on screen, and what is wanted of it.
#[derive(Clone, PartialEq)]
struct Offer {
    input: usize,
    frame: usize,
    pairing: Pairing,
    wants_map: bool,
}

#[derive(Default)]
pub(super) struct ScorerState {
    pub boards: Vec<Scoreboard>,
    pub demand: Demand,
    /// The sweep goes on with the first frame from here that lacks an outcome.
    pub cursor: usize,
    /// A search is waiting for this frame's score.
    pub awaited: Option<usize>,
    pub is_closed: bool,
    /// It changes whenever there is something new.
    pub revision: u64,
    /// This pair is scored next. A newer one replaces it, so a slow machine skips frames rather than falls behind.
    on_screen: Option<(Offer, [Frame; 2])>,
    is_scoring: bool,
    map: Option<(Offer, Arc<ErrorMap>)>,
}

impl ScorerState {
    /// The sweep cannot go on, for this reason.
    fn give_up(&mut self, obstacle: &str) {
        for board in &mut self.boards {
            board.obstacle = Some(obstacle.into());
            board.aligned = usize::MAX;
        }
        self.revision += 1;
    }
}

/// Scores the pairs of each input on one thread.
pub(super) struct PairScorer {
    settings: Vec<ScoreSettings>,
    comparers: Vec<Comparer>,
    stream: Option<Stream>,
}

impl PairScorer {
    pub fn new(settings: &[ScoreSettings], device: &Device) -> Result<Self> {
        let comparers = settings.iter().map(|settings| Comparer::new(settings.matching)).collect();
        Ok(Self { settings: settings.to_vec(), comparers, stream: device.stream()? })
    }

    pub fn score(&mut self, input: usize, frames: [&Frame; 2], wants_map: bool) -> (PairScore, Option<ErrorMap>) {
        let (ScoreSettings { colors, turning, .. }, comparer) = (&self.settings[input], &mut self.comparers[input]);
        let ([a, b], stream) = (turning.apply(frames), self.stream.as_ref());
        let scored = comparer.make_alike(stream, (&a, &colors[0]), (&b, &colors[1])).and_then(|alike| {
            let map = wants_map.then(|| comparer.map(stream, &alike)).transpose()?;
            Ok((PairScore::Scored(comparer.measure(stream, &alike)?), map))
        });
        scored.unwrap_or_else(|error| (PairScore::Failed(error.to_string()), None))
    }
}

pub struct Scorer {
    state: Arc<Watched<ScorerState>>,
    offered: Option<Offer>,
}

impl Scorer {
    pub fn start(
        first: &Source,
        inputs: &[SecondInput],
        settings: &[ScoreSettings],
        device: &Device,
        wake: &Wake,
    ) -> Self {
        let board = |input: &SecondInput| {
            let is_free = input.against.offset.is_none() && input.against.pair_by.is_sought();
            Scoreboard::new(input.pairing.clone(), if is_free && !input.source.is_still() { 0 } else { usize::MAX })
        };
        let state = Arc::new(Watched::new(ScorerState {
            boards: inputs.iter().map(board).collect(),
            ..ScorerState::default()
        }));
        let shared = || (state.clone(), settings.to_vec(), device.clone(), wake.clone());
        {
            let (state, settings, device, wake) = shared();
            background::spawn(move || match PairScorer::new(&settings, &device) {
                Ok(scorer) => score_what_is_shown(scorer, &state, &wake),
                Err(error) => state.update(|state| {
                    state.give_up(&error.to_string());
                    state.is_closed = true;
                }),
            });
        }
        if first.is_pipe() || inputs.iter().any(|input| input.source.is_pipe()) {
            state.lock().give_up("a pipe's frames are not aligned, and are scored only as they are shown");
        } else {
            let ((state, settings, device, wake), first) = (shared(), first.clone());
            let sources = inputs.iter().map(|input| input.source.clone()).collect();
            background::spawn(move || {
                let sweep = Sweep { state: &state, wake: &wake, first, sources, settings };
                if let Err(error) = sweep.run(device) {
                    state.update(|state| state.give_up(&error.to_string()));
                }
                wake();
            });
        }
        Self { state, offered: None }
    }

    pub fn with_scores<T>(&self, read: impl FnOnce(&[Scoreboard]) -> T) -> T {
        read(&self.state.lock().boards)
    }

    pub fn revision(&self) -> u64 {
        self.state.lock().revision
    }

    /// The last map that was made for an input, and the frame of A that it is of.
    pub fn error_map(&self, input: usize) -> Option<(usize, Arc<ErrorMap>)> {
        let state = self.state.lock();
        let (offer, map) = state.map.as_ref()?;
        (offer.input == input && offer.pairing == state.boards[input].pairing).then(|| (offer.frame, map.clone()))
    }

    /// Waits for the pairs that were offered, and says how many of an input have a score.
    pub fn finish(&self, input: usize) -> usize {
        let state = self.state.wait_until(|state| (state.on_screen.is_none() && !state.is_scoring) || state.is_closed);
        state.boards[input].totals.frames
    }

    /// Waits until the pairing of an input is right up to `frame`.
    pub fn await_alignment(&self, input: usize, frame: usize) {
        if self.state.lock().boards[input].aligned <= frame {
            self.state.update(|state| state.demand.playhead = frame);
            drop(self.state.wait_until(|state| state.boards[input].aligned > frame));
        }
    }

    /// Queues the pair on screen unless all is known of it. With `skips_none`, it first waits for the queue to empty.
    pub fn offer(&mut self, input: usize, showing: &Showing, pairing: &Pairing, wants_map: bool, skips_none: bool) {
        let offer = Offer { input, frame: showing.number, pairing: pairing.clone(), wants_map };
        if self.offered.replace(offer.clone()).as_ref() == Some(&offer) {
            return;
        }
        drop(self.state.wait_until(|state| !skips_none || state.on_screen.is_none() || state.is_closed));
        self.state.update(|state| match (state.boards[input].get(offer.frame).cloned(), showing.partner()) {
            (Some(known), Some(_)) if !wants_map => state.boards[input].last_shown = Some(known),
            (_, Some(b)) => state.on_screen = Some((offer, [showing.frame.clone(), b.frame.clone()])),
            (_, None) => record(state, offer, PairScore::Unpaired, None),
        });
    }

    pub fn demand(&self, demand: Demand) {
        if self.state.lock().demand != demand {
            self.state.update(|state| state.demand = demand);
        }
    }

    /// Moves the sweep to `from`, and has it wake the player when it reaches `frame`.
    pub fn hurry(&self, from: usize, frame: usize) {
        let mut state = self.state.lock();
        if state.awaited.replace(frame) != Some(frame) || state.cursor > frame {
            state.cursor = from;
        }
    }
}

impl Drop for Scorer {
    fn drop(&mut self) {
        self.state.update(|state| state.is_closed = true);
    }
}

fn record(state: &mut ScorerState, offer: Offer, score: PairScore, map: Option<ErrorMap>) {
    let board = &mut state.boards[offer.input];
    // The alignment may have changed since the pair was shown.
    if board.pairing == offer.pairing {
        board.add(offer.frame, score.clone());
        board.last_shown = Some(score);
        state.map = map.map(|map| (offer, Arc::new(map)));
    }
    state.revision += 1;
}

fn score_what_is_shown(mut scorer: PairScorer, state: &Watched<ScorerState>, wake: &Wake) {
    loop {
        drop(state.wait_until(|state| state.is_closed || state.on_screen.is_some()));
        let taken = state.update(|state| state.on_screen.take().inspect(|_| state.is_scoring = true));
        let Some((offer, frames)) = taken else { return };
        let (score, map) = scorer.score(offer.input, frames.each_ref(), offer.wants_map);
        state.update(|state| {
            record(state, offer, score, map);
            state.is_scoring = false;
        });
        wake();
    }
}
