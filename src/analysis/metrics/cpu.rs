//! The sums on the CPU. `kernels/metrics.cu` gives the same integers.

use std::ops::Range;

use rayon::prelude::*;

use super::{SIMILARITY_UNIT, Scaling, Sums, Terms};
use crate::analysis::planes::HostPlanes;
use crate::base::Result;
use crate::frame::Frame;

/// Rows of cells in one task. Each task also sums the row after its own, to complete its windows.
const BAND: usize = 32;

/// The sums of a, of b, of both their squares, and of their products, over a cell of 4x4 samples.
/// An SSIM window is 2x2 cells, and windows overlap by one.
type Moments = [i64; 4];

pub fn measure(terms: &Terms, a: &Frame, b: &Frame) -> Result<[Sums; 3]> {
    let (a, b) = rayon::join(|| HostPlanes::turned(a), || HostPlanes::turned(b));
    let (frames, mut sums) = ([a?, b?], [Sums::default(); 3]);
    for (component, sums) in sums.iter_mut().enumerate().take(terms.components) {
        let rows = terms.sizes[component].height().div_ceil(4) as usize;
        let band = |first: usize| {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || measure_band(terms, &frames, component, first..(first + BAND).min(rows)),
            )
        };
        *sums = (0..rows).into_par_iter().step_by(BAND).map(band).reduce(Sums::default, |a, b| Sums {
            squared_error: a.squared_error + b.squared_error,
            similarity: a.similarity + b.similarity,
            largest: a.largest.max(b.largest),
            unused: 0,
        });
    }
    Ok(sums)
}

#[inline(always)]
fn measure_band(terms: &Terms, frames: &[HostPlanes; 2], component: usize, own: Range<usize>) -> Sums {
    let (size, mut sums) = (terms.sizes[component], Sums::default());
    let (width, height) = (size.width() as usize, size.height() as usize);
    // Zeros past the edges add nothing, and so make every cell whole.
    let mut rows = [(); 2].map(|()| [(); 4].map(|()| vec![0; width.next_multiple_of(4)]));
    let (mut above, mut cells) =
        (vec![Moments::default(); width.div_ceil(4)], vec![Moments::default(); width.div_ceil(4)]);
    let mut columns = [(); 4].map(|()| vec![0; width.next_multiple_of(4)]);
    for cell_row in own.start..=own.end {
        for side in 0..2 {
            for (y, row) in (cell_row * 4..).zip(&mut rows[side]) {
                match y < height {
                    true => read(&frames[side], terms.scalings[component][side], component, y, &mut row[..width]),
                    false => row.fill(0),
                }
            }
        }
        let largest = sum_columns(&rows, &mut columns);
        for (moment, column) in columns.iter().enumerate() {
            for (cell, [a, b, c, d]) in cells.iter_mut().zip(column.as_chunks().0) {
                cell[moment] = (a + b + c + d) as i64;
            }
        }
        if cell_row < own.end {
            sums.largest = sums.largest.max(largest.into());
            sums.squared_error += cells.iter().map(|cell| (cell[2] - 2 * cell[3]) as u64).sum::<u64>();
        }
        if cell_row > own.start && cell_row < height / 4 {
            for x in 1..width / 4 {
                let moment = |i: usize| above[x - 1][i] + above[x][i] + cells[x - 1][i] + cells[x][i];
                sums.similarity += similarity([moment(0), moment(1), moment(2), moment(3)], terms.stabilizers);
            }
        }
        std::mem::swap(&mut above, &mut cells);
    }
    sums
}

#[inline(always)]
fn read(frame: &HostPlanes, scaling: Scaling, component: usize, y: usize, row: &mut [u16]) {
    frame.read(component, y >> scaling.repeat[1], row);
    if scaling.repeat[0] > 0 {
        (0..row.len()).rev().for_each(|x| row[x] = row[x >> scaling.repeat[0]]);
    }
    if scaling.raise > 0 {
        row.iter_mut().for_each(|sample| *sample <<= scaling.raise);
    }
}

/// The moments of each column of four samples, and the largest difference.
#[inline(always)]
fn sum_columns([first, second]: &[[Vec<u16>; 4]; 2], columns: &mut [Vec<u64>; 4]) -> u16 {
    let (width, mut largest) = (first[0].len(), 0);
    let (first, second) = (first.each_ref().map(|row| &row[..width]), second.each_ref().map(|row| &row[..width]));
    let [sum_a, sum_b, squares, products] = columns.each_mut().map(|column| &mut column[..width]);
    for x in 0..width {
        let mut sums = [0; 4];
        for y in 0..4 {
            largest = largest.max(first[y][x].abs_diff(second[y][x]));
            let (a, b) = (u64::from(first[y][x]), u64::from(second[y][x]));
            sums = [sums[0] + a, sums[1] + b, sums[2] + a * a + b * b, sums[3] + a * b];
        }
        [sum_a[x], sum_b[x], squares[x], products[x]] = sums;
    }
    largest
}

#[inline(always)]
fn similarity([a, b, squares, products]: Moments, [c1, c2]: [i64; 2]) -> i64 {
    let (cross, level) = (a * b, a * a + b * b);
    let above = (2 * cross + c1) as f32 * (2 * (64 * products - cross) + c2) as f32;
    let below = (level + c1) as f32 * (64 * squares - level + c2) as f32;
    (above / below * SIMILARITY_UNIT) as i64
}
