//! Queues of GPU work, the events that order them, and every copy.

use std::any::Any;
use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUevent_flags, CUmemorytype};

use super::{Context, DeviceBuffer, PinnedBuffer};
use crate::base::{Pooled, Result};

/// A point in a stream's work.
pub struct Event {
    context: Arc<Context>,
    raw: sys::CUevent,
}

// SAFETY: the driver API allows an event to be used from any thread.
unsafe impl Send for Event {}
// SAFETY: as above, and from several at once.
unsafe impl Sync for Event {}

impl Event {
    /// Returns whether the stream has reached this event. A failed stream will go no further, so it counts too.
    pub fn has_happened(&self) -> bool {
        let mut is_pending = false;
        self.context.release("poll an event", || {
            // SAFETY: the event is alive.
            is_pending = unsafe { sys::cuEventQuery(self.raw) } == sys::CUresult::CUDA_ERROR_NOT_READY;
            sys::CUresult::CUDA_SUCCESS
        });
        !is_pending
    }

    /// Sleeps until the stream has got this far.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context.call("finish its work", || unsafe { sys::cuEventSynchronize(self.raw) })
    }

    /// GPU time between two events from [`Stream::timestamp`]. Waits for this one.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        self.wait()?;
        let mut millis = 0.0;
        // SAFETY: both events are alive, and one float is written.
        let measure = || unsafe { sys::cuEventElapsedTime(&mut millis, earlier.raw, self.raw) };
        self.context.call("time its work", measure)?;
        Ok(Duration::from_secs_f32(millis.max(0.0) / 1000.0))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a pending event until it has happened.
        self.context.release("destroy an event", || unsafe { sys::cuEventDestroy_v2(self.raw) });
    }
}

/// Rows of bytes in GPU memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub address: u64,
    pub pitch: usize,
}

/// An ordered queue of GPU work.
pub struct Stream {
    context: Arc<Context>,
    raw: sys::CUstream,
    is_ours: bool,
    in_use: Mutex<VecDeque<(Event, Box<dyn Any + Send>)>>,
}

// SAFETY: the driver API allows a stream to be used from any thread.
unsafe impl Send for Stream {}
// SAFETY: as above, and from several at once.
unsafe impl Sync for Stream {}

impl Stream {
    /// A stream that does not wait for the default stream.
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let (flags, mut raw) = (sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32, ptr::null_mut());
        // SAFETY: writes one handle.
        context.call("create a stream", || unsafe { sys::cuStreamCreate(&mut raw, flags) })?;
        Ok(Self { context: context.clone(), raw, is_ours: true, in_use: Mutex::default() })
    }

    pub fn default_of(context: &Arc<Context>) -> Self {
        // SAFETY: every context has a default stream.
        unsafe { Self::borrowed(context, ptr::null_mut()) }
    }

    /// A caller's stream; null is the default stream.
    ///
    /// # Safety
    /// It must belong to `context` and outlive the result.
    pub unsafe fn borrowed(context: &Arc<Context>, raw: sys::CUstream) -> Self {
        Self { context: context.clone(), raw, is_ours: false, in_use: Mutex::default() }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn raw(&self) -> sys::CUstream {
        self.raw
    }

    /// Waits for everything queued so far.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.call("finish its work", || unsafe { sys::cuStreamSynchronize(self.raw) })?;
        self.release_finished();
        Ok(())
    }

    /// Marks the work queued so far.
    pub fn record(&self) -> Result<Event> {
        self.record_with(CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    /// Like [`Self::record`], for use with [`Event::since`].
    pub fn timestamp(&self) -> Result<Event> {
        self.record_with(CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn record_with(&self, flag: CUevent_flags) -> Result<Event> {
        let (flags, mut raw) = (flag as u32 | CUevent_flags::CU_EVENT_BLOCKING_SYNC as u32, ptr::null_mut());
        // SAFETY: writes one handle.
        self.context.call("create an event", || unsafe { sys::cuEventCreate(&mut raw, flags) })?;
        let event = Event { context: self.context.clone(), raw };
        // SAFETY: the event and the stream are alive.
        self.context.call("record an event", || unsafe { sys::cuEventRecord(raw, self.raw) })?;
        Ok(event)
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    pub fn after(&self, event: &Event) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        self.context.call("order its work", || unsafe { sys::cuStreamWaitEvent(self.raw, event.raw, 0) })
    }

    /// Holds `resource` until the work queued so far is done, so that nothing frees or reuses it under the GPU.
    pub fn keep_until_done(&self, resource: impl Send + 'static) -> Result<()> {
        self.release_finished();
        let done = self.record()?;
        self.in_use.lock().expect("no holder panics").push_back((done, Box::new(resource)));
        Ok(())
    }

    /// Waits until the queued work holds no more than `most` resources of type `T`.
    #[cfg(feature = "video")]
    pub fn wait_until_holding<T: Any>(&self, most: usize) -> Result<()> {
        let mut in_use = self.in_use.lock().expect("no holder panics");
        while in_use.iter().filter(|(_, resource)| resource.is::<T>()).count() > most {
            in_use[0].0.wait()?;
            in_use.pop_front();
        }
        Ok(())
    }

    /// Releases the resources that the GPU has finished with.
    pub fn release_finished(&self) {
        let mut in_use = self.in_use.lock().expect("no holder panics");
        while in_use.front().is_some_and(|(done, _)| done.has_happened()) {
            in_use.pop_front();
        }
    }

    /// Queues a copy between two places on the GPU.
    ///
    /// # Safety
    /// Both must hold `rows` rows of `row_bytes` until the stream has run the copy.
    pub unsafe fn copy_rows(&self, from: Rows, to: Rows, row_bytes: usize, rows: usize) -> Result<()> {
        let copy = sys::CUDA_MEMCPY2D { dstDevice: to.address, ..copy_from(from, to.pitch, row_bytes, rows) };
        // SAFETY: the caller's promise.
        self.context.call("copy a picture", || unsafe { sys::cuMemcpy2DAsync_v2(&copy, self.raw) })
    }

    /// Queues a copy of pixels to the start of `to`, and holds `from` until it is done.
    pub fn upload_pixels(&self, from: Pooled<PinnedBuffer>, to: &DeviceBuffer) -> Result<()> {
        let bytes: &[u8] = from.as_ref();
        self.write(bytes, to)?;
        self.context.bytes_to_device.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.keep_until_done(from)
    }

    /// Copies rows of pixels to the host, `to_pitch` apart, and waits for them.
    ///
    /// # Safety
    /// `from` must hold `rows` rows of `row_bytes`.
    pub unsafe fn download_pixels(
        &self,
        from: Rows,
        to: &mut [u8],
        to_pitch: usize,
        row_bytes: usize,
        rows: usize,
    ) -> Result<()> {
        assert!(rows > 0 && row_bytes <= to_pitch && (rows - 1) * to_pitch + row_bytes <= to.len());
        let copy = sys::CUDA_MEMCPY2D {
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
            dstHost: to.as_mut_ptr().cast(),
            ..copy_from(from, to_pitch, row_bytes, rows)
        };
        // SAFETY: `to` is large enough, and stays borrowed until the copy is done.
        self.context.call("read a picture back", || unsafe { sys::cuMemcpy2DAsync_v2(&copy, self.raw) })?;
        self.context.bytes_to_host.fetch_add((row_bytes * rows) as u64, Ordering::Relaxed);
        self.synchronize()
    }

    /// Queues a copy of a table or other small data to the start of `to`. It is not counted as pixels. The driver has
    /// finished reading pageable memory by the time this returns.
    pub fn write<T: Pod>(&self, from: &[T], to: &DeviceBuffer) -> Result<()> {
        assert!(size_of_val(from) <= to.len());
        // SAFETY: the buffer is long enough.
        unsafe { self.write_at(from, to.address()) }
    }

    /// # Safety
    /// `address` must have room for `from` until the stream has run the copy.
    pub unsafe fn write_at<T: Pod>(&self, from: &[T], address: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        let copy = || unsafe { sys::cuMemcpyHtoDAsync_v2(address, from.as_ptr().cast(), size_of_val(from), self.raw) };
        self.context.call("copy to the GPU", copy)
    }

    /// Queues setting one word, which tells another process how far this stream has got.
    ///
    /// # Safety
    /// `address` must be an aligned word until the stream has set it.
    pub unsafe fn set_word(&self, address: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.call("fill memory", || unsafe { sys::cuMemsetD32Async(address, word, 1, self.raw) })
    }

    /// Reads a small result from the start of `from` and waits for it. It is not counted as pixels.
    pub fn read<T: Pod>(&self, from: &DeviceBuffer, to: &mut [T]) -> Result<()> {
        assert!(size_of_val(to) <= from.len());
        // SAFETY: the buffer is long enough.
        unsafe { self.read_at(from.address(), to) }
    }

    /// # Safety
    /// `address` must hold as many bytes as `to`.
    pub unsafe fn read_at<T: Pod>(&self, address: u64, to: &mut [T]) -> Result<()> {
        // SAFETY: the caller's promise, and `to` stays borrowed until the copy is done.
        let copy = || unsafe { sys::cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), address, size_of_val(to), self.raw) };
        self.context.call("copy from the GPU", copy)?;
        self.synchronize()
    }

    /// Queues setting every byte of `buffer`.
    pub fn fill(&self, buffer: &DeviceBuffer, byte: u8) -> Result<()> {
        // SAFETY: the range is the buffer's own.
        let fill = || unsafe { sys::cuMemsetD8Async(buffer.address(), byte, buffer.len(), self.raw) };
        self.context.call("fill memory", fill)
    }
}

/// A copy out of GPU memory, with the destination's address left to fill in.
fn copy_from(from: Rows, to_pitch: usize, row_bytes: usize, rows: usize) -> sys::CUDA_MEMCPY2D {
    sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        srcHost: ptr::null(),
        srcDevice: from.address,
        srcArray: ptr::null_mut(),
        srcPitch: from.pitch,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
        dstHost: ptr::null_mut(),
        dstDevice: 0,
        dstArray: ptr::null_mut(),
        dstPitch: to_pitch,
        WidthInBytes: row_bytes,
        Height: rows,
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some((done, _)) = self.in_use.get_mut().ok().and_then(|in_use| in_use.back())
            && let Err(error) = done.wait()
        {
            log::debug!("{error}");
        }
        if self.is_ours {
            // SAFETY: the driver finishes a stream's work before it frees the stream.
            self.context.release("destroy a stream", || unsafe { sys::cuStreamDestroy_v2(self.raw) });
        }
    }
}
