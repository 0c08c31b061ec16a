//! Makes a whole picture from each field of an interlaced frame.
//!
//! The field's own rows are kept. If it comes from film, `film.rs` finds the field that has the others. Otherwise each
//! missing sample is a blend of four vertical-temporal filters, chosen by the ratio of motion to vertical detail around
//! it: the first weaves the fields before and after, and the last uses little but the field's own rows. Their weights
//! are a least-squares fit on five filmed clips and a drawn one.
//!
//! The filters look only up and down, so they need not know which component a sample belongs to: any plane is rows
//! of words with the samples at the same bits. CUDA and the CPU give equal bytes.

mod cpu;
mod film;
mod gpu;
mod plan;
#[cfg(test)]
mod tests;

pub use plan::Field;
use plan::Plan;

use crate::base::{Pool, Result};
use crate::frame::{Frame, Scan};
use crate::sys::cuda::Stream;

/// A picture is made from its frame and from the frames this far from it. Only film's cadence needs the last.
pub const NEIGHBOURS: [isize; 3] = [-1, 1, 2];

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
    was_film: bool,
}

impl Deinterlacer {
    /// A progressive frame, in the format of `current`, for the moment of one of its fields. With a stream the
    /// frames are on the GPU, and only a few sums come back; without, they are in host memory.
    ///
    /// `neighbours` are as in [`NEIGHBOURS`]. One of another size or format, or in the other memory, counts as missing. A frame marked as
    /// progressive is taken as top field first.
    pub fn field(
        &mut self,
        stream: Option<&Stream>,
        current: &Frame,
        neighbours: &[Option<Frame>; 3],
        field: Field,
    ) -> Result<Frame> {
        let plan = Plan::new(current, neighbours, field);
        self.gpu.take_if(|kernels| stream.is_some_and(|stream| !kernels.can_run_on(stream)));
        let mut gpu = match (stream, &mut self.gpu) {
            (None, _) => None,
            (Some(stream), Some(kernels)) => Some((stream, kernels)),
            (Some(stream), none) => Some((stream, none.insert(gpu::DeinterlaceKernels::load(stream)?))),
        };
        let evidence =
            gpu.as_mut().map_or_else(|| film::measure(&plan), |(stream, kernels)| kernels.measure(stream, &plan))?;
        let partner = evidence.partner(&plan);
        self.was_film = partner.is_some();
        if partner == Some(plan.partner_in_frame()) {
            let mut whole = current.clone();
            whole.info = plan.info;
            return Ok(whole);
        }
        match gpu {
            Some((stream, kernels)) => kernels.run(stream, &plan, partner),
            None => cpu::run(&plan, partner, &self.buffers),
        }
    }

    /// Whether the last picture was woven from two fields of one film frame.
    pub fn was_film(&self) -> bool {
        self.was_film
    }
}
