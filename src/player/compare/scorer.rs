//! Two threads that fill the scoreboard. One scores the pair on screen; the other sweeps through the rest with
//! decoders of its own, whenever it is allowed to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::background;
use super::scoreboard::{PairScore, Scoreboard};
use crate::analysis::pairing::{Comparer, PairReader, Pairing, Turning};
use crate::base::{Result, Watched};
use crate::decode::{Device, Wake};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::player::engine::Showing;
use crate::source::Source;
use crate::sys::cuda::Stream;

/// The sweep asks for the plot to be redrawn at this interval.
const REPORT_EVERY: Duration = Duration::from_millis(200);

/// All that a score depends on, besides the two inputs.
#[derive(Clone, Copy, PartialEq)]
pub struct ScoreSettings {
    pub colors: [ColorSettings; 2],
    pub pairing: Pairing,
    pub turning: Turning,
    pub as_rgb: bool,
}

#[derive(Default)]
struct ScorerState {
    scores: Scoreboard,
    /// This pair is scored next. A newer one replaces it, so a slow machine skips frames rather than falls behind.
    on_screen: Option<(usize, [Frame; 2])>,
    may_sweep: bool,
    /// The sweep goes on with the first frame from here that has no outcome.
    cursor: usize,
    /// A search is waiting for this frame's score.
    awaited: Option<usize>,
    is_closed: bool,
}

type Job = Box<dyn FnOnce(&mut ScoreWorker) -> Result<()> + Send>;

pub struct Scorer {
    state: Arc<Watched<ScorerState>>,
    offered: Option<usize>,
    /// This frame was the last sent to the thread. Those offered since had an outcome already, or no partner.
    handed_over: Option<usize>,
    may_sweep: bool,
}

impl Scorer {
    pub fn start(sources: [&Source; 2], settings: ScoreSettings, device: &Device, wake: &Wake) -> Self {
        let state = Arc::new(Watched::<ScorerState>::default());
        let start = |is_vital: bool, job: Job| {
            let (state, wake, device) = (state.clone(), wake.clone(), device.clone());
            background::spawn(move || {
                let worker = |stream| ScoreWorker {
                    state: &state,
                    wake: &wake,
                    settings,
                    stream,
                    comparer: Comparer::default(),
                };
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
            let (sources, device) = (sources.map(Source::clone), device.clone());
            start(false, Box::new(move |worker| worker.sweep(sources.each_ref(), device)));
        }
        Self { state, offered: None, handed_over: None, may_sweep: false }
    }

    pub fn with_scores<T>(&self, read: impl FnOnce(&Scoreboard) -> T) -> T {
        read(&self.state.lock().scores)
    }

    /// Waits for the pairs that were offered, and says how many have a score.
    pub fn finish(&self) -> usize {
        let is_done = |state: &ScorerState| self.handed_over.is_none_or(|frame| state.scores.get(frame).is_some());
        self.state.wait_until(|state| is_done(state) || state.is_closed).scores.totals.frames
    }

    /// Queues the pair on screen unless it has a score. With `skips_none`, it first waits for the queue to empty.
    pub fn offer(&mut self, showing: &Showing, skips_none: bool) {
        if self.offered.replace(showing.number) == Some(showing.number) {
            return;
        }
        drop(self.state.wait_until(|state| !skips_none || state.on_screen.is_none() || state.is_closed));
        self.state.update(|state| match (state.scores.get(showing.number), showing.partner()) {
            (Some(known), _) => state.scores.last_shown = Some(known.clone()),
            (None, Some(b)) => {
                state.on_screen = Some((showing.number, [showing.frame.clone(), b.frame.clone()]));
                self.handed_over = Some(showing.number);
            }
            (None, None) => {
                state.scores.add(showing.number, PairScore::Unpaired);
                state.scores.last_shown = Some(PairScore::Unpaired);
            }
        });
    }

    pub fn allow_sweep(&mut self, may_sweep: bool) {
        if std::mem::replace(&mut self.may_sweep, may_sweep) != may_sweep {
            self.state.update(|state| state.may_sweep = may_sweep);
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

struct ScoreWorker<'a> {
    state: &'a Watched<ScorerState>,
    wake: &'a Wake,
    settings: ScoreSettings,
    stream: Option<Stream>,
    comparer: Comparer,
}

impl ScoreWorker<'_> {
    fn score(&mut self, frames: &[Frame; 2]) -> PairScore {
        let ScoreSettings { colors, turning, as_rgb, .. } = &self.settings;
        let [a, b] = &turning.apply(frames.each_ref());
        self.comparer.always_as_rgb = *as_rgb;
        let score = self.comparer.score(self.stream.as_ref(), (a, &colors[0]), (b, &colors[1]));
        score.map_or_else(|error| PairScore::Failed(error.to_string()), PairScore::Scored)
    }

    fn score_what_is_shown(&mut self) -> Result<()> {
        loop {
            drop(self.state.wait_until(|state| state.is_closed || state.on_screen.is_some()));
            let Some((number, frames)) = self.state.update(|state| state.on_screen.take()) else { return Ok(()) };
            let score = self.score(&frames);
            self.state.update(|state| {
                state.scores.add(number, score.clone());
                state.scores.last_shown = Some(score);
            });
            (self.wake)();
        }
    }

    /// Waits until sweeping is allowed. Returns `None` once the scorer is closed.
    fn next_unscored(&self) -> Option<usize> {
        let mut state = self.state.wait_until(|state| state.is_closed || state.may_sweep);
        state.cursor = (state.cursor..).find(|&frame| state.scores.get(frame).is_none())?;
        (!state.is_closed).then_some(state.cursor)
    }

    /// The sweep falls back on its own when it runs out of memory, so that the player keeps its decoders.
    fn sweep(&mut self, sources: [&Source; 2], mut device: Device) -> Result<()> {
        while let Err(error) = self.sweep_on(sources, &device) {
            device.retreat(error, self.state.lock().cursor)?;
        }
        Ok(())
    }

    fn sweep_on(&mut self, [a, b]: [&Source; 2], device: &Device) -> Result<()> {
        /// The player's two readers share the device with these two.
        const INPUTS: usize = 4;
        let mut reader = PairReader::new([a, b], self.settings.pairing, device, INPUTS);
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
            let score = match self.settings.pairing.await_partner(number, a, b)?.frame() {
                Some(partner) => self.score(&reader.read([number, partner], number + 1..)?),
                None => PairScore::Unpaired,
            };
            self.state.update(|state| state.scores.add(number, score));
            if self.state.lock().awaited == Some(number) || reported.elapsed() > REPORT_EVERY {
                reported = Instant::now();
                (self.wake)();
            }
        }
        Ok(())
    }
}
