//! The moments of samples of up to 12 bits, with AVX2. The results are those of `WideMoments`, bit for bit.

use std::arch::x86_64::{__m256d, __m256i};

use pulp::cast;
use pulp::x86::V3;

use super::SIMILARITY_UNIT;
use super::cpu::{CellRow, Moments, PADDING};

/// The squares of a window's 128 samples then just fit in 31 bits.
const DEEPEST: u8 = 12;
const WINDOWS_AT_ONCE: usize = 4;

pub struct Avx2Moments {
    simd: V3,
    /// Each row has an array for each moment. The newer row is the second.
    rows: [[Vec<i32>; 4]; 2],
}

impl Avx2Moments {
    pub fn new(cells: usize, depth: u8) -> Option<Self> {
        let simd = V3::try_new().filter(|_| depth <= DEEPEST)?;
        Some(Self { simd, rows: [(); 2].map(|()| [(); 4].map(|()| vec![0; cells + WINDOWS_AT_ONCE])) })
    }

    /// One moment of the four windows that start at cell `x`.
    #[inline(always)]
    fn windows(&self, moment: usize, x: usize) -> __m256d {
        let mut sum = cast([0i32; 4]);
        for row in &self.rows {
            let [a, b, c, d, e] = *row[moment][x..].first_chunk().expect("the rows are padded");
            sum =
                self.simd.sse2._mm_add_epi32(sum, self.simd.sse2._mm_add_epi32(cast([a, b, c, d]), cast([b, c, d, e])));
        }
        self.simd.avx._mm256_cvtepi32_pd(sum)
    }
}

impl Moments for Avx2Moments {
    #[inline(always)]
    fn advance(&mut self, [first, second]: &CellRow) -> (u64, u16) {
        self.rows.swap(0, 1);
        let avx2 = self.simd.avx2;
        let (zero, ones): (__m256i, __m256i) = (cast([0i16; 16]), cast([1i16; 16]));
        let mut largest = zero;
        for block in 0..first[0].len() / PADDING {
            // Each half has the moments of 16 columns, with neighbouring columns added in pairs.
            let mut halves = [[zero; 4]; 2];
            for (half, [sum_a, sum_b, squares, products]) in halves.iter_mut().enumerate() {
                for y in 0..4 {
                    let a: __m256i = cast(first[y].as_chunks::<16>().0[2 * block + half]);
                    let b: __m256i = cast(second[y].as_chunks::<16>().0[2 * block + half]);
                    largest = avx2._mm256_max_epi16(largest, avx2._mm256_abs_epi16(avx2._mm256_sub_epi16(a, b)));
                    *sum_a = avx2._mm256_add_epi16(*sum_a, a);
                    *sum_b = avx2._mm256_add_epi16(*sum_b, b);
                    let both = avx2._mm256_add_epi32(avx2._mm256_madd_epi16(a, a), avx2._mm256_madd_epi16(b, b));
                    *squares = avx2._mm256_add_epi32(*squares, both);
                    *products = avx2._mm256_add_epi32(*products, avx2._mm256_madd_epi16(a, b));
                }
                *sum_a = avx2._mm256_madd_epi16(*sum_a, ones);
                *sum_b = avx2._mm256_madd_epi16(*sum_b, ones);
            }
            for (moment, cells) in self.rows[1].iter_mut().enumerate() {
                // The horizontal add works within each 128 bits, and so leaves the middle quarters exchanged.
                let sums = avx2._mm256_hadd_epi32(halves[0][moment], halves[1][moment]);
                cells.as_chunks_mut::<8>().0[block] = cast(avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(sums));
            }
        }
        let [_, _, squares, products] = &self.rows[1];
        let errors =
            squares.iter().zip(products).map(|(&squares, &products)| squares.wrapping_sub(products << 1) as u32);
        (
            errors.fold(0, |sum: u64, error| sum.wrapping_add(error.into())),
            cast::<_, [u16; 16]>(largest).into_iter().fold(0, u16::max),
        )
    }

    /// Every term is an integer below 2^53, so it is exact as an `f64` and rounds to the same `f32`.
    #[inline(always)]
    fn similarity(&self, windows: usize, [c1, c2]: [i64; 2]) -> i64 {
        let V3 { avx, sse, sse2, fma, .. } = self.simd;
        let (c1, c2) = (avx._mm256_set1_pd(c1 as f64), avx._mm256_set1_pd(c2 as f64));
        let (two, count) = (avx._mm256_set1_pd(2.0), avx._mm256_set1_pd(64.0));
        let mut total = 0;
        for x in (0..windows).step_by(WINDOWS_AT_ONCE) {
            let (a, b) = (self.windows(0, x), self.windows(1, x));
            let (squares, products) = (self.windows(2, x), self.windows(3, x));
            let cross = avx._mm256_mul_pd(a, b);
            let level = fma._mm256_fmadd_pd(a, a, avx._mm256_mul_pd(b, b));
            let covariance = fma._mm256_fmadd_pd(two, fma._mm256_fmsub_pd(count, products, cross), c2);
            let variance = avx._mm256_add_pd(fma._mm256_fmsub_pd(count, squares, level), c2);
            let means = avx._mm256_cvtpd_ps(fma._mm256_fmadd_pd(two, cross, c1));
            let numerator = sse._mm_mul_ps(means, avx._mm256_cvtpd_ps(covariance));
            let levels = avx._mm256_cvtpd_ps(avx._mm256_add_pd(level, c1));
            let denominator = sse._mm_mul_ps(levels, avx._mm256_cvtpd_ps(variance));
            let scaled = sse._mm_mul_ps(sse._mm_div_ps(numerator, denominator), sse._mm_set1_ps(SIMILARITY_UNIT));
            let scores: [i32; WINDOWS_AT_ONCE] = cast(sse2._mm_cvttps_epi32(scaled));
            for (at, score) in (x..).zip(scores) {
                total += if at < windows { i64::from(score) } else { 0 };
            }
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::metrics::cpu::WideMoments;

    #[test]
    fn the_moments_equal_those_in_64_bits() {
        let mut random = fastrand::Rng::with_seed(1);
        for (depth, least) in [(8, 0), (10, 0), (12, 0), (12, 4090)] {
            let mut fast = Avx2Moments::new(24, depth).expect("this test needs AVX2");
            let mut wide = WideMoments([vec![[0; 4]; 24], vec![[0; 4]; 24]]);
            for windows in 0..24 {
                let mut row = |()| (0..96).map(|_| random.u16(least..1 << depth)).collect();
                let samples = [[(); 4].map(&mut row), [(); 4].map(&mut row)];
                assert_eq!(fast.advance(&samples), wide.advance(&samples));
                assert_eq!(fast.similarity(windows, [416, 235_963]), wide.similarity(windows, [416, 235_963]));
            }
        }
    }
}
