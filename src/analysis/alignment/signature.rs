//! A frame's luma, averaged down to a small grid. That removes most coding noise, and makes any two sizes comparable.
#![allow(unsafe_code)]

use pulp::Arch;
use rayon::prelude::*;

use crate::analysis::planes::HostPlanes;
use crate::base::Result;
use crate::frame::{Frame, KernelPlane};
use crate::media::format::{Model, Orientation, Size};
use crate::sys::cuda::{Counter, Stream};

const PTX: &str = include_str!("../../../kernels/blocks.ptx");
/// The grid has this many cells across and down.
const SIDE: usize = 48;
const CELLS: usize = SIDE * SIDE;
/// An error below this is rounding. Like all errors here, it is a mean square in 8-bit codes.
const LEAST_ERROR: f64 = 0.002;
/// Contrast may differ by this factor at no cost, as it does with a wrong range or in a dark and poor encode.
const LARGEST_GAIN: f64 = 2.0;
/// A difference in brightness and contrast multiplies the error by this at most. A fade with a wrong range would
/// otherwise look like an offset.
const LEVELS_FACTOR: f64 = 4.0;
/// The error of even the poorest encode is a smaller share of the variance.
const CLOSE_SHARE: f64 = 0.1;
/// A picture whose neighbouring cells differ by less has too little detail to be recognised.
const LEAST_DETAIL: f32 = 1.0;
/// The edges of unrelated pictures correlate by less, and those of very poor encodes by far more.
const LEAST_CORRELATION: f32 = 0.3;

pub struct Signature {
    /// The mean has been taken off.
    cells: Vec<f32>,
    mean: f64,
    variance: f64,
}

/// How far apart two signatures are.
#[derive(Clone, Copy)]
pub struct Distance {
    /// This error is left once brightness and contrast have been matched.
    pub error: f64,
    /// The logarithm of an error in which they count a little. A difference of costs is a ratio of errors.
    pub cost: f64,
}

impl Signature {
    pub fn new(mut cells: Vec<f32>) -> Self {
        let mean = cells.iter().map(|&cell| f64::from(cell)).sum::<f64>() / CELLS as f64;
        cells.iter_mut().for_each(|cell| *cell -= mean as f32);
        let variance = cells.iter().map(|&cell| f64::from(cell).powi(2)).sum::<f64>() / CELLS as f64;
        Self { cells, mean, variance }
    }

    /// This one is brought to the contrast of `other`, so that no frame of a fade is nearer just by being darker.
    pub fn distance(&self, other: &Self) -> Distance {
        let mut lanes = [0.0f32; 16];
        for (own, others) in self.cells.as_chunks::<16>().0.iter().zip(other.cells.as_chunks::<16>().0) {
            (0..16).for_each(|lane| lanes[lane] += (own[lane] - others[lane]).powi(2));
        }
        let centred = f64::from(lanes.iter().sum::<f32>()) / CELLS as f64;
        let gain = ((other.variance + LEAST_ERROR) / (self.variance + LEAST_ERROR)).sqrt();
        let gain = gain.clamp(LARGEST_GAIN.recip(), LARGEST_GAIN);
        let error = gain * (centred + (gain - 1.0) * self.variance) + (1.0 - gain) * other.variance;
        let error = error.max(0.0) + LEAST_ERROR;
        let whole = centred + (self.mean - other.mean).powi(2) + LEAST_ERROR;
        Distance { error, cost: whole.clamp(error, LEVELS_FACTOR * error).ln() }
    }

    /// Whether the error is small beside the contrast of `other`.
    pub fn is_close_to(&self, other: &Self) -> bool {
        self.distance(other).error < CLOSE_SHARE * other.variance
    }

    pub fn is_flat(&self) -> bool {
        self.variance < LEAST_ERROR
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.mean == other.mean && self.cells == other.cells
    }

    /// Whether the two show the same scene, if either has enough detail to tell.
    pub fn resembles(&self, other: &Self) -> Option<bool> {
        let [mut own, mut others, mut shared] = [0.0; 3];
        for at in (0..CELLS - SIDE).filter(|at| at % SIDE + 1 < SIDE) {
            for next in [at + 1, at + SIDE] {
                let [a, b] = [self, other].map(|signature| signature.cells[next] - signature.cells[at]);
                [own, others, shared] = [own + a * a, others + b * b, shared + a * b];
            }
        }
        (own.max(others) > LEAST_DETAIL * 2.0 * CELLS as f32)
            .then(|| shared.abs() > LEAST_CORRELATION * (own * others).sqrt())
    }
}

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
