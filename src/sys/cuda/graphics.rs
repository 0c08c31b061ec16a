//! CUDA-OpenGL interop, which lets a kernel write into an OpenGL buffer.

use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUgraphicsResource, CUresult};

use super::{Context, Stream, unless};
use crate::base::{Error, Result};
use crate::sys::fault::Fault;

/// `cuGraphicsGLRegisterBuffer`, which cudarc does not bind.
type Register = unsafe extern "C" fn(*mut CUgraphicsResource, u32, u32) -> CUresult;

/// An OpenGL buffer that CUDA may overwrite. It stays on the GL thread, and must be dropped before the buffer.
pub struct SharedBuffer {
    context: Arc<Context>,
    raw: CUgraphicsResource,
}

impl SharedBuffer {
    /// # Safety
    /// `buffer` must name a buffer of the current GL context that outlives the result.
    pub unsafe fn register(context: &Arc<Context>, buffer: u32) -> Result<Self> {
        // SAFETY: a context exists, so the library is loaded; the type is that of cudaGL.h.
        let register = unsafe { sys::culib().get::<Register>(b"cuGraphicsGLRegisterBuffer") }
            .map_err(|_| Error::Gpu("this NVIDIA driver has no OpenGL interop".into()))?;
        let flags = sys::CUgraphicsRegisterFlags::CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD;
        let mut raw = ptr::null_mut();
        // SAFETY: the caller guarantees that `buffer` is a live buffer of the current GL context.
        let share = || unsafe { register(&mut raw, buffer, flags as u32) };
        context.call("share a buffer with OpenGL", || {
            unless(Fault::InteropRegister, CUresult::CUDA_ERROR_UNKNOWN, share)
        })?;
        Ok(Self { context: context.clone(), raw })
    }

    /// Maps the buffer and passes its address and length to `queue`, which queues work on `stream`. OpenGL's next use
    /// of the buffer waits for that work.
    pub fn write<T>(&mut self, stream: &Stream, queue: impl FnOnce(u64, usize) -> Result<T>) -> Result<T> {
        let context = &self.context;
        let resource = &mut self.raw;
        let (mut address, mut len) = (0, 0);
        // SAFETY: the resource is registered, and not mapped.
        let map = || unsafe { sys::cuGraphicsMapResources(1, resource, stream.raw()) };
        context.call("map the pixel buffer", || unless(Fault::InteropMap, CUresult::CUDA_ERROR_MAP_FAILED, map))?;
        // SAFETY: the resource is mapped. Its address can differ on each mapping.
        let locate = || unsafe { sys::cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut len, *resource) };
        let result = context.call("find the pixel buffer", locate).and_then(|()| queue(address, len));
        // SAFETY: the resource is mapped.
        let unmap = || unsafe { sys::cuGraphicsUnmapResources(1, resource, stream.raw()) };
        context.call("unmap the pixel buffer", unmap)?;
        result
    }
}

impl Drop for SharedBuffer {
    fn drop(&mut self) {
        // SAFETY: the resource is registered, and not mapped.
        self.context.release("stop sharing a buffer", || unsafe { sys::cuGraphicsUnregisterResource(self.raw) });
    }
}
