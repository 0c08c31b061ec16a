//! Loading PTX and launching its kernels.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;

use super::{Context, Stream};
use crate::base::Result;

/// A PTX file, compiled by the driver for one context.
pub struct Module {
    context: Arc<Context>,
    raw: sys::CUmodule,
}

// SAFETY: the driver API allows a module to be used from any thread.
unsafe impl Send for Module {}
// SAFETY: as above, and from several at once.
unsafe impl Sync for Module {}

impl Module {
    pub fn load(context: &Arc<Context>, ptx: &str) -> Result<Self> {
        let text = CString::new(ptx).expect("PTX has no zero byte");
        let mut raw = ptr::null_mut();
        // SAFETY: the text is terminated and outlives the call.
        context.call("load its kernels", || unsafe { sys::cuModuleLoadData(&mut raw, text.as_ptr().cast()) })?;
        Ok(Self { context: context.clone(), raw })
    }

    /// Finds the `extern "C"` kernel called `name`. The look-up is cheap enough to repeat for each launch.
    pub fn kernel(&self, name: &str) -> Result<CudaKernel<'_>> {
        let symbol = CString::new(name).expect("a name has no zero byte");
        let mut raw = ptr::null_mut();
        // SAFETY: the module is loaded and the name is terminated.
        let find = || unsafe { sys::cuModuleGetFunction(&mut raw, self.raw, symbol.as_ptr()) };
        self.context.call("find a kernel", find)?;
        Ok(CudaKernel { module: self, raw })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: no `CudaKernel` outlives the module.
        self.context.release("unload its kernels", || unsafe { sys::cuModuleUnload(self.raw) });
    }
}

/// A kernel that takes one struct by value.
#[derive(Clone, Copy)]
pub struct CudaKernel<'module> {
    module: &'module Module,
    raw: sys::CUfunction,
}

impl CudaKernel<'_> {
    /// Queues a launch of `grid` blocks of `block` threads.
    ///
    /// # Safety
    /// `Parameters` must be `repr(C)` and match the kernel's argument, and all memory that the kernel touches
    /// must stay valid until the stream has run it.
    pub unsafe fn launch<Parameters: Copy>(
        self,
        stream: &Stream,
        grid: [u32; 3],
        block: [u32; 2],
        parameters: &Parameters,
    ) -> Result<()> {
        let mut arguments = [ptr::from_ref(parameters).cast_mut().cast::<c_void>()];
        let [x, y, z] = grid;
        let [width, height] = block;
        // SAFETY: the driver copies the argument during the call, and the caller guarantees its type and memory.
        self.module.context.call("launch a kernel", || unsafe {
            let (arguments, extra) = (arguments.as_mut_ptr(), ptr::null_mut());
            sys::cuLaunchKernel(self.raw, x, y, z, width, height, 1, 0, stream.raw(), arguments, extra)
        })
    }
}
