//! Scores the listed frames of a reference against their partners in one or more encodes.

mod frame_runs;
mod result;

use std::iter;

pub use frame_runs::FrameRuns;
pub use result::{EncodeResult, ScoredPair, Thresholds, describe_unpaired};

use super::alignment::{Aligner, Lineup};
use super::metrics::FrameScore;
use super::pairing::{Comparer, Matching, PairBy, Partner, Turning, caveats, require_same_shape};
use super::perceptual::{Metrics, PerceptualMeter, Sample, Sampler};
use crate::base::{Error, Result, process_in_order};
use crate::decode::{Device, FrameList, Remaining};
use crate::frame::Frame;
use crate::media::coding::PictureType;
use crate::media::color::ColorSettings;
use crate::source::Source;
use crate::sys::cuda::Stream;

/// While some threads wait for the scores of their frames, another fetches the next.
const SCORING_THREADS: usize = 4;

/// An input that is scored against the reference.
pub struct Encode {
    pub source: Source,
    pub color: ColorSettings,
    pub turning: Turning,
}

pub struct CompareJob<'a> {
    pub reference: &'a Source,
    pub color: ColorSettings,
    pub encodes: &'a [Encode],
    /// These are frames of the reference.
    pub list: &'a FrameList,
    pub pair_by: PairBy,
    pub offset: Option<isize>,
    pub matching: Matching,
    pub metrics: &'a Metrics,
    /// Without this or libvmaf's metrics, memory does not grow with the length of the inputs.
    pub keeps_each_score: bool,
}

/// A frame of the reference and its partner, turned as they are compared.
struct FetchedPair {
    numbers: [usize; 2],
    frames: [Frame; 2],
    picture_types: [Option<PictureType>; 2],
    /// It is the reference of the encode's last pair, unless the list has jumped since.
    previous: Option<Frame>,
}

/// What each encode has for a frame of the reference.
struct Fetched<'a> {
    number: usize,
    pairs: Vec<Result<FetchedPair, Partner>>,
    after: Remaining<'a>,
}

struct Fetcher<'a> {
    lineup: Lineup,
    unread: Remaining<'a>,
    last_number: Option<usize>,
    previous: Vec<Option<Frame>>,
}

struct ScoringTools {
    stream: Option<Stream>,
    comparers: Vec<Comparer>,
    sampler: Sampler,
}

/// One encode's scores so far.
struct Tally {
    result: EncodeResult,
    meter: PerceptualMeter,
}

impl<'a> CompareJob<'a> {
    /// Returns a result for each encode. `on_frame` is called after each frame of the reference.
    pub fn run(&self, device: &mut Device, on_frame: impl Fn() + Sync) -> Result<Vec<EncodeResult>> {
        let new_aligner = |encode: &Encode| Aligner::new(self.reference, &encode.source, self.pair_by, self.offset);
        let mut aligners: Vec<_> = self.encodes.iter().map(new_aligner).collect::<Result<_>>()?;
        let mut tallies = Vec::new();
        device.run(self.list, |device, remaining| {
            // A frame's VMAF depends on its neighbours, so after a failure of the GPU it must start again.
            if tallies.is_empty() || self.is_perceptual() {
                let threads = device.threads().div_ceil(self.encodes.len());
                let new_tally =
                    |_| Tally { result: EncodeResult::default(), meter: PerceptualMeter::new(self.metrics, threads) };
                tallies = self.encodes.iter().map(new_tally).collect();
                *remaining = self.list.start();
            }
            self.attempt(device, remaining, &mut aligners, &mut tallies, &on_frame)
        })?;
        self.reference.require_unchanged()?;
        let finish = |((encode, aligner), tally)| self.finish(encode, aligner, tally);
        self.encodes.iter().zip(&aligners).zip(tallies).map(finish).collect()
    }

    fn is_perceptual(&self) -> bool {
        self.metrics.perceptual().next().is_some()
    }

    fn attempt(
        &self,
        device: &Device,
        remaining: &mut Remaining<'a>,
        aligners: &mut [Aligner],
        tallies: &mut [Tally],
        on_frame: &(impl Fn() + Sync),
    ) -> Result<()> {
        let encodes: Vec<_> = self.encodes.iter().map(|encode| (&encode.source, encode.turning)).collect();
        let mut lineup = Lineup::new(self.reference, &encodes, device, 0)?;
        // The search reads ahead, so a pipe that stalls would hold this error back.
        for (at, encode) in self.encodes.iter().enumerate().filter(|&(at, _)| aligners[at].has_yet_to_search()) {
            if self.reference.is_pipe() || encode.source.is_pipe() {
                let [a, b] = lineup.first_frames(at)?;
                let [a, b] = encode.turning.apply([&a.frame, &b.frame]);
                require_same_shape(&a, &b).map_err(|error| self.about(encode, "", error))?;
            }
        }
        let mut fetcher =
            Fetcher { lineup, unread: *remaining, last_number: None, previous: vec![None; encodes.len()] };
        // A thread that waits for a pipe's next frame would hold an error back until the writer goes on.
        let has_pipe = self.reference.is_pipe() || encodes.iter().any(|(source, _)| source.is_pipe());
        process_in_order(
            if has_pipe { 1 } else { SCORING_THREADS },
            iter::from_fn(|| self.fetch_next(&mut fetcher, aligners).transpose()),
            || {
                let comparers = encodes.iter().map(|_| Comparer::new(self.matching)).collect();
                Ok(ScoringTools { stream: device.stream()?, comparers, sampler: Sampler::default() })
            },
            |tools, fetched| {
                let pairs = fetched.pairs.iter().enumerate().filter_map(|(at, pair)| Some((at, pair.as_ref().ok()?)));
                Ok((pairs.map(|(at, pair)| self.score(tools, at, pair)).collect::<Result<Vec<_>>>()?, fetched))
            },
            |_, (scores, Fetched { number, pairs, after })| {
                let mut scores = scores.into_iter();
                for ((encode, tally), pair) in self.encodes.iter().zip(&mut *tallies).zip(pairs) {
                    match pair {
                        Ok(pair) => self.record(encode, tally, pair, scores.next().expect("each pair has a score"))?,
                        Err(partner) => tally.result.note_unpaired(number, partner),
                    }
                }
                *remaining = after;
                on_frame();
                Ok(())
            },
        )?;
        device.release(fetcher.lineup);
        Ok(())
    }

    fn fetch_next(&self, fetcher: &mut Fetcher<'a>, aligners: &mut [Aligner]) -> Result<Option<Fetched<'a>>> {
        let Fetcher { lineup, unread, last_number, previous } = fetcher;
        let Some(number) = unread.pop(|number| self.reference.has_frame(number))? else { return Ok(None) };
        self.reference.require_frame(number)?;
        if last_number.replace(number).is_none_or(|last| last + 1 != number) {
            previous.fill(None);
        }
        let mut partners = Vec::new();
        for (at, (Encode { source, .. }, aligner)) in self.encodes.iter().zip(&mut *aligners).enumerate() {
            let partner = lineup.partner(number, at, aligner)?;
            aligner.require_related(self.reference, source, false)?;
            if matches!(partner, Partner::Before | Partner::After) && !self.list.is_open() {
                let cause = format!("it has no frame to go with frame {number} of {}", self.reference.name());
                return Err(Error::input(source.path(), cause));
            }
            partners.push(partner);
        }
        if self.reference.is_live() && partners.iter().all(|&partner| partner == Partner::After) {
            return Ok(None);
        }
        let wanted: Vec<_> = partners
            .iter()
            .zip(&*aligners)
            .map(|(partner, aligner)| Some((partner.frame()?, aligner.pairing())))
            .collect();
        if wanted.iter().all(Option::is_none) {
            return Ok(Some(Fetched { number, pairs: partners.into_iter().map(Err).collect(), after: *unread }));
        }
        let (reference, decoded) = lineup.read(number, &wanted, unread.upcoming())?;
        let pairs = decoded.into_iter().enumerate().map(|(at, decoded)| {
            let (decoded, own) = decoded.zip(partners[at].frame()).ok_or(partners[at])?;
            let frames = self.encodes[at].turning.apply([&reference.frame, &decoded.frame]);
            Ok(FetchedPair {
                numbers: [number, own],
                picture_types: [reference.coding.picture_type, decoded.coding.picture_type],
                previous: previous[at].replace(frames[0].clone()),
                frames,
            })
        });
        Ok(Some(Fetched { number, pairs: pairs.collect(), after: *unread }))
    }

    fn score(&self, tools: &mut ScoringTools, at: usize, pair: &FetchedPair) -> Result<(FrameScore, Option<Sample>)> {
        let (encode, comparer, [a, b]) = (&self.encodes[at], &mut tools.comparers[at], &pair.frames);
        let mut score = || {
            let stream = tools.stream.as_ref();
            let alike = comparer.make_alike(stream, (a, &self.color), (b, &encode.color))?;
            let sample = self
                .is_perceptual()
                .then(|| tools.sampler.sample(self.metrics, stream, &alike, pair.previous.as_ref()));
            Ok((comparer.measure(stream, &alike)?, sample.transpose()?))
        };
        score().map_err(|error| self.about(encode, &format!(", frame {}", pair.numbers[0]), error))
    }

    /// Names the inputs that a nameless complaint is about.
    fn about(&self, encode: &Encode, place: &str, error: Error) -> Error {
        let Error::Invalid(cause) = error else { return error };
        Error::Invalid(format!("{} and {}{place}: {cause}", self.reference.name(), encode.source.name()))
    }

    fn record(
        &self,
        encode: &Encode,
        tally: &mut Tally,
        pair: FetchedPair,
        (score, sample): (FrameScore, Option<Sample>),
    ) -> Result<()> {
        let FetchedPair { numbers, frames, picture_types, .. } = pair;
        let notes = caveats((&frames[0], &self.color), (&frames[1], &encode.color), self.matching);
        tally.result.note_pair(numbers, &frames, notes);
        tally.result.totals.add(numbers[0], &score);
        if self.keeps_each_score || self.is_perceptual() {
            tally.result.pairs.push(ScoredPair { numbers, picture_types, score });
        }
        sample.map_or(Ok(()), |sample| tally.meter.add(sample).map_err(|error| self.about(encode, "", error)))
    }

    fn finish(&self, encode: &Encode, aligner: &Aligner, Tally { mut result, meter }: Tally) -> Result<EncodeResult> {
        let (a, b) = (self.reference, &encode.source);
        b.require_unchanged()?;
        aligner.require_related(a, b, true)?;
        if result.totals.frames == 0 {
            let cure =
                if result.missing.is_empty() { "check --frame-offset" } else { "it lacks those that are listed" };
            return Err(Error::Invalid(format!("no frames of {} and {} pair up; {cure}", a.name(), b.name())));
        }
        result.series = meter.finish().map_err(|error| self.about(encode, "", error))?;
        result.close(a, b, aligner, self.list)?;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::perceptual::Metric;
    use crate::decode::Choices;
    use crate::decode::simulated::{Card, counting_clip};

    #[test]
    fn each_pair_is_scored_once_when_the_gpu_fails_midway() {
        let [(_a_folder, a), (_b_folder, b)] = [counting_clip(150, 20), counting_clip(153, 37)];
        for (offset, error) in [(Some(3), 32 * 32 * 3 * 3), (None, 0)] {
            let card = Card { fault: Some((77, || Error::Gpu("lost".into()))), ..Card::default() };
            let (mut device, _) = card.plug_in(Choices::default());
            let job = CompareJob {
                reference: &a,
                color: ColorSettings::default(),
                encodes: &[Encode { source: b.clone(), color: ColorSettings::default(), turning: Turning::Own }],
                list: &FrameList::all(),
                pair_by: PairBy::Auto,
                offset,
                matching: Matching::default(),
                metrics: &Metrics { wanted: vec![Metric::Psnr], model: Default::default() },
                keeps_each_score: true,
            };
            let result = job.run(&mut device, || ()).unwrap().remove(0);
            assert_eq!(device.fallback(), Some("lost"));
            let expected = (0..150).map(|number| [number, number + offset.unwrap_or(0) as usize]);
            assert!(result.pairs.iter().map(|pair| pair.numbers).eq(expected));
            assert!(result.pairs.iter().all(|pair| pair.score.planes[0].squared_error == error));
        }
    }
}
