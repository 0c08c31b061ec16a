//! Scaling on the GPU.
#![allow(unsafe_code)]

use super::{ScalePlan, Taps};
use crate::base::Result;
use crate::frame::{DeviceFrames, DeviceView, Frame, KernelPlane};
use crate::sys::cuda::{DeviceBuffer, Module, Stream};

const PTX: &str = include_str!("../../../kernels/scale.ptx");
const BLOCK: [u32; 2] = [32, 8];

/// The structs mirror those in `kernels/scale.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct AxisTaps {
    firsts: u64,
    weights: u64,
    outputs: u32,
    count: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct ScaleParameters {
    from: KernelPlane,
    taps: [AxisTaps; 2],
    to: u64,
    pitch: u32,
    gain: f32,
    peak: f32,
}

/// It serves one stream.
#[derive(Default)]
pub struct GpuScaler {
    module: Option<Module>,
    /// It holds the plan's taps in their order: the first samples, then the weights.
    tables: Option<DeviceBuffer>,
    frames: DeviceFrames,
}

impl GpuScaler {
    pub fn forget_taps(&mut self) {
        self.tables = None;
    }

    pub fn scale(&mut self, stream: &Stream, plan: &ScalePlan, frame: &Frame) -> Result<Frame> {
        let module = self.module.take().map_or_else(|| Module::load(stream.context(), PTX), Ok)?;
        let kernel = self.module.insert(module).kernel("scale")?;
        let tables = self.tables.take().map_or_else(|| upload_taps(stream, plan), Ok)?;
        let mut address = self.tables.insert(tables).address();
        let mut locate = |taps: &Taps| {
            let (firsts, weights) = (address, address + size_of_val(&taps.firsts[..]) as u64);
            address = weights + size_of_val(&taps.weights[..]) as u64;
            AxisTaps { firsts, weights, outputs: taps.firsts.len() as u32, count: taps.count() as u32 }
        };
        let mut launch = |from: DeviceView<'_>, to: DeviceView<'_>| {
            plan.taps.iter().enumerate().try_for_each(|(component, taps)| {
                let (taps, rows) = (taps.each_ref().map(&mut locate), to.plane(plan.format.plane_of(component)));
                let parameters = ScaleParameters {
                    from: KernelPlane::new(from, component),
                    taps,
                    to: rows.address,
                    pitch: rows.pitch as u32,
                    gain: plan.gain,
                    peak: plan.format.max_sample().into(),
                };
                let grid = [taps[0].outputs.div_ceil(BLOCK[0]), taps[1].outputs.div_ceil(BLOCK[1]), 1];
                // SAFETY: the structs match the kernel's, and the taps were made for the sizes of the two views.
                unsafe { kernel.launch(stream, grid, BLOCK, &parameters) }
            })
        };
        frame.read_on(stream, |from| {
            self.frames.write(stream, plan.format, plan.size, frame.info, |to| launch(from, to))
        })
    }
}

fn upload_taps(stream: &Stream, plan: &ScalePlan) -> Result<DeviceBuffer> {
    let parts = plan
        .taps
        .iter()
        .flatten()
        .flat_map(|taps| [bytemuck::cast_slice(&taps.firsts), bytemuck::cast_slice(&taps.weights)]);
    let words: Vec<u32> = parts.flatten().copied().collect();
    let buffer = DeviceBuffer::new(stream.context(), size_of_val(&words[..]))?;
    stream.write(&words, &buffer).map(|()| buffer)
}

#[test]
fn the_parameters_are_as_long_as_the_kernel_takes_them() {
    assert!(PTX.contains(&format!("scale_param_0[{}]", size_of::<ScaleParameters>())));
}
