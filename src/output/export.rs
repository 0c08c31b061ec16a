//! Converts the listed frames of a source, and writes them in order.

use super::{Container, FrameWriter, OutputFrame, write_png, y4m_format};
use crate::base::{Error, Result, process_in_order};
use crate::decode::{Device, FrameList, FrameReader, FrameWindow};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::{Model, PixelFormat, Size};
use crate::process::convert::{Converter, TensorOptions, TensorPlan, repack};
use crate::process::deinterlace::{Deinterlace, Deinterlacer};
use crate::source::{DecoderKind, Source};
use crate::sys::cuda::PinnedBuffer;

/// This many copies at once fill the bus from the GPU.
const THREADS_FOR_GPU: usize = 4;
/// The CPU converter uses every core for one frame, so a second thread is only there to write meanwhile.
const THREADS_FOR_CPU: usize = 2;

/// What the frames are written as.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Rgb(TensorOptions),
    /// The decoded samples, in the source's own layout or in this one.
    Samples(Option<PixelFormat>),
}

pub struct ExportJob<'a> {
    pub source: &'a Source,
    pub list: &'a FrameList,
    pub color: ColorSettings,
    pub deinterlace: Deinterlace,
    pub rotates: bool,
    pub target: Target,
    pub container: Container,
}

#[derive(Default)]
pub struct ExportResult {
    pub frames: usize,
    pub damaged: Vec<usize>,
    /// The size and format of the last frame, and what decoded it.
    pub last: Option<(Size, PixelFormat, DecoderKind)>,
}

impl ExportJob<'_> {
    /// `on_frame` is called after each frame is written.
    pub fn run(
        &self,
        device: &mut Device,
        mut writer: FrameWriter,
        on_frame: impl Fn() + Sync,
    ) -> Result<ExportResult> {
        let mut result = ExportResult::default();
        device.run(self.list, |device, remaining| {
            let mut reader = FrameReader::new(self.source, device);
            let windows = remaining.frames_of(self.source).map(|listed| {
                let (number, after) = listed?;
                Ok((number, reader.read_window(number, after.upcoming(), self.deinterlace)?, after))
            });
            process_in_order(
                self.threads(device),
                windows,
                || Ok(FrameEncoder::new(device.converter()?)),
                |encoder, (number, window, after)| {
                    let frame = encoder.encode(self, &window).map_err(|error| error.about(self.source.path()))?;
                    Ok((number, frame, window.current.decoder, after))
                },
                |encoder, (number, frame, decoder, after)| {
                    writer.write(number, &frame, encoder.payload())?;
                    result.frames += 1;
                    result.last = Some((frame.size, frame.format, decoder));
                    if frame.info.is_damaged {
                        result.damaged.push(number);
                    }
                    *remaining = after;
                    on_frame();
                    Ok(())
                },
            )?;
            device.release(reader);
            Ok(())
        })?;
        self.source.require_unchanged()?;
        writer.finish()?;
        Ok(result)
    }

    fn threads(&self, device: &Device) -> usize {
        match self.container {
            // A thread that waits for a pipe's next frame would hold an error back until the writer goes on.
            _ if self.source.is_pipe() => 1,
            Container::Png => device.threads(),
            _ if device.converts_on_gpu() => THREADS_FOR_GPU,
            _ => THREADS_FOR_CPU.min(device.threads()),
        }
    }
}

/// Turns frames into the bytes that are written. It holds those of the last frame.
struct FrameEncoder {
    converter: Converter,
    deinterlacer: Deinterlacer,
    rgb: RgbBuffer,
    /// The payload, if it is not `rgb` as it stands.
    derived: Option<Vec<u8>>,
}

/// The GPU copies to pinned memory at full speed. Pinning costs more than it saves on a single frame.
enum RgbBuffer {
    Plain(Vec<u8>),
    Pinned(PinnedBuffer),
}

impl RgbBuffer {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Pinned(bytes) => bytes.as_ref(),
        }
    }

    fn resized(&mut self, len: usize, converter: &Converter) -> Result<&mut [u8]> {
        if self.bytes().len() != len {
            *self = Self::Plain(vec![0; len]);
        } else if let (Self::Plain(_), Some(stream)) = (&self, converter.stream()) {
            *self = Self::Pinned(PinnedBuffer::new(stream.context(), len)?);
        }
        Ok(match self {
            Self::Plain(bytes) => bytes,
            Self::Pinned(bytes) => bytes.as_mut(),
        })
    }
}

impl FrameEncoder {
    fn new(converter: Converter) -> Self {
        Self { converter, deinterlacer: Deinterlacer::default(), rgb: RgbBuffer::Plain(Vec::new()), derived: None }
    }

    fn payload(&self) -> &[u8] {
        self.derived.as_deref().unwrap_or(self.rgb.bytes())
    }

    fn encode(&mut self, job: &ExportJob<'_>, window: &FrameWindow) -> Result<OutputFrame> {
        let frame = window.picture(&mut self.deinterlacer, self.converter.stream())?;
        let color = frame.color(&job.color);
        self.derived = None;
        let (format, size) = match job.target {
            Target::Rgb(options) => self.convert(job, &frame, options)?,
            Target::Samples(Some(format))
                if format.model == Model::Rgb && frame.info.source_format.model != Model::Rgb =>
            {
                self.convert(job, &frame, TensorOptions::default().format(format)?)?
            }
            Target::Samples(format) => (self.copy_samples(job, &frame, format)?, frame.size()),
        };
        if job.container == Container::Png {
            let mut file = Vec::new();
            write_png(&mut file, size, format, self.payload()).map_err(|error| Error::Invalid(error.to_string()))?;
            self.derived = Some(file);
        }
        Ok(OutputFrame { format, size, info: frame.info, color })
    }

    fn convert(&mut self, job: &ExportJob<'_>, frame: &Frame, options: TensorOptions) -> Result<(PixelFormat, Size)> {
        let plan = TensorPlan::for_frame(frame, &job.color, &options.rotate(job.rotates))?;
        let rgb = self.rgb.resized(plan.output().frame_bytes(), &self.converter)?;
        self.converter.to_host_tensor(&plan, frame, rgb)?;
        Ok((plan.output().format(), plan.output().size()))
    }

    /// Returns the format that they were stored in.
    fn copy_samples(&mut self, job: &ExportJob<'_>, frame: &Frame, format: Option<PixelFormat>) -> Result<PixelFormat> {
        let from = frame.info.source_format;
        let format = format.unwrap_or(from);
        if from.model == Model::Rgb && format.model != Model::Rgb {
            return Err(Error::Invalid(format!(
                "{from} is RGB, which is not converted to {format}; choose an RGB format"
            )));
        }
        let format = y4m_format(format).filter(|_| job.container == Container::Y4m).unwrap_or(format);
        let frame = frame.on_host(self.converter.stream())?;
        self.derived = Some(repack(frame.host().expect("it was downloaded"), format)?);
        Ok(format)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Choices;
    use crate::decode::simulated::{Card, counting_clip};
    use crate::media::time::Ratio;
    use crate::output::Inputs;

    #[test]
    fn each_frame_is_written_once_when_the_gpu_fails_midway() {
        let (folder, source) = counting_clip(200, 20);
        let card = Card { fault: Some((77, || Error::Gpu("lost".into()))), ..Card::default() };
        let (mut device, _) = card.plug_in(Choices::default());
        let path = folder.path().join("out.yuv");
        let job = ExportJob {
            source: &source,
            list: &FrameList::all(),
            color: ColorSettings::default(),
            deinterlace: Deinterlace::Off,
            rotates: true,
            target: Target::Samples(None),
            container: Container::Raw,
        };
        let writer = FrameWriter::create(Container::Raw, &path, false, Inputs::default(), Ratio::ONE).unwrap();
        assert_eq!(job.run(&mut device, writer, || ()).unwrap().frames, 200);
        assert_eq!(device.converter_name(), "cpu");
        assert!(std::fs::read(path).unwrap().into_iter().step_by(32 * 32 * 3 / 2).eq(0..200));
    }
}
