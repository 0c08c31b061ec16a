//! Reading a file's frames as RGB.
#![allow(unsafe_code)]

use std::path::Path;
use std::{fmt, iter};

use super::{DevicePixels, RgbFormat, RgbFrame, VideoBuilder};
use crate::base::{Error, Pool, Result};
use crate::decode::extract::{Deinterlace, Pipeline};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::Orientation;
use crate::media::time::Time;
use crate::process::convert::Conversion;
use crate::source::Source;
use crate::sys::cuda::{DeviceBuffer, Rows, Stream, Waiting};

/// An open video, which gives any of its frames as RGB in host or GPU memory.
///
/// Frames are numbered from 0 in the order that they are shown, and frame n is the same picture whichever was read
/// before it. Reading in order is quickest. NVDEC and CUDA do the work where they can, and the CPU elsewhere.
///
/// ```no_run
/// use lumaplay::{RgbFormat, Video};
///
/// # fn main() -> lumaplay::Result<()> {
/// let mut video = Video::builder(RgbFormat::Rgb24).open("clip.mp4")?;
/// println!("frame 100 starts with {:?}", &video.frame(100)?.pixels[..3]);
///
/// for frame in video.device_frames() {
///     let frame = frame?;
///     println!("{} is at {:#x} on the GPU", frame.number, frame.pixels.address());
/// }
/// # Ok(())
/// # }
/// ```
pub struct Video {
    pipeline: Pipeline,
    output: RgbFormat,
    settings: ColorSettings,
    deinterlace: Deinterlace,
    buffers: Pool<DeviceBuffer>,
}

impl Video {
    /// Starts with what the file says about itself, and with the GPU if there is one.
    pub fn builder(output: RgbFormat) -> VideoBuilder {
        VideoBuilder::new(output)
    }

    pub(super) fn new(path: &Path, builder: &VideoBuilder) -> Result<Self> {
        let source = Source::open(path, &builder.source)?;
        source.log_doubts();
        let setup = builder.choices.set_up(Waiting::Unchanged)?;
        Ok(Self {
            pipeline: Pipeline::new(source, builder.choices, setup)?,
            output: builder.output,
            settings: builder.source.color,
            deinterlace: builder.deinterlace,
            buffers: Pool::default(),
        })
    }

    fn source(&self) -> &Source {
        self.pipeline.extractor.source()
    }

    /// The exact number of frames. It waits until the whole file has been scanned, and uses a pipe up.
    ///
    /// # Errors
    /// [`Error::Io`] if the file cannot be read to its end.
    pub fn frame_count(&self) -> Result<usize> {
        self.source().frame_count()
    }

    /// The nominal frames a second. Each frame has its own [`time`](RgbFrame::time).
    pub fn frame_rate(&self) -> f64 {
        self.source().timeline().rate().value()
    }

    /// How the file says to turn the frames, which are given as they are stored: Exif's code from 1 to 8.
    /// 1 is upright, and 6, 3 and 8 need a turn of 90°, 180° and 270° clockwise.
    pub fn exif_orientation(&self) -> u8 {
        let orientation = self.source().orientation();
        (1..=8).find(|&code| Orientation::from_exif(code.into()) == Some(orientation)).expect("Exif has all eight")
    }

    /// Frame `number` in host memory.
    ///
    /// # Errors
    /// [`Error::Input`] if there is no such frame or its matrix is not supported; [`Error::Io`] if the file cannot
    /// be read; [`Error::Gpu`] if the GPU fails and was asked for by name. Damage is no error: see
    /// [`RgbFrame::is_damaged`].
    pub fn frame(&mut self, number: usize) -> Result<RgbFrame> {
        let (output, settings) = (self.output, &self.settings);
        let (pixels, source) = self.pipeline.process(number, self.deinterlace, |frame, converter| {
            Ok((converter.to_vec(&plan_for(frame, settings, output)?, frame)?, frame.clone()))
        })?;
        Ok(self.describe(number, &source, pixels))
    }

    /// Frame `number` in GPU memory. From NVDEC, no pixel crosses to the host. It waits for its own work on the GPU,
    /// and not for the caller's streams.
    ///
    /// # Errors
    /// As for [`frame`](Self::frame), and [`Error::Gpu`] whenever there is no GPU or it fails. If its memory was
    /// full, drop some frames and ask again.
    pub fn device_frame(&mut self, number: usize) -> Result<RgbFrame<DevicePixels>> {
        let Some(context) = self.pipeline.converter.stream().map(|stream| stream.context().clone()) else {
            let reason = self.pipeline.fallback.as_deref().unwrap_or("the CPU was chosen to convert");
            return Err(Error::Gpu(format!("frames cannot be given in GPU memory: {reason}")));
        };
        let (output, settings, buffers) = (self.output, &self.settings, &self.buffers);
        let (pixels, source) = self.pipeline.attempt(number, self.deinterlace, |frame, converter| {
            let plan = plan_for(frame, settings, output)?;
            let (pitch, rows) = (plan.row_bytes(), plan.size().height() as usize);
            let buffer = buffers.take(pitch * rows, || DeviceBuffer::new(&context, pitch * rows))?;
            // SAFETY: the buffer holds these rows, and the stream is waited for before anything else can have it.
            let queued = unsafe { converter.to_device(&plan, frame, Rows { address: buffer.address(), pitch }) };
            converter.stream().map_or(Ok(()), Stream::synchronize).and(queued)?;
            Ok((DevicePixels(buffer), frame.clone()))
        })?;
        Ok(self.describe(number, &source, pixels))
    }

    /// Every frame in order, in host memory. It ends after the last frame, or after an error.
    pub fn frames(&mut self) -> impl Iterator<Item = Result<RgbFrame>> {
        self.each(Self::frame)
    }

    /// Like [`frames`](Self::frames), in GPU memory.
    pub fn device_frames(&mut self) -> impl Iterator<Item = Result<RgbFrame<DevicePixels>>> {
        self.each(Self::device_frame)
    }

    fn each<T>(&mut self, read: fn(&mut Self, usize) -> Result<T>) -> impl Iterator<Item = Result<T>> {
        let mut next = Some(0);
        iter::from_fn(move || {
            let number = next.take()?;
            let frame =
                self.source().has_frame(number).and_then(|exists| exists.then(|| read(self, number)).transpose());
            next = matches!(frame, Ok(Some(_))).then_some(number + 1);
            frame.transpose()
        })
    }

    fn describe<Pixels>(&self, number: usize, source: &Frame, pixels: Pixels) -> RgbFrame<Pixels> {
        let time = self.source().timeline().time_of(number).since(Time::ZERO);
        RgbFrame { number, time, size: source.size(), format: self.output, is_damaged: source.info.is_damaged, pixels }
    }
}

fn plan_for(frame: &Frame, settings: &ColorSettings, output: RgbFormat) -> Result<Conversion> {
    frame.color(settings).require_supported()?;
    Ok(Conversion::for_frame(frame, settings, output))
}

impl fmt::Debug for Video {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Video({}, {})", self.source().name(), self.output)
    }
}
