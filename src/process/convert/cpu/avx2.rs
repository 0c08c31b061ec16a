//! Converts the common case in one pass of AVX2: 8-bit planar or semi-planar 4:2:0 and 4:2:2, to 8-bit RGB. The bytes
//! equal those of the general path, since chroma is exact in 16-bit integers too, and saturating a rounded code is the
//! same as rounding a clipped value. Red has no term in U and blue none in V, which saves a quarter of the time.

use std::arch::x86_64::{__m256, __m256i};

use pulp::cast;
use pulp::x86::V3;

use crate::frame::HostView;
use crate::media::format::Word;
use crate::process::convert::vector::INTEGER_BIAS;
use crate::process::convert::{Conversion, View};

const PIXELS: usize = 16;

pub struct Avx2Rows<'a> {
    plan: &'a Conversion,
    source: HostView<'a>,
    converter: BlockConverter,
    /// These U, V pairs are interpolated vertically to the pixel row, in eighths. The edge pairs are repeated once.
    columns: Vec<[i16; 2]>,
}

#[derive(Clone, Copy)]
struct BlockConverter {
    simd: V3,
    black: i16,
    /// The weights are in eighths: an even pixel's for the previous and own pair, then an odd pixel's for the own and
    /// next.
    weights: [i16; 4],
    /// The matrix takes chroma in 64ths. Scaling by a power of two changes no rounding.
    matrix: [[f32; 3]; 3],
    /// This shuffle gives the position in RGBA of each output byte of four pixels.
    order: [u8; 16],
}

impl<'a> Avx2Rows<'a> {
    /// Returns `None` if the processor lacks AVX2 or the plan is not the common case.
    pub fn new(plan: &'a Conversion, source: HostView<'a>) -> Option<Self> {
        let format = plan.format;
        let [luma, ..] = format.components;
        let bytes = plan.output.bytes_per_pixel();
        let is_common = format.word == Word::U8 && format.chroma_shift[0] == 1 && luma.step == 1 && bytes <= 4;
        let is_sparse = plan.matrix[0][1] == 0.0 && plan.matrix[2][2] == 0.0;
        let simd =
            V3::try_new().filter(|_| is_common && is_sparse && plan.tone.is_none() && plan.view == View::Normal)?;
        let [even, odd] = plan.across.block_weights();
        let channel = |byte| plan.output.offsets().iter().position(|&offset| offset == byte).unwrap_or(3);
        let converter = BlockConverter {
            simd,
            black: plan.zero[0] as i16,
            weights: [even[0], even[1], odd[1], odd[2]].map(|weight| (weight * 8.0) as i16),
            matrix: plan.matrix.map(|[y, u, v]| [y, u / 64.0, v / 64.0]),
            order: std::array::from_fn(|byte| (byte / bytes * 4 + channel(byte % bytes)) as u8),
        };
        Some(Self {
            plan,
            source,
            converter,
            columns: vec![[0; 2]; plan.across.count().next_multiple_of(PIXELS / 2) + 2],
        })
    }

    #[inline(always)]
    pub fn convert(&mut self, y: usize, out: &mut [u8]) {
        self.blend_chroma_rows(y);
        let converter = self.converter;
        let luma = self.source.row(0, y);
        let bytes = self.plan.output.bytes_per_pixel();
        // A store of three-byte pixels writes four bytes too many, so the last pixels of a row go through a copy.
        let direct = luma.len().saturating_sub(2) / PIXELS;
        for (block, luma) in luma.as_chunks().0[..direct].iter().enumerate() {
            let quads = converter.convert(*luma, &self.columns[block * PIXELS / 2..]);
            store(quads, bytes, &mut out[block * PIXELS * bytes..]);
        }
        for (block, luma) in luma.chunks(PIXELS).enumerate().skip(direct) {
            let (mut padded, mut pixels) = ([0; PIXELS], [0; PIXELS * 4]);
            padded[..luma.len()].copy_from_slice(luma);
            store(converter.convert(padded, &self.columns[block * PIXELS / 2..]), bytes, &mut pixels);
            out[block * PIXELS * bytes..][..luma.len() * bytes].copy_from_slice(&pixels[..luma.len() * bytes]);
        }
    }

    #[inline(always)]
    fn blend_chroma_rows(&mut self, y: usize) {
        let format = self.plan.format;
        let count = self.plan.across.count();
        let taps = self.plan.down.taps(y);
        let later = i16::from(taps.weight & 7);
        let zero = self.plan.zero[1] as i16;
        let blend = |first: u8, second: u8| {
            let (first, second) = (i16::from(first), i16::from(second));
            first.wrapping_sub(zero).wrapping_mul(8).wrapping_add((second - first) * later)
        };
        let rows = |index| {
            let plane = format.plane_of(index);
            self.source.row(plane, taps.first).iter().zip(self.source.row(plane, taps.second))
        };
        let columns = &mut self.columns[1..=count];
        if format.plane_of(1) == format.plane_of(2) {
            for (column, (&first, &second)) in columns.as_flattened_mut().iter_mut().zip(rows(1)) {
                *column = blend(first, second);
            }
            if format.components[1].offset == 1 {
                for pair in columns {
                    pair.reverse();
                }
            }
        } else {
            for ((column, u), v) in columns.iter_mut().zip(rows(1)).zip(rows(2)) {
                *column = [blend(*u.0, *u.1), blend(*v.0, *v.1)];
            }
        }
        (self.columns[0], self.columns[count + 1]) = (self.columns[1], self.columns[count]);
    }
}

#[inline(always)]
fn store(quads: [[u8; 16]; 4], pixel_bytes: usize, out: &mut [u8]) {
    let out = &mut out[..12 * pixel_bytes + 16];
    for (index, quad) in quads.iter().enumerate() {
        out[index * 4 * pixel_bytes..][..16].copy_from_slice(quad);
    }
}

impl BlockConverter {
    /// Converts sixteen pixels, and returns four in each array. `columns` starts one pair before the pixels' own.
    #[inline(always)]
    fn convert(&self, luma: [u8; PIXELS], columns: &[[i16; 2]]) -> [[u8; 16]; 4] {
        let (avx, avx2) = (self.simd.avx, self.simd.avx2);
        let luma = avx2._mm256_sub_epi16(avx2._mm256_cvtepu8_epi16(cast(luma)), avx._mm256_set1_epi16(self.black));
        let [even_luma, odd_luma] = self.split(luma);
        let columns = &columns[..PIXELS / 2 + 2];
        let even = self.codes(even_luma, self.interpolate(columns, self.weights[0], self.weights[1]));
        let odd = self.codes(odd_luma, self.interpolate(&columns[1..], self.weights[2], self.weights[3]));

        let red_blue = avx2._mm256_packus_epi16(self.join(even[0], odd[0]), self.join(even[2], odd[2]));
        let green_alpha = avx2._mm256_packus_epi16(self.join(even[1], odd[1]), avx._mm256_set1_epi16(255));
        let red_green = avx2._mm256_unpacklo_epi8(red_blue, green_alpha);
        let blue_alpha = avx2._mm256_unpackhi_epi8(red_blue, green_alpha);
        let order = cast([self.order; 2]);
        let [first, third] = cast(avx2._mm256_shuffle_epi8(avx2._mm256_unpacklo_epi16(red_green, blue_alpha), order));
        let [second, fourth] = cast(avx2._mm256_shuffle_epi8(avx2._mm256_unpackhi_epi16(red_green, blue_alpha), order));
        [first, second, third, fourth]
    }

    /// Interpolates eight U, V pairs, each between a pair of `columns` and the next.
    #[inline(always)]
    fn interpolate(&self, columns: &[[i16; 2]], earlier: i16, later: i16) -> __m256i {
        let (avx, avx2) = (self.simd.avx, self.simd.avx2);
        let first: [[i16; 2]; 8] = columns[..8].try_into().expect("eight pairs");
        let second: [[i16; 2]; 8] = columns[1..9].try_into().expect("eight pairs");
        avx2._mm256_add_epi16(
            avx2._mm256_mullo_epi16(cast(first), avx._mm256_set1_epi16(earlier)),
            avx2._mm256_mullo_epi16(cast(second), avx._mm256_set1_epi16(later)),
        )
    }

    /// Returns unclipped R, G and B codes, as signed integers in the low half of each lane.
    #[inline(always)]
    fn codes(&self, luma: __m256, chroma: __m256i) -> [__m256i; 3] {
        let (avx, fma) = (self.simd.avx, self.simd.fma);
        let [red, green, blue] = self.matrix;
        let [u, v] = self.split(chroma);
        let green_chroma = fma._mm256_fmadd_ps(cast([green[1]; 8]), u, avx._mm256_mul_ps(cast([green[2]; 8]), v));
        [
            self.code(red[0], luma, avx._mm256_mul_ps(cast([red[2]; 8]), v)),
            self.code(green[0], luma, green_chroma),
            self.code(blue[0], luma, avx._mm256_mul_ps(cast([blue[1]; 8]), u)),
        ]
    }

    #[inline(always)]
    fn code(&self, gain: f32, luma: __m256, chroma: __m256) -> __m256i {
        let fma = self.simd.fma;
        let value = fma._mm256_fmadd_ps(cast([gain; 8]), luma, chroma);
        // One and a half times the bias leaves room below it for negative codes.
        cast(fma._mm256_fmadd_ps(value, cast([255f32; 8]), cast([1.5 * INTEGER_BIAS; 8])))
    }

    /// Deinterleaves pairs of 16-bit integers into two vectors of floats.
    #[inline(always)]
    fn split(&self, pairs: __m256i) -> [__m256; 2] {
        let (avx, avx2) = (self.simd.avx, self.simd.avx2);
        let first = avx2._mm256_madd_epi16(pairs, avx._mm256_set1_epi32(1));
        [avx._mm256_cvtepi32_ps(first), avx._mm256_cvtepi32_ps(avx2._mm256_srai_epi32::<16>(pairs))]
    }

    /// Interleaves the low halves of the lanes of `even` and `odd`.
    #[inline(always)]
    fn join(&self, even: __m256i, odd: __m256i) -> __m256i {
        self.simd.avx2._mm256_blend_epi16::<0xAA>(even, self.simd.avx2._mm256_slli_epi32::<16>(odd))
    }
}
