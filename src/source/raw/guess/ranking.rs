//! Finds the readings of a file and puts them in order. A reading's total is its roughness, plus its prior, plus
//! what a closer look holds against it, all in bits a sample. The lowest wins.

use std::collections::HashSet;
use std::io;

use super::candidates::Candidates;
use super::excerpt::Excerpt;
use super::prior::{Formats, Prior};
use super::question::Question;
use super::reading::{Reading, View};
use super::roughness::Roughness;
use super::storage::{Storage, Survey};
use super::{pitch, structure};

const DOUBLED_ROWS: f32 = 0.2;
/// A reading that a closer look holds more than this against is not the last word.
const SOUND: f32 = 0.07;

/// The closer look reads from the file, so few readings get it: those near the lead, and enough for runners-up.
const CLOSER_LOOKS: std::ops::Range<usize> = 8..48;
const NEAR_THE_LEAD: f32 = 0.2;

#[derive(Clone, Copy)]
pub struct Ranked {
    pub reading: Reading,
    pub total: f32,
    /// The closer look's part of the total.
    faults: f32,
}

pub struct Ranking {
    /// The best first. Each has a whole frame.
    pub readings: Vec<Ranked>,
    pub is_photographic: bool,
    /// How clearly the best reading's rows show in the content, in bits.
    pub row_gain: f32,
}

pub fn rank(question: &Question<'_>) -> io::Result<Ranking> {
    let Question { content, options, hints, fixed_size } = *question;
    let excerpt = Excerpt::read(content)?;
    let formats = Formats::new(question, Survey::of(&excerpt));
    let each_format = || formats.all.iter().map(|&(format, _)| format);
    let mut roughness = Roughness::new(&excerpt, Storage::of(formats.plain()));
    let is_photographic = roughness.is_photographic();
    let prior = Prior::new(question, &formats, !is_photographic)?;
    let mut pitches =
        options.strides.first().map_or_else(|| pitch::find(&roughness, excerpt.reach), |&given| vec![given]);
    pitches.retain(|pitch| (1..=excerpt.reach).contains(pitch));
    pitches.sort_by(|&a, &b| roughness.cost_down(a).total_cmp(&roughness.cost_down(b)).then(a.cmp(&b)));

    let mut candidates = Candidates::new(options, content.length);
    for format in each_format() {
        question.stated_sizes().into_iter().for_each(|size| candidates.add_stated(format, size, hints, &pitches));
        if fixed_size.is_none() {
            pitches.iter().for_each(|&pitch| candidates.add_fitting(format, pitch));
            candidates.add_usual(format);
        }
    }
    let mut readings = judge(question, &candidates.readings, &prior, &mut roughness)?;

    // Perhaps the file was cut short or has a header, so that its length says nothing.
    if fixed_size.is_none() && readings.first().is_none_or(|best| best.faults > SOUND) {
        for &pitch in pitches.iter().take(2) {
            let heights = structure::abrupt_rows(content, roughness.storage, pitch)?;
            each_format().for_each(|format| candidates.add_unfitting(format, pitch, &heights));
        }
        if candidates.readings.is_empty() {
            candidates.add_last_resort(formats.plain());
        }
        readings = judge(question, &candidates.readings, &prior, &mut roughness)?;
    }
    let row_gain = readings.first().map_or(0.0, |best| roughness.gain(best.reading.layout.pitches()[0]));
    Ok(Ranking { readings, is_photographic, row_gain })
}

fn judge(
    question: &Question<'_>,
    readings: &[Reading],
    prior: &Prior<'_>,
    roughness: &mut Roughness,
) -> io::Result<Vec<Ranked>> {
    let mut seen = HashSet::new();
    let mut waiting: Vec<_> = (readings.iter())
        .filter(|reading| seen.insert((reading.options(question.options).to_string(), reading.offset)))
        .map(|reading| (*reading, roughness.cost(&reading.layout, reading.offset) + prior.of(reading)))
        .collect();
    waiting.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut ranked, mut lead) = (Vec::new(), f32::MAX);
    for (reading, first_look) in waiting.into_iter().take(CLOSER_LOOKS.end) {
        if ranked.len() >= CLOSER_LOOKS.start && first_look > lead + NEAR_THE_LEAD {
            break;
        }
        let faults = structure::penalty(View { content: question.content, reading })?
            + DOUBLED_ROWS * roughness.doubling(&reading.layout, reading.offset);
        ranked.push(Ranked { reading, total: first_look + faults, faults });
        lead = lead.min(first_look + faults);
    }
    ranked.sort_by(|a, b| a.total.total_cmp(&b.total));
    Ok(ranked)
}
