//! Unpacks and packs a whole row of one component at a time, in loops that the compiler can vectorise.

use crate::media::format::{Packing, PixelFormat, Word};

/// Reads the first `samples.len()` samples of component `index` from a row of its plane.
#[inline(always)]
pub fn unpack(format: PixelFormat, row: &[u8], index: usize, samples: &mut [u16]) {
    let component = format.components[index];
    let offset = usize::from(component.offset);
    let shift = component.shift & 15;
    let mask = format.max_sample();
    let little = |word| u16::from_le_bytes(word) >> shift & mask;
    let byte = |[byte]: [u8; 1]| u16::from(byte);
    let done = match (format.packing, format.word, component.step) {
        (Packing::V210, ..) => {
            let words = row.as_chunks().0;
            for (sample, position) in samples.iter_mut().zip((offset..).step_by(component.step.into())) {
                *sample = (u32::from_le_bytes(words[position / 3]) >> (position % 3 * 10)) as u16 & mask;
            }
            return;
        }
        (Packing::Mipi | Packing::Bits(_), ..) => 0,
        (_, Word::U32Le, _) => {
            gather::<4, 4>(row, samples, |word| (u32::from_le_bytes(word) >> component.shift) as u16 & mask)
        }
        (_, Word::U8, 1) => gather::<1, 1>(&row[offset..], samples, byte),
        (_, Word::U8, 2) => gather::<1, 2>(&row[offset..], samples, byte),
        (_, Word::U8, 3) => gather::<1, 3>(&row[offset..], samples, byte),
        (_, Word::U8, 4) => gather::<1, 4>(&row[offset..], samples, byte),
        (_, Word::U16Le, 2) => gather::<2, 2>(&row[offset..], samples, little),
        (_, Word::U16Le, 4) => gather::<2, 4>(&row[offset..], samples, little),
        (_, Word::U16Le, 6) => gather::<2, 6>(&row[offset..], samples, little),
        (_, Word::U16Le, 8) => gather::<2, 8>(&row[offset..], samples, little),
        (_, Word::U16Be, 2) => gather::<2, 2>(&row[offset..], samples, |word| little([word[1], word[0]])),
        _ => 0,
    };
    for (x, sample) in samples.iter_mut().enumerate().skip(done) {
        *sample = format.read(row, index, x);
    }
}

/// Reads the word at the start of every whole step, and returns the number of whole steps in the row.
#[inline(always)]
fn gather<const WORD: usize, const STEP: usize>(
    row: &[u8],
    samples: &mut [u16],
    decode: impl Fn([u8; WORD]) -> u16,
) -> usize {
    let steps = row.as_chunks::<STEP>().0;
    for (sample, step) in samples.iter_mut().zip(steps) {
        *sample = decode(*step.first_chunk().expect("a word fits in its step"));
    }
    steps.len()
}

/// Writes samples as [`unpack`] reads them. Other components of the row keep their values.
#[inline(always)]
pub fn pack(format: PixelFormat, row: &mut [u8], index: usize, samples: &[u16]) {
    let component = format.components[index];
    match (format.word, component.step) {
        _ if format.packing != Packing::Regular => write_each(format, row, index, samples),
        (Word::U8, 1) => row.iter_mut().zip(samples).for_each(|(byte, &sample)| *byte = sample as u8),
        (Word::U16Le, 2) => {
            for (word, sample) in row.as_chunks_mut().0.iter_mut().zip(samples) {
                *word = (sample << (component.shift & 15)).to_le_bytes();
            }
        }
        _ => write_each(format, row, index, samples),
    }
}

fn write_each(format: PixelFormat, row: &mut [u8], index: usize, samples: &[u16]) {
    for (x, &sample) in samples.iter().enumerate() {
        format.write(row, index, x, sample);
    }
}
