//! Looking for the next or the previous frame that differs, as far as it takes.

use super::scoreboard::PairScore;
use super::scorer::Scorer;
use crate::source::Source;

/// Decoding only goes forward, so a search backward has at least this many frames scored in one run.
const BACKWARD_RUN: usize = 32;

#[derive(Debug, PartialEq)]
pub enum Progress {
    /// The frame comes with a message for the user.
    Found(usize, String),
    /// The sweep has not scored the next frame yet.
    Waiting,
    /// The search ended, with this message for the user.
    Ended(String),
}

pub struct Search {
    origin: usize,
    /// The last frame that is known not to differ.
    at: usize,
    is_forward: bool,
}

impl Search {
    pub fn new(origin: usize, is_forward: bool) -> Self {
        Self { origin, at: origin, is_forward }
    }

    pub fn origin(&self) -> usize {
        self.origin
    }

    pub fn at(&self) -> usize {
        self.at
    }

    /// Goes on through the frames of `source` that have been scored, and asks for the first that has not.
    pub fn advance(&mut self, scorer: &Scorer, input: usize, source: &Source) -> Progress {
        let end = Some(source.timeline()).filter(|timeline| timeline.is_complete()).map(|timeline| timeline.len());
        let (step, side) = if self.is_forward { (1, "later") } else { (-1, "earlier") };
        let stop = scorer.with_scores(|boards| {
            let scores = &boards[input];
            while let Some(frame) = self.at.checked_add_signed(step).filter(|&frame| Some(frame) != end) {
                match (scores.get(frame), &scores.obstacle) {
                    (Some(PairScore::Scored(score)), _) if score.is_identical() => self.at = frame,
                    (Some(PairScore::Unpaired), _) => self.at = frame,
                    (Some(_), _) => return Ok(Progress::Found(frame, format!("Frame {frame} differs"))),
                    (None, Some(obstacle)) => return Ok(Progress::Ended(format!("Cannot look further: {obstacle}"))),
                    (None, None) => return Err(frame),
                }
            }
            Ok(Progress::Ended(format!("No {side} frame differs")))
        });
        stop.unwrap_or_else(|frame| {
            let run_start = || source.timeline().group_of(frame).start.min(frame.saturating_sub(BACKWARD_RUN));
            scorer.hurry(if self.is_forward { frame } else { run_start() }, frame);
            Progress::Waiting
        })
    }
}
