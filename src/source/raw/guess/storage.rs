//! Detects how single samples are stored: word size, byte order, depth and alignment. This needs no geometry.

use super::content_sample::{ContentSample, PROBE_BYTES};
use super::encoding;
use crate::media::format::{Model, Packing, PixelFormat, Word};

/// The storage locates the eight most significant bits of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleStorage {
    pub word: Word,
    /// One past the highest bit in use.
    pub top: u8,
    /// V210 counts as regular. Of short RGB only green is looked at, and `top` is its own.
    pub packing: Packing,
}

impl SampleStorage {
    const BYTES: Self = Self { word: Word::U8, top: 8, packing: Packing::Regular };
    const THREE_IN_A_WORD: Self = Self { word: Word::U32Le, top: 30, packing: Packing::Regular };

    pub fn of(format: PixelFormat) -> Self {
        let (word, packing, shift) = (format.word, format.packing, format.components[0].shift);
        match packing {
            _ if word == Word::U32Le => Self::THREE_IN_A_WORD,
            Packing::Bits([green, ..]) => Self { word, top: shift + green, packing },
            _ => Self { word, top: shift + format.depth, packing },
        }
    }

    /// The number of samples in `bytes` bytes.
    pub fn samples(self, bytes: usize) -> usize {
        bytes / self.word.bytes() * if self.word == Word::U32Le { 3 } else { 1 }
    }

    /// Reduces every sample to 8 bits, which is enough to measure roughness.
    pub fn to_8_bit(self, bytes: &[u8]) -> Vec<u8> {
        let words = bytes.chunks_exact(self.word.bytes()).map(|word| self.word.load(word));
        if let Packing::Bits([green, ..]) = self.packing {
            return words.map(|word| (word >> (self.top - green) << (8 - green)) as u8).collect();
        }
        let shift = self.top - 8;
        match self.word {
            Word::F16Le | Word::F16Be | Word::F32Le | Word::F32Be | Word::F64Le => {
                words.map(|bits| companded(f32::from_bits(bits))).collect()
            }
            // The byte of low bits in MIPI packing is as rough in every candidate.
            Word::U8 => bytes.to_vec(),
            Word::U16Le => bytes.as_chunks().0.iter().map(|&word| (u16::from_le_bytes(word) >> shift) as u8).collect(),
            Word::U16Be => bytes.as_chunks().0.iter().map(|&word| (u16::from_be_bytes(word) >> shift) as u8).collect(),
            Word::U32Le => (bytes.as_chunks().0.iter())
                .flat_map(|&word| [2, 12, 22].map(|shift| (u32::from_le_bytes(word) >> shift) as u8))
                .collect(),
        }
    }
}

/// The range of floats is unknown. On this scale a step of 1/255 of white is about one code, whether white is 1 or 255.
/// The result wraps round, which adds a few edges and does no other harm.
pub fn companded(value: f32) -> u8 {
    (120.0 * value.abs().mul_add(4.0, 1.0).log2().copysign(value)) as i32 as u8
}

/// The storage that the statistics of the bytes suggest.
#[derive(Clone, Copy, Debug)]
pub struct StorageEstimate {
    pub storage: SampleStorage,
    /// The number of significant bits. It is less than `storage.top` for MSB-aligned samples.
    pub depth: u8,
    /// The highest 16-bit word that was seen, in the byte order of `storage`.
    pub highest_word: u16,
    /// The content is varied enough to prove the storage.
    is_certain: bool,
    /// The bytes take many values, and neighbours are uncorrelated.
    pub is_noise: bool,
    is_varied: bool,
}

impl StorageEstimate {
    /// `named_float` is the word of the floats that the file's name mentions.
    pub fn of(content_sample: &ContentSample, named_float: Option<Word>) -> Self {
        let probes: Vec<_> = content_sample.probes().collect();
        let lane =
            |lane: usize, period| probes.iter().flat_map(move |probe| probe[lane..].iter().step_by(period).copied());
        let highest = |index, period| lane(index, period).max().unwrap_or(0);
        let bits_used = |index, period| lane(index, period).fold(0, |bits, byte| bits | byte);
        let change = |lag: usize| -> usize {
            probes
                .iter()
                .flat_map(|probe| (4..probe.len()).map(|at| usize::from(probe[at].abs_diff(probe[at - lag]))))
                .sum()
        };
        let mut seen = [false; 256];
        for byte in lane(0, 1) {
            seen[usize::from(byte)] = true;
        }
        let is_varied = seen.iter().filter(|&&is_seen| is_seen).count() > 16;
        let (adjacent, alternate) = (change(1), change(2));
        let is_noise = is_varied && (2..=4).all(|lag| change(lag) > 50 * probes.len() * PROBE_BYTES);
        let found = |storage: SampleStorage, depth, is_proved: bool| Self {
            storage,
            depth,
            highest_word: u16::from(highest(usize::from(storage.word != Word::U16Be), 2)) << 8,
            is_certain: is_varied && is_proved,
            is_noise,
            is_varied,
        };

        if let Some(word) = encoding::floats(&probes, named_float) {
            return Self {
                is_certain: true,
                is_noise: false,
                ..found(SampleStorage { word, ..words(1, 16) }, 16, true)
            };
        } else if let Some(depth) = encoding::mipi_depth(&probes) {
            return Self {
                is_noise: false,
                ..found(SampleStorage { word: Word::U8, top: depth, packing: Packing::Mipi }, depth, true)
            };
        } else if let Some(format) = encoding::short_rgb(&probes) {
            return Self { is_noise: false, ..found(SampleStorage::of(format), 8, true) };
        }
        let is_opaque = lane(3, 4).all(|byte| byte >= 192) && lane(3, 4).any(|byte| byte < 240) && is_varied;
        if lane(0, 2).eq(lane(1, 2)) {
            let is_widened = is_widened(&probes);
            return if is_widened { found(words(1, 16), 10, false) } else { found(SampleStorage::BYTES, 8, false) };
        } else if ((8..64).contains(&highest(3, 4)) || is_opaque)
            && highest(1, 4) >= 64
            && lane(1, 4).any(|byte| byte < 192)
        {
            // The two highest bits of each 32-bit word are unused or alpha.
            return found(SampleStorage::THREE_IN_A_WORD, 10, false);
        } else if adjacent <= alternate && [0, 1].iter().all(|&high| !carries(&probes, high)) {
            return found(SampleStorage::BYTES, 8, !is_noise && adjacent * 10 < alternate * 9);
        }
        for high in [1, 0] {
            if (1..16).contains(&highest(high, 2)) {
                let usual = if highest(high, 2) < 4 { 10 } else { 12 };
                let top = if has_chroma_of_depth(&probes, high, 9) { 9 } else { usual };
                return found(words(high, top), top, true);
            }
        }
        for (high, low) in [(1, 0), (0, 1)] {
            // A low byte that is always 128 is more likely the chroma of a grey picture.
            if matches!(bits_used(low, 2), 0 | 0x40 | 0xc0) || carries(&probes, high) {
                let top = if has_chroma_of_depth(&probes, high, 14) { 14 } else { 16 };
                let depth = [(0x3f, 10), (0xf, 12)].into_iter().find(|(unused, _)| bits_used(low, 2) & unused == 0);
                return found(words(high, top), depth.map_or(top, |(_, depth)| depth), true);
            }
        }
        found(SampleStorage::BYTES, 8, false)
    }

    /// Whether the content proves that it is not stored as `format` would be.
    pub fn rules_out(&self, format: PixelFormat) -> bool {
        let named = SampleStorage::of(format);
        // Content that was not recognised as packed may still be, but floats are always recognised.
        if named.packing != Packing::Regular || self.storage.packing != Packing::Regular || format.is_float() {
            let is_unseen =
                self.storage.packing == Packing::Regular && !self.storage.word.is_float() && !format.is_float();
            return named != self.storage && !is_unseen && (self.is_certain || self.is_varied);
        }
        // A dark picture leaves high bits unused, but its chroma does not.
        let is_too_deep = format.model == Model::Yuv && named.top >= self.storage.top + 2;
        let overflows =
            self.is_varied && !self.is_noise && self.storage == SampleStorage::BYTES && (9..16).contains(&named.top);
        overflows
            || (self.is_certain && (named.word != self.storage.word || named.top < self.storage.top || is_too_deep))
    }
}

/// The storage of 16-bit words whose high byte is at index `high`.
fn words(high: usize, top: u8) -> SampleStorage {
    SampleStorage { word: if high == 1 { Word::U16Le } else { Word::U16Be }, top, packing: Packing::Regular }
}

/// Whether all words fit in `depth` bits, and many are near the middle of that range. A rare depth needs this proof,
/// because a dark picture of a usual depth fits too.
fn has_chroma_of_depth(probes: &[&[u8]], high: usize, depth: u8) -> bool {
    let pairs = probes.iter().flat_map(|probe| probe.chunks_exact(2));
    let values: Vec<_> = pairs.map(|pair| u16::from_le_bytes([pair[1 - high], pair[high]]) >> (depth - 8)).collect();
    let neutral = values.iter().filter(|value| value.abs_diff(128) <= 16).count();
    values.iter().all(|&value| value < 256) && neutral * 4 > values.len()
}

/// Whether bytes that all come in equal pairs are 8-bit samples widened by bit replication. The alternative, blocky
/// 8-bit graphics, has no small steps.
fn is_widened(probes: &[&[u8]]) -> bool {
    let fours = probes.iter().flat_map(|probe| probe.chunks_exact(4));
    fours.filter(|four| (1..=8).contains(&four[0].abs_diff(four[2]))).count() >= 16
}

/// Whether byte `high` of each pair is smooth, and the other byte jumps whenever it changes by one, as a low byte does
/// on a carry. In 8-bit video, the neighbours of a sample that hardly changes hardly change either.
fn carries(probes: &[&[u8]], high: usize) -> bool {
    let tally = |lag: usize| {
        let mut changes = [0; 256];
        let mut jumps = 0;
        for words in probes.iter().map(|probe| probe.as_chunks::<2>().0) {
            for (before, after) in words.iter().zip(&words[lag..]) {
                let change = before[high].abs_diff(after[high]);
                changes[usize::from(change)] += 1;
                jumps += usize::from(change == 1) * usize::from(before[1 - high].abs_diff(after[1 - high]));
            }
        }
        // Noise changes by one about as often as by any of these amounts.
        let by_chance = changes[32..64].iter().sum::<usize>() / 32;
        (changes[0] + changes[1], changes[1], by_chance, jumps)
    };
    // The lags are in words. One of them is a whole number of pixels, and that one has the most close pairs.
    let (_, moves, by_chance, jumps) = tally(2).max(tally(3)).max(tally(4));
    // Unrelated bytes differ by 85 on average.
    moves >= 16 + 3 * by_chance && jumps > 60 * moves
}
