//! Loads stored samples as three full-width rows of floats, with each component's zero subtracted. No step rounds.

use super::demosaic::Demosaicer;
use crate::frame::HostView;
use crate::media::format::{Model, Packing};
use crate::process::convert::Conversion;
use crate::process::convert::plan::FAR_OUT;
use crate::process::convert::samples::unpack;
use crate::process::convert::vector::{LANES, dot};

pub struct Loader<'a> {
    plan: &'a Conversion,
    source: HostView<'a>,
    weights: [[f32; 3]; 4],
    stored: [Vec<u16>; 2],
    /// This row of chroma is interpolated vertically to the pixel row. Its edge samples are repeated once.
    columns: Vec<f32>,
    /// The rows are padded to a multiple of `LANES`.
    rows: [Vec<f32>; 3],
    demosaicer: Demosaicer,
}

impl<'a> Loader<'a> {
    pub fn new(plan: &'a Conversion, source: HostView<'a>) -> Self {
        let padded = (plan.size.width() as usize).next_multiple_of(LANES);
        Self {
            plan,
            source,
            weights: plan.across.block_weights(),
            stored: [(); 2].map(|()| vec![0; padded]),
            columns: vec![0.0; plan.across.count() + 2],
            rows: [(); 3].map(|()| vec![0.0; padded]),
            demosaicer: Demosaicer::default(),
        }
    }

    /// Loads row `y` of each component. The rows extend past the width, and the caller may overwrite them.
    #[inline(always)]
    pub fn row(&mut self, y: usize) -> [&mut [f32]; 3] {
        let format = self.plan.format;
        if format.model == Model::Bayer {
            self.demosaicer.row(self.source, y, &mut self.rows);
            self.subtract_zero();
        } else if format.is_float() || matches!(format.packing, Packing::Bits(_)) {
            self.load_values(y);
            self.subtract_zero();
        } else {
            self.load_codes(y);
        }
        let [first, second, third] = &mut self.rows;
        [first, second, third]
    }

    #[inline(always)]
    fn subtract_zero(&mut self) {
        for (row, zero) in self.rows.iter_mut().zip(self.plan.zero) {
            for value in &mut row[..self.plan.size.width() as usize] {
                *value -= zero;
            }
        }
    }

    fn load_values(&mut self, y: usize) {
        let format = self.plan.format;
        let stored_rows = [0, 1, 2].map(|index| self.source.row(format.plane_of(index), y));
        for x in 0..self.plan.size.width() as usize {
            let stored = [0, 1, 2].map(|index| format.value(stored_rows[index], index, x));
            let shown = if stored.iter().any(|value| value.is_nan()) { [-FAR_OUT, FAR_OUT, FAR_OUT] } else { stored };
            for (row, value) in self.rows.iter_mut().zip(shown) {
                row[x] = value.clamp(-FAR_OUT, FAR_OUT);
            }
        }
    }

    #[inline(always)]
    fn load_codes(&mut self, y: usize) {
        let format = self.plan.format;
        let width = self.plan.size.width() as usize;
        for index in 0..3 {
            if index > 0 && format.chroma_shift != [0, 0] {
                self.interpolate(index, y);
                continue;
            }
            let stored = &mut self.stored[0][..width];
            if index == 0 || format.model != Model::Gray {
                unpack(format, self.source.row(format.plane_of(index), y), index, stored);
            }
            let zero = self.plan.zero[index];
            for (value, &sample) in self.rows[index].iter_mut().zip(&*stored) {
                *value = f32::from(sample) - zero;
            }
        }
    }

    #[inline(always)]
    fn interpolate(&mut self, index: usize, y: usize) {
        let format = self.plan.format;
        let count = self.plan.across.count();
        let taps = self.plan.down.taps(y);
        let needed = if taps.weight == 0 { 1 } else { 2 };
        for (stored, row) in self.stored.iter_mut().zip([taps.first, taps.second]).take(needed) {
            unpack(format, self.source.row(format.plane_of(index), row), index, &mut stored[..count]);
        }
        let later = f32::from(taps.weight) / 8.0;
        let zero = self.plan.zero[index];
        for ((column, &first), &second) in self.columns[1..=count].iter_mut().zip(&self.stored[0]).zip(&self.stored[1])
        {
            *column = f32::from(first).mul_add(1.0 - later, f32::from(second).mul_add(later, -zero));
        }
        (self.columns[0], self.columns[count + 1]) = (self.columns[1], self.columns[count]);
        let row = &mut self.rows[index];
        match format.chroma_shift[0] {
            0 => row[..count].copy_from_slice(&self.columns[1..=count]),
            1 => upsample_row::<2>(&self.columns, self.weights, row),
            _ => upsample_row::<4>(&self.columns, self.weights, row),
        }
    }
}

#[inline(always)]
fn upsample_row<const BLOCK: usize>(columns: &[f32], weights: [[f32; 3]; 4], row: &mut [f32]) {
    let blocks = row.as_chunks_mut::<BLOCK>().0.iter_mut();
    for (((block, &previous), &own), &next) in blocks.zip(columns).zip(&columns[1..]).zip(&columns[2..]) {
        for pixel in 0..BLOCK {
            block[pixel] = dot(weights[pixel], [previous, own, next]);
        }
    }
}
