//! Making frames in GPU memory, and bringing them back.

use std::sync::Arc;

use super::{DeviceSamples, DeviceView, Frame, FrameInfo, Pixels};
use crate::base::{Pool, Result};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::sys::cuda::{DeviceBuffer, PinnedBuffer, Stream};

/// Rows start on this boundary, so that kernels can use their widest loads.
const ROW_ALIGNMENT: usize = 128;

/// Makes GPU frames for one context, reusing the memory of those that are gone. Clones share that memory.
#[derive(Clone, Default)]
pub struct DeviceFrames {
    buffers: Pool<DeviceBuffer>,
    staging: Pool<PinnedBuffer>,
}

impl DeviceFrames {
    /// A new frame with aligned rows, whose samples `queue` writes by work on `stream`.
    pub fn write(
        &self,
        stream: &Stream,
        format: PixelFormat,
        size: Size,
        info: FrameInfo,
        queue: impl FnOnce(DeviceView<'_>) -> Result<()>,
    ) -> Result<Frame> {
        let layout = Layout::aligned(format, size, ROW_ALIGNMENT);
        self.make(stream, layout, info, |buffer| queue(DeviceView::contiguous(&layout, buffer)))
    }

    /// Copies a picture that is already on the GPU, such as a decoder's surface, into a new frame.
    pub fn copy(&self, stream: &Stream, from: DeviceView<'_>, info: FrameInfo) -> Result<Frame> {
        self.write(stream, from.format(), from.size(), info, |to| from.copy_to(stream, to))
    }

    /// Frees the spare memory beyond `bytes`.
    pub fn trim(&self, bytes: usize) {
        self.buffers.trim(bytes);
        self.staging.trim(bytes);
    }

    /// A frame whose bytes `fill` writes straight into pinned memory, from where they are uploaded.
    pub fn upload_with(
        &self,
        stream: &Stream,
        layout: Layout,
        info: FrameInfo,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Frame> {
        stream.release_finished();
        let bytes = layout.frame_bytes();
        let mut pinned = self.staging.take(bytes, || PinnedBuffer::new(stream.context(), bytes))?;
        fill(pinned.as_mut())?;
        self.make(stream, layout, info, |buffer| stream.upload_pixels(pinned, buffer))
    }

    /// Copies the frame to GPU memory, unless it is already there.
    pub fn upload(&self, stream: &Stream, frame: &Frame) -> Result<Frame> {
        let Some(view) = frame.host() else { return Ok(frame.clone()) };
        let layout = Layout::aligned(frame.format, frame.size, ROW_ALIGNMENT);
        self.upload_with(stream, layout, frame.info, |bytes| {
            view.copy_into(&layout, bytes);
            Ok(())
        })
    }

    fn make(
        &self,
        stream: &Stream,
        layout: Layout,
        info: FrameInfo,
        queue: impl FnOnce(&DeviceBuffer) -> Result<()>,
    ) -> Result<Frame> {
        let bytes = layout.frame_bytes();
        let buffer = self.buffers.take(bytes, || DeviceBuffer::new(stream.context(), bytes))?;
        queue(&buffer)?;
        let pixels = Arc::new(DeviceSamples { layout, buffer, written: stream.record()? });
        stream.keep_until_done(pixels.clone())?;
        Ok(Frame { info, format: layout.format(), size: layout.size(), pixels: Pixels::Device(pixels) })
    }
}

impl Frame {
    /// Downloads the frame if there is a stream. Without one, frames are in host memory already.
    pub fn on_host(&self, stream: Option<&Stream>) -> Result<Self> {
        stream.map_or_else(|| Ok(self.clone()), |stream| self.download(stream))
    }

    /// Copies the frame to host memory, unless it is already there.
    pub fn download(&self, stream: &Stream) -> Result<Self> {
        if !self.is_on_device() {
            return Ok(self.clone());
        }
        let bytes = self.read_on(stream, |view| view.download(stream))?;
        Self::from_bytes(Layout::tight(self.format, self.size), bytes, self.info)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::cuda::test_stream;

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_frames_survive_upload_copy_and_download() {
        let (stream, frames) = (test_stream(), DeviceFrames::default());
        let value = |index: usize, x: usize, y: usize| (index * 300 + x * 7 + y * 3) as u16;
        let host = Frame::from_fn(PixelFormat::P010, Size::new(33, 17).unwrap(), value);
        let uploaded = frames.upload(&stream, &host).unwrap();
        let copied = uploaded.read_on(&stream, |view| frames.copy(&stream, view, host.info)).unwrap();
        let back = copied.download(&stream).unwrap();
        assert_eq!(back.host().unwrap().sample(0, 32, 16), value(0, 32, 16));
        assert_eq!(back.host().unwrap().sample(2, 16, 8), value(2, 16, 8));
        assert_eq!(stream.context().pixel_bytes_to_host(), 33 * 17 * 2 + 17 * 9 * 4);
    }
}
