//! The sums on the CPU. `kernels/metrics.cu` gives the same integers.
//!
//! A cell is 4x4 samples. An SSIM window is 2x2 cells, and windows overlap by one cell.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::{Geometry, SIMILARITY_UNIT, Sums, floats};
use crate::analysis::planes::HostPlanes;
use crate::base::Result;
use crate::frame::Frame;

/// A task takes this many rows of cells. It also sums the row after its own, to complete its windows.
const BAND: usize = 32;
/// Rows are padded with zeros to a multiple of this. The zeros add nothing, and make every cell and vector whole.
pub const PADDING: usize = 32;

/// The four rows of samples in a row of cells, for each of the two frames.
pub type CellRow = [[Vec<u16>; 4]; 2];

/// Keeps, for each cell of the last two rows, the sums of a, of b, of both their squares, and of their products.
pub trait Moments {
    /// Moves on to the next row of cells. Returns its squared error and its largest difference.
    fn advance(&mut self, samples: &CellRow) -> (u64, u16);

    /// Adds up the SSIM of the first `windows` windows across the last two rows, in [`SIMILARITY_UNIT`]s.
    fn similarity(&self, windows: usize, stabilizers: [i64; 2]) -> i64;
}

pub fn measure(geometry: &Geometry, a: &Frame, b: &Frame) -> Result<[Sums; 3]> {
    let frames = [HostPlanes::turned(a)?, HostPlanes::turned(b)?];
    let mut sums = [Sums::default(); 3];
    for (component, sums) in sums.iter_mut().enumerate().take(geometry.components) {
        let rows = geometry.sizes[component].height().div_ceil(4) as usize;
        let band = |first: usize| {
            Arch::new().dispatch(Band { geometry, frames: &frames, component, rows: first..(first + BAND).min(rows) })
        };
        *sums = (0..rows).into_par_iter().step_by(BAND).map(band).reduce(Sums::default, |a, b| Sums {
            squared_error: a.squared_error + b.squared_error,
            similarity: a.similarity + b.similarity,
            largest: a.largest.max(b.largest),
            unused: 0,
        });
        if a.format().is_float() && b.format().is_float() {
            (sums.squared_error, sums.largest) = floats::errors(a, b, component);
        }
    }
    Ok(sums)
}

struct Band<'a> {
    geometry: &'a Geometry,
    frames: &'a [HostPlanes<'a>; 2],
    component: usize,
    rows: Range<usize>,
}

impl WithSimd for Band<'_> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Sums {
        let cells = (self.geometry.sizes[self.component].width() as usize).next_multiple_of(PADDING) / 4;
        #[cfg(target_arch = "x86_64")]
        if let Some(moments) = super::avx2::Avx2Moments::new(cells, self.geometry.depth) {
            return self.measure(moments);
        }
        self.measure(WideMoments([vec![[0; 4]; cells], vec![[0; 4]; cells]]))
    }
}

impl Band<'_> {
    #[inline(always)]
    fn measure(self, mut moments: impl Moments) -> Sums {
        let Self { geometry, frames, component, rows: own } = self;
        let size = geometry.sizes[component];
        let (width, height) = (size.width() as usize, size.height() as usize);
        let mut samples: CellRow = [(); 2].map(|()| [(); 4].map(|()| vec![0; width.next_multiple_of(PADDING)]));
        let mut sums = Sums::default();
        for cell_row in own.start..=own.end {
            for side in 0..2 {
                for (y, row) in (cell_row * 4..).zip(&mut samples[side]) {
                    match y < height {
                        true => frames[side].read_promoted(
                            geometry.promotions[component][side],
                            component,
                            y,
                            &mut row[..width],
                        ),
                        false => row.fill(0),
                    }
                }
            }
            let (squared_error, largest) = moments.advance(&samples);
            if cell_row < own.end {
                sums.squared_error += squared_error;
                sums.largest = sums.largest.max(largest.into());
            }
            if cell_row > own.start && cell_row < height / 4 {
                sums.similarity += moments.similarity((width / 4).saturating_sub(1), geometry.stabilizers);
            }
        }
        sums
    }
}

/// Moments in 64 bits, for any depth and any processor. The newer row is the second.
pub struct WideMoments(pub [Vec<[i64; 4]>; 2]);

impl Moments for WideMoments {
    #[inline(always)]
    fn advance(&mut self, [first, second]: &CellRow) -> (u64, u16) {
        self.0.swap(0, 1);
        self.0[1].fill([0; 4]);
        let mut largest = 0;
        for (first, second) in first.iter().zip(second) {
            let pairs = first.as_chunks::<4>().0.iter().zip(second.as_chunks::<4>().0);
            for (cell, (first, second)) in self.0[1].iter_mut().zip(pairs) {
                for (&a, &b) in first.iter().zip(second) {
                    largest = largest.max(a.abs_diff(b));
                    let (a, b) = (i64::from(a), i64::from(b));
                    *cell = [cell[0] + a, cell[1] + b, cell[2] + a * a + b * b, cell[3] + a * b];
                }
            }
        }
        (self.0[1].iter().map(|cell| (cell[2] - 2 * cell[3]) as u64).sum(), largest)
    }

    #[inline(always)]
    fn similarity(&self, windows: usize, [c1, c2]: [i64; 2]) -> i64 {
        let [above, below] = &self.0;
        let window = |x: usize| {
            let [a, b, squares, products] =
                [0, 1, 2, 3].map(|i| above[x][i] + above[x + 1][i] + below[x][i] + below[x + 1][i]);
            let (cross, level) = (a * b, a * a + b * b);
            let numerator = (2 * cross + c1) as f32 * (2 * (64 * products - cross) + c2) as f32;
            let denominator = (level + c1) as f32 * (64 * squares - level + c2) as f32;
            (numerator / denominator * SIMILARITY_UNIT) as i64
        };
        (0..windows).map(window).sum()
    }
}
