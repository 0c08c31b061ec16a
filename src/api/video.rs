//! Reading a file's frames as RGB.
#![allow(unsafe_code)]

mod batch;

use std::ops::Range;
use std::path::Path;
use std::time::Duration;
use std::{fmt, io, iter};

use super::pool::Lease;
use super::results::ResultPool;
use super::{DevicePixels, RgbFormat, RgbFrame, VideoBuilder};
use crate::base::{Error, OwnedPool, Pool, Result};
use crate::decode::{DecoderChoice, Device, FrameReader};
use crate::frame::Frame;
use crate::media::format::Orientation;
use crate::media::time::Time;
use crate::process::convert::{Conversion, Converter};
use crate::process::deinterlace::Deinterlacer;
use crate::source::{Source, SourceOptions};
use crate::sys::cuda::{DeviceBuffer, Rows, Stream, Waiting};

/// An open video, which gives any of its frames as RGB in host or GPU memory.
///
/// Frames are numbered from 0 in the order that they are shown, and frame n is the same picture whichever was read
/// before it. Reading in order is quickest: later frames are then decoded ahead, on every NVDEC engine. NVDEC and CUDA
/// do the work where they can, and the CPU elsewhere. Dropping it joins its threads.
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
    /// It is made for the first frame, and again after the device has retreated.
    pipeline: Option<Pipeline>,
    source: Source,
    device: Device,
    options: VideoBuilder,
    last_read: Option<usize>,
    lease: Option<Lease>,
    results: ResultPool,
    is_interrupted: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

struct Pipeline {
    reader: FrameReader,
    converter: Converter,
    deinterlacer: Deinterlacer,
    buffers: Pool<DeviceBuffer>,
    /// The CPU converter runs on threads of its own, since rayon's global pool is the program's.
    threads: Option<OwnedPool>,
}

impl Pipeline {
    fn new(source: &Source, device: &Device, lease: Option<&mut Lease>) -> Result<Self> {
        let spare = lease.filter(|_| device.converts_on_gpu()).and_then(|lease| lease.converter.take());
        Ok(Self {
            reader: FrameReader::new(source, device),
            converter: spare.map_or_else(|| device.converter(), Ok)?,
            deinterlacer: Deinterlacer::default(),
            buffers: Pool::default(),
            threads: (!device.converts_on_gpu()).then(|| OwnedPool::new(device.threads())).transpose()?,
        })
    }
}

/// While the scan is waited for, the caller is asked this often whether to stop.
const INTERRUPT_INTERVAL: Duration = Duration::from_millis(50);

impl Video {
    /// Starts with what the file says about itself, and with the GPU if there is one.
    pub fn builder(output: RgbFormat) -> VideoBuilder {
        VideoBuilder::new(output)
    }

    pub(super) fn open(path: &Path, options: &VideoBuilder) -> Result<Self> {
        let source = Source::open(path, &options.source)?;
        source.log_opening_warnings();
        let (device, lease) = match &options.pool {
            Some(pool) => pool.open_device(options.choices)?,
            None => (Device::open(options.choices, Waiting::Unchanged)?, None),
        };
        let mut video = Self::new(source, device, options.clone());
        video.results = lease.as_ref().map(Lease::results).unwrap_or_default();
        video.lease = lease;
        video.source.require_decodable(options.choices.decoder == DecoderChoice::Nvdec)?;
        video.retreating(0, |video| video.pipeline().map(drop))?;
        Ok(video)
    }

    /// The route in `options` is not used, as `device` has its own.
    pub(crate) fn new(source: Source, device: Device, options: VideoBuilder) -> Self {
        Self {
            pipeline: None,
            source,
            device,
            options,
            last_read: None,
            lease: None,
            results: ResultPool::default(),
            is_interrupted: None,
        }
    }

    fn pipeline(&mut self) -> Result<&mut Pipeline> {
        let pipeline =
            self.pipeline.take().map_or_else(|| Pipeline::new(&self.source, &self.device, self.lease.as_mut()), Ok)?;
        Ok(self.pipeline.insert(pipeline))
    }

    /// Forgets the frames that were decoded ahead, and keeps the decoders.
    pub(crate) fn empty_cache(&self) {
        if let Some(pipeline) = &self.pipeline {
            pipeline.reader.empty_cache();
        }
    }

    /// The exact number of frames. It waits until the whole file has been scanned, and uses a pipe up.
    ///
    /// # Errors
    /// [`Error::Io`] if the file cannot be read to its end.
    pub fn frame_count(&self) -> Result<usize> {
        self.await_scan(usize::MAX)?;
        self.source.frame_count()
    }

    /// Whether there is such a frame. It waits only until the scan has got that far.
    ///
    /// # Errors
    /// As for [`frame_count`](Self::frame_count).
    pub fn has_frame(&self, number: usize) -> Result<bool> {
        self.await_scan(number)?;
        self.source.has_frame(number)
    }

    /// When the last frame ends. It waits as [`frame_count`](Self::frame_count) does.
    ///
    /// # Errors
    /// As for [`frame_count`](Self::frame_count).
    pub fn duration(&self) -> Result<Duration> {
        self.frame_count()?;
        Ok(self.source.timeline().end().since(Time::ZERO))
    }

    /// The number of the frame that is shown at `time`, or `None` if the video has ended by then.
    ///
    /// # Errors
    /// As for [`frame_count`](Self::frame_count).
    pub fn number_at(&self, time: Duration) -> Result<Option<usize>> {
        let time = Time::from_seconds(time.as_secs_f64());
        loop {
            let (near, end) = {
                let timeline = self.source.timeline();
                (timeline.frame_near(time), timeline.end())
            };
            // How long the last known frame lasts is settled only by the next.
            let has_next = self.has_frame(near + 1)?;
            let timeline = self.source.timeline();
            if timeline.frame_near(time) == near && (has_next || end == timeline.end()) {
                return Ok((has_next || time < end).then_some(near));
            }
        }
    }

    /// Has `is_interrupted` asked between the frames of a batch, and while the scan is waited for. Once it says yes,
    /// the call fails with an [`Error::Io`] of the kind `Interrupted`, and the video can still be used.
    pub fn interrupt_when(&mut self, is_interrupted: impl Fn() -> bool + Send + Sync + 'static) {
        self.is_interrupted = Some(Box::new(is_interrupted));
    }

    fn await_scan(&self, number: usize) -> Result<()> {
        let Some(is_interrupted) = &self.is_interrupted else { return Ok(()) };
        while !is_interrupted() {
            if self.source.knows_of_within(number, INTERRUPT_INTERVAL) {
                return Ok(());
            }
        }
        Err(Error::io(self.source.path())(io::ErrorKind::Interrupted.into()))
    }

    /// The nominal frames a second. Each frame has its own [`time`](RgbFrame::time).
    pub fn frame_rate(&self) -> f64 {
        self.source.timeline().rate().value()
    }

    /// How the file says to turn the frames, which are given as they are stored: Exif's code from 1 to 8.
    /// 1 is upright, and 6, 3 and 8 need a turn of 90°, 180° and 270° clockwise.
    pub fn exif_orientation(&self) -> u8 {
        let orientation = self.source.orientation();
        (1..=8).find(|&code| Orientation::from_exif(code.into()) == Some(orientation)).expect("Exif has all eight")
    }

    /// Frame `number` in host memory.
    ///
    /// # Errors
    /// [`Error::Input`] if there is no such frame or its matrix is not supported; [`Error::Io`] if the file cannot
    /// be read; [`Error::Gpu`] if the GPU fails and was asked for by name. Damage is no error: see
    /// [`RgbFrame::is_damaged`].
    pub fn frame(&mut self, number: usize) -> Result<RgbFrame> {
        let upcoming = self.frames_likely_after(number);
        self.read_on_host(number, upcoming)
    }

    /// Frame `number` in GPU memory. From NVDEC, no pixel crosses to the host. It waits for its own work on the GPU,
    /// and not for the caller's streams.
    ///
    /// # Errors
    /// As for [`frame`](Self::frame), and [`Error::Gpu`] whenever there is no GPU or it fails. If its memory was
    /// full, drop some frames and ask again.
    pub fn device_frame(&mut self, number: usize) -> Result<RgbFrame<DevicePixels>> {
        let upcoming = self.frames_likely_after(number);
        self.read_on_device(number, upcoming)
    }

    /// Every frame in order, in host memory. It ends after the last frame, or after an error.
    pub fn frames(&mut self) -> impl Iterator<Item = Result<RgbFrame>> {
        self.each(Self::read_on_host)
    }

    /// Like [`frames`](Self::frames), in GPU memory.
    pub fn device_frames(&mut self) -> impl Iterator<Item = Result<RgbFrame<DevicePixels>>> {
        self.each(Self::read_on_device)
    }

    /// The frames with these numbers, in the order given and in host memory. Several are decoded at once, so this is
    /// much quicker than asking for scattered frames one by one. Each item fails as [`frame`](Self::frame) does.
    pub fn frames_at(&mut self, numbers: &[usize]) -> impl Iterator<Item = Result<RgbFrame>> {
        (0..numbers.len()).map(|at| self.read_on_host(numbers[at], numbers[at + 1..].iter().copied()))
    }

    /// Like [`frames_at`](Self::frames_at), in GPU memory.
    pub fn device_frames_at(&mut self, numbers: &[usize]) -> impl Iterator<Item = Result<RgbFrame<DevicePixels>>> {
        (0..numbers.len()).map(|at| self.read_on_device(numbers[at], numbers[at + 1..].iter().copied()))
    }

    /// A caller that has asked for two frames in turn will probably go on.
    fn frames_likely_after(&self, number: usize) -> Range<usize> {
        let is_in_turn = self.last_read.is_some() && self.last_read == number.checked_sub(1);
        number.saturating_add(1)..if is_in_turn { usize::MAX } else { 0 }
    }

    fn each<T>(&mut self, read: fn(&mut Self, usize, Range<usize>) -> Result<T>) -> impl Iterator<Item = Result<T>> {
        let mut next = Some(0);
        iter::from_fn(move || {
            let number = next.take()?;
            let exists = self.has_frame(number);
            let frame =
                exists.and_then(|exists| exists.then(|| read(self, number, number + 1..usize::MAX)).transpose());
            next = matches!(frame, Ok(Some(_))).then_some(number + 1);
            frame.transpose()
        })
    }

    fn read_on_host(&mut self, number: usize, upcoming: impl Iterator<Item = usize> + Clone) -> Result<RgbFrame> {
        let plan = self.planner();
        self.retreating(number, |video| {
            video.read(number, upcoming.clone(), |converter, _, frame| converter.to_vec(&plan(frame)?, frame))
        })
    }

    fn read_on_device(
        &mut self,
        number: usize,
        upcoming: impl Iterator<Item = usize> + Clone,
    ) -> Result<RgbFrame<DevicePixels>> {
        let plan = self.planner();
        self.shedding(|video| {
            video.read(number, upcoming.clone(), |converter, buffers, frame| {
                convert_on_device(converter, buffers, &plan(frame)?, frame)
            })
        })
    }

    fn planner(&self) -> impl Fn(&Frame) -> Result<Conversion> + use<> {
        let VideoBuilder { output, source: SourceOptions { color, .. }, .. } = self.options;
        move |frame| frame.color(&color).require_supported().map(|()| Conversion::for_frame(frame, &color, output))
    }

    /// Tries again for as long as the device can retreat.
    fn retreating<T>(&mut self, number: usize, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            let error = match attempt(self) {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            if let Some(notice) = self.device.retreat(error, number)? {
                log::warn!("{notice}");
            }
            self.pipeline = None;
        }
    }

    /// For results in GPU memory: tries again for as long as the device can shed memory.
    fn shedding<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        if !self.device.converts_on_gpu() {
            let reason = self.device.fallback().unwrap_or("the CPU was chosen to convert");
            return Err(Error::Gpu(format!("frames cannot be given in GPU memory: {reason}")));
        }
        loop {
            let error = match attempt(self) {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            if error.is_gpu_memory_full() {
                self.pipeline = None;
            }
            // The caller's own frames may be what fills the memory, and it is told to drop some.
            self.device.shed(error).inspect_err(|_| self.device.stop_shedding())?;
        }
    }

    /// `deliver` converts the frame, and says where its pixels are.
    fn read<Pixels: Send>(
        &mut self,
        number: usize,
        upcoming: impl Iterator<Item = usize>,
        deliver: impl FnOnce(&mut Converter, &Pool<DeviceBuffer>, &Frame) -> Result<Pixels> + Send,
    ) -> Result<RgbFrame<Pixels>> {
        self.await_scan(number)?;
        let VideoBuilder { output, deinterlace, .. } = self.options;
        self.last_read = Some(number);
        let Pipeline { reader, converter, deinterlacer, buffers, threads } = self.pipeline()?;
        let window = reader.read_window(number, upcoming, deinterlace)?;
        let convert = || {
            let frame = window.picture(deinterlacer, converter.stream())?;
            deliver(converter, buffers, &frame)
        };
        let pixels = match threads {
            Some(threads) => threads.install(convert),
            None => convert(),
        };
        let frame = &window.current.frame;
        Ok(RgbFrame {
            number,
            time: self.source.timeline().time_of(number).since(Time::ZERO),
            size: frame.size(),
            format: output,
            is_damaged: frame.info.is_damaged,
            pixels: pixels.map_err(|error| error.about(self.source.path()))?,
        })
    }
}

fn convert_on_device(
    converter: &mut Converter,
    buffers: &Pool<DeviceBuffer>,
    plan: &Conversion,
    frame: &Frame,
) -> Result<DevicePixels> {
    let context = converter.stream().expect("the device converts on the GPU").context();
    let (pitch, rows) = (plan.row_bytes(), plan.size().height() as usize);
    let buffer = buffers.take(pitch * rows, || DeviceBuffer::new(context, pitch * rows))?;
    // SAFETY: the buffer holds these rows, and the stream is waited for before anything else can have it.
    let queued = unsafe { converter.to_device(plan, frame, Rows { address: buffer.address(), pitch }) };
    converter.stream().map_or(Ok(()), Stream::synchronize).and(queued)?;
    Ok(DevicePixels(buffer))
}

impl Drop for Video {
    fn drop(&mut self) {
        if let Some((Pipeline { converter, .. }, lease)) = self.pipeline.take().zip(self.lease.as_mut())
            && converter.stream().is_some_and(|stream| stream.synchronize().is_ok())
        {
            lease.converter = Some(converter);
        }
    }
}

impl fmt::Debug for Video {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Video({}, {})", self.source.name(), self.options.output)
    }
}
