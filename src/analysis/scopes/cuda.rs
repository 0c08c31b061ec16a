//! Counts samples on the GPU.
#![allow(unsafe_code)]

use super::{Bins, Scopes};
use crate::base::Result;
use crate::frame::{Frame, KernelPlane};
use crate::sys::cuda::{Counter, Stream};

pub const PTX: &str = include_str!("../../../kernels/scopes.ptx");
/// These three constants must equal `ACROSS` and `DOWN`, `BAND` and `GROUP` in `kernels/scopes.cu`.
const BLOCK: [u32; 2] = [32, 8];
const BAND: u32 = 64;
const GROUP: u32 = 8;

#[derive(Clone, Copy)]
#[repr(C)]
struct ScopeParameters {
    planes: [KernelPlane; 3],
    counts: u64,
    bins: Bins,
}

pub fn count(counter: &mut Counter, stream: &Stream, frame: &Frame, scopes: &mut Scopes) -> Result<()> {
    let Scopes { bins, has_chroma, .. } = *scopes;
    let chroma = frame.format().component_size(1, frame.size());
    let waveform = [bins.columns.div_ceil(GROUP), frame.size().height().div_ceil(BAND), scopes.names.len() as u32];
    let vectorscope = [chroma.width().div_ceil(BAND), chroma.height().div_ceil(BAND), 1];
    counter.count(stream, PTX, &mut scopes.counts, |module, counts| {
        frame.read_on(stream, |view| {
            let parameters =
                ScopeParameters { planes: [0, 1, 2].map(|index| KernelPlane::new(view, index)), counts, bins };
            // SAFETY: the structs match the kernels', the view proves its bounds, and `counts` holds a `Counts`.
            let launch = |name, grid| unsafe { module.kernel(name)?.launch(stream, grid, BLOCK, &parameters) };
            launch("waveform", waveform)?;
            if has_chroma { launch("vectorscope", vectorscope) } else { Ok(()) }
        })
    })
}

#[test]
fn the_parameters_are_as_long_as_the_kernels_take_them() {
    assert!(PTX.contains(&format!("waveform_param_0[{}]", size_of::<ScopeParameters>())));
}
