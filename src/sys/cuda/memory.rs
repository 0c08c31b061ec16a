//! Memory on the GPU, and host memory that the GPU can copy at full speed.

use std::sync::Arc;
use std::{ptr, slice};

use cudarc::driver::sys::{self, CUresult::CUDA_ERROR_OUT_OF_MEMORY};

use super::{Context, Stream, unless};
use crate::base::Result;
use crate::sys::fault::Fault;

/// Uninitialised GPU memory. Freeing it waits for the GPU, so keep buffers rather than make them per frame.
pub struct DeviceBuffer {
    context: Arc<Context>,
    address: u64,
    len: usize,
}

impl DeviceBuffer {
    pub fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: writes one address.
        let allocate = || unsafe { sys::cuMemAlloc_v2(&mut address, len.max(1)) };
        context.call("allocate memory", || unless(Fault::GpuMemory, CUDA_ERROR_OUT_OF_MEMORY, allocate))?;
        Ok(Self { context: context.clone(), address, len })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The address is aligned to at least 256 bytes.
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and the driver finishes queued work before freeing it.
        self.context.release("free memory", || unsafe { sys::cuMemFree_v2(self.address) });
    }
}

/// Uninitialised GPU memory for work on one stream. It is freed in that stream's order, so nothing waits for it.
pub struct StreamBuffer<'a> {
    stream: &'a Stream,
    address: u64,
}

impl<'a> StreamBuffer<'a> {
    pub fn new(stream: &'a Stream, len: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: writes one address.
        let allocate = || unsafe { sys::cuMemAllocAsync(&mut address, len, stream.raw()) };
        stream.context().call("allocate memory", allocate)?;
        Ok(Self { stream, address })
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for StreamBuffer<'_> {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and only this stream has used it.
        let free = || unsafe { sys::cuMemFreeAsync(self.address, self.stream.raw()) };
        self.stream.context().release("free memory", free);
    }
}

/// Page-locked host memory, cached as usual so that it is quick to read too.
pub struct PinnedBuffer {
    context: Arc<Context>,
    start: *mut u8,
    len: usize,
}

// SAFETY: the buffer is plain memory with one owner.
unsafe impl Send for PinnedBuffer {}
// SAFETY: shared references only read.
unsafe impl Sync for PinnedBuffer {}

impl PinnedBuffer {
    pub fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let mut start = ptr::null_mut();
        // SAFETY: writes one pointer.
        context.call("pin host memory", || unsafe { sys::cuMemHostAlloc(&mut start, len.max(1), 0) })?;
        // SAFETY: the allocation has `len` bytes, which must be initialised before a slice is made of them.
        unsafe { start.cast::<u8>().write_bytes(0, len) };
        Ok(Self { context: context.clone(), start: start.cast(), len })
    }
}

impl AsRef<[u8]> for PinnedBuffer {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `len` initialised bytes that live as long as `self`.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

impl AsMut<[u8]> for PinnedBuffer {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and streams hold a buffer until they have copied it.
        self.context.release("free pinned memory", || unsafe { sys::cuMemFreeHost(self.start.cast()) });
    }
}
