//! Finds the candidates for a file and ranks them. A candidate's total is its roughness plus its prior plus its
//! structure penalty, all in bits per sample. The lowest total wins.

use std::collections::HashSet;
use std::io;

use super::candidate::{Candidate, CandidateView, period};
use super::candidate_list::CandidateList;
use super::content_sample::ContentSample;
use super::input::GuessInput;
use super::prior::{FormatList, Prior};
use super::roughness::Roughness;
use super::storage::{SampleStorage, StorageEstimate};
use super::{pitch, placement, structure};

const DOUBLED_ROWS: f32 = 0.2;
/// A placement that was found has already beaten the other candidates, by a measure of its own.
const PLACED_LEAD: f32 = 1.0;
/// If the best candidate has a higher structure penalty, the search widens to layouts that do not fill the file.
const MAX_TRUSTED_PENALTY: f32 = 0.07;

/// The structure check reads from the file, so few candidates get it: those near the lead, and enough for runners-up.
const STRUCTURE_CHECKS: std::ops::Range<usize> = 8..48;
const NEAR_THE_LEAD: f32 = 0.2;

#[derive(Clone, Copy)]
pub struct ScoredCandidate {
    pub candidate: Candidate,
    pub total: f32,
    /// The part of the total that comes from the structure check.
    structure_penalty: f32,
}

pub struct Ranking {
    /// The best candidate comes first. Each has at least one whole frame.
    pub candidates: Vec<ScoredCandidate>,
    pub is_photographic: bool,
    /// The [`Roughness::gain`] of the best candidate's pitch, in bits.
    pub row_gain: f32,
}

pub fn rank(input: &GuessInput<'_>) -> io::Result<Ranking> {
    let GuessInput { content, options, hints, fixed_size } = *input;
    let content_sample = ContentSample::read(content)?;
    let formats = FormatList::new(input, StorageEstimate::of(&content_sample, hints.samples.float_word()));
    let each_format = || formats.all.iter().map(|&(format, _)| format);
    let mut roughness = Roughness::new(&content_sample, SampleStorage::of(formats.default_format()));
    let is_photographic = roughness.is_photographic();
    let prior = Prior::new(input, &formats, !is_photographic)?;
    let mut pitches =
        options.strides.first().map_or_else(|| pitch::find(&roughness, content_sample.max_pitch), |&given| vec![given]);
    pitches.retain(|pitch| (1..=content_sample.max_pitch).contains(pitch));
    pitches.sort_by(|&a, &b| roughness.vertical_cost(a).total_cmp(&roughness.vertical_cost(b)).then(a.cmp(&b)));

    let mut list = CandidateList::new(options, content.length);
    // A mosaic's rows are alike in pairs, so the pitches that were found may be twice its own.
    let halves =
        pitches.iter().filter(|pitch| pitch.is_multiple_of(2) && options.strides.is_empty()).map(|pitch| pitch / 2);
    let of_mosaic: Vec<_> = halves.chain(pitches.iter().copied()).collect();
    let pitches_of = |format| if period(format) == 2 { &of_mosaic } else { &pitches };
    for format in each_format() {
        let pitches = pitches_of(format);
        for size in input.stated_sizes() {
            list.add_stated(format, size, hints, pitches);
        }
        if fixed_size.is_none() {
            for &pitch in pitches {
                list.add_fitting(format, pitch);
            }
            list.add_usual(format);
        }
    }
    let mut candidates = score(input, &list.candidates, &prior, &mut roughness)?;

    // The file may be truncated or have a header, in which case its length says nothing about the frame size.
    if fixed_size.is_none() && candidates.first().is_none_or(|best| best.structure_penalty > MAX_TRUSTED_PENALTY) {
        for &pitch in pitches.iter().take(2) {
            let heights = structure::abrupt_rows(content, roughness.storage, pitch)?;
            for format in each_format() {
                list.add_unfitting(format, pitch, &heights);
            }
        }
        if list.candidates.is_empty() {
            list.add_last_resort(formats.default_format());
        }
        candidates = score(input, &list.candidates, &prior, &mut roughness)?;
    }
    let incumbent = candidates.first().map(|best| best.candidate);
    let placed = placement::find(input, &formats, &mut roughness, &of_mosaic, incumbent)?;
    if let Some(&(_, least)) = placed.first() {
        let head_start = candidates.first().map_or(0.0, |best| best.total) - least - PLACED_LEAD;
        let scored =
            |(candidate, total)| ScoredCandidate { candidate, total: total + head_start, structure_penalty: 0.0 };
        candidates.splice(..0, placed.into_iter().map(scored));
    }
    let row_gain = candidates.first().map(|best| best.candidate);
    let row_gain = row_gain.map_or(0.0, |best| roughness.gain(best.layout.pitches()[0] * period(best.format())));
    Ok(Ranking { candidates, is_photographic, row_gain })
}

fn score(
    input: &GuessInput<'_>,
    candidates: &[Candidate],
    prior: &Prior<'_>,
    roughness: &mut Roughness,
) -> io::Result<Vec<ScoredCandidate>> {
    let mut seen = HashSet::new();
    let mut waiting: Vec<_> = (candidates.iter())
        .filter(|candidate| seen.insert((candidate.options(input.options).to_string(), candidate.offset)))
        .map(|candidate| (*candidate, roughness.cost(candidate) + prior.of(candidate)))
        .collect();
    waiting.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut ranked = Vec::new();
    let mut lead = f32::MAX;
    for (candidate, base_cost) in waiting.into_iter().take(STRUCTURE_CHECKS.end) {
        if ranked.len() >= STRUCTURE_CHECKS.start && base_cost > lead + NEAR_THE_LEAD {
            break;
        }
        let structure_penalty = structure::penalty(CandidateView { content: input.content, candidate })?
            + DOUBLED_ROWS * roughness.doubling(&candidate);
        ranked.push(ScoredCandidate { candidate, total: base_cost + structure_penalty, structure_penalty });
        lead = lead.min(base_cost + structure_penalty);
    }
    ranked.sort_by(|a, b| a.total.total_cmp(&b.total));
    Ok(ranked)
}
