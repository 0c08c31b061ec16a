//! Makes a whole picture from each field of an interlaced frame.
//!
//! The field's own rows are kept. For each sample of the rows between them there are two estimates:
//!
//! - **Woven**: the mean of that sample in the fields before and after. It is exact where nothing moves.
//! - **Guessed**: (-1, 17, 17, -1) / 32 of the field's four nearest rows, plus the fine vertical detail that one
//!   field cannot hold, taken as (-3, 6, -3) / 32 of each of the fields before and after. The detail is limited by
//!   the contrast of the field's own rows, so that a passing edge leaves no ghost on a flat area.
//!
//! The result is the guess, kept as close to the woven value as the picture has changed there: by the largest of
//! half the difference between the fields before and after, and the mean difference of the rows above and below
//! from the previous frame and from the next. Limiting a spatial guess by temporal change is the idea behind
//! yadif; borrowing detail from neighbouring fields is that of the BBC's three-field filter.
//!
//! The filter looks only up and down, so it need not know which component a sample belongs to: any plane is rows
//! of words with the samples at the same bits. The price is slight steps on hard, slanting edges in motion; a
//! search for their direction helps those, but loses on filmed video.
//!
//! The arithmetic is in integers, and CUDA and the CPU give equal bytes.

mod cpu;
mod gpu;
mod plan;
#[cfg(test)]
mod tests;

pub use plan::Field;
use plan::Plan;

use crate::base::{Pool, Result};
use crate::frame::{Frame, Scan};
use crate::sys::cuda::Stream;

/// When two fields are made into whole pictures.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Deinterlace {
    /// For frames that are marked as interlaced.
    #[default]
    Auto,
    On,
    Off,
}

impl Deinterlace {
    /// Mosaics, floats and short RGB are never deinterlaced.
    pub fn applies_to(self, frame: &Frame) -> bool {
        let is_wanted = self == Self::On || (self == Self::Auto && frame.info.scan != Scan::Progressive);
        is_wanted && frame.format().is_plain()
    }
}

/// Holds the kernels and spare buffers between fields.
#[derive(Default)]
pub struct Deinterlacer {
    buffers: Pool<Vec<u8>>,
    gpu: Option<gpu::DeinterlaceKernels>,
}

impl Deinterlacer {
    /// A progressive frame, in the format of `current`, for the moment of one of its fields. With a stream the
    /// frames are on the GPU and the work is only queued; without, they are in host memory.
    ///
    /// A neighbour of another size or format, or in the other memory, counts as missing. A frame marked as
    /// progressive is taken as top field first.
    pub fn field(
        &mut self,
        stream: Option<&Stream>,
        previous: Option<&Frame>,
        current: &Frame,
        next: Option<&Frame>,
        field: Field,
    ) -> Result<Frame> {
        let plan = Plan::new(previous, current, next, field);
        let Some(stream) = stream else { return cpu::run(&plan, &self.buffers) };
        let kernels = match self.gpu.take().filter(|kernels| kernels.can_run_on(stream)) {
            Some(kernels) => kernels,
            None => gpu::DeinterlaceKernels::load(stream)?,
        };
        self.gpu.insert(kernels).run(stream, &plan)
    }
}
