//! Row lengths, found as the distances at which the samples nearly repeat.

use super::excerpt::PROBE_BYTES;
use super::roughness::Roughness;
use crate::media::format::Word;

/// More runs find no better pitch, and take longer.
const RUNS: usize = 160;
/// Samples that are compared in each run.
const RUN_SAMPLES: usize = PROBE_BYTES / 2;
/// A whole number of pixels in every format, in samples. A dip must be the lowest point this far to both sides.
const NEARBY: usize = 12;
const DIPS: usize = 4;

/// Likely distances from row to row of a first plane, in bytes and up to `reach`. The likeliest comes first.
pub fn find(roughness: &Roughness, reach: usize) -> Vec<usize> {
    let storage = roughness.storage;
    let curve = unlikeness(&roughness.busy_runs(), storage.samples(reach));
    let is_dip = |&lag: &usize| {
        let (before, after) = (&curve[lag - NEARBY..lag], &curve[lag + 1..=lag + NEARBY]);
        before.iter().all(|&other| other > curve[lag]) && after.iter().all(|&other| other >= curve[lag])
    };
    let mut dips: Vec<_> = (NEARBY + 4..curve.len().saturating_sub(NEARBY)).filter(is_dip).collect();
    // Depth below the surroundings, because short distances are alike for being short.
    let depth = |lag: usize| {
        let aside = (lag / 8).next_multiple_of(NEARBY);
        curve[lag - aside].min(*curve.get(lag + aside).unwrap_or(&f32::MAX)) - curve[lag]
    };
    dips.sort_by(|&a, &b| depth(b).total_cmp(&depth(a)));
    dips.truncate(DIPS);
    // The deepest may be two rows of an interlaced picture, or a chroma row, or just beside the pitch where most
    // edges slant. In a drawing with upright edges, every multiple is as deep.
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

/// For each distance below `lags`, how much the runs differ from what follows them at that distance.
fn unlikeness(runs: &[&[u8]], lags: usize) -> Vec<f32> {
    let runs: Vec<_> = runs.iter().filter(|run| run.len() >= lags + RUN_SAMPLES).collect();
    let (mut curve, mut sums) = (vec![0.0; lags], vec![0u16; lags]);
    for run in runs.iter().step_by(runs.len().div_ceil(RUNS).max(1)) {
        sums.fill(0);
        for (at, &sample) in run[..RUN_SAMPLES].iter().enumerate() {
            for (sum, &later) in sums.iter_mut().zip(&run[at..]) {
                // It cannot wrap; saying so lets the loop be vectorised in every build.
                *sum = sum.wrapping_add(sample.abs_diff(later).into());
            }
        }
        // The root keeps a few busy runs from drowning the rest.
        curve.iter_mut().zip(&sums).for_each(|(total, &sum)| *total += f32::from(sum).sqrt());
    }
    curve
}
