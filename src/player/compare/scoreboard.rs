//! The scores so far: for each frame, in total, and condensed for a plot.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::metrics::{FrameScore, PlaneScore, Totals};
use crate::analysis::pairing::Pairing;

/// There is about one bin per column of a wide window, so that drawing costs the same for any length of video.
const MOST_BINS: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub enum PairScore {
    Scored(FrameScore),
    /// B has no frame to go with A's.
    Unpaired,
    /// The pair cannot be scored, for this reason.
    Failed(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Measure {
    Psnr,
    Ssim,
}

impl Measure {
    /// The result is infinite for equal planes, and for planes too small to have an SSIM.
    fn of(self, plane: &PlaneScore) -> f64 {
        match self {
            Self::Psnr => plane.psnr(),
            Self::Ssim => plane.ssim.filter(|_| plane.squared_error > 0).unwrap_or(f64::INFINITY),
        }
    }
}

/// The lowest value within a run of frames, by measure and plane.
type Bin = [[f32; 3]; 2];

fn lowest(a: Option<Bin>, b: Option<Bin>) -> Option<Bin> {
    let both = |(a, b): (Bin, Bin)| [0, 1].map(|measure| [0, 1, 2].map(|at| a[measure][at].min(b[measure][at])));
    a.zip(b).map(both).or(a).or(b)
}

/// The scores, indexed by A's frame numbers.
#[derive(Default)]
pub struct Scoreboard {
    pub totals: Totals,
    pub pairing: Pairing,
    /// The pairing is right for the frames before this one.
    pub aligned: usize,
    pub is_unrelated: bool,
    /// This is the score of the last pair that was scored while on screen.
    pub last_shown: Option<PairScore>,
    /// This is the reason why frames that are not on screen cannot be scored.
    pub obstacle: Option<String>,
    outcomes: BTreeMap<usize, PairScore>,
    bins: Vec<Option<Bin>>,
    /// A bin holds 2 to the power of this many frames.
    bin_shift: u32,
}

impl Scoreboard {
    pub fn new(pairing: Pairing, aligned: usize) -> Self {
        Self { pairing, aligned, ..Self::default() }
    }

    /// Takes a pairing that differs from the last at `frame` or later, and drops the outcomes from there on.
    pub fn pair_anew(&mut self, pairing: Pairing, frame: usize) {
        self.pairing = pairing;
        if !self.outcomes.split_off(&frame).is_empty() {
            (self.totals, self.bins) = Default::default();
            std::mem::take(&mut self.outcomes).into_iter().for_each(|(frame, score)| self.add(frame, score));
        }
    }

    /// The frame that differs with this many worse ones before it, and its PSNR over all planes.
    pub fn worst(&self, rank: usize) -> Option<(usize, f64)> {
        let differing = self.outcomes.iter().filter_map(|(&frame, outcome)| match outcome {
            PairScore::Scored(score) if !score.is_identical() => Some((frame, score.psnr())),
            _ => None,
        });
        let mut differing: Vec<_> = differing.collect();
        differing.sort_by(|a, b| a.1.total_cmp(&b.1));
        differing.get(rank).copied()
    }

    /// Why frames cannot be scored, if that is known.
    pub fn failure(&self) -> Option<&str> {
        match &self.last_shown {
            Some(PairScore::Failed(cause)) if self.totals.frames == 0 => Some(cause),
            _ => self.obstacle.as_deref(),
        }
    }

    /// A frame counts once, however often it is given.
    pub fn add(&mut self, frame: usize, score: PairScore) {
        if self.outcomes.contains_key(&frame) {
            return;
        }
        if let PairScore::Scored(score) = &score {
            self.totals.add(frame, score);
            while frame >> self.bin_shift >= MOST_BINS {
                self.bins = self.bins.chunks(2).map(|pair| pair.iter().copied().fold(None, lowest)).collect();
                self.bin_shift += 1;
            }
            let index = frame >> self.bin_shift;
            self.bins.resize(self.bins.len().max(index + 1), None);
            let value = |measure: Measure, at| score.planes.get(at).map_or(f64::INFINITY, |plane| measure.of(plane));
            let bin = [Measure::Psnr, Measure::Ssim].map(|measure| [0, 1, 2].map(|at| value(measure, at) as f32));
            self.bins[index] = lowest(self.bins[index], Some(bin));
        }
        self.outcomes.insert(frame, score);
    }

    pub fn get(&self, frame: usize) -> Option<&PairScore> {
        self.outcomes.get(&frame)
    }

    /// Returns how many frames have an outcome.
    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    /// For each run of frames with a score, each plane's lowest, so that one bad frame in a long video still shows.
    pub fn plot(&self, measure: Measure) -> Vec<(Range<usize>, [f32; 3])> {
        let frames = |index: usize| index << self.bin_shift..(index + 1) << self.bin_shift;
        let point = |(index, bin): (usize, &Option<Bin>)| Some((frames(index), (*bin)?[measure as usize]));
        self.bins.iter().enumerate().filter_map(point).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scored(squared_error: u64) -> PairScore {
        let plane = PlaneScore { name: "y", depth: 8, samples: 100, squared_error, max_difference: 1, ssim: None };
        PairScore::Scored(FrameScore { planes: vec![plane] })
    }

    #[test]
    fn one_bad_frame_shows_in_the_plot_of_a_long_video() {
        let mut board = Scoreboard::default();
        for frame in (0..100_000).chain([5]) {
            board.add(frame, scored(if frame == 777 { 255 * 255 } else { 0 }));
        }
        let plot = board.plot(Measure::Psnr);
        let dips: Vec<_> = plot.iter().filter(|(_, planes)| planes[0].is_finite()).collect();
        assert!(plot.len() <= MOST_BINS && dips.len() == 1 && dips[0].0.contains(&777));
        assert_eq!((dips[0].1[0], board.totals.frames), (20.0, 100_000));
    }
}
