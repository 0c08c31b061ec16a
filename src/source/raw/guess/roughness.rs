//! Measures roughness under a candidate: about the number of bits needed to code each sample from its neighbours.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::candidate::{Candidate, period};
use super::content_sample::{ContentSample, PROBE_BYTES};
use super::storage::SampleStorage;
use crate::media::format::{Model, Packing, PixelFormat, Word};

/// Consecutive samples of one component are at most this many samples apart.
const MAX_STEP: usize = 4;

/// Explaining a difference as dither costs this much, so that a pitch that matches without dither still wins.
const DITHER_MARGIN: f32 = 0.03;

/// The cost of a difference is logarithmic, so that a few edges do not outweigh wide smooth areas.
static BITS: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|change| (0.4 + change as f32).log2().max(0.0)));

/// The mean cost of the differences between `a` and `b`, up to the end of the shorter.
pub fn bits<'a>(a: impl IntoIterator<Item = &'a u8>, b: impl IntoIterator<Item = &'a u8>) -> f32 {
    let table = &*BITS;
    mean(a.into_iter().zip(b).map(|(a, b)| table[usize::from(a.abs_diff(*b))]))
}

/// The mean absolute difference.
pub fn distance(a: &[u8], b: &[u8]) -> f32 {
    mean(a.iter().zip(b).map(|(a, b)| f32::from(a.abs_diff(*b))))
}

/// The mean of no values is 0.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0u32), |(sum, count), value| (sum + value, count.wrapping_add(1)));
    sum / count.max(1) as f32
}

struct ProbeCosts {
    position: u64,
    window: usize,
    /// The index of the probe's first sample in its window.
    start: usize,
    /// The horizontal cost for each step from 1, separately for even and odd samples.
    horizontal: [[f32; 2]; MAX_STEP],
    /// Most samples equal the next, as in grey RGB.
    is_repetitive: bool,
    /// The samples go up and down by small amounts, which neither graphics nor noise do.
    has_grain: bool,
}

/// Holds a `ContentSample` at 8 bits. A probe's cost depends only on the kind of plane that it falls in, so it is
/// computed once, and trying one more height is nearly free.
pub struct Roughness {
    pub storage: SampleStorage,
    windows: Vec<Vec<u8>>,
    probes: Vec<ProbeCosts>,
    /// Caches each probe's vertical cost, by pitch.
    vertical: HashMap<usize, Vec<f32>>,
}

impl Roughness {
    pub fn new(content_sample: &ContentSample, storage: SampleStorage) -> Self {
        let windows: Vec<_> = content_sample.windows.iter().map(|window| storage.to_8_bit(&window.bytes)).collect();
        let mut probes = Vec::new();
        for (index, window) in content_sample.windows.iter().enumerate() {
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
                let oscillates =
                    |step| count(step, |d| (1..=8).contains(&d)).min(count(step, |d| (-8..0).contains(&d))) >= 3;
                let is_smooth = |step| count(step, |change| change.abs() <= 8) * 3 > samples.len();
                let mut horizontal = std::array::from_fn(|step| [0, 1].map(|parity| cost(step + 1, parity)));
                // Dither makes every second sample more alike than neighbours are, as if two components alternated.
                if count(1, |change| change.abs() > 2) == 0 {
                    horizontal[0] =
                        horizontal.into_iter().min_by(|a: &[f32; 2], b| a[0].total_cmp(&b[0])).unwrap_or_default();
                }
                probes.push(ProbeCosts {
                    position: window.position + at as u64,
                    window: index,
                    start,
                    horizontal,
                    is_repetitive: count(1, |change| change == 0) * 8 >= samples.len() * 5,
                    has_grain: oscillates(3) && oscillates(4) && (1..=MAX_STEP).any(is_smooth),
                });
            }
        }
        Self { storage, windows, probes, vertical: HashMap::new() }
    }

    /// Whether the content looks like camera footage and not like graphics. Only then is a smoother candidate likelier.
    pub fn is_photographic(&self) -> bool {
        self.probes.iter().filter(|probe| probe.has_grain).count() * 4 > self.probes.len()
    }

    /// Returns, for each probe that is not flat, the samples from its start to the end of its window.
    pub fn textured_runs(&self) -> Vec<&[u8]> {
        let is_textured = |probe: &&ProbeCosts| probe.horizontal[2..].iter().all(|costs| costs[0] + costs[1] > 0.0);
        self.probes.iter().filter(is_textured).map(|probe| &self.windows[probe.window][probe.start..]).collect()
    }

    fn measure_vertical(&mut self, pitch: usize) {
        let length = self.storage.samples(PROBE_BYTES);
        let lag = self.storage.samples(pitch);
        let cost = |probe: &ProbeCosts| {
            let samples = &self.windows[probe.window][probe.start..];
            // With no row below, this probe must not favour any pitch by much.
            let unknown = probe.horizontal.iter().map(|costs| costs[0].max(costs[1])).fold(f32::MAX, f32::min);
            let Some(below) = samples.get(lag..lag + length) else { return unknown };
            // Dither makes every second row more alike too.
            let is_faint = samples.iter().zip(below).all(|(a, b)| a.abs_diff(*b) <= 1);
            let further = samples.get(2 * lag..2 * lag + length).filter(|_| is_faint);
            further.map_or(f32::MAX, |further| bits(samples, further) + DITHER_MARGIN).min(bits(samples, below))
        };
        self.vertical.entry(pitch).or_insert_with(|| self.probes.iter().map(cost).collect());
    }

    /// The mean cost of a sample. Bytes between the planes count as the next plane's, or else as the last one's.
    pub fn cost(&mut self, &Candidate { ref layout, offset, spacing }: &Candidate) -> f32 {
        let format = layout.format();
        for &pitch in layout.pitches() {
            self.measure_vertical(pitch * period(format));
        }
        let planes: Vec<_> = (layout.pitches().iter().enumerate())
            .map(|(plane, pitch)| {
                (layout.plane(plane).end as u64, steps(format, plane), &self.vertical[&(pitch * period(format))])
            })
            .collect();
        mean(self.probes.iter().enumerate().map(|(index, probe)| {
            let within = probe.position.saturating_sub(offset) % spacing.stride;
            let (_, steps, vertical) =
                planes.iter().find(|plane| within < plane.0).unwrap_or(&planes[planes.len() - 1]);
            let along = |[even, odd]: [usize; 2]| (probe.horizontal[even - 1][0] + probe.horizontal[odd - 1][1]) / 2.0;
            let may_be_grey = format.model == Model::Rgb && probe.is_repetitive;
            let horizontal = if may_be_grey { along(*steps).min(along([1, 1])) } else { along(*steps) };
            (sharpened(horizontal) + sharpened(vertical[index])) / 2.0
        }))
    }

    /// Scores from 0 to 1 how clearly a plane has two rows side by side, in which case half its pitch is smoother.
    /// Smooth chroma costs so little either way that only the ratio of the costs is useful.
    pub fn doubling(&mut self, &Candidate { ref layout, offset, spacing }: &Candidate) -> f32 {
        let mut worst = 0.0_f32;
        for (plane, &pitch) in layout.pitches().iter().enumerate() {
            let pitch = pitch * period(layout.format());
            // Any shorter distance is smoother where the picture changes only downward.
            let [whole, half, shorter] = [pitch, pitch / 2, pitch / 32 * 12].map(|pitch| {
                self.measure_vertical(pitch);
                let within = |probe: &ProbeCosts| (probe.position.saturating_sub(offset) % spacing.stride) as usize;
                let costs = self.probes.iter().zip(&self.vertical[&pitch]);
                mean(costs.filter(|(probe, _)| layout.plane(plane).contains(&within(probe))).map(|(_, &cost)| cost))
            });
            worst = worst.max((whole.min(shorter) - half) / (whole + 0.02) / 0.2);
        }
        worst.min(1.0)
    }

    /// The mean cost between samples `pitch` bytes apart.
    pub fn vertical_cost(&mut self, pitch: usize) -> f32 {
        self.measure_vertical(pitch);
        mean(self.vertical[&pitch].iter().copied())
    }

    /// Measures in bits how much more alike samples are `pitch` bytes apart than at unrelated distances. The gain is
    /// near 0 for flat pictures and noise, in which no pitch can be detected.
    pub fn gain(&mut self, pitch: usize) -> f32 {
        // The shift is a whole number of pixels, so that samples of the same component are compared.
        let shift = (pitch / 8).next_multiple_of(48);
        self.vertical_cost(pitch + shift).min(self.vertical_cost(pitch.abs_diff(shift).max(1)))
            - self.vertical_cost(pitch)
    }
}

/// The distance in samples to the next sample of the same component in `plane`, from an even and from an odd sample.
fn steps(format: PixelFormat, plane: usize) -> [usize; 2] {
    let unit = match (format.packing, format.word) {
        _ if format.model == Model::Bayer => return [2, 2],
        (Packing::V210, _) => 1,
        (_, Word::U32Le) => return [3, 3],
        (_, word) => word.bytes(),
    };
    let components = || format.stored().map(|(_, component)| component).filter(|c| usize::from(c.plane) == plane);
    [0, 1].map(|parity| {
        let component = components().find(|component| usize::from(component.offset) / unit % 2 == parity);
        component.or(components().next()).map_or(1, |component| usize::from(component.step) / unit)
    })
}

/// Stretches the differences between small costs, as an entropy coder that adapts to smooth areas would.
fn sharpened(cost: f32) -> f32 {
    cost + cost / (cost + 0.25)
}
