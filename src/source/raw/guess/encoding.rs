//! Recognises the samples that are not plain integers: floats, MIPI packing and short RGB.

use super::roughness::{distance, mean};
use super::structure::correlation;
use crate::media::format::{Packing, PixelFormat, Word};

/// Nearly every float of a picture is zero or has such a magnitude, whether white is 1 or 255 or it is normalised.
const USUAL_MAGNITUDES: std::ops::RangeInclusive<f32> = 1e-4..=400.0;
const USUAL_SHARE: f32 = 0.93;
/// A picture has more distinct values than this. Fewer can look like anything.
const FEWEST_VALUES: usize = 16;

fn distinct(values: impl Iterator<Item = u32>) -> usize {
    values.collect::<std::collections::HashSet<_>>().len()
}

fn share<T>(items: &[T], holds: impl Fn(&T) -> bool) -> f32 {
    mean(items.iter().map(|item| f32::from(holds(item))))
}

/// `named` is the word that the file's name mentions, which needs less proof.
pub fn floats(probes: &[&[u8]], named: Option<Word>) -> Option<Word> {
    let holds = |word: &Word| {
        let words = probes.iter().flat_map(|probe| probe.chunks_exact(word.bytes()));
        let mut values: Vec<f32> = words.map(|bytes| f32::from_bits(word.load(bytes))).collect();
        // Fill and NaN say nothing either way, but a picture is not all of them.
        let count = values.len();
        values.retain(|value| *value != 0.0 && value.is_finite());
        if values.len() * 8 <= count || share(&values, |value| USUAL_MAGNITUDES.contains(&value.abs())) < USUAL_SHARE {
            return false;
        }
        named == Some(*word)
            || match word.bytes() {
                2 => are_halves(probes, &mut values),
                // Bytes or 16-bit words of a dark picture pass for floats too, but are then as dark in every place.
                bytes => {
                    !has_lanes_alike(probes, bytes / 2)
                        || distinct(values.iter().map(|value| value.to_bits())) <= 2
                            && bytes == 4
                            && values.contains(&1.0)
                }
            }
    };
    named.into_iter().chain([Word::F32Le, Word::F64Le, Word::F16Le]).find(holds)
}

/// Whether bytes `lag` apart are mostly near each other, as those within a float are not.
fn has_lanes_alike(probes: &[&[u8]], lag: usize) -> bool {
    let tops = probes.iter().flat_map(|probe| probe.chunks_exact(2 * lag));
    let pairs: Vec<_> = tops.map(|word| (word[lag - 1], word[2 * lag - 1])).filter(|&pair| pair != (0, 0)).collect();
    share(&pairs, |(first, second)| first.abs_diff(*second) <= 8) > 0.6
}

/// Any 16-bit integers from 1,700 to 24,000 are usual as halves. But a picture of halves ends at white, and crowds into
/// the two or three octaves below it.
fn are_halves(probes: &[&[u8]], values: &mut [f32]) -> bool {
    let low_bytes = probes.iter().flat_map(|probe| probe.iter().step_by(2));
    let has_fraction = distinct(low_bytes.clone().map(|&byte| u32::from(byte / 16))) >= 12;
    let has_negatives = share(values, |value| *value < 0.0) > 0.02;
    for value in &mut *values {
        *value = value.abs();
    }
    values.sort_by(f32::total_cmp);
    let [median, highest] = [50, 99].map(|percent| values[values.len() * percent / 100]);
    let white = if has_negatives {
        4.0
    } else if highest > 1.25 {
        280.0
    } else {
        1.25
    };
    // The chroma of 14-bit video is 1/128 as a half.
    let is_chroma = share(values, |value| (0.004..0.016).contains(value)) > 0.2;
    has_fraction && !is_chroma && highest <= white && median >= white / 24.0
}

/// Returns the depth, if the samples are packed as MIPI CSI-2 packs them.
pub fn mipi_depth(probes: &[&[u8]]) -> Option<u8> {
    let textured: Vec<_> = probes.iter().filter(|probe| distinct(probe.iter().map(|&byte| byte.into())) > 6).collect();
    // Padded rows move the groups, so each probe is tried at every phase.
    let holds = |samples: usize| {
        let is_packed = |probe: &&&[u8]| (0..=samples).any(|phase| has_low_bits_last(&probe[phase..], samples));
        textured.len() >= FEWEST_VALUES && share(&textured, is_packed) > 0.6
    };
    [(4, 10), (2, 12)].into_iter().find(|&(samples, _)| holds(samples)).map(|(_, depth)| depth)
}

/// Whether `bytes` are groups of this many smooth samples of two colours, and one byte that is unlike them: noise, a
/// constant, or their high bits again, as it is when 8-bit samples were scaled up.
fn has_low_bits_last(bytes: &[u8], samples: usize) -> bool {
    let groups: Vec<_> = bytes.chunks_exact(samples + 1).collect();
    let change = |values: &[u8], lag: usize| distance(values, &values[lag..]);
    let high: Vec<u8> = groups.iter().flat_map(|group| &group[..samples]).copied().collect();
    let low: Vec<u8> = groups.iter().map(|group| group[samples]).collect();
    let bits = 8 / samples;
    let repeats_high_bits = |group: &&[u8]| {
        (0..samples)
            .all(|at| (group[samples] >> (at * bits) & ((1 << bits) - 1)).abs_diff(group[at] >> (8 - bits)) <= 1)
    };
    let is_noise = change(&low, 1) > 12.0 + 3.0 * change(&high, 2);
    let is_repeated = groups.iter().all(repeats_high_bits);
    // Two nibbles do not match by chance, even where the byte is as bright as the samples.
    if is_repeated && samples == 2 {
        return true;
    }
    let is_unlike = is_noise || is_repeated || low.iter().all(|&byte| byte == 0);
    // Without the gaps, bytes of one colour are an even distance apart, and much nearer to each other.
    is_unlike && change(&high, 2) * 2.0 < [1, 2, 4].map(|lag| change(bytes, lag)).into_iter().fold(f32::MAX, f32::min)
}

/// Returns the format of 16-bit RGB in which all three fields are smooth and follow each other, if there is one.
pub fn short_rgb(probes: &[&[u8]]) -> Option<PixelFormat> {
    /// Over this many pixels, the changes of a picture outweigh its noise.
    const LAG: usize = 12;
    // A word of two equal bytes is black, white or a pair of 8-bit samples. Its fields would follow each other too.
    let unequal = |probe: &&[u8]| probe.chunks_exact(2).filter(|word| word[0] != word[1]).flatten().copied().collect();
    let probes: Vec<Vec<u8>> = probes.iter().map(unequal).filter(|bytes: &Vec<u8>| bytes.len() > 4 * LAG).collect();
    let likeness = |format: PixelFormat| {
        let rows = [0, 1, 2].map(|index| {
            let row = |probe: &Vec<u8>| (0..probe.len() / 2).map(|x| format.read(probe, index, x) as u8).collect();
            probes.iter().map(row).collect::<Vec<Vec<u8>>>()
        });
        let changes = |index: usize, lag: usize| -> Vec<u8> {
            let of_row =
                |row: &Vec<u8>| Vec::from_iter(row.iter().zip(&row[lag..]).map(|(&a, &b)| 128 + a / 2 - b / 2));
            rows[index].iter().flat_map(of_row).collect()
        };
        let is_smooth = |index| mean(changes(index, 1).iter().map(|change| f32::from(change.abs_diff(128)))) < 10.0;
        let is_varied = |index: usize| distinct(rows[index].iter().flatten().map(|&code| code.into())) > 5;
        let [green, blue, red] = [0, 1, 2].map(|index| changes(index, LAG));
        let least = correlation(&green, &blue).min(correlation(&green, &red));
        (least > 0.35 && (0..3).all(|index| is_smooth(index) && is_varied(index))).then_some(least)
    };
    let is_short = |format: &PixelFormat| {
        matches!(format.packing, Packing::Bits(_)) && format.name().starts_with("rgb") && format.word.bytes() == 2
    };
    let scored = PixelFormat::all().filter(is_short).filter_map(|format| Some((likeness(format)?, format)));
    // A layout that leaves bits out fits whenever one that uses them does, so the earlier row needs to be only nearly as good.
    scored.reduce(|best, next| if next.0 > best.0 + 0.1 { next } else { best }).map(|(_, format)| format)
}
