//! Scaling on the CPU. `kernels/scale.cu` does the same operations in the same order.

use pulp::Arch;
use rayon::prelude::*;

use super::{ScalePlan, Taps};
use crate::analysis::planes::HostPlanes;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::{Layout, Size};

/// A task makes this many rows.
const BAND: usize = 64;
/// This many rows are filtered across at once, one in each lane of a vector.
const LANES: usize = 8;

pub fn scale(plan: &ScalePlan, frame: &Frame) -> Result<Frame> {
    let (planes, layout) = (HostPlanes::new(frame)?, Layout::tight(plan.format, plan.size));
    let mut bytes = vec![0; layout.frame_bytes()];
    for component in 0..plan.taps.len() {
        let (plane, size) = (plan.format.plane_of(component), frame.format().component_size(component, frame.size()));
        let bands = bytes[layout.plane(plane)].par_chunks_mut(BAND * layout.pitches()[plane]);
        bands.enumerate().for_each(|(band, out)| {
            Arch::new().dispatch(
                #[inline(always)]
                || scale_band(plan, &planes, component, size, band * BAND, out),
            );
        });
    }
    Frame::from_bytes(layout, bytes, frame.info)
}

#[inline(always)]
fn scale_band(plan: &ScalePlan, planes: &HostPlanes<'_>, component: usize, size: Size, top: usize, out: &mut [u8]) {
    let [across, down] = &plan.taps[component];
    let (width, word_bytes, peak) =
        (across.firsts.len(), plan.format.word.bytes(), f32::from(plan.format.max_sample()));
    let (first, last) = (down.firsts[top], down.firsts[top + out.len() / (width * word_bytes) - 1]);
    let rows = (first..last + down.count() as i32).map(|y| y.clamp(0, size.height() as i32 - 1) as usize);
    let filtered = filter_across(across, size.width() as usize, &rows.collect::<Vec<_>>(), planes, component);

    let mut sums = vec![0.0; width];
    for (y, out) in (top..).zip(out.chunks_exact_mut(width * word_bytes)) {
        sums.fill(0.0);
        let rows = filtered.chunks_exact(width).skip((down.firsts[y] - first) as usize);
        for (weight, row) in down.weights[y..].iter().step_by(down.firsts.len()).zip(rows) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
        }
        let codes = sums.iter().map(|sum| ((sum * plan.gain).clamp(0.0, peak) + 0.5) as u16);
        match word_bytes {
            1 => out.iter_mut().zip(codes).for_each(|(byte, code)| *byte = code as u8),
            _ => out.as_chunks_mut().0.iter_mut().zip(codes).for_each(|(word, code)| *word = code.to_le_bytes()),
        }
    }
}

/// Returns `rows` of a component that is `samples` wide, each at the new width.
#[inline(always)]
fn filter_across(taps: &Taps, samples: usize, rows: &[usize], planes: &HostPlanes<'_>, component: usize) -> Vec<f32> {
    let (width, padding) = (taps.firsts.len(), taps.count());
    let mut filtered = vec![0.0; rows.len().next_multiple_of(LANES) * width];
    let (mut row, mut columns) = (vec![0; samples], vec![[0.0; LANES]; samples + 2 * padding]);
    for (rows, filtered) in rows.chunks(LANES).zip(filtered.chunks_exact_mut(LANES * width)) {
        for (lane, &y) in rows.iter().enumerate() {
            planes.read(component, y, &mut row);
            columns[padding..].iter_mut().zip(&row).for_each(|(column, &sample)| column[lane] = sample.into());
        }
        let edges = [columns[padding], columns[padding + samples - 1]];
        columns[..padding].fill(edges[0]);
        columns[padding + samples..].fill(edges[1]);
        for (x, &first) in taps.firsts.iter().enumerate() {
            let mut sums = [0.0; LANES];
            for (tap, column) in columns[(first + padding as i32) as usize..][..padding].iter().enumerate() {
                let weight = taps.weights[tap * width + x];
                sums.iter_mut().zip(column).for_each(|(sum, sample)| *sum += weight * sample);
            }
            sums.into_iter().enumerate().for_each(|(lane, sum)| filtered[lane * width + x] = sum);
        }
    }
    filtered
}
