//! Deinterlaces on the GPU with `kernels/deinterlace.cu`.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::plan::Plan;
use crate::base::Result;
use crate::frame::{DeviceFrames, DeviceView, Frame};
use crate::media::format::Word;
use crate::sys::cuda::{Context, Module, Stream};

/// A thread block covers this many words across and pairs of rows down.
const BLOCK: [u32; 2] = [64, 4];

/// Mirrors `Parameters` in `kernels/deinterlace.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct DeinterlaceParameters {
    /// Each field has an address and a pitch, in the order of [`Plan::by_field`].
    fields: [[u64; 2]; 5],
    output: [u64; 2],
    words: u32,
    rows: u32,
    kept_parity: u32,
    least_motion: i32,
    shift: u32,
    depth: u32,
}

pub struct DeinterlaceKernels {
    context: Arc<Context>,
    module: Module,
    frames: DeviceFrames,
}

impl DeinterlaceKernels {
    pub fn load(stream: &Stream) -> Result<Self> {
        let context = stream.context().clone();
        let module = Module::load(&context, include_str!("../../../kernels/deinterlace.ptx"))?;
        Ok(Self { context, module, frames: DeviceFrames::default() })
    }

    pub fn can_run_on(&self, stream: &Stream) -> bool {
        self.context.raw() == stream.context().raw()
    }

    pub fn run(&self, stream: &Stream, plan: &Plan<'_>) -> Result<Frame> {
        let [previous, current, next] = plan.frames;
        self.frames.write(stream, current.format(), current.size(), plan.info, |output| {
            previous.read_on(stream, |previous| {
                current.read_on(stream, |current| {
                    next.read_on(stream, |next| self.launch(stream, plan, [previous, current, next], output))
                })
            })
        })
    }

    fn launch(&self, stream: &Stream, plan: &Plan<'_>, frames: [DeviceView<'_>; 3], to: DeviceView<'_>) -> Result<()> {
        let (format, size) = (to.format(), to.size());
        let kernel = self.module.kernel(match format.word {
            Word::U8 => "deinterlace_u8",
            Word::U16Le => "deinterlace_u16le",
            Word::U16Be => "deinterlace_u16be",
            _ => "deinterlace_u32le",
        })?;
        for plane in 0..format.plane_count() {
            let locate = |view: DeviceView<'_>| [view.plane(plane).address, view.plane(plane).pitch as u64];
            let parameters = DeinterlaceParameters {
                fields: plan.by_field(frames.map(locate)),
                output: locate(to),
                words: (format.row_bytes(plane, size) / format.word.bytes()) as u32,
                rows: format.rows(plane, size) as u32,
                kept_parity: plan.kept_parity as u32,
                least_motion: plan.least_motion,
                shift: plan.shift,
                depth: plan.depth,
            };
            let grid = [parameters.words.div_ceil(BLOCK[0]), parameters.rows.div_ceil(2 * BLOCK[1]), 1];
            // SAFETY: the struct matches the kernel's. The plan's frames all have the format and size of the
            // output, the kernel stays within those words and rows, and the stream holds each until it is done.
            unsafe { kernel.launch(stream, grid, BLOCK, &parameters)? };
        }
        Ok(())
    }
}
