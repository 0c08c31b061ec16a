//! The scores so far: for each frame, in total, and condensed for a plot.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::metrics::{FrameScore, PlaneScore, Totals};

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Measure {
    #[default]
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

    /// Changes whenever there is something new.
    pub fn revision(&self) -> u64 {
        self.len() as u64 + u64::from(self.obstacle.is_some())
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
