//! Takes the signatures of frames, with CUDA or on the CPU.
#![allow(unsafe_code)]

use pulp::Arch;
use rayon::prelude::*;

use super::signature::{CELLS, SIDE, Signature};
use crate::analysis::planes::HostPlanes;
use crate::base::Result;
use crate::frame::{Frame, KernelPlane};
use crate::media::format::{Model, Orientation, Size};
use crate::sys::cuda::{Counter, Stream};

const PTX: &str = include_str!("../../../kernels/blocks.ptx");

/// Mirrors `CellParameters` in `kernels/blocks.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct CellParameters {
    plane: KernelPlane,
    sums: u64,
}

/// Takes signatures. CUDA and the CPU give equal results.
#[derive(Default)]
pub struct Signer(Counter);

impl Signer {
    /// The frames are in GPU memory if there is a `stream`, which is waited for once. Each is turned by its orientation.
    pub fn sign(&mut self, stream: Option<&Stream>, frames: &[Frame]) -> Result<Vec<Signature>> {
        let parts: Vec<_> =
            frames.iter().flat_map(|frame| (0..luma_weights(frame).len()).map(move |at| (frame, at))).collect();
        let mut sums = vec![0; parts.len() * CELLS];
        match stream {
            Some(stream) => self.0.count(stream, PTX, &mut sums, |module, address| {
                parts.iter().zip((address..).step_by(CELLS * size_of::<u64>())).try_for_each(
                    |(&(frame, component), sums)| {
                        frame.read_on(stream, |view| {
                            let parameters = CellParameters { plane: KernelPlane::new(view, component), sums };
                            // SAFETY: the struct matches the kernel's, the view proves its bounds, and each cell has a sum.
                            unsafe {
                                module.kernel("sum_cells")?.launch(
                                    stream,
                                    [SIDE as u32, SIDE as u32, 1],
                                    [32, 4],
                                    &parameters,
                                )
                            }
                        })
                    },
                )
            })?,
            None => sums.par_chunks_mut(CELLS).zip(&parts).try_for_each(|(sums, &(frame, component))| {
                let planes = if component == 0 { HostPlanes::of_luma(frame) } else { HostPlanes::new(frame) }?;
                Arch::new().dispatch(
                    #[inline(always)]
                    || sum_cells(&planes, component, frame.size(), sums),
                );
                Result::Ok(())
            })?,
        }
        let mut sums = sums.chunks(CELLS);
        Ok(frames.iter().map(|frame| finish(frame, &mut sums)).collect())
    }
}

/// The shares of a frame's first components in its luma. RGB is stored as G, B and R.
fn luma_weights(frame: &Frame) -> &'static [f64] {
    if frame.info.source_format.model == Model::Rgb { &[0.7152, 0.0722, 0.2126] } else { &[1.0] }
}

fn finish<'a>(frame: &Frame, sums: impl Iterator<Item = &'a [u64]>) -> Signature {
    let (orientation, grid): (Orientation, _) =
        (frame.info.orientation, Size::new(SIDE as u32, SIDE as u32).expect("it is small"));
    let unit = 256.0 / f64::from(1 << frame.format().depth) / frame.size().pixels() as f64;
    let mut cells = vec![0.0; CELLS];
    for (weight, sums) in luma_weights(frame).iter().zip(sums) {
        for (at, &sum) in sums.iter().enumerate() {
            let [x, y] = orientation.shown_pixel([at % SIDE, at / SIDE], grid);
            cells[y * SIDE + x] += (weight * unit * sum as f64) as f32;
        }
    }
    Signature::new(cells)
}

/// The samples under `cell`, each with the length that it has there, if a sample is [`SIDE`] long.
#[inline(always)]
fn under(cell: usize, samples: usize) -> impl Iterator<Item = (usize, u32)> {
    let (start, end) = (cell * samples, (cell + 1) * samples);
    (start / SIDE..end.div_ceil(SIDE)).map(move |at| (at, (end.min((at + 1) * SIDE) - start.max(at * SIDE)) as u32))
}

#[inline(always)]
fn sum_cells(planes: &HostPlanes<'_>, component: usize, size: Size, sums: &mut [u64]) {
    let (width, height) = (size.width() as usize, size.height() as usize);
    let (mut row, mut columns) = (vec![0; width], vec![0; width]);
    for (cell_row, sums) in sums.chunks_mut(SIDE).enumerate() {
        columns.fill(0);
        for (y, length) in under(cell_row, height) {
            planes.read(component, y, &mut row);
            columns.iter_mut().zip(&row).for_each(|(column, &sample)| *column += length * u32::from(sample));
        }
        for (cell, sum) in sums.iter_mut().enumerate() {
            *sum = under(cell, width).map(|(x, length)| u64::from(length) * u64::from(columns[x])).sum();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::alignment::signature::LEAST_ERROR;
    use crate::analysis::planes::test_frame;
    use crate::frame::DeviceFrames;
    use crate::media::format::PixelFormat;
    use crate::sys::cuda::test_stream;

    #[test]
    fn size_depth_and_layout_do_not_change_a_signature() {
        let level = |x: usize, y: usize| (x * x + 7 * y) as u16 % 200;
        let small = Frame::from_fn(PixelFormat::YUV420P, "35x21".parse().unwrap(), |_, x, y| level(x, y));
        let large = Frame::from_fn(PixelFormat::P010, "105x63".parse().unwrap(), |_, x, y| 4 * level(x / 3, y / 3));
        let signatures = Signer::default().sign(None, &[small, large]).unwrap();
        assert!(signatures[0].distance(&signatures[1]).cost < (1.001 * LEAST_ERROR).ln());
        assert!(PTX.contains(&format!("sum_cells_param_0[{}]", size_of::<CellParameters>())));
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_signatures_equal_the_cpus() {
        let kinds =
            [("nv12", "1921x1083"), ("p010", "161x70"), ("bgr24", "50x47"), ("yuyv422", "4x1"), ("grayf32le", "64x64")];
        let (stream, frames) =
            (test_stream(), kinds.map(|(format, size)| test_frame(format.parse().unwrap(), size, 1)));
        let on_device = frames.each_ref().map(|frame| DeviceFrames::default().upload(&stream, frame).unwrap());
        let found = Signer::default().sign(Some(&stream), &on_device).unwrap();
        let expected = Signer::default().sign(None, &frames).unwrap();
        assert!(found.iter().zip(&expected).all(|(found, expected)| found.is_same_as(expected)));
    }
}
