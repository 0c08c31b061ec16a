//! Finds the row pitch as a lag at which the samples nearly repeat: a dip in their average magnitude difference
//! function.

use super::content_sample::PROBE_BYTES;
use super::roughness::Roughness;
use crate::media::format::Word;

/// More runs than this take longer and find no better pitch.
const RUNS: usize = 160;
/// This many samples of each run are compared.
const RUN_SAMPLES: usize = PROBE_BYTES / 2;
/// A dip must be the minimum within this many samples on both sides. It is a whole number of pixels in every format.
const NEARBY: usize = 12;
const DIPS: usize = 4;

/// Returns likely pitches of the first plane, in bytes and up to `max_pitch`. The likeliest comes first.
pub fn find(roughness: &Roughness, max_pitch: usize) -> Vec<usize> {
    let storage = roughness.storage;
    let curve = difference_curve(&roughness.textured_runs(), storage.samples(max_pitch));
    let is_dip = |&lag: &usize| {
        let (before, after) = (&curve[lag - NEARBY..lag], &curve[lag + 1..=lag + NEARBY]);
        before.iter().all(|&other| other > curve[lag]) && after.iter().all(|&other| other >= curve[lag])
    };
    let mut dips: Vec<_> = (NEARBY + 4..curve.len().saturating_sub(NEARBY)).filter(is_dip).collect();
    // A dip is measured against its surroundings, because any short lag has a small difference.
    let depth = |lag: usize| {
        let aside = (lag / 8).next_multiple_of(NEARBY);
        curve[lag - aside].min(*curve.get(lag + aside).unwrap_or(&f32::MAX)) - curve[lag]
    };
    dips.sort_by(|&a, &b| depth(b).total_cmp(&depth(a)));
    dips.truncate(DIPS);
    // The deepest dip may be two rows of an interlaced picture, or a chroma row, or just beside the pitch if most edges
    // slant. In graphics with vertical edges, every multiple of the pitch is equally deep.
    let mut lags = dips.clone();
    if let Some(&best) = dips.first() {
        lags.extend([best * 2, best - 1, best + 1, best - 2, best + 2]);
        let parts = (2..=best / (NEARBY + 4)).filter(|parts| best % parts == 0).map(|parts| best / parts);
        let mut fractions: Vec<_> = parts.filter(|&lag| depth(lag) > depth(best) / 3.0).collect();
        fractions.reverse();
        lags.extend(fractions.into_iter().take(DIPS));
    }
    let mut pitches = Vec::new();
    for lag in lags {
        let pitch = if storage.word == Word::U32Le { lag / 3 * 4 } else { lag * storage.word.bytes() };
        if !pitches.contains(&pitch) {
            pitches.push(pitch);
        }
    }
    pitches
}

/// For each lag below `lags`, measures how much the runs differ from the samples that many places later.
fn difference_curve(runs: &[&[u8]], lags: usize) -> Vec<f32> {
    let runs: Vec<_> = runs.iter().filter(|run| run.len() >= lags + RUN_SAMPLES).collect();
    let mut curve = vec![0.0; lags];
    let mut sums = vec![0u16; lags];
    for run in runs.iter().step_by(runs.len().div_ceil(RUNS).max(1)) {
        sums.fill(0);
        for (at, &sample) in run[..RUN_SAMPLES].iter().enumerate() {
            for (sum, &later) in sums.iter_mut().zip(&run[at..]) {
                // The sum cannot overflow. `wrapping_add` lets the loop be vectorised even with overflow checks on.
                *sum = sum.wrapping_add(sample.abs_diff(later).into());
            }
        }
        // The square root keeps a few detailed runs from dominating the rest.
        curve.iter_mut().zip(&sums).for_each(|(total, &sum)| *total += f32::from(sum).sqrt());
    }
    curve
}
