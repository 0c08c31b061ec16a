//! Scores the listed frames of one input against their partners in another.

use std::iter;

use super::metrics::{FrameScore, Totals};
use super::pairing::{Comparer, PairReader, Pairing, Partner, Turning, caveats};
use crate::base::{Error, Result, process_in_order};
use crate::decode::{Device, FrameList, Remaining};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::source::Source;
use crate::sys::cuda::Stream;

/// While some threads wait for the scores of their pairs, another fetches the next pair.
const SCORING_THREADS: usize = 4;

pub struct CompareJob<'a> {
    pub sources: [&'a Source; 2],
    pub colors: [ColorSettings; 2],
    /// These are frames of the first input.
    pub list: &'a FrameList,
    pub pairing: Pairing,
    pub turning: Turning,
    pub always_as_rgb: bool,
    /// Without this, memory does not grow with the length of the inputs.
    pub keeps_each_score: bool,
}

pub struct ScoredPair {
    /// A frame of the first input, and its partner in the second.
    pub numbers: [usize; 2],
    pub score: FrameScore,
}

#[derive(Default)]
pub struct CompareResult {
    pub totals: Totals,
    pub pairs: Vec<ScoredPair>,
    pub damaged: [Vec<usize>; 2],
    /// What someone who reads the scores should know about how they were taken.
    pub notes: Vec<String>,
}

/// A pair that is ready to be scored, and what remains of the list after it.
type Fetched<'a> = ([usize; 2], [Frame; 2], Remaining<'a>);

impl<'a> CompareJob<'a> {
    /// `on_pair` is called after each pair.
    pub fn run(&self, device: &mut Device, on_pair: impl Fn() + Sync) -> Result<CompareResult> {
        let mut result = CompareResult::default();
        // A thread that waits for a pipe's next frame would hold an error back until the writer goes on.
        let threads = if self.sources.into_iter().any(Source::is_pipe) { 1 } else { SCORING_THREADS };
        device.run(self.list, |device, remaining| {
            let (mut reader, mut unread) = (PairReader::new(self.sources, self.pairing, device, 2), *remaining);
            process_in_order(
                threads,
                iter::from_fn(|| self.fetch_next(&mut reader, &mut unread).transpose()),
                || Ok((device.stream()?, Comparer::default())),
                |(stream, comparer), fetched| Ok((self.score(comparer, stream.as_ref(), &fetched)?, fetched)),
                |_, (score, (numbers, frames, after))| {
                    self.record(&mut result, ScoredPair { numbers, score }, &frames);
                    *remaining = after;
                    on_pair();
                    Ok(())
                },
            )?;
            device.release(reader);
            Ok(())
        })?;
        let [a, b] = self.sources;
        a.require_unchanged()?;
        b.require_unchanged()?;
        if result.totals.frames == 0 {
            let (a, b) = (a.name(), b.name());
            return Err(Error::Invalid(format!("no frames of {a} and {b} pair up; check --frame-offset")));
        }
        Ok(result)
    }

    fn fetch_next(&self, reader: &mut PairReader, unread: &mut Remaining<'a>) -> Result<Option<Fetched<'a>>> {
        let [a, b] = self.sources;
        while let Some(number) = unread.pop(|number| a.has_frame(number))? {
            a.require_frame(number)?;
            match self.pairing.await_partner(number, a, b)? {
                Partner::Frame(partner) => {
                    let frames = reader.read([number, partner], unread.upcoming())?;
                    return Ok(Some(([number, partner], self.turning.apply(frames.each_ref()), *unread)));
                }
                _ if !self.list.is_open() => {
                    let cause = format!("it has no frame to go with frame {number} of {}", a.name());
                    return Err(Error::input(b.path(), cause));
                }
                Partner::Before => {}
                Partner::After | Partner::NotYetKnown => break,
            }
        }
        Ok(None)
    }

    fn score(&self, comparer: &mut Comparer, stream: Option<&Stream>, fetched: &Fetched<'_>) -> Result<FrameScore> {
        let ([number, _], [a, b], _) = fetched;
        comparer.always_as_rgb = self.always_as_rgb;
        comparer.score(stream, (a, &self.colors[0]), (b, &self.colors[1])).map_err(|error| match error {
            Error::Invalid(cause) => {
                let [a, b] = self.sources.map(Source::name);
                Error::Invalid(format!("{a} and {b}, frame {number}: {cause}"))
            }
            other => other,
        })
    }

    fn record(&self, result: &mut CompareResult, pair: ScoredPair, frames: &[Frame; 2]) {
        for note in caveats((&frames[0], &self.colors[0]), (&frames[1], &self.colors[1]), self.always_as_rgb) {
            if !result.notes.contains(&note) {
                result.notes.push(note);
            }
        }
        for ((damaged, frame), number) in result.damaged.iter_mut().zip(frames).zip(pair.numbers) {
            if frame.info.is_damaged && damaged.last() != Some(&number) {
                damaged.push(number);
            }
        }
        result.totals.add(pair.numbers[0], &pair.score);
        if self.keeps_each_score {
            result.pairs.push(pair);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::pairing::PairBy;
    use crate::decode::Choices;
    use crate::decode::simulated::{Card, counting_clip};

    #[test]
    fn each_pair_is_scored_once_when_the_gpu_fails_midway() {
        let [(_a_folder, a), (_b_folder, b)] = [counting_clip(150, 20), counting_clip(153, 37)];
        let card = Card { fault: Some((77, || Error::Gpu("lost".into()))), ..Card::default() };
        let (mut device, _) = card.plug_in(Choices::default());
        let job = CompareJob {
            sources: [&a, &b],
            colors: Default::default(),
            list: &FrameList::all(),
            pairing: Pairing { by: PairBy::Number, offset: 3, repeats_still: false },
            turning: Turning::Own,
            always_as_rgb: false,
            keeps_each_score: true,
        };
        let result = job.run(&mut device, || ()).unwrap();
        assert_eq!(device.fallback(), Some("lost"));
        assert!(result.pairs.iter().map(|pair| pair.numbers).eq((0..150).map(|number| [number, number + 3])));
        assert!(result.pairs.iter().all(|pair| pair.score.planes[0].squared_error == 32 * 32 * 3 * 3));
    }
}
