//! Writing into an OpenGL buffer from CUDA.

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
        let (flags, mut raw) =
            (sys::CUgraphicsRegisterFlags::CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD, ptr::null_mut());
        // SAFETY: the caller's promise.
        let share = || unsafe { register(&mut raw, buffer, flags as u32) };
        context.call("share a buffer with OpenGL", || {
            unless(Fault::InteropRegister, CUresult::CUDA_ERROR_UNKNOWN, share)
        })?;
        Ok(Self { context: context.clone(), raw })
    }

    /// Lends the buffer's address and length to `queue`, for work on `stream`. GL's next use waits for that work.
    pub fn write<T>(&mut self, stream: &Stream, queue: impl FnOnce(u64, usize) -> Result<T>) -> Result<T> {
        let (context, resource, mut address, mut len) = (&self.context, &mut self.raw, 0, 0);
        // SAFETY: the resource is registered, and not mapped.
        let map = || unsafe { sys::cuGraphicsMapResources(1, resource, stream.raw()) };
        context.call("map the pixel buffer", || unless(Fault::InteropMap, CUresult::CUDA_ERROR_MAP_FAILED, map))?;
        // SAFETY: it is mapped. The address can differ each time.
        let locate = || unsafe { sys::cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut len, *resource) };
        let result = context.call("find the pixel buffer", locate).and_then(|()| queue(address, len));
        // SAFETY: it is mapped.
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
