//! Traces a few pixels through every step from stored samples to output codes.
#![allow(unsafe_code)]

use std::ops::Range;

use super::Conversion;
use super::cpu::CpuConverter;
use super::vector::multiply;
use crate::base::{Error, Result};
use crate::frame::Frame;
use crate::media::color::ChromaFilter;
use crate::media::format::{Layout, Packing, Size};
use crate::sys::cuda::{Rows, Stream};

/// The margin around a probed region, in pixels. It exceeds the distance from any pixel to the chroma samples that it
/// uses, and is a multiple of every chroma block and pair of fields.
const MARGIN: u32 = 8;

/// The values of one pixel at each step. Components are Y, U, V, or G, B, R; grey and mosaics repeat their one sample.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Probe {
    pub x: u32,
    pub y: u32,
    /// The pixel's own sample, and those of the chroma block it is in.
    pub stored: [f32; 3],
    /// The components at the pixel, once chroma is interpolated or the mosaic filled in.
    pub interpolated: [f32; 3],
    /// R'G'B' after the matrix, where 0..1 is black to white, before clipping and tone mapping.
    pub unclipped: [f32; 3],
    /// The R, G and B codes that the plan gives in the normal view.
    pub output: [u16; 3],
    /// The unrounded reference values of `output`, in the same unit.
    pub reference: [f64; 3],
}

/// Probes a region, row by row. A frame in GPU memory needs `stream`, and only the samples around the region are
/// downloaded.
pub fn probe(
    cpu: &mut CpuConverter,
    stream: Option<&Stream>,
    plan: &Conversion,
    frame: &Frame,
    (x, y, width, height): (u32, u32, u32, u32),
) -> Result<Vec<Probe>> {
    let columns = x..x.saturating_add(width).min(plan.size.width());
    let rows = y..y.saturating_add(height).min(plan.size.height());
    if columns.is_empty() || rows.is_empty() {
        return Ok(Vec::new());
    }
    // The patch starts on a whole block and holds every neighbour, so that it converts as it does in place.
    let around = |pixels: &Range<u32>, block: u32, end: u32| {
        pixels.start.saturating_sub(MARGIN) / block * block..(pixels.end + MARGIN).next_multiple_of(block).min(end)
    };
    let block = if plan.format.packing == Packing::V210 { 48 } else { 4 };
    let (across, down) = (around(&columns, block, plan.size.width()), around(&rows, 4, plan.size.height()));
    let patch = crop_to_host(frame, stream, &across, &down)?;
    let view = patch.host().expect("a patch is in host memory");

    let plan = Conversion::new(plan.format, patch.size(), plan.scan, &plan.color, plan.output);
    let reference = plan.reference();
    let pitch = plan.row_bytes();
    let mut converted = vec![0; pitch * down.len()];
    cpu.convert(&plan, view, &mut converted, pitch);
    let [own_column, own_row] = plan.axes(ChromaFilter::Nearest);
    let explain = |(x, y): (u32, u32)| {
        let (column, row) = ((x - across.start) as usize, (y - down.start) as usize);
        let own = |index| view.value(index, own_column.taps(column).first, own_row.taps(row).first);
        // Interpolation is exact, so these are the plan's values too.
        let samples = reference.samples(view, column, row);
        Probe {
            x,
            y,
            stored: [view.value(0, column, row), own(1), own(2)],
            interpolated: samples.map(|sample| sample as f32),
            unclipped: multiply(&plan.matrix, std::array::from_fn(|index| samples[index] as f32 - plan.zero[index])),
            output: plan.output.read(&converted[row * pitch..], column),
            reference: reference.color(samples).map(|value| value * f64::from(plan.output.max_code())),
        }
    };
    Ok(rows.flat_map(|y| columns.clone().map(move |x| (x, y))).map(explain).collect())
}

/// Copies a rectangle to host memory. The rectangle must start on a whole block.
fn crop_to_host(frame: &Frame, stream: Option<&Stream>, across: &Range<u32>, down: &Range<u32>) -> Result<Frame> {
    let (format, size) = (frame.format(), Size::new(across.len() as u32, down.len() as u32)?);
    let layout = Layout::tight(format, size);
    let mut bytes = vec![0; layout.frame_bytes()];
    for (plane, &pitch) in layout.pitches().iter().enumerate() {
        let left = Size::new(across.start, 1).map_or(0, |skipped| format.row_bytes(plane, skipped));
        let top = Size::new(1, down.start).map_or(0, |skipped| format.rows(plane, skipped));
        let to = &mut bytes[layout.plane(plane)];
        if let Some(view) = frame.host() {
            for (y, row) in to.chunks_mut(pitch).enumerate() {
                row.copy_from_slice(&view.row(plane, top + y)[left..][..pitch]);
            }
            continue;
        }
        let stream = stream.ok_or_else(|| Error::Internal("a frame in GPU memory was probed with no stream".into()))?;
        frame.read_on(stream, |view| {
            let whole = view.plane(plane);
            let from = Rows { address: whole.address + (top * whole.pitch + left) as u64, ..whole };
            // SAFETY: the rectangle lies within the picture.
            unsafe { stream.download_pixels(from, to, pitch, pitch, format.rows(plane, size)) }
        })?;
    }
    Frame::from_bytes(layout, bytes, frame.info)
}
