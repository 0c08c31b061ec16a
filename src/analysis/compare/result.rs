//! What a comparison found about one encode, and whether that passes.

use std::ops::Range;

use super::FrameRuns;
use crate::analysis::alignment::Aligner;
use crate::analysis::metrics::{Extreme, FrameScore, PlaneTotals, Totals};
use crate::analysis::pairing::{Pairing, Partner};
use crate::analysis::perceptual::{Metric, Series};
use crate::base::Result;
use crate::decode::FrameList;
use crate::frame::Frame;
use crate::media::coding::PictureType;
use crate::media::format::{PixelFormat, Size};
use crate::source::Source;

pub struct ScoredPair {
    /// A frame of the reference, and its partner in the encode.
    pub numbers: [usize; 2],
    pub picture_types: [Option<PictureType>; 2],
    pub score: FrameScore,
}

/// The least that every frame must score. With none, frames must be identical.
#[derive(Clone, Debug, Default)]
pub struct Thresholds {
    pub least: Vec<(Metric, f64)>,
    pub allows_unpaired: bool,
}

#[derive(Default)]
pub struct EncodeResult {
    pub totals: Totals,
    pub pairs: Vec<ScoredPair>,
    /// Each has a value for each of `pairs`.
    pub series: Vec<Series>,
    pub pairing: Pairing,
    /// These frames of the reference have no partner.
    pub missing: FrameRuns,
    /// These frames of the encode have none.
    pub extra: FrameRuns,
    /// It holds both frame counts if, with no gaps, one input would go on after the other has ended.
    pub unequal_lengths: Option<[usize; 2]>,
    /// These are the size and the format of the encode's first frame.
    pub shape: Option<(Size, PixelFormat)>,
    /// The first frame that was scaled went from the one size to the other.
    pub scaled: Option<[Size; 2]>,
    pub damaged: [Vec<usize>; 2],
    /// What someone who reads the scores should know about how they were taken.
    pub notes: Vec<String>,
    /// These frames of the reference come before the encode begins, and after it ends.
    outside: [FrameRuns; 2],
    /// The frames of the encode that have been scored lie within this.
    scored: Option<Range<usize>>,
}

impl EncodeResult {
    pub(super) fn note_pair(&mut self, numbers: [usize; 2], frames: &[Frame; 2], notes: Vec<String>) {
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        for ((damaged, frame), number) in self.damaged.iter_mut().zip(frames).zip(numbers) {
            if frame.info.is_damaged && damaged.last() != Some(&number) {
                damaged.push(number);
            }
        }
        let [to, from] = frames.each_ref().map(Frame::shown_size);
        self.shape.get_or_insert((from, frames[1].info.source_format));
        self.scaled = self.scaled.or((from != to).then_some([from, to]));
        let scored = self.scored.take().unwrap_or(numbers[1]..numbers[1]);
        self.scored = Some(scored.start.min(numbers[1])..scored.end.max(numbers[1] + 1));
    }

    pub(super) fn note_unpaired(&mut self, frame: usize, partner: Partner) {
        match partner {
            Partner::Before => self.outside[0].add(frame..frame + 1),
            Partner::After => self.outside[1].add(frame..frame + 1),
            _ => self.missing.add(frame..frame + 1),
        }
    }

    /// Settles what was left unpaired at the two ends, once every listed frame has been through.
    pub(super) fn close(&mut self, a: &Source, b: &Source, aligner: &Aligner, list: &FrameList) -> Result<()> {
        self.pairing = aligner.pairing().clone();
        let (is_whole, scored) = (*list == FrameList::all(), self.scored.clone().unwrap_or_default());
        let within = if is_whole { 0..usize::MAX } else { scored.clone() };
        self.extra.extend(aligner.extra_frames().map(|run| run.start.max(within.start)..run.end.min(within.end)));
        if !aligner.was_given() {
            self.missing.extend(self.outside[0].runs().iter().cloned());
        }
        if let Some(skipped @ 1..) = a.skipped_calls() {
            self.notes.push(format!("{skipped} call(s) of {} were skipped, because a newer one came first", a.name()));
        }
        if self.pairing.is_by_time {
            let rates = [a, b].map(|source| source.timeline().rate());
            self.notes.push(format!("frames are paired by time, at {} and {} a second", rates[0], rates[1]));
        }
        if !is_whole && self.outside[1].is_empty() {
            return Ok(());
        }
        let lengths = [a.frame_count()?, b.frame_count()?];
        let ends_together = |pairing: &Pairing| pairing.ends_together(&a.timeline(), &b.timeline());
        if !ends_together(&self.pairing) {
            self.missing.extend(self.outside[1].runs().iter().cloned());
            self.extra.add(scored.end..if self.outside[1].is_empty() && !a.is_live() { lengths[1] } else { 0 });
        }
        if !ends_together(&Pairing { gaps: Default::default(), ..self.pairing.clone() }) {
            self.unequal_lengths = Some(lengths);
            let lengths = format!("{} has {} frames and {} has {}", a.name(), lengths[0], b.name(), lengths[1]);
            self.notes.push(match self.pairing.offset {
                0 => format!("the lengths differ: {lengths}"),
                offset => format!("at an offset of {offset} they do not end together: {lengths}"),
            });
        }
        Ok(())
    }

    fn is_paired_throughout(&self) -> bool {
        self.missing.is_empty() && self.extra.is_empty() && self.unequal_lengths.is_none()
    }

    pub fn is_identical(&self) -> bool {
        self.totals.first_difference.is_none() && self.is_paired_throughout()
    }

    /// Says which frames have no partner, if any.
    pub fn unpaired(&self) -> Option<String> {
        describe_unpaired(&self.missing, &self.extra).or(self.unequal_lengths.map(|_| "the lengths differ".into()))
    }

    pub fn series(&self, metric: Metric) -> Option<&Series> {
        self.series.iter().find(|series| series.metric == metric)
    }

    /// The lowest value of a series, or the highest.
    pub fn extreme(&self, series: &Series, is_highest: bool) -> Extreme {
        let place = series.place_of_extreme(is_highest);
        Extreme { value: series.values[place], frame: self.pairs[place].numbers[0] }
    }

    /// The lowest score of any frame, with the name of its plane if the metric has planes.
    pub fn lowest(&self, metric: Metric) -> Option<(Extreme, Option<&'static str>)> {
        let of_planes = |lowest: fn(&PlaneTotals) -> Option<Extreme>| {
            let planes = self.totals.planes.iter().filter_map(|plane| Some((lowest(plane)?, Some(plane.name))));
            planes.min_by(|a, b| a.0.value.total_cmp(&b.0.value))
        };
        match metric {
            Metric::Psnr => of_planes(|plane| plane.lowest_psnr),
            Metric::Ssim => of_planes(|plane| plane.lowest_ssim),
            _ => self.series(metric).map(|series| (self.extreme(series, false), None)),
        }
    }

    /// Says why the encode misses the `least` score of a metric, if it does.
    pub fn shortfall(&self, metric: Metric, least: f64) -> Option<String> {
        if metric == Metric::Ssim && self.totals.planes.iter().any(|plane| plane.lowest_ssim.is_none()) {
            return Some("a plane is too small for SSIM's window of 8x8".into());
        }
        let (Extreme { value, frame }, plane) = self.lowest(metric).filter(|(lowest, _)| lowest.value < least)?;
        let plane = plane.map_or(String::new(), |plane| format!(" of {}", plane.to_uppercase()));
        Some(format!("{}{plane} is {value:.*} at frame {frame}", metric.title(), metric.decimals()))
    }

    /// Every reason why it does not pass.
    pub fn failures(&self, thresholds: &Thresholds) -> Vec<String> {
        let differs = self.totals.first_difference.filter(|_| thresholds.least.is_empty());
        let differs =
            differs.map(|first| format!("{} frame(s) differ, first frame {first}", self.totals.differing_frames));
        let shortfalls = thresholds.least.iter().filter_map(|&(metric, least)| self.shortfall(metric, least));
        differs.into_iter().chain(shortfalls).chain(self.unpaired().filter(|_| !thresholds.allows_unpaired)).collect()
    }
}

pub fn describe_unpaired(missing: &FrameRuns, extra: &FrameRuns) -> Option<String> {
    let parts = [(missing, "of A missing from B"), (extra, "extra in B")];
    let parts = parts
        .iter()
        .filter(|(runs, _)| !runs.is_empty())
        .map(|(runs, what)| format!("{} frame(s) {what} ({runs})", runs.len()));
    parts.reduce(|first, second| format!("{first} and {second}"))
}
