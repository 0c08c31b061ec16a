//! `lumaplay bench`.

use std::path::PathBuf;
use std::time::Instant;
use std::{iter, thread};

use serde::Serialize;

use super::Outcome;
use super::input;
use super::play::PipelineArguments;
use super::report::{Report, table};
use super::route::open_device;
use crate::analysis::verify::speed::{KernelTime, kernel_times};
use crate::base::{Error, Result};
use crate::bench::{Seeking, Stage, decode_convert_fps, time_seeking, time_stages};
use crate::decode::{Device, FrameReader};
use crate::media::format::{PixelFormat, Size};
use crate::player::PlayOptions;
use crate::source::{Decoded, DecoderKind, Source};
use crate::sys::gl::Gl;
use crate::ui::Config;

/// Each decoder gets at least this many frames before the timing starts.
const WARM_UP_RUN: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// Time decoding, seeking and stepping in this file [default: time the kernels]
    file: Option<PathBuf>,
    #[command(flatten)]
    pipeline: PipelineArguments,
}

#[derive(Serialize)]
struct FileTimes {
    decoder: DecoderKind,
    decoders: usize,
    one_decoder_fps: f64,
    decode_convert_fps: f64,
    #[serde(flatten)]
    seeking: Seeking,
}

#[derive(Serialize)]
struct BenchResults {
    gpu: Option<String>,
    renderer: Option<String>,
    converter: &'static str,
    width: u32,
    height: u32,
    format: &'static str,
    stages: Vec<Stage>,
    kernels: Vec<KernelTime>,
    #[serde(flatten)]
    file: Option<FileTimes>,
}

pub fn run(arguments: &Arguments, report: Report, launched: Instant) -> Result<Outcome> {
    let options = arguments.pipeline.options(Vec::from_iter(arguments.file.clone()), &Config::default(), launched)?;
    let source = arguments.file.as_deref().map(|path| input::open(path, &options.source)).transpose()?;
    if let Some(source) = source.as_ref().filter(|source| !source.is_file()) {
        return Err(Error::input(source.path(), "only a file can be timed, as it is read several times"));
    }
    let device = open_device(options.choices)?;
    let mut converter = device.converter()?;
    let context = converter.stream().map(|stream| stream.context().clone());

    let (format, size, file) = match source {
        Some(source) => {
            time_file(&source, &device, &options).map(|(format, size, times)| (format, size, Some(times)))?
        }
        None => (PixelFormat::NV12, "4k".parse()?, None),
    };
    let kernels = match context.as_ref().filter(|_| file.is_none()) {
        Some(context) => kernel_times(context, &["1080p".parse()?, "4k".parse()?, "8k".parse()?])?,
        None => Vec::new(),
    };
    let gl = Gl::headless(options.choices.gpu.unwrap_or(0)).inspect_err(|error| log::warn!("{error}")).ok();
    let results = BenchResults {
        gpu: context.map(|context| context.device()).transpose()?.map(|device| device.name),
        renderer: gl.as_ref().map(|gl| gl.renderer().to_owned()),
        converter: converter.name(),
        width: size.width(),
        height: size.height(),
        format: format.name(),
        stages: time_stages(&mut converter, gl.as_ref(), options.route, format, size)?,
        kernels,
        file,
    };
    report.result(&results, results.text())?;
    Ok(Outcome::Fine)
}

/// Also returns the stored format and size of the first frame.
fn time_file(source: &Source, device: &Device, options: &PlayOptions) -> Result<(PixelFormat, Size, FileTimes)> {
    let mut reader = FrameReader::new(source, device);
    let Decoded { frame: first, decoder, .. } = reader.read(0, iter::empty())?;
    let count = source.frame_count()?;
    let decoders = reader.limits().parallel_decoders;
    drop(reader);
    let warm_up = if decoders == 1 { 1 } else { source.timeline().group_of(0).len().max(WARM_UP_RUN) * (decoders + 1) };
    let fps = |device: &Device, warm_up, count| decode_convert_fps(source, &options.source, device, warm_up, count);
    let decode_convert_fps = fps(device, warm_up, count)?;
    let one_decoder_fps = match decoders {
        1 => decode_convert_fps,
        _ => fps(&device.with_decoders(1), 1, count.div_ceil(decoders))?,
    };
    // Seeking has its own GL context, which must not share a thread with the context that times the stages.
    let seeking =
        thread::scope(|scope| scope.spawn(|| time_seeking(options.clone())).join()).expect("it does not panic")?;
    Ok((first.format(), first.size(), FileTimes { decoder, decoders, one_decoder_fps, decode_convert_fps, seeking }))
}

impl BenchResults {
    fn text(&self) -> String {
        let Self { width, height, format, .. } = self;
        let mut text = format!(
            "{}; OpenGL on {}\n\n",
            self.gpu.as_deref().unwrap_or("No GPU"),
            self.renderer.as_deref().unwrap_or("nothing")
        );
        let heading = [format!("Stage, {width}x{height} {format}"), "µs".into(), "GB/s".into(), "Copy, µs".into()];
        let stages = self.stages.iter().map(|Stage { name, bytes, us, limit_us }| {
            [
                name.clone(),
                format!("{us:.0}"),
                format!("{:.1}", *bytes as f64 / us / 1000.0),
                limit_us.map_or("".into(), |us| format!("{us:.0}")),
            ]
        });
        text += &table(&[heading].into_iter().chain(stages).collect::<Vec<_>>());

        if !self.kernels.is_empty() {
            let heading = ["Kernel", "Size", "µs", "Copy, µs", "Share of its speed"].map(String::from);
            let kernels = self.kernels.iter().map(|time| {
                let name = format!(
                    "{} to {}{}",
                    time.format,
                    time.output,
                    if time.tone_mapped { ", tone mapped" } else { "" }
                );
                let figures =
                    [format!("{:.1}", time.kernel_us), format!("{:.1}", time.copy_us), format!("{:.2}", time.of_copy)];
                [name, format!("{}x{}", time.width, time.height)].into_iter().chain(figures).collect::<Vec<_>>()
            });
            text += &format!("\n{}", table(&[heading.to_vec()].into_iter().chain(kernels).collect::<Vec<_>>()));
        }
        if let Some(FileTimes { decoder, decoders, one_decoder_fps, decode_convert_fps, seeking }) = &self.file {
            let limit = one_decoder_fps * *decoders as f64;
            let rows = [
                (
                    "Decode and convert",
                    format!(
                        "{decode_convert_fps:.0} fps by {decoders} {decoder} decoder(s); at the pace of one, {limit:.0}"
                    ),
                ),
                ("Exact seek", format!("{:.1} ms", seeking.exact_seek_ms)),
                ("Step back", format!("{:.1} ms, at worst {:.1}", seeking.back_step_ms, seeking.back_step_worst_ms)),
            ];
            text += &format!("\n{}", table(&rows.map(|(name, value)| [name.to_owned(), value])));
        }
        text
    }
}
