//! How rough a file looks under a reading: about the bits it would take to tell each sample from its neighbours.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::excerpt::{Excerpt, PROBE_BYTES};
use super::storage::Storage;
use crate::media::format::{Layout, Model, Packing, PixelFormat, Word};

/// The farthest that the next sample of a component is, in samples.
const MAX_STEP: usize = 4;

/// What it costs to put a difference down to dither, so that a row length that needs no excuse still wins.
const DITHER_MARGIN: f32 = 0.03;

/// A logarithm, so that a few edges do not outweigh wide smooth areas.
static BITS: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|change| (0.4 + change as f32).log2().max(0.0)));

/// The mean cost of the differences between samples of `a` and `b`, as far as both go.
pub fn bits<'a>(a: impl IntoIterator<Item = &'a u8>, b: impl IntoIterator<Item = &'a u8>) -> f32 {
    let table = &*BITS;
    mean(a.into_iter().zip(b).map(|(a, b)| table[usize::from(a.abs_diff(*b))]))
}

/// 0 for no values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0u32), |(sum, count), value| (sum + value, count.wrapping_add(1)));
    sum / count.max(1) as f32
}

struct Probe {
    position: u64,
    window: usize,
    /// Where it starts among its window's samples.
    start: usize,
    /// The cost along the row, for each step from 1, for the even samples and the odd ones.
    across: [[f32; 2]; MAX_STEP],
    /// Most samples equal the next, as in grey RGB.
    is_repetitive: bool,
    /// It wavers up and down by small amounts, as neither drawings nor noise do.
    has_grain: bool,
}

/// An excerpt as 8-bit samples. A probe's cost depends only on the kind of plane it falls in, so it is worked out
/// once, and trying one more height costs next to nothing.
pub struct Roughness {
    pub storage: Storage,
    windows: Vec<Vec<u8>>,
    probes: Vec<Probe>,
    /// By pitch, each probe's cost from one row to the next.
    down: HashMap<usize, Vec<f32>>,
}

impl Roughness {
    pub fn new(excerpt: &Excerpt, storage: Storage) -> Self {
        let windows: Vec<_> = excerpt.windows.iter().map(|window| storage.coarse(&window.bytes)).collect();
        let mut probes = Vec::new();
        for (index, window) in excerpt.windows.iter().enumerate() {
            for &at in &window.probes {
                let start = storage.samples(at);
                let samples = &windows[index][start..][..storage.samples(PROBE_BYTES)];
                let cost = |step: usize, from: usize| {
                    bits(
                        samples[MAX_STEP + from..].iter().step_by(2),
                        samples[MAX_STEP + from - step..].iter().step_by(2),
                    )
                };
                let count = |step: usize, is_counted: fn(i16) -> bool| {
                    samples
                        .iter()
                        .zip(&samples[step..])
                        .filter(|&(&a, &b)| is_counted(i16::from(a) - i16::from(b)))
                        .count()
                };
                let wavers =
                    |step| count(step, |d| (1..=8).contains(&d)).min(count(step, |d| (-8..0).contains(&d))) >= 3;
                let is_smooth = |step| count(step, |change| change.abs() <= 8) * 3 > samples.len();
                let mut across = std::array::from_fn(|step| [0, 1].map(|parity| cost(step + 1, parity)));
                // Dither makes every second sample more alike than neighbours are, as if two components alternated.
                if count(1, |change| change.abs() > 2) == 0 {
                    across[0] = across.into_iter().min_by(|a: &[f32; 2], b| a[0].total_cmp(&b[0])).unwrap_or_default();
                }
                probes.push(Probe {
                    position: window.position + at as u64,
                    window: index,
                    start,
                    across,
                    is_repetitive: count(1, |change| change == 0) * 8 >= samples.len() * 5,
                    has_grain: wavers(3) && wavers(4) && (1..=MAX_STEP).any(is_smooth),
                });
            }
        }
        Self { storage, windows, probes, down: HashMap::new() }
    }

    /// Whether the content looks photographed, not drawn. Only then does smoother mean likelier.
    pub fn is_photographic(&self) -> bool {
        self.probes.iter().filter(|probe| probe.has_grain).count() * 4 > self.probes.len()
    }

    /// For each probe that is not of one colour, the samples from its start to the end of its window.
    pub fn busy_runs(&self) -> Vec<&[u8]> {
        let is_busy = |probe: &&Probe| probe.across[2..].iter().all(|costs| costs[0] + costs[1] > 0.0);
        self.probes.iter().filter(is_busy).map(|probe| &self.windows[probe.window][probe.start..]).collect()
    }

    fn measure_down(&mut self, pitch: usize) {
        let (length, lag) = (self.storage.samples(PROBE_BYTES), self.storage.samples(pitch));
        let cost = |probe: &Probe| {
            let samples = &self.windows[probe.window][probe.start..];
            // With no row below, this probe must not favour any pitch by much.
            let unknown = probe.across.iter().map(|costs| costs[0].max(costs[1])).fold(f32::MAX, f32::min);
            let Some(below) = samples.get(lag..lag + length) else { return unknown };
            // Dither makes every second row more alike too.
            let is_faint = samples.iter().zip(below).all(|(a, b)| a.abs_diff(*b) <= 1);
            let further = samples.get(2 * lag..2 * lag + length).filter(|_| is_faint);
            further.map_or(f32::MAX, |further| bits(samples, further) + DITHER_MARGIN).min(bits(samples, below))
        };
        self.down.entry(pitch).or_insert_with(|| self.probes.iter().map(cost).collect());
    }

    /// The mean cost of a sample if frames of `layout` follow each other from byte `offset`.
    pub fn cost(&mut self, layout: &Layout, offset: u64) -> f32 {
        layout.pitches().iter().for_each(|&pitch| self.measure_down(pitch));
        let format = layout.format();
        let planes: Vec<_> = (layout.pitches().iter().enumerate())
            .map(|(plane, pitch)| (layout.plane(plane).end as u64, steps(format, plane), &self.down[pitch]))
            .collect();
        let frame_bytes = layout.frame_bytes() as u64;
        mean(self.probes.iter().enumerate().map(|(index, probe)| {
            let within = probe.position.saturating_sub(offset) % frame_bytes;
            let (_, steps, down) = planes.iter().find(|plane| within < plane.0).expect("the planes fill the frame");
            let along = |[even, odd]: [usize; 2]| (probe.across[even - 1][0] + probe.across[odd - 1][1]) / 2.0;
            let may_be_grey = format.model == Model::Rgb && probe.is_repetitive;
            let across = if may_be_grey { along(*steps).min(along([1, 1])) } else { along(*steps) };
            (sharpened(across) + sharpened(down[index])) / 2.0
        }))
    }

    /// From 0 to 1: how clearly a plane has two rows side by side, which shows in half its pitch being smoother.
    /// Smooth chroma costs so little either way that only the ratio tells.
    pub fn doubling(&mut self, layout: &Layout, offset: u64) -> f32 {
        let mut worst = 0.0_f32;
        for (plane, &pitch) in layout.pitches().iter().enumerate() {
            // Any shorter distance is smoother where the picture changes only downward.
            let [whole, half, shorter] = [pitch, pitch / 2, pitch / 32 * 12].map(|pitch| {
                self.measure_down(pitch);
                let within =
                    |probe: &Probe| (probe.position.saturating_sub(offset) % layout.frame_bytes() as u64) as usize;
                let costs = self.probes.iter().zip(&self.down[&pitch]);
                mean(costs.filter(|(probe, _)| layout.plane(plane).contains(&within(probe))).map(|(_, &cost)| cost))
            });
            worst = worst.max((whole.min(shorter) - half) / (whole + 0.02) / 0.2);
        }
        worst.min(1.0)
    }

    /// The mean cost between samples `pitch` bytes apart.
    pub fn cost_down(&mut self, pitch: usize) -> f32 {
        self.measure_down(pitch);
        mean(self.down[&pitch].iter().copied())
    }

    /// How much more alike samples are at a distance of `pitch` bytes than at unrelated distances, in bits.
    /// Next to nothing for flat pictures and noise, in which no row length can be seen.
    pub fn gain(&mut self, pitch: usize) -> f32 {
        // A whole number of pixels from `pitch`, so that the same components meet.
        let shift = (pitch / 8).next_multiple_of(48);
        self.cost_down(pitch + shift).min(self.cost_down(pitch.abs_diff(shift).max(1))) - self.cost_down(pitch)
    }
}

/// How many samples on the same component comes again in `plane`, from an even sample and from an odd one.
fn steps(format: PixelFormat, plane: usize) -> [usize; 2] {
    let unit = match (format.packing, format.word) {
        (Packing::V210, _) => 1,
        (_, Word::U32Le) => return [3, 3],
        (_, word) => word.bytes(),
    };
    let residents = || format.stored().map(|(_, component)| component).filter(|c| usize::from(c.plane) == plane);
    [0, 1].map(|parity| {
        let resident = residents().find(|component| usize::from(component.offset) / unit % 2 == parity);
        resident.or(residents().next()).map_or(1, |component| usize::from(component.step) / unit)
    })
}

/// Makes more of the differences between small costs, as a code that adapts to smooth areas would.
fn sharpened(cost: f32) -> f32 {
    cost + cost / (cost + 0.25)
}
