//! Going to the worst frame, then to the next worst, and to the worst region of each.

use std::ops::Range;

use super::scoreboard::Scoreboard;
use super::search::Progress;
use crate::analysis::metrics::ErrorMap;

#[derive(Default)]
pub struct WorstFrames {
    /// The playhead is expected to rest here. If it goes elsewhere, all starts again from the worst.
    at: Option<usize>,
    /// This many frames have been shown.
    shown: usize,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    /// The worst is not known until every frame has been scored, unless the user will not wait.
    Scoring {
        is_impatient: bool,
    },
    Mapping,
}

impl WorstFrames {
    pub fn ask_for_next(&mut self, playhead: Option<usize>) {
        let shown = if self.at == playhead { self.shown } else { 0 };
        // Someone who has been shown one does not wait for the next either.
        let is_impatient = self.awaits_scores() || shown > 0;
        *self = Self { at: playhead, shown, stage: Stage::Scoring { is_impatient } };
    }

    pub fn awaits_scores(&self) -> bool {
        matches!(self.stage, Stage::Scoring { .. })
    }

    pub fn awaits_map(&self) -> bool {
        self.stage == Stage::Mapping
    }

    /// `resting` is the playhead if it is paused, and `length` is that of A if it is known.
    pub fn advance(&mut self, resting: Option<usize>, scores: &Scoreboard, length: Option<usize>) -> Option<Progress> {
        if resting != self.at {
            *self = Self::default();
        }
        let Stage::Scoring { is_impatient } = self.stage else { return None };
        let is_complete = length.is_some_and(|length| scores.len() >= length);
        if !is_complete && !is_impatient && scores.failure().is_none() {
            return Some(Progress::Waiting);
        }
        let Some((frame, psnr)) = scores.worst(self.shown) else {
            self.stage = Stage::Idle;
            return Some(Progress::Ended(match scores.failure() {
                Some(cause) => format!("Cannot look further: {cause}"),
                None => format!("No {}frame differs", if self.shown > 0 { "other " } else { "" }),
            }));
        };
        *self = Self { at: Some(frame), shown: self.shown + 1, stage: Stage::Mapping };
        let so_far = if is_complete { "" } else { " so far" };
        Some(Progress::Found(
            frame,
            format!("Worst frame {}{so_far}: frame {frame}, {psnr:.2} dB over all planes", self.shown),
        ))
    }

    /// Gives the worst region once, as shares of the picture. `map` is that of the frame on screen.
    pub fn take_region(&mut self, resting: Option<usize>, map: &ErrorMap) -> Option<[Range<f64>; 2]> {
        (self.awaits_map() && resting == self.at).then(|| {
            self.stage = Stage::Idle;
            let (region, sides) = (map.worst_region(), [map.size().width(), map.size().height()].map(f64::from));
            [0, 1].map(|axis| f64::from(region[axis].start) / sides[axis]..f64::from(region[axis].end) / sides[axis])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::player::compare::scoreboard::PairScore;

    #[test]
    fn inputs_that_cannot_be_scored_are_not_called_alike() {
        let (mut worst, mut scores) = (WorstFrames::default(), Scoreboard::default());
        scores.last_shown = Some(PairScore::Failed("their shapes differ".into()));
        worst.ask_for_next(Some(0));
        let ended = Progress::Ended("Cannot look further: their shapes differ".into());
        assert_eq!(worst.advance(Some(0), &scores, Some(9)), Some(ended));
    }
}
