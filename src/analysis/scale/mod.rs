//! Scales a frame's stored samples, a component at a time, as FFmpeg's `scale` filter does before a metric.

mod cpu;
mod cuda;

use super::planes::{component_names, planar_format};
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::{PixelFormat, Size};
use crate::process::convert::ResizeFilter;
use crate::sys::cuda::Stream;

/// This is the parameter of Keys' cubic in FFmpeg's bicubic, which is a little sharper than Catmull-Rom's 0.5.
const SHARPNESS: f64 = 0.6;

/// The taps of every output along an axis. Those beyond an edge read the sample at the edge.
struct Taps {
    /// Each output's taps begin at this sample.
    firsts: Vec<i32>,
    /// The weights run tap by tap, with one for each output.
    weights: Vec<f32>,
}

impl Taps {
    fn new(samples: u32, outputs: u32, filter: ResizeFilter) -> Self {
        let step = f64::from(samples) / f64::from(outputs);
        let centres = (0..outputs).map(|output| (f64::from(output) + 0.5) * step - 0.5);
        if filter == ResizeFilter::Nearest || samples == outputs {
            let firsts = centres.map(|centre| (centre + 0.5) as i32).collect();
            return Self { firsts, weights: vec![1.0; outputs as usize] };
        }
        let (widening, outputs) = (step.max(1.0), outputs as usize);
        let count = (2.0 * filter.radius() * widening).ceil() as usize;
        let mut taps = Self { firsts: Vec::new(), weights: vec![0.0; count * outputs] };
        for (output, centre) in centres.enumerate() {
            let first = (centre - filter.radius() * widening).floor() + 1.0;
            let weights = (0..count).map(|tap| weight(filter, (first + tap as f64 - centre) / widening));
            let total: f64 = weights.clone().sum();
            weights
                .enumerate()
                .for_each(|(tap, weight)| taps.weights[tap * outputs + output] = (weight / total) as f32);
            taps.firsts.push(first as i32);
        }
        taps
    }

    fn count(&self) -> usize {
        self.weights.len() / self.firsts.len()
    }
}

fn weight(filter: ResizeFilter, distance: f64) -> f64 {
    match (filter, distance.abs()) {
        (ResizeFilter::Bicubic, x @ ..1.0) => ((2.0 - SHARPNESS) * x - (3.0 - SHARPNESS)) * x * x + 1.0,
        (ResizeFilter::Bicubic, x @ ..2.0) => -SHARPNESS * (x - 1.0) * (x - 2.0).powi(2),
        _ => filter.weight(distance),
    }
}

/// The stored size, the least depth and the filter of a scaled frame.
#[derive(Clone, Copy, PartialEq)]
pub struct ScaleTarget {
    pub size: Size,
    pub depth: u8,
    pub filter: ResizeFilter,
}

struct ScalePlan {
    format: PixelFormat,
    size: Size,
    /// Each component has its taps across and down.
    taps: Vec<[Taps; 2]>,
    /// It brings a code to the new depth.
    gain: f32,
}

impl ScalePlan {
    fn new(frame: &Frame, ScaleTarget { size, depth, filter }: ScaleTarget) -> Self {
        let (from, components) = (frame.format(), component_names(frame).len());
        let chroma_shift = if components > 1 { from.chroma_shift } else { [0, 0] };
        let at_depth = |depth| planar_format(depth, chroma_shift, components);
        let format = at_depth(depth.max(from.depth)).or_else(|| at_depth(from.depth));
        let format = format.expect("every depth and subsampling has a planar format");
        let taps = |component| {
            let (old, new) = (from.component_size(component, frame.size()), format.component_size(component, size));
            [Taps::new(old.width(), new.width(), filter), Taps::new(old.height(), new.height(), filter)]
        };
        Self {
            format,
            size,
            taps: (0..components).map(taps).collect(),
            gain: f32::from(1u16 << (format.depth - from.depth)),
        }
    }
}

/// Scales frames of one input. CUDA and the CPU give the same samples.
#[derive(Default)]
pub struct Scaler {
    planned: Option<((PixelFormat, Size, ScaleTarget), ScalePlan)>,
    on_gpu: cuda::GpuScaler,
}

impl Scaler {
    /// The frame is in GPU memory if there is a `stream`. The result is planar, and has the frame's subsampling.
    pub fn scale(&mut self, stream: Option<&Stream>, frame: &Frame, target: ScaleTarget) -> Result<Frame> {
        let key = (frame.format(), frame.size(), target);
        if self.planned.take_if(|(planned, _)| *planned != key).is_some() {
            self.on_gpu.forget_taps();
        }
        let (_, plan) = self.planned.get_or_insert_with(|| (key, ScalePlan::new(frame, target)));
        match stream {
            Some(stream) => self.on_gpu.scale(stream, plan, frame),
            None => cpu::scale(plan, frame),
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::analysis::metrics::Meter;
    use crate::analysis::planes::test_frame;
    use crate::frame::DeviceFrames;
    use crate::sys::cuda::test_stream;

    #[test]
    fn a_flat_picture_stays_flat_at_a_greater_depth() {
        let frame =
            Frame::from_fn(PixelFormat::NV12, "7x5".parse().unwrap(), |component, _, _| 50 * (component as u16 + 1));
        for (&filter, size) in ResizeFilter::VARIANTS.iter().flat_map(|filter| [(filter, "30x21"), (filter, "2x1")]) {
            let target = ScaleTarget { size: size.parse().unwrap(), depth: 10, filter };
            let expected =
                Frame::from_fn(PixelFormat::P010, target.size, |component, _, _| 200 * (component as u16 + 1));
            let scaled = Scaler::default().scale(None, &frame, target).unwrap();
            assert!(Meter::default().measure(None, &expected, &scaled).unwrap().is_identical(), "{filter:?} {size}");
        }
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_scaling_equals_the_cpus() {
        let (stream, mut scaler) = (test_stream(), Scaler::default());
        for (format, size, depth) in
            [("nv12", "321x143", 8), ("p010", "53x23", 8), ("yuyv422", "200x70", 10), ("bgra", "300x9", 8)]
        {
            let frame = test_frame(format.parse().unwrap(), "162x70", 1);
            let on_device = DeviceFrames::default().upload(&stream, &frame).unwrap();
            for &filter in ResizeFilter::VARIANTS {
                let target = ScaleTarget { size: size.parse().unwrap(), depth, filter };
                let found = scaler.scale(Some(&stream), &on_device, target).unwrap().download(&stream).unwrap();
                let expected = scaler.scale(None, &frame, target).unwrap();
                assert!(
                    Meter::default().measure(None, &expected, &found).unwrap().is_identical(),
                    "{format} {filter:?}"
                );
            }
        }
    }
}
