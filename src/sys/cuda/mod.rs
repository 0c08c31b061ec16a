//! The CUDA driver API. Every call enters its context and leaves it again, so that the calling thread's own
//! context, such as the runtime API's, is as it was.

mod context;
mod counter;
mod graphics;
mod kernel;
mod memory;
mod nvdec;
mod pointer;
mod shared;
mod stream;

use cudarc::driver::sys::CUresult;

pub use context::{Context, DeviceInfo, Waiting, devices, driver_version, ordinal_of, prefer_quick_start, uuid_of};
pub use counter::Counter;
pub use graphics::SharedBuffer;
pub use kernel::Module;
pub use memory::{DeviceBuffer, PinnedBuffer, StreamBuffer};
pub use nvdec::{Codec as NvdecCodec, Nvcuvid};
pub use pointer::Place;
pub use shared::SharedDeviceMemory;
pub use stream::{Event, Rows, Stream};

use crate::base::{Error, GPU_MEMORY_FULL, Result};
use crate::sys::fault::Fault;

/// Makes a driver call, unless `fault` is being injected: then the answer is `failure`.
fn unless(fault: Fault, failure: CUresult, call: impl FnOnce() -> CUresult) -> CUresult {
    if fault.strikes() { failure } else { call() }
}

/// Turns the driver's answer to an attempt to `action` into a message with the cure, where one is known.
fn check(action: &str, result: CUresult) -> Result<()> {
    use CUresult::*;
    let failure = || format!("CUDA could not {action} ({result:?})");
    let advice = match result {
        CUDA_SUCCESS => return Ok(()),
        CUDA_ERROR_NO_DEVICE => "no NVIDIA GPU is visible; check CUDA_VISIBLE_DEVICES and nvidia-smi",
        CUDA_ERROR_NOT_INITIALIZED => "CUDA does not survive a fork; start workers with the spawn method",
        CUDA_ERROR_OUT_OF_MEMORY => GPU_MEMORY_FULL,
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => "the driver was updated while running; restart the machine",
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION => "the NVIDIA driver is too old; install version 520 or later",
        CUDA_ERROR_STUB_LIBRARY => "libcuda is the toolkit's stub; take its folder out of LD_LIBRARY_PATH",
        // A kernel or its launch is at fault, and falling back to the CPU would hide that.
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
        | CUDA_ERROR_NOT_FOUND => return Err(Error::Internal(failure())),
        _ => return Err(Error::Gpu(failure())),
    };
    Err(Error::Gpu(format!("{}: {advice}", failure())))
}

/// About what an NVDEC decoder takes for frames of this many bytes: its reference and output surfaces, and its state.
pub fn nvdec_decoder_bytes(frame_bytes: usize) -> usize {
    24 * frame_bytes + (64 << 20)
}

/// A stream on the first GPU, for tests that are ignored where there is none.
#[cfg(test)]
pub fn test_stream() -> Stream {
    Stream::new(&Context::open(0, Waiting::Unchanged).expect("this test needs an NVIDIA GPU")).unwrap()
}

/// Holds up `stream` for a while, as other programs' work on the GPU does.
#[cfg(all(test, feature = "video"))]
pub fn stall(stream: &Stream) {
    unsafe extern "C" fn sleep(_: *mut std::ffi::c_void) {
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
    // SAFETY: the stream is alive, and the function makes no CUDA call.
    let queue = || unsafe { cudarc::driver::sys::cuLaunchHostFunc(stream.raw(), Some(sleep), std::ptr::null_mut()) };
    stream.context().call("stall a stream", queue).unwrap();
}
