//! What a [`Video`](super::Video) gives out.

use std::fmt;
use std::time::Duration;

use super::RgbFormat;
use crate::base::Pooled;
use crate::media::format::Size;
use crate::sys::cuda::DeviceBuffer;

/// One frame as RGB, top row first, with no padding between rows.
///
/// `Pixels` is `Vec<u8>` in host memory and [`DevicePixels`] in GPU memory.
#[derive(Clone)]
#[non_exhaustive]
pub struct RgbFrame<Pixels = Vec<u8>> {
    /// Its place in the video, from 0.
    pub number: usize,
    /// When it is shown, from the start of the video.
    pub time: Duration,
    /// It can change from one frame to the next.
    pub size: Size,
    /// The bytes of each pixel.
    pub format: RgbFormat,
    /// The decoder made some or all of the picture up, or predicted it from such a picture.
    /// More damage is found after [`watch_ffmpeg_log`](crate::watch_ffmpeg_log).
    pub is_damaged: bool,
    /// [`pitch`](Self::pitch) × height bytes.
    pub pixels: Pixels,
}

impl<Pixels> RgbFrame<Pixels> {
    /// The bytes from one row to the next.
    pub fn pitch(&self) -> usize {
        self.format.row_bytes(self.size)
    }
}

impl<Pixels> fmt::Debug for RgbFrame<Pixels> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RgbFrame({}, {} {})", self.number, self.size, self.format)
    }
}

/// GPU memory that holds a finished picture. It may outlive its video.
///
/// It belongs to the GPU's primary context, which is the one that the runtime API uses. Any stream may read it at
/// once. Keep it until that work is done: when it is dropped, a later frame reuses the memory.
pub struct DevicePixels(pub(super) Pooled<DeviceBuffer>);

impl DevicePixels {
    /// The `CUdeviceptr` of the first pixel, aligned to 256 bytes. Cast it for the runtime API.
    pub fn address(&self) -> u64 {
        self.0.address()
    }
}

impl fmt::Debug for DevicePixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePixels({:#x})", self.address())
    }
}
