//! Pictures as a model takes them, in memory of their own.
#![allow(unsafe_code)]

use std::alloc::{self, Layout as Allocation};
use std::ffi::c_void;
use std::ptr::NonNull;
use std::time::Duration;
use std::{fmt, slice};

use super::Image;
use super::results::ResultBuffer;
use crate::base::{Error, Result};
use crate::frame::DeviceView;
use crate::media::format::{Layout, shape_text};
use crate::process::convert::DataType;
use crate::sys::cuda::{Event, Stream};

/// JAX copies host memory that is aligned to less.
const HOST_ALIGNMENT: usize = 64;

/// Which frame of a video a picture is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameFacts {
    /// Its place in the video, from 0.
    pub number: usize,
    /// When it is shown, from the start of the video.
    pub time: Duration,
    /// The decoder made some or all of the picture up, or predicted it from such a picture.
    pub is_damaged: bool,
}

/// Zeroed and aligned bytes, which a framework may write to through their address.
pub(super) struct HostMemory {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: it is plain memory with one owner.
unsafe impl Send for HostMemory {}
// SAFETY: shared references only read.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// The allocator gives untouched pages for zeros only at its usual alignment, so the start is rounded up instead.
    fn allocation(len: usize) -> Option<Allocation> {
        Allocation::array::<u8>(len.checked_add(HOST_ALIGNMENT)?).ok()
    }

    pub fn new(len: usize) -> Result<Self> {
        // SAFETY: the size is not zero.
        let start =
            Self::allocation(len).and_then(|allocation| NonNull::new(unsafe { alloc::alloc_zeroed(allocation) }));
        let too_large =
            || Error::Invalid(format!("there is no memory for a tensor of {len} bytes; ask for fewer frames"));
        Ok(Self { start: start.ok_or_else(too_large)?, len })
    }

    fn first(&self) -> *mut u8 {
        self.start.as_ptr().map_addr(|address| address.next_multiple_of(HOST_ALIGNMENT))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the allocation has room for these bytes after the rounding.
        unsafe { slice::from_raw_parts_mut(self.first(), self.len) }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), Self::allocation(self.len).expect("it was allocated")) }
    }
}

pub(super) enum Storage {
    Host(HostMemory),
    /// The event is set if the work that writes the buffer has not been waited for.
    Device(ResultBuffer, Option<Event>),
}

/// A contiguous array of one picture or of a batch, in host or GPU memory. It may outlive whatever made it.
///
/// It can be dropped as soon as the last work on it has been queued, on any stream.
pub struct Tensor {
    /// The layout of each picture.
    layout: Layout,
    shape: Vec<usize>,
    storage: Storage,
    frames: Vec<FrameFacts>,
}

impl Tensor {
    pub(super) fn single(layout: Layout, storage: Storage) -> Self {
        Self { shape: layout.format().array_shape(layout.size()), layout, storage, frames: Vec::new() }
    }

    pub(super) fn batch(layout: Layout, storage: Storage, frames: Vec<FrameFacts>) -> Self {
        let shape = [vec![frames.len()], layout.format().array_shape(layout.size())].concat();
        Self { layout, shape, storage, frames }
    }

    /// `(H, W, C)` or `(C, H, W)`. A batch from a video has one more axis in front.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DataType {
        DataType::of(self.layout.format().word).expect("no tensor has another type")
    }

    /// For a batch from a video, which frame each picture is.
    pub fn frames(&self) -> &[FrameFacts] {
        &self.frames
    }

    /// The number of the GPU that holds it, or `None` for host memory.
    pub fn gpu(&self) -> Option<u32> {
        if let Storage::Device(buffer, _) = &self.storage { buffer.get().context().ordinal().ok() } else { None }
    }

    /// The address of its first element, which is aligned to 64 bytes. On a GPU, see [`Self::order_before`].
    pub fn address(&self) -> u64 {
        match &self.storage {
            Storage::Host(memory) => memory.first() as u64,
            Storage::Device(buffer, _) => buffer.get().address(),
        }
    }

    /// Its bytes, if it is in host memory.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        let Storage::Host(memory) = &self.storage else { return None };
        // SAFETY: the memory has this length, and is initialised.
        Some(unsafe { slice::from_raw_parts(memory.first(), memory.len) })
    }

    /// Makes later work on `stream` wait until the tensor is written. The host does not wait.
    ///
    /// # Errors
    /// [`Error::Gpu`] if the driver fails.
    ///
    /// # Safety
    /// `stream` must be a `CUstream` or `cudaStream_t` of the tensor's context, or null.
    pub unsafe fn order_before(&self, stream: *mut c_void) -> Result<()> {
        let Storage::Device(buffer, Some(written)) = &self.storage else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { Stream::borrowed(buffer.get().context(), stream.cast()) }.after(written)
    }

    /// Waits until the tensor is written. Only [`Image::to_tensor`] returns before that.
    ///
    /// # Errors
    /// [`Error::Gpu`] if the work has failed.
    pub fn wait(&self) -> Result<()> {
        if let Storage::Device(_, Some(written)) = &self.storage { written.wait() } else { Ok(()) }
    }

    /// Returns a copy in host memory.
    ///
    /// # Errors
    /// [`Error::Gpu`] if the driver fails.
    pub fn to_host(&self) -> Result<Self> {
        let mut copy = HostMemory::new(self.shape.iter().product::<usize>() * self.dtype().bytes())?;
        let bytes = copy.bytes_mut();
        match &self.storage {
            Storage::Host(_) => bytes.copy_from_slice(self.as_bytes().expect("it is on the host")),
            Storage::Device(..) if bytes.is_empty() => {}
            Storage::Device(buffer, _) => {
                self.wait()?;
                Stream::new(buffer.get().context())?.read(buffer.get(), bytes)?;
            }
        }
        Ok(Self {
            layout: self.layout,
            shape: self.shape.clone(),
            storage: Storage::Host(copy),
            frames: self.frames.clone(),
        })
    }

    /// Returns its bytes, wherever it is.
    ///
    /// # Errors
    /// [`Error::Gpu`] if the driver fails.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        self.as_bytes().map_or_else(|| self.to_host()?.to_vec(), |bytes| Ok(bytes.to_vec()))
    }

    /// Copies a tensor of one picture into `target`. A copy into GPU memory is queued on the target's stream.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless the two have the same format and size.
    ///
    /// # Safety
    /// The target's memory must be writable, and nothing else may use it meanwhile.
    pub unsafe fn copy_into(&self, target: &Image<'_>) -> Result<()> {
        let (format, size) = (self.layout.format(), self.layout.size());
        if (format, size) != (target.format, target.size)
            || self.shape.len() > 3 && self.shape[0] != 1
            || !target.scattered.is_empty()
        {
            return Err(Error::Invalid(format!("{self:?} cannot be copied into {target:?}")));
        }
        let stream = target.stream_on_gpu()?;
        // SAFETY: the caller's promise, and our own memory outlasts the copy.
        unsafe {
            match (&self.storage, &stream) {
                (Storage::Device(buffer, _), Some(stream)) => {
                    self.wait()?;
                    DeviceView::at(&self.layout, self.address())
                        .copy_to(stream, DeviceView::new(format, size, &target.planes)?)?;
                    // Our memory is reused once its own context has been waited for, which does not cover another's.
                    if stream.context().raw() == buffer.get().context().raw() { Ok(()) } else { stream.synchronize() }
                }
                (Storage::Device(..), None) => self.to_host()?.copy_into(target),
                (Storage::Host(_), _) => target.overwrite(stream.as_ref(), self.as_bytes().expect("it is on the host")),
            }
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} of {})", shape_text(&self.shape), <&str>::from(self.dtype()))
    }
}
