//! Converting a frame that is already on the GPU.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use super::convert::blaming_no_one;
use crate::base::{Error, Result};
use crate::frame::{DeviceView, Scan};
use crate::media::color::{
    ChromaFilter, ColorSettings, ColorTags, Light, Matrix, Origin, Primaries, Range, Siting, Transfer,
};
use crate::media::format::{PixelFormat, Size};
pub use crate::process::convert::RgbFormat;
use crate::process::convert::{Conversion, Kernels};
use crate::sys::cuda::{Context, Rows, Stream};

/// Rows of bytes in GPU memory. Any address and pitch will do; multiples of 16 are fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DevicePlane(pub(super) Rows);

impl DevicePlane {
    /// From a `CUdeviceptr`, or a runtime-API pointer `as u64`, and the bytes from one row to the next.
    pub const fn new(address: u64, pitch: usize) -> Self {
        Self(Rows { address, pitch })
    }
}

/// Converts YUV in GPU memory to RGB in GPU memory, with the caller's context, stream and buffers.
///
/// Everything that allocates or waits happens when it is built. [`convert`](Self::convert) only launches one kernel,
/// so threads and streams can share a converter. It keeps no global state and leaves the thread's current context
/// as it was, so it lives beside code that uses the runtime API.
///
/// ```no_run
/// use lumaplay::{DeviceConverter, DevicePlane, Matrix, PixelFormat, RgbFormat, Size};
///
/// # fn main() -> lumaplay::Result<()> {
/// # let (luma, chroma, pitch, rgb) = (0, 0, 2048, 0);
/// # let (context, stream) = (std::ptr::null_mut(), std::ptr::null_mut());
/// let builder = DeviceConverter::builder(PixelFormat::NV12, Size::new(1920, 1080)?, RgbFormat::Rgb24);
/// let converter = unsafe { builder.matrix(Matrix::Bt709).build(context)? };
///
/// let nv12 = [DevicePlane::new(luma, pitch), DevicePlane::new(chroma, pitch)];
/// unsafe { converter.convert(&nv12, DevicePlane::new(rgb, 1920 * 3), stream)? };
/// # Ok(())
/// # }
/// ```
pub struct DeviceConverter {
    context: Arc<Context>,
    kernels: Kernels,
    format: PixelFormat,
    plan: Conversion,
}

impl DeviceConverter {
    /// Starts with the guesses for untagged video: BT.709 if at least 1280 wide or over 576 high, else BT.601;
    /// limited range; left siting; bilinear chroma; progressive; no tone mapping.
    pub fn builder(format: PixelFormat, size: Size, output: RgbFormat) -> DeviceConverterBuilder {
        DeviceConverterBuilder { format, size, output, scan: Scan::Progressive, settings: ColorSettings::default() }
    }

    /// Queues the conversion on `stream`, a `CUstream` or `cudaStream_t` (null for the default stream), and returns
    /// without waiting. `source` has one entry for each plane of the format, in the format's order.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a null address, the wrong number of planes, or a pitch that is shorter than a row;
    /// [`Error::Gpu`] if the launch fails.
    ///
    /// # Safety
    /// The stream and the memory must belong to the converter's context. Each plane must hold all its rows, and
    /// `target` must not overlap `source`. The memory and this converter must live until the stream has done the work.
    pub unsafe fn convert(&self, source: &[DevicePlane], target: DevicePlane, stream: *mut c_void) -> Result<()> {
        let planes: Vec<Rows> = source.iter().map(|plane| plane.0).collect();
        if planes.iter().chain([&target.0]).any(|plane| plane.address == 0) {
            return Err(Error::Invalid("a plane's address is null".into()));
        }
        // SAFETY: the caller's promises.
        unsafe {
            let source = DeviceView::new(self.format, self.plan.size(), &planes)?;
            self.kernels.launch(&Stream::borrowed(&self.context, stream.cast()), &self.plan, source, target.0)
        }
        .map_err(blaming_no_one)
    }
}

impl fmt::Debug for DeviceConverter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceConverter({})", self.plan)
    }
}

/// Says what the samples mean, for [`DeviceConverter::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceConverterBuilder {
    format: PixelFormat,
    size: Size,
    output: RgbFormat,
    scan: Scan,
    settings: ColorSettings,
}

impl DeviceConverterBuilder {
    /// How Y, U and V mix into R, G and B.
    pub fn matrix(mut self, matrix: Matrix) -> Self {
        self.settings.overrides.matrix = Some(Origin::Option.says(matrix));
        self
    }

    /// Which codes are black and white.
    pub fn range(mut self, range: Range) -> Self {
        self.settings.overrides.range = Some(Origin::Option.says(range));
        self
    }

    /// Where the chroma samples sit.
    pub fn siting(mut self, siting: Siting) -> Self {
        self.settings.overrides.siting = Some(Origin::Option.says(siting));
        self
    }

    /// How chroma is brought to full size.
    pub fn chroma(mut self, filter: ChromaFilter) -> Self {
        self.settings.chroma = filter;
        self
    }

    /// Whether the rows are two fields, each with its own rows of 4:2:0 chroma. Nothing is deinterlaced.
    pub fn interlaced(mut self, is_interlaced: bool) -> Self {
        self.scan = if is_interlaced { Scan::TopFieldFirst } else { Scan::Progressive };
        self
    }

    /// Maps the source to BT.709 SDR if it is PQ, HLG, BT.2020 or P3.
    pub fn tone_map_from(mut self, transfer: Transfer, primaries: Primaries) -> Self {
        self.settings.overrides.transfer = Some(Origin::Option.says(transfer));
        self.settings.overrides.primaries = Some(Origin::Option.says(primaries));
        self
    }

    /// The brightest light in a PQ source, from 100 to 10,000 cd/m². Without it, 10,000 is assumed.
    pub fn peak_luminance(mut self, peak: f32) -> Self {
        self.settings.overrides.light.content_peak = Some(peak);
        self
    }

    /// Loads the kernels into `context`, a `CUcontext`. Null stands for the context that is current on this thread,
    /// which is the runtime API's after `cudaSetDevice`. Loading, and unloading on drop, may wait for the GPU.
    ///
    /// # Errors
    /// [`Error::Gpu`] if there is no driver or no context, or the driver fails; [`Error::Invalid`] if the peak luminance
    /// is out of its range.
    ///
    /// # Safety
    /// The context must outlive the converter.
    pub unsafe fn build(&self, context: *mut c_void) -> Result<DeviceConverter> {
        if self.settings.overrides.light.content_peak.is_some_and(|peak| !Light::PEAKS.contains(&peak.into())) {
            return Err(Error::Invalid("the peak luminance must be from 100 to 10,000 cd/m²".into()));
        }
        // SAFETY: the caller's promise.
        let context = unsafe { Context::borrowed(context.cast())? };
        let color = self.settings.resolve(ColorTags::default(), self.format, self.size);
        let plan = Conversion::new(self.format, self.size, self.scan, &color, self.output);
        let mut kernels = Kernels::new(&context);
        kernels.prepare(&plan)?;
        Ok(DeviceConverter { context, kernels, format: self.format, plan })
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::null_mut;

    use cudarc::driver::sys::{self, CUresult::CUDA_SUCCESS};

    use super::*;
    use crate::sys::cuda::test_stream;

    #[test]
    fn a_peak_luminance_out_of_range_is_refused() {
        let builder = DeviceConverter::builder(PixelFormat::P010, "64x64".parse().unwrap(), RgbFormat::Rgba);
        // SAFETY: null stands for the current context.
        assert!(matches!(unsafe { builder.peak_luminance(80.0).build(null_mut()) }, Err(Error::Invalid(_))));
    }

    fn current_context() -> sys::CUcontext {
        let mut context = null_mut();
        // SAFETY: writes one handle.
        assert_eq!(unsafe { sys::cuCtxGetCurrent(&mut context) }, CUDA_SUCCESS);
        context
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_converts_in_a_foreign_context_and_stream() {
        let other = test_stream();
        let (mut context, mut stream, mut memory) = (null_mut(), null_mut(), 0);
        let nv12 = [vec![120u8; 64 * 4], [90, 170].repeat(32 * 2)].concat();
        let builder = DeviceConverter::builder(PixelFormat::NV12, Size::new(48, 4).unwrap(), RgbFormat::Argb);
        // SAFETY: the allocation holds the frame and then the output, and everything outlives its use.
        unsafe {
            assert!(builder.build(null_mut()).unwrap_err().to_string().contains("no CUDA context is current"));
            assert_eq!(sys::cuCtxCreate_v2(&mut context, 0, 0), CUDA_SUCCESS);
            assert_eq!(sys::cuStreamCreate(&mut stream, 0), CUDA_SUCCESS);
            assert_eq!(sys::cuMemAlloc_v2(&mut memory, 512 + 48 * 4 * 4), CUDA_SUCCESS);
            assert_eq!(sys::cuMemcpyHtoD_v2(memory, nv12.as_ptr().cast(), nv12.len()), CUDA_SUCCESS);
            let source = [DevicePlane::new(memory, 64), DevicePlane::new(memory + 256, 64)];
            let target = DevicePlane::new(memory + 512, 48 * 4);

            let by_current = builder.build(null_mut()).unwrap();
            assert_eq!(sys::cuCtxPushCurrent_v2(other.context().raw()), CUDA_SUCCESS);
            let by_handle = builder.matrix(Matrix::Bt709).build(context.cast()).unwrap();
            for (converter, right) in [(by_current, [255, 188, 102, 44]), (by_handle, [255, 196, 107, 41])] {
                assert!(converter.convert(&source[..1], target, stream.cast()).is_err());
                assert!(converter.convert(&source, DevicePlane::new(memory + 512, 191), stream.cast()).is_err());
                converter.convert(&source, target, stream.cast()).unwrap();
                assert_eq!(current_context(), other.context().raw());

                let mut argb = vec![0u8; 48 * 4 * 4];
                assert_eq!(sys::cuCtxPushCurrent_v2(context), CUDA_SUCCESS);
                assert_eq!(sys::cuStreamSynchronize(stream), CUDA_SUCCESS);
                assert_eq!(sys::cuMemcpyDtoH_v2(argb.as_mut_ptr().cast(), memory + 512, argb.len()), CUDA_SUCCESS);
                assert_eq!(sys::cuCtxPopCurrent_v2(&mut null_mut()), CUDA_SUCCESS);
                assert_eq!(argb, right.repeat(48 * 4));
            }
            assert_eq!(sys::cuCtxPopCurrent_v2(&mut null_mut()), CUDA_SUCCESS);
            assert_eq!(sys::cuCtxDestroy_v2(context), CUDA_SUCCESS);
        }
    }

    #[test]
    fn threads_can_share_a_converter() {
        fn must_be_shareable<T: Send + Sync>() {}
        must_be_shareable::<DeviceConverter>();
    }
}
