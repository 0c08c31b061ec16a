//! `lumaplay convert`.

use std::path::{Path, PathBuf};

use serde_json::json;
use strum::VariantArray;

use super::Outcome;
use super::input::{self, InputArguments, one_of};
use super::report::Report;
use super::route::RouteArguments;
use crate::base::{Error, Result};
use crate::decode::FrameList;
use crate::decode::extract::Deinterlace;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::{Model, Orientation, PixelFormat};
use crate::output::{Container, FrameWriter, Inputs, OutputFrame, average_rate, y4m_format};
use crate::process::convert::{Conversion, Converter, RgbFormat, repack};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, - for standard input, or pattern:NAME
    file: PathBuf,
    /// A .png, .y4m or raw file; f%04d.png numbers a file for each frame, and - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Which frames, from 0 and in the order given, such as 7,3,10-20 [default: all]
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    /// rgb24, bgr24, rgba, bgra, argb, rgb48le, source, or another layout of the source's samples
    /// [default: by the extension, else rgb24]
    #[arg(long, value_name = "NAME", value_parser = Target::parse)]
    to: Option<Target>,
    /// Write Y4M whatever the output is called
    #[arg(long)]
    y4m: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Leave RGB as it is stored, not turned as the file says
    #[arg(long)]
    no_rotate: bool,
    /// Make each frame from its first field
    #[arg(long, value_name = "WHEN", default_value = "off", value_parser = one_of::<Deinterlace>())]
    deinterlace: Deinterlace,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    route: RouteArguments,
}

/// Bare samples under one of these extensions would pass for a broken file.
const OTHER_FORMATS: [&str; 20] = [
    "avi", "bmp", "exr", "gif", "h264", "h265", "hevc", "jpeg", "jpg", "mkv", "mov", "mp4", "mpg", "pgm", "ppm", "tif",
    "tiff", "ts", "webm", "webp",
];

/// What the frames are written as.
#[derive(Clone, Copy, Debug)]
enum Target {
    Rgb(RgbFormat),
    /// The decoded samples, in the source's own layout or in this one.
    Samples(Option<PixelFormat>),
}

impl Target {
    fn parse(name: &str) -> Result<Self> {
        if ["source", "yuv", "y4m"].iter().any(|word| word.eq_ignore_ascii_case(name)) {
            return Ok(Self::Samples(None));
        }
        let format: PixelFormat = name.parse()?;
        Ok(format.name().parse().map_or(Self::Samples(Some(format)), Self::Rgb))
    }
}

impl Arguments {
    fn container(&self) -> Container {
        if self.y4m { Container::Y4m } else { Container::of(&self.output) }
    }

    fn target(&self) -> Result<Target> {
        let extension = if self.y4m { Some("y4m") } else { self.output.extension().and_then(|name| name.to_str()) };
        if let Some(other) = extension.filter(|name| OTHER_FORMATS.contains(&&*name.to_ascii_lowercase())) {
            let cure = "name a .png, a .y4m, or a raw file such as .rgb or .yuv";
            return Err(Error::input(&self.output, format!("lumaplay does not write .{other} files; {cure}")));
        }
        let target = self.to.or_else(|| Target::parse(extension?).ok()).unwrap_or(Target::Rgb(RgbFormat::Rgb24));
        match (self.container(), target) {
            (Container::Png, Target::Rgb(RgbFormat::Rgb24 | RgbFormat::Rgba | RgbFormat::Rgb48Le))
            | (Container::Y4m, Target::Samples(_))
            | (Container::Raw, _) => Ok(target),
            (Container::Png, _) => Err(Error::Invalid("a PNG holds --to rgb24, rgba or rgb48le".into())),
            (Container::Y4m, _) => Err(Error::Invalid("Y4M holds YUV, not RGB; use --to source".into())),
        }
    }
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let (target, mut options) = (arguments.target()?, arguments.input.options());
    if let Target::Samples(Some(format)) = target
        && arguments.file.as_os_str().as_encoded_bytes().starts_with(b"pattern:")
    {
        options.raw.format = Some(format);
    }
    let length = || arguments.file.metadata().map_or(0, |file| file.len());
    let length_at_start = length();
    let source = input::open(&arguments.file, &options)?;
    let list = arguments.frames.clone().unwrap_or_else(FrameList::all);
    let count = input::count_listed(&list, &source)?;
    let (rate, inputs) = (average_rate(&source, &list)?, Inputs::new(&[&arguments.file]));
    let mut writer = FrameWriter::create(arguments.container(), &arguments.output, arguments.force, inputs, rate)?;

    let mut pipeline = arguments.route.pipeline(source.clone())?;
    let mut encoder = Encoder {
        settings: options.color,
        rotates: !arguments.no_rotate,
        container: arguments.container(),
        target,
        bytes: Vec::new(),
    };
    let progress = report.progress(count);
    let (mut written, mut damaged, mut last) = (0, Vec::new(), None);
    for number in list.frames(|number| source.has_frame(number)) {
        let number = number?;
        let blank =
            pipeline.process(number, arguments.deinterlace, |frame, converter| encoder.encode(frame, converter))?;
        let picture = OutputFrame { bytes: &encoder.bytes, ..blank };
        damaged.extend(picture.info.is_damaged.then_some(number));
        writer.write(number, &picture)?;
        (written, last) = (written + 1, Some((picture.size, picture.format)));
        progress.inc(1);
    }
    source.require_unchanged()?;
    writer.finish()?;
    drop(progress);

    if let Some(first) = damaged.first() {
        log::warn!("{}: {} damaged frame(s), the first of them frame {first}", source.name(), damaged.len());
    }
    if list.is_open() && length() > length_at_start {
        log::warn!("{}: it is still being written, so its newest frames are left out", source.name());
    }
    let (size, format) = last.expect("the writer refuses to finish without a frame");
    let summary = json!({
        "frames": written,
        "width": size.width(),
        "height": size.height(),
        "format": format.name(),
        "decoder": pipeline.extractor.decoder(),
        "converter": pipeline.converter.name(),
        "damaged_frames": damaged,
    });
    log::info!("wrote {written} frame(s) of {size} {format}");
    if arguments.output == Path::new("-") { report.result_aside(&summary, "") } else { report.result(&summary, "") }?;
    Ok(Outcome::Fine)
}

/// Turns frames into the bytes that are written.
struct Encoder {
    settings: ColorSettings,
    rotates: bool,
    container: Container,
    target: Target,
    bytes: Vec<u8>,
}

impl Encoder {
    /// Fills `self.bytes`, and says what they hold.
    fn encode(&mut self, frame: &Frame, converter: &mut Converter) -> Result<OutputFrame<'static>> {
        let color = frame.color(&self.settings);
        let (format, size) = match self.target {
            Target::Rgb(output) => {
                color.require_supported()?;
                let plan = Conversion::for_frame(frame, &self.settings, output);
                self.bytes.resize(plan.row_bytes() * frame.size().height() as usize, 0);
                converter.to_host(&plan, frame, &mut self.bytes, plan.row_bytes())?;
                let orientation = if self.rotates { frame.info.orientation } else { Orientation::default() };
                self.bytes = orientation.apply(std::mem::take(&mut self.bytes), frame.size());
                (output.to_string().parse()?, orientation.shown_size(frame.size()))
            }
            Target::Samples(format) => {
                let format = format.unwrap_or(frame.info.source_format);
                if format.model == Model::Rgb && frame.info.source_format.model != Model::Rgb {
                    let outputs = RgbFormat::VARIANTS.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                    return Err(Error::Invalid(format!("{format} is not an output; RGB is written as {outputs}")));
                }
                let format = y4m_format(format).filter(|_| self.container == Container::Y4m).unwrap_or(format);
                let frame = converter.stream().map_or(Ok(frame.clone()), |stream| frame.download(stream))?;
                self.bytes = repack(frame.host().expect("it was downloaded"), format)?;
                (format, frame.size())
            }
        };
        Ok(OutputFrame { format, size, bytes: &[], info: frame.info, color })
    }
}
