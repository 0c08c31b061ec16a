//! One picture as its source gave it, in host or GPU memory.
#![allow(unsafe_code)]

mod kernel_plane;
mod strided;
mod transfer;
mod view;

use std::sync::Arc;

pub use kernel_plane::KernelPlane;
pub use strided::Strided;
pub use transfer::DeviceFrames;
pub use view::{AnyView, DeviceView, HostView};

use crate::base::{Error, Pooled, Result};
use crate::media::color::{Color, ColorSettings, ColorTags};
use crate::media::format::{Layout, Model, Orientation, PixelFormat, Size};
use crate::media::time::Ratio;
use crate::sys::cuda::{Context, DeviceBuffer, Event, Stream};

/// Whether a frame is progressive or interlaced, and its field order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Scan {
    #[default]
    #[strum(to_string = "progressive")]
    Progressive,
    #[strum(to_string = "interlaced, top field first")]
    TopFieldFirst,
    #[strum(to_string = "interlaced, bottom field first")]
    BottomFieldFirst,
}

/// A picture's metadata. Any of it can change from frame to frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameInfo {
    /// The format that the source names. NVDEC stores the same samples in another, such as NV12 for `yuv420p`.
    pub source_format: PixelFormat,
    pub tags: ColorTags,
    /// The pixel aspect ratio is width over height.
    pub aspect: Ratio,
    /// The orientation applies at display. The samples stay as they were stored.
    pub orientation: Orientation,
    pub scan: Scan,
    /// The decoder concealed errors in this picture, or in one of its references.
    pub is_damaged: bool,
    /// The layout in the user's file or memory. Copies lose its padding, but the user's converter had to cope with it.
    pub user_layout: Option<Layout>,
}

impl FrameInfo {
    /// An untagged, progressive picture with square pixels.
    pub fn plain(source_format: PixelFormat) -> Self {
        let (tags, orientation, scan) = (ColorTags::default(), Orientation::default(), Scan::Progressive);
        Self { source_format, tags, aspect: Ratio::ONE, orientation, scan, is_damaged: false, user_layout: None }
    }
}

/// Host memory that holds a picture.
pub trait HostPixels: Send + Sync {
    fn view(&self) -> HostView<'_>;
}

struct Contiguous<Bytes> {
    layout: Layout,
    bytes: Bytes,
}

impl<Bytes: AsRef<[u8]> + Send + Sync> HostPixels for Contiguous<Bytes> {
    fn view(&self) -> HostView<'_> {
        HostView::contiguous(&self.layout, self.bytes.as_ref()).expect("checked when the frame was made")
    }
}

struct DeviceSamples {
    layout: Layout,
    buffer: Pooled<DeviceBuffer>,
    written: Event,
}

#[derive(Clone)]
enum Pixels {
    Host(Arc<dyn HostPixels>),
    Device(Arc<DeviceSamples>),
}

/// Immutable samples and what is known about them. Clones share the samples.
#[derive(Clone)]
pub struct Frame {
    pub info: FrameInfo,
    format: PixelFormat,
    size: Size,
    pixels: Pixels,
}

impl Frame {
    /// Fails if `bytes` is too short for `layout`.
    pub fn from_bytes(
        layout: Layout,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        info: FrameInfo,
    ) -> Result<Self> {
        HostView::contiguous(&layout, bytes.as_ref())?;
        Ok(Self::from_host(Contiguous { layout, bytes }, info))
    }

    pub fn from_host(pixels: impl HostPixels + 'static, info: FrameInfo) -> Self {
        let (format, size) = (pixels.view().format(), pixels.view().size());
        Self { info, format, size, pixels: Pixels::Host(Arc::new(pixels)) }
    }

    /// A tightly packed host frame with `sample(component, x, y)` everywhere, and opaque alpha.
    pub fn from_fn(format: PixelFormat, size: Size, mut sample: impl FnMut(usize, usize, usize) -> u16) -> Self {
        let layout = Layout::tight(format, size);
        let mut bytes = vec![0; layout.frame_bytes()];
        for (index, component) in format.stored() {
            let samples = format.component_size(index, size);
            for y in 0..samples.height() as usize {
                let row = &mut bytes[layout.row(component.plane.into(), y)];
                for x in 0..samples.width() as usize {
                    format.write(row, index, x, if index < 3 { sample(index, x, y) } else { u16::MAX });
                }
            }
        }
        Self::from_host(Contiguous { layout, bytes }, FrameInfo::plain(format))
    }

    /// How the samples are stored, which may differ from `info.source_format`.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Returns the size after rotation for display.
    pub fn shown_size(&self) -> Size {
        self.info.orientation.shown_size(self.size)
    }

    pub fn color(&self, settings: &ColorSettings) -> Color {
        settings.resolve(self.info.tags, self.info.source_format, self.size)
    }

    /// Returns the bytes of memory that the frame occupies.
    pub fn bytes(&self) -> usize {
        match &self.pixels {
            Pixels::Host(pixels) => pixels.view().bytes(),
            Pixels::Device(pixels) => pixels.buffer.len(),
        }
    }

    pub fn is_on_device(&self) -> bool {
        matches!(self.pixels, Pixels::Device(_))
    }

    /// The context that holds the samples, if they are in GPU memory.
    pub fn context(&self) -> Option<&Arc<Context>> {
        if let Pixels::Device(pixels) = &self.pixels { Some(pixels.buffer.context()) } else { None }
    }

    /// Whether both are clones of one frame.
    pub fn shares_samples_with(&self, other: &Self) -> bool {
        match (&self.pixels, &other.pixels) {
            (Pixels::Host(a), Pixels::Host(b)) => Arc::ptr_eq(a, b),
            (Pixels::Device(a), Pixels::Device(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// For code that runs on the CPU, which must not be given a frame in GPU memory.
    pub fn require_host(&self) -> Result<HostView<'_>> {
        self.host().ok_or_else(|| Error::Internal("a frame in GPU memory was given to the CPU".into()))
    }

    /// The samples, if they are in host memory.
    pub fn host(&self) -> Option<HostView<'_>> {
        match &self.pixels {
            Pixels::Host(pixels) => Some(pixels.view()),
            Pixels::Device(_) => None,
        }
    }

    /// Returns the same picture, stored so that `orientation` shows it upright. Only RGB in host memory is rearranged.
    pub fn stored_like(self, orientation: Orientation) -> Self {
        let own = self.info.orientation;
        let Some(view) = self.host().filter(|view| own != orientation && view.format().model == Model::Rgb) else {
            return self;
        };
        let (shown, size) = (self.shown_size(), orientation.shown_size(self.shown_size()));
        let layout = Layout::tight(self.format, size);
        let mut bytes = Vec::with_capacity(layout.frame_bytes());
        for (plane, pitch) in layout.pitches().iter().enumerate() {
            let pixel_bytes = pitch / size.width() as usize;
            for at in 0..size.pixels() {
                let place = [at % size.width() as usize, at / size.width() as usize];
                let [x, y] = own.stored_pixel(orientation.shown_pixel(place, size), shown);
                bytes.extend(&view.row(plane, y)[x * pixel_bytes..][..pixel_bytes]);
            }
        }
        Self::from_host(Contiguous { layout, bytes }, FrameInfo { orientation, ..self.info })
    }

    /// Lets `queue` put work that reads the samples on `stream`. That work waits until they are written, and
    /// they stay in place until it is done. Fails for a frame in host memory.
    pub fn read_on<T>(&self, stream: &Stream, queue: impl FnOnce(DeviceView<'_>) -> Result<T>) -> Result<T> {
        let Pixels::Device(pixels) = &self.pixels else {
            return Err(Error::Internal("a frame in host memory was given to the GPU".into()));
        };
        stream.after(&pixels.written)?;
        let result = queue(DeviceView::contiguous(&pixels.layout, &pixels.buffer));
        stream.keep_until_done(pixels.clone())?;
        result
    }
}
