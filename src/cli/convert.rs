//! `lumaplay convert`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Outcome;
use super::input::{self, InputArguments, one_of};
use super::report::Report;
use super::route::DeviceArguments;
use super::tensor::TensorArguments;
use crate::base::{Error, Result};
use crate::decode::FrameList;
use crate::media::format::{Model, PixelFormat};
use crate::output::{Container, ExportJob, FrameWriter, Inputs, Target, average_rate};
use crate::process::convert::{RgbFormat, TensorOptions};
use crate::process::deinterlace::Deinterlace;
use crate::source::pattern;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, numbered files as in f%04d.png, - for standard input, live:NAME or pattern:NAME
    file: PathBuf,
    /// A .png, .y4m, .npy or raw file; f%04d.png numbers a file for each frame, and - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Which frames, from 0 and in the order given, such as 7,3,10-20 [default: all]
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    /// rgb24, bgr24, rgba, bgra, argb, rgb48le, rgbpf32le and the like; source, or another layout of the source's samples
    /// [default: by the extension, else rgb24]
    #[arg(long, value_name = "NAME", value_parser = parse_target)]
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
    route: DeviceArguments,
    #[command(flatten)]
    tensor: TensorArguments,
}

/// These extensions are refused, because raw samples in such a file would look like a corrupt file.
const OTHER_FORMATS: [&str; 20] = [
    "avi", "bmp", "exr", "gif", "h264", "h265", "hevc", "jpeg", "jpg", "mkv", "mov", "mp4", "mpg", "pgm", "ppm", "tif",
    "tiff", "ts", "webm", "webp",
];

fn parse_target(name: &str) -> Result<Target> {
    if ["source", "yuv", "y4m"].iter().any(|word| word.eq_ignore_ascii_case(name)) {
        return Ok(Target::Samples(None));
    }
    let format: PixelFormat = name.parse()?;
    let is_usual_rgb = format.name().parse::<RgbFormat>().is_ok();
    Ok(if is_usual_rgb { Target::Rgb(TensorOptions::default().format(format)?) } else { Target::Samples(Some(format)) })
}

impl Arguments {
    fn container(&self) -> Container {
        if self.y4m { Container::Y4m } else { Container::of(&self.output) }
    }

    fn target(&self) -> Result<Target> {
        let extension = if self.y4m { Some("y4m") } else { self.output.extension().and_then(|name| name.to_str()) };
        if let Some(other) = extension.filter(|name| OTHER_FORMATS.contains(&&*name.to_ascii_lowercase())) {
            let cure = "name a .png, a .y4m, a .npy, or a raw file such as .rgb or .yuv";
            return Err(Error::input(&self.output, format!("lumaplay does not write .{other} files; {cure}")));
        }
        let target = self.to.or_else(|| parse_target(extension?).ok());
        let target = match target.unwrap_or(Target::Rgb(TensorOptions::default())) {
            target if self.tensor == TensorArguments::default() => target,
            Target::Rgb(options) => Target::Rgb(self.tensor.applied_to(options)?),
            Target::Samples(Some(format)) if format.model == Model::Rgb => {
                Target::Rgb(self.tensor.applied_to(TensorOptions::default().format(format)?)?)
            }
            Target::Samples(_) => return Err(Error::Invalid("only RGB can be given another size or type".into())),
        };
        match (self.container(), target) {
            (Container::Png, Target::Rgb(rgb)) if ["rgb24", "rgba", "rgb48le"].contains(&rgb.format.name()) => {
                Ok(target)
            }
            (Container::Y4m, Target::Samples(_)) | (Container::Raw | Container::Npy, _) => Ok(target),
            (Container::Png, _) => {
                Err(Error::Invalid("a PNG holds --to rgb24, rgba or rgb48le; write floats or planes to .npy".into()))
            }
            (Container::Y4m, _) => Err(Error::Invalid("Y4M holds YUV, not RGB; use --to source".into())),
        }
    }
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let (target, mut options) = (arguments.target()?, arguments.input.options());
    if let Target::Samples(Some(format)) = target
        && pattern::name_in(&arguments.file).is_some()
    {
        options.raw.format.get_or_insert(format);
    }
    let length = || arguments.file.metadata().map_or(0, |file| file.len());
    let length_at_start = length();
    let source = input::open(&arguments.file, &options)?;
    let list = arguments.frames.clone().unwrap_or_else(FrameList::all);
    let count = input::count_listed(&list, &source)?;
    let (rate, inputs) = (average_rate(&source, &list)?, Inputs::new(&[&arguments.file]));
    let writer = FrameWriter::create(arguments.container(), &arguments.output, arguments.force, inputs, rate)?;

    let mut device = arguments.route.open_device()?;
    let job = ExportJob {
        source: &source,
        list: &list,
        color: options.color,
        deinterlace: arguments.deinterlace,
        rotates: !arguments.no_rotate,
        target,
        container: arguments.container(),
    };
    let progress = report.progress(count);
    let result = job.run(&mut device, writer, || progress.inc(1))?;
    drop(progress);

    let (written, damaged) = (result.frames, &result.damaged);
    if let Some(first) = damaged.first() {
        log::warn!("{}: {} damaged frame(s), the first of them frame {first}", source.name(), damaged.len());
    }
    if list.is_open() && length() > length_at_start {
        log::warn!("{}: it is still being written, so its newest frames are left out", source.name());
    }
    let (size, format, decoder) = result.last.expect("the writer refuses to finish without a frame");
    let summary = json!({
        "frames": written,
        "width": size.width(),
        "height": size.height(),
        "format": format.name(),
        "decoder": decoder,
        "converter": device.converter_name(),
        "damaged_frames": damaged,
        "skipped_calls": source.skipped_calls(),
    });
    if let Some(skipped @ 1..) = source.skipped_calls() {
        log::warn!("{}: {skipped} call(s) were skipped, because a newer one came first", source.name());
    }
    log::info!("wrote {written} frame(s) of {size} {format}");
    if arguments.output == Path::new("-") { report.result_aside(&summary, "") } else { report.result(&summary, "") }?;
    Ok(Outcome::Fine)
}
