//! Times the conversion kernels against a device copy that moves as many bytes.
#![allow(unsafe_code)]

use std::sync::Arc;

use cudarc::driver::sys::cuMemcpyDtoDAsync_v2;

use crate::base::{Error, Result};
use crate::frame::{DeviceView, Scan};
use crate::media::color::{ColorSettings, ColorTags, Origin, Primaries, Transfer};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::process::convert::{Conversion, Kernels, RgbFormat};
use crate::sys::cuda::{Context, DeviceBuffer, Rows, Stream};

/// The formats with specialised kernels come first, then one of each kind that the general kernels read.
const FORMATS: [&str; 16] = [
    "nv12",
    "p010",
    "yuv420p",
    "yuv420p10",
    "nv21",
    "yuv422p",
    "yuv444p",
    "yuv410p",
    "gray",
    "yuyv422",
    "yuv422p10",
    "yuv444p16",
    "yuv420p16be",
    "v210",
    "y410",
    "rgb24",
];
/// Launches cycle through this much input and output, which is many times the size of any L2 cache.
const ARENA_BYTES: usize = 1 << 30;
const NOISE_BYTES: usize = 1 << 22;
const LAUNCHES: usize = 40;
const ROUNDS: usize = 5;

#[derive(Clone, Debug, serde::Serialize)]
pub struct KernelTime {
    pub format: &'static str,
    pub output: &'static str,
    pub width: u32,
    pub height: u32,
    pub tone_mapped: bool,
    pub kernel_us: f64,
    /// The time of a device copy whose reads and writes add up to as many bytes as the conversion's.
    pub copy_us: f64,
    /// The kernel's speed as a share of the copy's.
    pub of_copy: f64,
}

/// Times bilinear conversions of noise to RGBA and RGB24. Each time is the median of several runs of many launches.
pub fn kernel_times(context: &Arc<Context>, sizes: &[Size]) -> Result<Vec<KernelTime>> {
    let mut bench = Bench::new(context)?;
    let transfer = Some(Origin::Stream.says(Transfer::Pq));
    let primaries = Some(Origin::Stream.says(Primaries::Bt2020));
    let hdr = ColorTags { transfer, primaries, ..ColorTags::default() };
    let mut times = Vec::new();
    for &size in sizes {
        for (format, tags) in FORMATS.map(|format| (format, ColorTags::default())).into_iter().chain([("p010", hdr)]) {
            for output in [RgbFormat::Rgba, RgbFormat::Rgb24] {
                times.push(bench.measure(format.parse()?, size, tags, output)?);
            }
        }
    }
    Ok(times)
}

struct Bench {
    stream: Stream,
    kernels: Kernels,
    input: DeviceBuffer,
    output: DeviceBuffer,
}

impl Bench {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let bytes = ARENA_BYTES.min(context.free_memory()? / 3).next_multiple_of(NOISE_BYTES);
        let (input, output) = (DeviceBuffer::new(context, bytes)?, DeviceBuffer::new(context, bytes)?);
        let bench = Self { stream: Stream::new(context)?, kernels: Kernels::new(context), input, output };
        let mut noise = vec![0; NOISE_BYTES];
        fastrand::Rng::with_seed(1).fill(&mut noise);
        bench.stream.write(&noise, &bench.output)?;
        for start in (0..bytes as u64).step_by(NOISE_BYTES) {
            // SAFETY: both arenas are a whole number of such pieces.
            unsafe { bench.copy(bench.output.address(), bench.input.address() + start, NOISE_BYTES)? };
        }
        Ok(bench)
    }

    fn measure(&mut self, format: PixelFormat, size: Size, tags: ColorTags, output: RgbFormat) -> Result<KernelTime> {
        let color = ColorSettings::default().resolve(tags, format, size);
        let plan = Conversion::new(format, size, Scan::Progressive, &color, output);
        self.kernels.prepare(&plan)?;
        let layout = Layout::tight(format, size);
        let pitch = plan.row_bytes();
        let (read, written) = (layout.frame_bytes(), output.span(size, pitch)?);
        let kernel_us = self.time(read.max(written), |from, to| {
            let plane = |(plane, &pitch)| Rows { address: from + layout.plane(plane).start as u64, pitch };
            let planes: Vec<_> = layout.pitches().iter().enumerate().map(plane).collect();
            // SAFETY: both slots are large enough, and `time` waits for the kernel.
            unsafe {
                let source = DeviceView::new(format, size, &planes)?;
                self.kernels.launch(&self.stream, &plan, source, Rows { address: to, pitch })
            }
        })?;
        // SAFETY: the mean of two sizes fits in a slot for the larger.
        let copy = |from, to| unsafe { self.copy(from, to, (read + written) / 2) };
        let copy_us = self.time(read.max(written), copy)?;
        Ok(KernelTime {
            format: format.name(),
            output: output.into(),
            width: size.width(),
            height: size.height(),
            tone_mapped: plan.is_tone_mapped(),
            kernel_us,
            copy_us,
            of_copy: copy_us / kernel_us,
        })
    }

    /// Returns the microseconds of GPU time for one call of `queue`, which is given `bytes` of input and of output.
    fn time(&self, bytes: usize, queue: impl Fn(u64, u64) -> Result<()>) -> Result<f64> {
        let slot = bytes.next_multiple_of(4096);
        let slots = self.input.len() / slot;
        if slots == 0 {
            return Err(Error::Gpu("the GPU has too little free memory to time the kernels at this size".into()));
        }
        let mut rounds = [0.0; ROUNDS];
        for round in &mut rounds {
            // The GPU is kept busy while the launches are queued, so that the host's pace is not what is timed.
            self.stream.fill(&self.output, 0)?;
            let start = self.stream.timestamp()?;
            for offset in (0..LAUNCHES).map(|launch| (launch % slots * slot) as u64) {
                queue(self.input.address() + offset, self.output.address() + offset)?;
            }
            *round = self.stream.timestamp()?.since(&start)?.as_secs_f64() * 1e6 / LAUNCHES as f64;
        }
        rounds.sort_by(f64::total_cmp);
        Ok(rounds[ROUNDS / 2])
    }

    /// Queues the driver's one-dimensional copy, which is its fastest.
    ///
    /// # Safety
    /// Both ranges must lie within the arenas.
    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller guarantees that both ranges lie within the arenas.
        let copy = || unsafe { cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream.raw()) };
        self.stream.context().call("copy memory", copy)
    }
}
