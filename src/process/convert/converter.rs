//! One interface to both ways of running a plan.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::cpu::CpuConverter;
use super::probe::{Probe, probe};
use super::{Conversion, Kernels, TensorPlan};
use crate::base::{Error, Pool, Result, Watched};
use crate::frame::{DeviceFrames, DeviceView, Frame, HostView};
use crate::sys::cuda::{Context, DeviceBuffer, Rows, Stream};

/// Rows on their way to the host start on this boundary, so that kernels can use their widest stores.
const ROW_ALIGNMENT: usize = 32;

/// Runs conversions on CUDA or the CPU. Both give the same bytes.
pub struct Converter {
    /// Beside CUDA it only answers probes, which panels ask for through a shared reference.
    cpu: Watched<CpuConverter>,
    cuda: Option<CudaConverter>,
}

struct CudaConverter {
    /// First, so that its work is done before the kernels and tables go.
    stream: Stream,
    kernels: Kernels,
    frames: DeviceFrames,
    outputs: Pool<DeviceBuffer>,
}

#[allow(clippy::wrong_self_convention, reason = "`to_` names where the output goes")]
impl Converter {
    /// Works on rayon's current pool.
    pub fn cpu() -> Self {
        Self { cpu: Watched::default(), cuda: None }
    }

    pub fn cuda(context: &Arc<Context>) -> Result<Self> {
        let (stream, mut kernels) = (Stream::new(context)?, Kernels::new(context));
        kernels.warm_up()?;
        let (frames, outputs) = Default::default();
        Ok(Self { cuda: Some(CudaConverter { stream, kernels, frames, outputs }), ..Self::cpu() })
    }

    /// `cpu` or `cuda`.
    pub fn name(&self) -> &'static str {
        if self.stream().is_some() { "cuda" } else { "cpu" }
    }

    /// Where the GPU's work is queued; `None` on the CPU.
    pub fn stream(&self) -> Option<&Stream> {
        self.cuda.as_ref().map(|cuda| &cuda.stream)
    }

    /// Writes rows `pitch` apart, and never reads `out`, which may be a mapped buffer. The CPU needs a host frame.
    pub fn to_host(&mut self, plan: &Conversion, frame: &Frame, out: &mut [u8], pitch: usize) -> Result<()> {
        plan.check_source(frame.format(), frame.size())?;
        let (needed, given) = (plan.output.span(plan.size, pitch)?, out.len());
        let out = out.get_mut(..needed).ok_or_else(|| {
            Error::Invalid(format!("{} {} needs {needed} bytes, but was given {given}", plan.size, plan.output))
        })?;
        let Some(cuda) = &mut self.cuda else {
            self.cpu.lock().convert(plan, frame.require_host()?, out, pitch);
            return Ok(());
        };
        let (row_bytes, rows) = (plan.row_bytes(), plan.size.height() as usize);
        let device_pitch = row_bytes.next_multiple_of(ROW_ALIGNMENT);
        let bytes = device_pitch * rows;
        let buffer = cuda.outputs.take(bytes, || DeviceBuffer::new(cuda.stream.context(), bytes))?;
        let rgb = Rows { address: buffer.address(), pitch: device_pitch };
        // SAFETY: the buffer holds these rows, and the download waits for the kernel.
        unsafe {
            cuda.queue(plan, frame, rgb)?;
            cuda.stream.download_pixels(rgb, out, pitch, row_bytes, rows)
        }
    }

    /// The output with no padding.
    pub fn to_vec(&mut self, plan: &Conversion, frame: &Frame) -> Result<Vec<u8>> {
        let mut out = vec![0; plan.row_bytes() * plan.size.height() as usize];
        self.to_host(plan, frame, &mut out, plan.row_bytes())?;
        Ok(out)
    }

    /// Queues the conversion on [`Self::stream`] and does not wait. Any address and pitch will do.
    ///
    /// # Safety
    /// `to` must hold the output's rows until the stream has run the conversion.
    pub unsafe fn to_device(&mut self, plan: &Conversion, frame: &Frame, to: Rows) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.on_gpu()?.queue(plan, frame, to) }
    }

    /// Makes a tensor in host memory. `out` has the plan's layout, and is never read.
    pub fn to_host_tensor(&mut self, plan: &TensorPlan, frame: &Frame, out: &mut [u8]) -> Result<()> {
        if plan.is_plain {
            return self.to_host(&plan.conversion, frame, out, plan.conversion.row_bytes());
        }
        let Some(cuda) = &mut self.cuda else {
            return self.view_to_host_tensor(plan, frame.require_host()?, out);
        };
        let (bytes, pitch) = (plan.output.frame_bytes(), plan.output.pitches()[0]);
        let buffer = cuda.outputs.take(bytes, || DeviceBuffer::new(cuda.stream.context(), bytes))?;
        // SAFETY: the buffer holds the tensor, and the download waits for the kernel.
        unsafe {
            cuda.queue_tensor(plan, frame, DeviceView::contiguous(&plan.output, &buffer))?;
            cuda.stream.download_pixels(Rows { address: buffer.address(), pitch }, out, pitch, pitch, bytes / pitch)
        }
    }

    /// Like [`Self::to_host_tensor`], always on the CPU.
    pub fn view_to_host_tensor(&mut self, plan: &TensorPlan, source: HostView<'_>, out: &mut [u8]) -> Result<()> {
        plan.conversion.check_source(source.format(), source.size())?;
        self.cpu.lock().make_tensor(plan, source, &mut out[..plan.output.frame_bytes()]);
        Ok(())
    }

    /// Queues the making of a tensor on [`Self::stream`], and does not wait.
    ///
    /// # Safety
    /// `to` must stay valid until the stream has run the kernel.
    pub unsafe fn to_device_tensor(&mut self, plan: &TensorPlan, frame: &Frame, to: DeviceView<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.on_gpu()?.queue_tensor(plan, frame, to) }
    }

    fn on_gpu(&mut self) -> Result<&mut CudaConverter> {
        self.cuda.as_mut().ok_or_else(|| Error::Internal("the CPU converter cannot write to GPU memory".into()))
    }

    /// Explains, row by row, the pixels of a small region (x, y, width, height) that are within the picture.
    /// From a frame in GPU memory it waits for the samples around the region, and fetches no others.
    pub fn probe(&self, plan: &Conversion, frame: &Frame, region: (u32, u32, u32, u32)) -> Result<Vec<Probe>> {
        plan.check_source(frame.format(), frame.size())?;
        probe(&mut self.cpu.lock(), self.cuda.as_ref().map(|cuda| &cuda.stream), plan, frame, region)
    }
}

impl CudaConverter {
    /// # Safety
    /// As for [`Converter::to_device_tensor`].
    unsafe fn queue_tensor(&mut self, plan: &TensorPlan, frame: &Frame, to: DeviceView<'_>) -> Result<()> {
        let frame = self.frames.upload(&self.stream, frame)?;
        // SAFETY: the caller's promise, and the frame is held until the kernel has run.
        frame.read_on(&self.stream, |source| unsafe { self.kernels.queue_tensor(&self.stream, plan, source, to) })
    }

    /// # Safety
    /// As for [`Converter::to_device`].
    unsafe fn queue(&mut self, plan: &Conversion, frame: &Frame, to: Rows) -> Result<()> {
        self.frames.upload(&self.stream, frame)?.read_on(&self.stream, |source| {
            self.kernels.prepare_for(plan, source, to)?;
            // SAFETY: the caller's promise.
            unsafe { self.kernels.launch(&self.stream, plan, source, to) }
        })
    }
}
