//! PSNR and SSIM of stored samples, defined as FFmpeg's `psnr` and `ssim` filters define them.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod cpu;
mod cuda;
mod error_map;
mod floats;
mod score;
#[cfg(test)]
mod tests;

pub use error_map::{ErrorMap, ErrorMapper};
pub use score::{Extreme, FrameScore, PlaneScore, PlaneTotals, Totals};

use super::planes::{Promotion, component_names};
use crate::base::{Error, Result};
use crate::frame::{DeviceFrames, Frame};
use crate::media::format::{Model, RED_GREEN_BLUE, Size};
use crate::sys::cuda::{Counter, Stream};

/// Each window's SSIM is added as an integer of this unit, so that the order of adding does not matter.
const SIMILARITY_UNIT: f32 = (1 << 24) as f32;

/// The CPU and the GPU both compute these sums for a plane. The layout mirrors `Sums` in `kernels/metrics.cu`.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Sums {
    squared_error: u64,
    similarity: i64,
    largest: u32,
    unused: u32,
}

/// The common grid and depth on which two frames are measured. Sizes and axes are those of the turned pictures.
struct Geometry {
    components: usize,
    depth: u8,
    sizes: [Size; 3],
    promotions: [[Promotion; 2]; 3],
    /// These are SSIM's C1 and C2, scaled for sums over 64 samples.
    stabilizers: [i64; 2],
}

impl Geometry {
    fn new(a: &Frame, b: &Frame) -> Result<Self> {
        if a.shown_size() != b.shown_size() {
            return Err(Error::Invalid(format!("the sizes differ, {} and {}", a.shown_size(), b.shown_size())));
        }
        let formats = [a.format(), b.format()];
        if is_rgb(a) != is_rgb(b) {
            return Err(Error::Invalid(format!("{} and {} have no samples in common", formats[0], formats[1])));
        }
        let depth = formats[0].depth.max(formats[1].depth);
        let shifts = [a, b].map(|frame| frame.info.orientation.swap(frame.format().chroma_shift));
        let finest = [0, 1].map(|axis| shifts[0][axis].min(shifts[1][axis]));
        let promotions = [0, 1, 2].map(|component| [a, b].map(|frame| Promotion::of(frame, component, finest, depth)));
        let peak = f64::from((1u32 << depth) - 1);
        Ok(Self {
            components: component_names(a).len().min(component_names(b).len()),
            depth,
            sizes: [[0, 0], finest, finest].map(|shift| a.shown_size().subsampled(shift)),
            promotions,
            stabilizers: [(0.01 * peak).powi(2) * 64.0, (0.03 * peak).powi(2) * 64.0 * 63.0].map(|c| c.round() as i64),
        })
    }
}

pub(super) fn is_rgb(frame: &Frame) -> bool {
    frame.info.source_format.model == Model::Rgb
}

/// Measures pairs of frames. CUDA and the CPU give equal results.
#[derive(Default)]
pub struct Meter {
    counter: Counter,
    uploads: DeviceFrames,
}

impl Meter {
    /// Measures on the GPU, and waits for it, if there is a `stream` and either frame is in GPU memory.
    ///
    /// Each frame is rotated by its orientation, and the layouts may differ. The lower bit depth is shifted up, the
    /// coarser chroma is repeated, and grey is measured against luma alone. Alpha is ignored. Fails if the sizes
    /// differ, or if one frame is YUV and the other RGB.
    pub fn measure(&mut self, stream: Option<&Stream>, a: &Frame, b: &Frame) -> Result<FrameScore> {
        let geometry = Geometry::new(a, b)?;
        let sums = match stream.filter(|_| a.is_on_device() || b.is_on_device()) {
            Some(stream) => {
                let (a, b) = (self.uploads.upload(stream, a)?, self.uploads.upload(stream, b)?);
                cuda::measure(&mut self.counter, stream, &geometry, &a, &b)?
            }
            None => cpu::measure(&geometry, a, b)?,
        };
        let plane = |index: usize| {
            let (size, sums) = (geometry.sizes[index], sums[index]);
            let [across, down] = [size.width(), size.height()].map(|side| f64::from((side / 4).saturating_sub(1)));
            PlaneScore {
                name: component_names(a)[index],
                depth: geometry.depth,
                samples: size.pixels() as u64,
                squared_error: sums.squared_error,
                max_difference: sums.largest,
                ssim: (across * down > 0.0)
                    .then(|| sums.similarity as f64 / f64::from(SIMILARITY_UNIT) / (across * down)),
            }
        };
        let order = if is_rgb(a) { RED_GREEN_BLUE } else { [0, 1, 2] };
        Ok(FrameScore { planes: order.into_iter().take(geometry.components).map(plane).collect() })
    }
}
