//! `lumaplay diagnose`.

use std::path::{Path, PathBuf};

use super::Outcome;
use super::input::{self, InputArguments, SecondInputArguments, ToneMapChoice};
use super::report::{Report, unless_closed};
use super::route::{DeviceArguments, open_device};
use crate::analysis::diagnose::files::TheirFile;
use crate::analysis::diagnose::{Cause, DEFAULT_TOLERANCE, DIFFERENCE_GAIN, Diagnosis, Subject, Verdict};
use crate::base::{Error, Result};
use crate::decode::{Device, FrameReader};
use crate::frame::Frame;
use crate::media::color::{Color, ColorSettings};
use crate::output::{Destination, Inputs, write_png};
use crate::process::convert::repack;
use crate::source::Source;

/// Their picture is also held against this many frames before and after the one that was named.
const NEIGHBOURS: usize = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// What was converted: video, raw YUV, - for standard input, live:NAME or pattern:NAME
    source: PathBuf,
    /// What it was converted to: raw RGB or floats in any layout, .npy, PNG or BMP
    rgb: PathBuf,
    /// Which frame of the source, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    frame: usize,
    /// Which frame of the RGB [default: the same, or its only one]
    #[arg(long, value_name = "N")]
    b_frame: Option<usize>,
    /// How many codes a correct conversion may be off
    #[arg(long, value_name = "CODES", default_value_t = DEFAULT_TOLERANCE)]
    tolerance: u8,
    /// Write the expected picture, yours and their difference to a PNG
    #[arg(short = 'o', long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// Replace the picture if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    second: SecondInputArguments,
    #[command(flatten)]
    route: DeviceArguments,
}

#[derive(serde::Serialize)]
struct DiagnosisJson<'a> {
    headline: String,
    read_as: &'static str,
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let inputs = Inputs::new(&[&arguments.source, &arguments.rgb]);
    let file =
        arguments.picture.as_deref().map(|path| Destination::create(path, arguments.force, &inputs)).transpose()?;
    if let Some(path) = &arguments.picture
        && path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png"))
    {
        return Err(Error::input(path, "the picture is a PNG; end its name in .png"));
    }
    let mut options = arguments.input.options();
    options.color.tone_map = arguments.input.tonemap == Some(ToneMapChoice::Auto);
    options.partner = Some(arguments.rgb.clone());
    let source = input::open(&arguments.source, &options)?;
    // One frame decodes in less time than CUDA takes to start.
    let choices = arguments.route.choices()?;
    let device = if choices.needs_gpu() { open_device(choices)? } else { Device::on_cpu(choices) };
    let (frame, neighbours) = read_with_neighbours(&source, arguments.frame, &device)?;
    let color = frame.color(&options.color);
    color.require_supported().map_err(|error| error.about(source.path()))?;
    if frame.info.is_damaged {
        log::warn!(
            "{}: frame {} is damaged, so another decoder may give other samples",
            source.name(),
            arguments.frame
        );
    }

    let swapped_twin = source.raw().and_then(|raw| raw.swapped_twin);
    let subject = Subject {
        swapped_twin,
        neighbours: &neighbours,
        tolerance: arguments.tolerance,
        ..Subject::new(&frame, &color)
    };
    let their_file = TheirFile {
        path: &arguments.rgb,
        options: arguments.second.options(),
        live: source.live_partner(&arguments.rgb),
        frame: arguments.b_frame,
        source_frame: arguments.frame,
        source_frames: source.timeline().estimated_len(),
    };
    if their_file.options.color != ColorSettings::default() {
        log::warn!("a diagnosis finds your picture's colours itself, so the --b- options for colour are ignored");
    }
    let (diagnosis, reading) = their_file.diagnose(&subject)?;
    reading.source.log_opening_warnings();

    let mut text = diagnosis.to_string();
    if reading.source.raw().is_some() {
        let (name, size, format) = (reading.source.name(), reading.frame.size(), reading.frame.format());
        let planes = if diagnosis.best.planar && format.plane_count() == 1 { ", in planes" } else { "" };
        text += &format!("\n{name} was read as {size} {format}{planes}.");
        if [Cause::Order, Cause::OutputPlanes, Cause::OutputStride].into_iter().any(|it| diagnosis.has_cause(it)) {
            text += " If its layout is meant to differ, say so with --b-format or --b-stride.";
        }
    }
    text.extend(source_padding_hint(&source, &diagnosis));
    if diagnosis.verdict != Verdict::Correct && !color.tone_map && (Color { tone_map: true, ..color }).is_tone_mapped()
    {
        text += "\nThe source is HDR or has a wide gamut. If your code tone maps, say --tonemap auto.";
    }
    if let Some((mut file, path)) = file.zip(arguments.picture.as_deref()) {
        let picture = subject.picture(reading.theirs())?;
        let pixels = repack(picture.host().expect("it is made on the host"), picture.format())?;
        let written = write_png(&mut file, picture.size(), picture.format(), &pixels).map_err(Error::io(path));
        if unless_closed(written.and_then(|()| file.commit()))? {
            log::info!("wrote {}: expected, yours, and the difference times {DIFFERENCE_GAIN}", path.display());
        }
    }
    let is_output_taken = arguments.picture.as_deref() == Some(Path::new("-"));
    let json =
        DiagnosisJson { headline: diagnosis.headline(), read_as: reading.frame.format().name(), diagnosis: &diagnosis };
    if is_output_taken { report.result_aside(&json, text) } else { report.result(&json, text) }?;
    Ok(Outcome::fine_if(diagnosis.verdict == Verdict::Correct))
}

/// A headerless source does not state its padding, so the fault may be in its description and not in their code.
fn source_padding_hint(source: &Source, diagnosis: &Diagnosis) -> Option<String> {
    let pitch = source.raw().filter(|_| source.is_headerless())?.layout.pitches()[0];
    let has_stride_fault = diagnosis.has_cause(Cause::Stride);
    let is_unexplained = diagnosis.verdict == Verdict::Unexplained && diagnosis.flat.is_none();
    let advice = match diagnosis.best.stride {
        Some(used) if has_stride_fault && used > pitch => {
            format!("If its rows are {used} bytes apart, your code may be right: say --stride {used}.")
        }
        _ if has_stride_fault || is_unexplained => "If it is padded, say so with --stride or --padded-height.".into(),
        _ => return None,
    };
    Some(format!("\n{} was read with a stride of {pitch} bytes. {advice}", source.name()))
}

/// The neighbours come with their distances, the nearest first. A pipe has none, since its next frame may never come.
fn read_with_neighbours(source: &Source, number: usize, device: &Device) -> Result<(Frame, Vec<(isize, Frame)>)> {
    source.require_frame(number)?;
    let (mut reader, stream) = (FrameReader::new(source, device), device.stream()?);
    let reach = if source.is_pipe() { 0 } else { NEIGHBOURS };
    let end = number + reach + 1;
    let mut read = |at: usize| reader.read(at, at + 1..end)?.frame.on_host(stream.as_ref());
    let mut neighbours: Vec<_> =
        (number.saturating_sub(reach)..end).map(|at| (at as isize - number as isize, read(at))).collect();
    neighbours.sort_by_key(|(distance, _)| distance.abs());
    let frame = neighbours.remove(0).1?;
    Ok((frame, neighbours.into_iter().filter_map(|(distance, frame)| Some((distance, frame.ok()?))).collect()))
}
