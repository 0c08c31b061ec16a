//! Aligns and scores the frames that are not on screen, with decoders of its own, whenever it is allowed to.

use std::time::{Duration, Instant};

use super::scoreboard::PairScore;
use super::scorer::{PairScorer, ScorerState};
use super::second_input::ScoreSettings;
use crate::analysis::alignment::{Aligner, Lineup};
use crate::analysis::pairing::Pairing;
use crate::base::{Result, Watched};
use crate::decode::{Device, Wake};
use crate::source::Source;

/// The sweep asks for the plot to be redrawn at this interval.
const REPORT_EVERY: Duration = Duration::from_millis(200);
/// The player's two readers share the device with the sweep's.
const PLAYING_INPUTS: usize = 2;

pub struct Sweep<'a> {
    pub state: &'a Watched<ScorerState>,
    pub wake: &'a Wake,
    pub first: Source,
    pub sources: Vec<Source>,
    pub settings: Vec<ScoreSettings>,
}

/// The search for the alignments, which goes through A's frames in order.
struct Survey {
    /// An input has none if its pairing was given.
    aligners: Vec<Option<Aligner>>,
    /// It is `None` once every frame has been through.
    next: Option<usize>,
}

impl Sweep<'_> {
    /// It falls back on its own when it runs out of memory, so that the player keeps its decoders.
    pub fn run(&self, mut device: Device) -> Result<()> {
        let is_sought: Vec<_> = self.state.lock().boards.iter().map(|board| board.aligned == 0).collect();
        let aligner = |at: usize| {
            let ScoreSettings { pair_by, offset, .. } = self.settings[at];
            is_sought[at].then(|| Aligner::new(&self.first, &self.sources[at], pair_by, offset)).transpose()
        };
        let aligners = (0..self.sources.len()).map(aligner).collect::<Result<_>>()?;
        let mut survey = Survey { aligners, next: is_sought.contains(&true).then_some(0) };
        while let Err(error) = self.run_on(&device, &mut survey) {
            device.retreat(error, self.state.lock().cursor)?;
        }
        Ok(())
    }

    fn run_on(&self, device: &Device, survey: &mut Survey) -> Result<()> {
        let inputs: Vec<_> =
            self.sources.iter().zip(&self.settings).map(|(source, settings)| (source, settings.turning)).collect();
        let mut lineup = Lineup::new(&self.first, &inputs, device, PLAYING_INPUTS)?;
        let (mut scorer, mut reported) = (PairScorer::new(&self.settings, device)?, Instant::now());
        while let Some(number) = self.next_frame(survey.next) {
            let is_surveyed = survey.next == Some(number);
            if !self.first.has_frame(number)? {
                let count = self.first.frame_count()?;
                let mut state = self.state.lock();
                if survey.next.is_none() && state.boards.iter().all(|board| board.len() >= count) {
                    break;
                }
                state.cursor = 0;
                state.awaited = None;
                continue;
            }
            let has_news = is_surveyed && self.align(number, &mut lineup, survey)?;
            self.score(number, is_surveyed, &mut lineup, &mut scorer)?;
            let was_awaited = self.state.lock().awaited.take_if(|&mut awaited| awaited == number).is_some();
            if was_awaited || has_news || reported.elapsed() > REPORT_EVERY {
                reported = Instant::now();
                (self.wake)();
            }
        }
        Ok(())
    }

    /// Waits until there is a frame to work on. Returns `None` once the scorer is closed.
    fn next_frame(&self, surveyed: Option<usize>) -> Option<usize> {
        let may_score = |state: &ScorerState| state.demand.is_idle && state.demand.wants_scores;
        // A wrong pair on screen matters more than a dropped frame.
        let must_align = |state: &ScorerState| {
            let aligned = state.boards.iter().map(|board| board.aligned).min();
            aligned.is_some_and(|aligned| {
                aligned <= state.demand.playhead || (state.demand.is_idle && aligned < usize::MAX)
            })
        };
        let mut state = self.state.wait_until(|state| state.is_closed || may_score(state) || must_align(state));
        let is_hurried = state.awaited.is_some() && may_score(&state);
        state.cursor = (state.cursor..).find(|&frame| state.boards.iter().any(|board| board.get(frame).is_none()))?;
        (!state.is_closed).then(|| surveyed.filter(|_| !is_hurried).unwrap_or(state.cursor))
    }

    /// Settles the partners of frame `number`, and says whether a pairing has changed or become sure.
    fn align(&self, number: usize, lineup: &mut Lineup, survey: &mut Survey) -> Result<bool> {
        let (is_last, mut has_news) = (!self.first.has_frame(number + 1)?, false);
        for (at, aligner) in survey.aligners.iter_mut().enumerate() {
            let (Some(aligner), source) = (aligner, &self.sources[at]) else { continue };
            lineup.partner(number, at, aligner)?;
            let pairing = Pairing { repeats_still: true, ..aligner.pairing().clone() };
            self.first.frame_count().and(source.frame_count())?;
            // Where the lengths agree, the rest is taken to be aligned until the sweep finds otherwise.
            let is_sure = is_last || pairing.ends_together(&self.first.timeline(), &source.timeline());
            self.state.update(|state| {
                let board = &mut state.boards[at];
                // An earlier search may have got further than this one has yet.
                let is_known = board.pairing.gaps.starts_with(&pairing.gaps)
                    && board.pairing == Pairing { gaps: board.pairing.gaps.clone(), ..pairing.clone() };
                if !is_known {
                    board.pair_anew(pairing, number);
                }
                let aligned = if is_sure { usize::MAX } else { number + 1 };
                has_news |= !is_known || (board.aligned..aligned).contains(&state.demand.playhead);
                board.aligned = aligned;
                board.is_unrelated = aligner.require_related(&self.first, source, is_last).is_err();
                state.revision += 1;
            });
        }
        survey.next = (!is_last).then_some(number + 1);
        Ok(has_news)
    }

    /// A frame that has been surveyed is read even if it has its scores, so that the lineup lets go of it.
    fn score(&self, number: usize, is_surveyed: bool, lineup: &mut Lineup, scorer: &mut PairScorer) -> Result<()> {
        let boards: Vec<_> =
            self.state.lock().boards.iter().map(|board| (board.pairing.clone(), board.get(number).is_some())).collect();
        let mut partners = Vec::new();
        for ((pairing, is_scored), source) in boards.iter().zip(&self.sources) {
            let partner = pairing.await_partner(number, &self.first, source)?.frame();
            partners.push(partner.filter(|_| is_surveyed || !is_scored).map(|own| (own, pairing)));
        }
        let frames =
            partners.iter().any(Option::is_some).then(|| lineup.read(number, &partners, number + 1..)).transpose()?;
        for (at, _) in boards.iter().enumerate().filter(|(_, (_, is_scored))| !is_scored) {
            let pair = frames.as_ref().and_then(|(a, others)| Some([&a.frame, &others[at].as_ref()?.frame]));
            let score = pair.map_or(PairScore::Unpaired, |pair| scorer.score(at, pair, false).0);
            self.state.update(|state| {
                state.boards[at].add(number, score);
                state.revision += 1;
            });
        }
        Ok(())
    }
}
