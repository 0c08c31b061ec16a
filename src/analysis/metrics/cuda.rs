//! Computes the PSNR and SSIM sums on the GPU.
#![allow(unsafe_code)]

use super::{Geometry, Sums};
use crate::analysis::planes::TurnedPlane;
use crate::base::Result;
use crate::frame::Frame;
use crate::sys::cuda::{Counter, Stream};

const PTX: &str = include_str!("../../../kernels/metrics.ptx");
/// The block size must match `ACROSS` and `DOWN` in the kernel.
const BLOCK: [u32; 2] = [32, 8];

#[derive(Clone, Copy)]
#[repr(C)]
struct MetricParameters {
    sides: [[TurnedPlane; 2]; 3],
    sums: u64,
    stabilizers: [i64; 2],
}

pub fn measure(counter: &mut Counter, stream: &Stream, geometry: &Geometry, a: &Frame, b: &Frame) -> Result<[Sums; 3]> {
    let blocks = |samples: u32, axis: usize| samples.div_ceil(4 * (BLOCK[axis] - 1));
    let grid =
        [blocks(geometry.sizes[0].width(), 0), blocks(geometry.sizes[0].height(), 1), geometry.components as u32];
    let orientations = [a, b].map(|frame| frame.info.orientation);
    let mut result = [Sums::default(); 3];
    counter.count(stream, PTX, &mut result, |module, sums| {
        a.read_on(stream, |a| {
            b.read_on(stream, |b| {
                let side = |view, index: usize, side: usize| {
                    TurnedPlane::new(view, index, orientations[side], geometry.promotions[index][side])
                };
                let sides = [0, 1, 2].map(|index| [side(a, index, 0), side(b, index, 1)]);
                let parameters = MetricParameters { sides, sums, stabilizers: geometry.stabilizers };
                // SAFETY: the structs match the kernel's, the views prove their bounds, and `sums` holds three.
                unsafe { module.kernel("measure")?.launch(stream, grid, BLOCK, &parameters) }
            })
        })
    })?;
    Ok(result)
}

#[test]
fn the_parameters_are_as_long_as_the_kernel_takes_them() {
    assert!(PTX.contains(&format!("measure_param_0[{}]", size_of::<MetricParameters>())));
}
