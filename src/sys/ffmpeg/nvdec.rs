//! Shares our CUDA context with FFmpeg, so that our kernels can read NVDEC's surfaces.

use std::ptr;

use cudarc::driver::sys::{CUcontext, CUstream};
use ffmpeg_next::ffi::{self, AVHWDeviceType::AV_HWDEVICE_TYPE_CUDA};

use super::{check, describe};
use crate::base::{Error, Result};
use crate::sys::cuda::Stream;

/// The leading fields of `AVCUDADeviceContext`. It has no bindings, because its header needs the CUDA toolkit.
#[repr(C)]
struct CudaDevice {
    context: CUcontext,
    stream: CUstream,
}

/// Finds FFmpeg's native decoder for the codec, if it supports NVDEC. For AV1 that is not the default decoder.
pub(super) fn find_decoder(id: ffi::AVCodecID) -> Option<*const ffi::AVCodec> {
    let mut cursor = ptr::null_mut();
    // SAFETY: codecs and their configurations are static tables, each ended by null.
    unsafe {
        std::iter::from_fn(|| ffi::av_codec_iterate(&mut cursor).as_ref())
            // The `_cuvid` wrappers use NVIDIA's parser, and would number pictures differently.
            .filter(|codec| codec.id == id && ffi::av_codec_is_decoder(*codec) != 0 && codec.wrapper_name.is_null())
            .find(|codec| {
                (0..)
                    .map_while(|index| ffi::avcodec_get_hw_config(*codec, index).as_ref())
                    .any(|configuration| configuration.device_type == AV_HWDEVICE_TYPE_CUDA)
            })
            .map(ptr::from_ref)
    }
}

/// Whether this FFmpeg was built with NVDEC.
pub fn has_nvdec() -> bool {
    find_decoder(ffi::AVCodecID::AV_CODEC_ID_H264).is_some()
}

/// Creates an FFmpeg hardware device that borrows `stream` and its context. The caller owns the returned reference.
pub(super) fn share_device(stream: &Stream) -> Result<*mut ffi::AVBufferRef> {
    // SAFETY: the buffer holds a device context whose `hwctx` starts as `CudaDevice` does.
    unsafe {
        let mut device = ffi::av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA);
        if device.is_null() {
            return Err(Error::Gpu("this FFmpeg was built without CUDA, so it cannot use NVDEC".into()));
        }
        let cuda = (*(*device).data.cast::<ffi::AVHWDeviceContext>()).hwctx.cast::<CudaDevice>();
        cuda.write(CudaDevice { context: stream.context().raw(), stream: stream.raw() });
        check(ffi::av_hwdevice_ctx_init(device)).map(|_| device).map_err(|error| {
            ffi::av_buffer_unref(&mut device);
            Error::Gpu(format!("FFmpeg could not use the CUDA context ({})", describe(error)))
        })
    }
}
