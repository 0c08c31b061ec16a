//! Two threads that fill the scoreboard. One scores the pair on screen; the other sweeps through the rest with
//! decoders of its own, whenever it is allowed to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::background::{self, Device};
use super::scoreboard::{Outcome, Scoreboard};
use crate::analysis::pairing::{Comparer, Pairing, Turning};
use crate::base::{Result, Watched};
use crate::decode::extract::Extractor;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::player::engine::{Showing, Wake};
use crate::source::{Decoding, Source};
use crate::sys::cuda::Stream;

/// How often the sweep has the plot drawn again.
const REPORT_EVERY: Duration = Duration::from_millis(200);

/// All that a score depends on, besides the two inputs.
#[derive(Clone, Copy, PartialEq)]
pub struct Terms {
    pub colors: [ColorSettings; 2],
    pub pairing: Pairing,
    pub turning: Turning,
    pub as_rgb: bool,
}

#[derive(Default)]
struct State {
    scores: Scoreboard,
    /// The pair to score next. A newer one replaces it, so a slow machine skips frames rather than falls behind.
    on_screen: Option<(usize, [Frame; 2])>,
    may_sweep: bool,
    /// The sweep goes on with the first frame from here that has no outcome.
    cursor: usize,
    /// The frame that someone is waiting for.
    awaited: Option<usize>,
    is_closed: bool,
}

type Job = Box<dyn FnOnce(&mut Worker) -> Result<()> + Send>;

pub struct Scorer {
    state: Arc<Watched<State>>,
    offered: Option<usize>,
    /// The last frame that went to the thread. Those offered since had an outcome already, or no partner.
    handed_over: Option<usize>,
    may_sweep: bool,
}

impl Scorer {
    pub fn start(sources: [&Source; 2], terms: Terms, decoding: &Decoding, wake: &Wake) -> Self {
        let state = Arc::new(Watched::<State>::default());
        let start = |is_vital: bool, job: Job| {
            let (state, wake, device) = (state.clone(), wake.clone(), Device::of(decoding));
            background::spawn(move || {
                let worker =
                    |stream| Worker { state: &state, wake: &wake, terms, stream, comparer: Comparer::default() };
                if let Err(error) = device.stream().and_then(|stream| job(&mut worker(stream))) {
                    state.update(|state| {
                        state.scores.obstacle = Some(error.to_string());
                        state.is_closed |= is_vital;
                    });
                }
                wake();
            });
        };
        start(true, Box::new(|worker| worker.score_what_is_shown()));
        if sources.iter().any(|source| source.is_pipe()) {
            state.lock().scores.obstacle = Some("a pipe's frames are scored only as they are shown".into());
        } else {
            let inputs = sources.map(|source| (source.clone(), decoding.apart(source)));
            start(false, Box::new(|worker| worker.sweep(inputs)));
        }
        Self { state, offered: None, handed_over: None, may_sweep: false }
    }

    pub fn with_scores<T>(&self, read: impl FnOnce(&Scoreboard) -> T) -> T {
        read(&self.state.lock().scores)
    }

    /// Waits for the pairs that were offered, and says how many have a score.
    pub fn finish(&self) -> usize {
        let is_done = |state: &State| self.handed_over.is_none_or(|frame| state.scores.get(frame).is_some());
        self.state.wait_until(|state| is_done(state) || state.is_closed).scores.totals.frames
    }

    /// Has the pair on screen scored, unless it has been. With `skips_none` it waits until the last is taken up.
    pub fn offer(&mut self, showing: &Showing, skips_none: bool) {
        if self.offered.replace(showing.number) == Some(showing.number) {
            return;
        }
        drop(self.state.wait_until(|state| !skips_none || state.on_screen.is_none() || state.is_closed));
        self.state.update(|state| match (state.scores.get(showing.number), &showing.partner) {
            (Some(known), _) => state.scores.last_shown = Some(known.clone()),
            (None, Some(b)) => {
                state.on_screen = Some((showing.number, [showing.frame.clone(), b.frame.clone()]));
                self.handed_over = Some(showing.number);
            }
            (None, None) => {
                state.scores.add(showing.number, Outcome::Unpaired);
                state.scores.last_shown = Some(Outcome::Unpaired);
            }
        });
    }

    pub fn allow_sweep(&mut self, may_sweep: bool) {
        if std::mem::replace(&mut self.may_sweep, may_sweep) != may_sweep {
            self.state.update(|state| state.may_sweep = may_sweep);
        }
    }

    /// Sends the sweep to `frame` by way of the frames `from` on, and has it say when it is there.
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

struct Worker<'a> {
    state: &'a Watched<State>,
    wake: &'a Wake,
    terms: Terms,
    stream: Option<Stream>,
    comparer: Comparer,
}

impl Worker<'_> {
    fn score(&mut self, frames: &[Frame; 2]) -> Outcome {
        let Terms { colors, turning, as_rgb, .. } = &self.terms;
        let [a, b] = &turning.apply(frames.each_ref());
        self.comparer.always_as_rgb = *as_rgb;
        let score = self.comparer.score(self.stream.as_ref(), (a, &colors[0]), (b, &colors[1]));
        score.map_or_else(|error| Outcome::Failed(error.to_string()), Outcome::Scored)
    }

    fn score_what_is_shown(&mut self) -> Result<()> {
        loop {
            drop(self.state.wait_until(|state| state.is_closed || state.on_screen.is_some()));
            let Some((number, frames)) = self.state.update(|state| state.on_screen.take()) else { return Ok(()) };
            let outcome = self.score(&frames);
            self.state.update(|state| {
                state.scores.add(number, outcome.clone());
                state.scores.last_shown = Some(outcome);
            });
            (self.wake)();
        }
    }

    /// Waits for its turn. `None` once nobody wants the scores.
    fn next_unscored(&self) -> Option<usize> {
        let mut state = self.state.wait_until(|state| state.is_closed || state.may_sweep);
        state.cursor = (state.cursor..).find(|&frame| state.scores.get(frame).is_none())?;
        (!state.is_closed).then_some(state.cursor)
    }

    fn sweep(&mut self, [(a, a_decoding), (b, b_decoding)]: [(Source, Decoding); 2]) -> Result<()> {
        // Decoders cost time and memory, and the sweep may never be allowed.
        if self.next_unscored().is_none() {
            return Ok(());
        }
        let (mut a_frames, mut b_frames) =
            (Extractor::new(a.clone(), &a_decoding)?, Extractor::new(b.clone(), &b_decoding)?);
        let mut reported = Instant::now();
        while let Some(number) = self.next_unscored() {
            if !a.has_frame(number)? {
                let count = a.frame_count()?;
                let mut state = self.state.lock();
                if state.scores.len() >= count {
                    break;
                }
                state.cursor = 0;
                (self.wake)();
                continue;
            }
            let outcome = match self.terms.pairing.await_partner(number, &a, &b)?.frame() {
                Some(partner) => self.score(&[a_frames.frame(number)?, b_frames.frame(partner)?]),
                None => Outcome::Unpaired,
            };
            self.state.update(|state| state.scores.add(number, outcome));
            if self.state.lock().awaited == Some(number) || reported.elapsed() > REPORT_EVERY {
                reported = Instant::now();
                (self.wake)();
            }
        }
        Ok(())
    }
}
