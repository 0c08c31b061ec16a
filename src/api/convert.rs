//! Converts a caller's picture where it lies.
#![allow(unsafe_code)]

use super::shared::{CallerGpu, on_own_threads};
use super::tensor::{HostMemory, Storage};
use super::{Image, Tensor};
use crate::base::{Error, Result};
use crate::frame::{AnyView, DeviceView, HostView};
use crate::process::convert::{Converter, TensorOptions, TensorPlan};

impl Image<'_> {
    /// Converts the picture into a new tensor in the same kind of memory. On a GPU, that is one kernel on the picture's
    /// stream, which is not waited for. Once for every 16 dropped tensors, or 256 MiB of them, the call waits for the
    /// whole context so that it can reuse their memory.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the options make no sense; [`Error::Gpu`] if the driver fails.
    pub fn to_tensor(&self, options: &TensorOptions) -> Result<Tensor> {
        let plan = self.plan(options)?;
        let (layout, bytes) = (*plan.output(), plan.output().frame_bytes());
        let storage = self.with_view(|view| match view {
            AnyView::Host(view) => {
                let mut memory = HostMemory::new(bytes)?;
                convert_on_cpu(&plan, view, memory.bytes_mut()).map(|()| Storage::Host(memory))
            }
            AnyView::Device(view, stream) => {
                let gpu = CallerGpu::of(stream.context());
                let buffer = gpu.results.take(stream.context(), bytes)?;
                // SAFETY: the caller keeps the source, and the result is not reused until the context has been waited for.
                unsafe {
                    gpu.kernels.lock().queue_tensor(
                        stream,
                        &plan,
                        view,
                        DeviceView::contiguous(&layout, buffer.get()),
                    )?
                };
                Ok(Storage::Device(buffer, Some(stream.record()?)))
            }
        });
        Ok(Tensor::single(layout, storage.map_err(blaming_no_one)?))
    }

    /// Converts the picture into `target`, whose format and size replace those of `options`. Either may be on the host or
    /// on a GPU. If both are on one GPU, that is one kernel on this picture's stream, which is not waited for.
    ///
    /// # Errors
    /// As for [`Self::to_tensor`], and [`Error::Invalid`] if the target's format is no output.
    ///
    /// # Safety
    /// The target's memory must be writable, must not overlap this picture's, and must last until the work is done.
    pub unsafe fn convert_into(&self, target: &Image<'_>, options: &TensorOptions) -> Result<()> {
        let options = target.as_output(options)?;
        let (plan, target_stream) = (self.plan(&options)?, target.stream_on_gpu()?);
        let is_done = self.with_view(|view| match (view, &target_stream) {
            (AnyView::Device(view, stream), Some(other)) if stream.context().raw() == other.context().raw() => {
                // SAFETY: the caller's promises.
                unsafe {
                    let to = DeviceView::new(target.format, target.size, &target.planes)?;
                    CallerGpu::of(stream.context()).kernels.lock().queue_tensor(stream, &plan, view, to).map(|()| true)
                }
            }
            (AnyView::Host(view), None)
                if target.planes.iter().map(|plane| plane.pitch).eq([plan.output().pitches()[0]]) =>
            {
                // SAFETY: the target is one plane with no padding.
                let out = unsafe {
                    std::slice::from_raw_parts_mut(target.planes[0].address as *mut u8, plan.output().frame_bytes())
                };
                convert_on_cpu(&plan, view, out).map(|()| true)
            }
            _ => Ok(false),
        });
        // SAFETY: the caller's promises.
        if is_done.map_err(blaming_no_one)? { Ok(()) } else { unsafe { self.to_tensor(&options)?.copy_into(target) } }
    }

    /// Returns `options` with this picture's format and size, for a tensor that is to fill it.
    ///
    /// # Errors
    /// [`Error::Invalid`] if its format is no output.
    pub fn as_output(&self, options: &TensorOptions) -> Result<TensorOptions> {
        if !self.scattered.is_empty() {
            return Err(Error::Invalid("the rows of an output must be contiguous".into()));
        }
        Ok(options.format(self.format)?.size(self.size.width(), self.size.height()))
    }

    /// Whether it lies in GPU memory.
    ///
    /// # Errors
    /// [`Error::Invalid`] if only a part of it does.
    pub fn is_on_gpu(&self) -> Result<bool> {
        Ok(self.stream_on_gpu()?.is_some())
    }

    fn plan(&self, options: &TensorOptions) -> Result<TensorPlan> {
        TensorPlan::new(self.format, self.size, &self.info(), &self.settings, options)
    }
}

fn convert_on_cpu(plan: &TensorPlan, view: HostView<'_>, out: &mut [u8]) -> Result<()> {
    on_own_threads(|| Converter::cpu().view_to_host_tensor(plan, view, out))
}

/// A fault in a kernel sticks to the context, and in the caller's context it may well be the caller's.
pub(super) fn blaming_no_one(error: Error) -> Error {
    match error {
        Error::Internal(reason) if reason.starts_with("CUDA") => Error::Gpu(reason),
        other => other,
    }
}
