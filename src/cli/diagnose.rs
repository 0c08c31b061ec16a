//! `lumaplay diagnose`.

use std::path::{Path, PathBuf};

use super::Outcome;
use super::input::{self, InputArguments, SecondInputArguments, ToneMapChoice};
use super::report::{Report, unless_closed};
use super::route::{RouteArguments, open_device};
use crate::analysis::diagnose::{Cause, DIFFERENCE_GAIN, Diagnosis, Theirs, Verdict, diagnose, picture};
use crate::base::{Error, Result};
use crate::decode::{Choices, Device, FrameReader};
use crate::frame::Frame;
use crate::media::color::{Color, Origin};
use crate::media::format::{Layout, Model, Orientation, PixelFormat};
use crate::output::{Destination, Inputs, write_png};
use crate::process::convert::repack;
use crate::source::{Source, SourceOptions, lookalike, raw};

#[derive(clap::Args)]
pub struct Arguments {
    /// What was converted: video, raw YUV, - for standard input, or pattern:NAME
    source: PathBuf,
    /// What it was converted to: raw RGB in any layout, PNG or BMP
    rgb: PathBuf,
    /// Which frame of the source, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    frame: usize,
    /// Which frame of the RGB [default: the same, or its only one]
    #[arg(long, value_name = "N")]
    b_frame: Option<usize>,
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
    route: RouteArguments,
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
    let source = input::open(&arguments.source, &options)?;
    // One frame decodes in less time than CUDA takes to start.
    let choices = arguments.route.choices()?;
    let device = if choices.needs_gpu() { open_device(choices)? } else { Device::on_cpu(choices) };
    let frame = FrameReader::new(&source, &device).frame(arguments.frame)?.on_host(device.stream()?.as_ref())?;
    let color = frame.color(&options.color);
    color.require_supported().map_err(|error| error.about(source.path()))?;
    if frame.info.is_damaged {
        log::warn!(
            "{}: frame {} is damaged, so another decoder may give other samples",
            source.name(),
            arguments.frame
        );
    }

    // The user's converter may or may not have applied the file's rotation.
    let explain = |orientation| explain(arguments, &source, &frame, &color, orientation);
    let mut found = explain(Orientation::default());
    if frame.info.orientation != Orientation::default() {
        let rank = |found: &Result<Explained>| found.as_ref().map_or(3, |found| found.diagnosis.verdict as u8);
        found = std::cmp::min_by_key(found, explain(frame.info.orientation), rank);
    }
    let Explained { diagnosis, reading, rgb } = found?;
    reading.log_doubts();

    let mut text = diagnosis.to_string();
    if reading.is_headerless() {
        text += &format!("\n{} was read as {} {}.", reading.name(), rgb.size(), rgb.format());
        let is_layout = |cause| matches!(cause, Cause::Order | Cause::OutputPlanes | Cause::OutputStride);
        if diagnosis.findings.iter().any(|finding| is_layout(finding.cause)) {
            text += " If its layout is meant to differ, say so with --b-format or --b-stride.";
        }
    }
    if diagnosis.verdict != Verdict::Correct && !color.tone_map && (Color { tone_map: true, ..color }).is_tone_mapped()
    {
        text += "\nThe source is HDR or has a wide gamut. If your code tone maps, say --tonemap auto.";
    }
    if let Some((mut file, path)) = file.zip(arguments.picture.as_deref()) {
        let picture = picture(&frame, &color, theirs(&reading, &rgb))?;
        let pixels = repack(picture.host().expect("it is made on the host"), picture.format())?;
        let written = write_png(&mut file, picture.size(), picture.format(), &pixels).map_err(Error::io(path));
        if unless_closed(written.and_then(|()| file.commit()))? {
            log::info!("wrote {}: expected, yours, and the difference times {DIFFERENCE_GAIN}", path.display());
        }
    }
    let is_output_taken = arguments.picture.as_deref() == Some(Path::new("-"));
    if is_output_taken { report.result_aside(&diagnosis, text) } else { report.result(&diagnosis, text) }?;
    Ok(Outcome::fine_if(diagnosis.verdict == Verdict::Correct))
}

/// A diagnosis, and how the user's RGB file was read for it.
struct Explained {
    diagnosis: Diagnosis,
    reading: Source,
    rgb: Frame,
}

/// Tries each layout of the user's RGB file, assumed to be rotated by `orientation`, until one is explained.
fn explain(
    arguments: &Arguments,
    source: &Source,
    frame: &Frame,
    color: &Color,
    orientation: Orientation,
) -> Result<Explained> {
    let mut options = arguments.second.options();
    options.raw.size_hint = Some(orientation.shown_size(frame.size()));
    let mut likeliest = None;
    for reading in readings(&arguments.rgb, options, source, frame)? {
        let number = match arguments.b_frame {
            Some(number) => number,
            None if arguments.frame > 0 && reading.has_frame(1)? => arguments.frame,
            None => 0,
        };
        let rgb = FrameReader::new(&reading, &Device::for_one_frame(Choices::default())).frame(number);
        let attempt = rgb.and_then(|rgb| {
            let rgb = rgb.stored_like(orientation);
            let diagnosis =
                diagnose(frame, color, theirs(&reading, &rgb)).map_err(|error| error.about(reading.path()))?;
            Ok(Explained { diagnosis, reading, rgb })
        });
        match attempt {
            Ok(attempt) if attempt.diagnosis.verdict != Verdict::Unexplained => return Ok(attempt),
            // Only the likeliest reading is worth an error, or a report that nothing fits.
            attempt if likeliest.is_none() => likeliest = Some(attempt?),
            _ => {}
        }
    }
    Ok(likeliest.expect("there is at least one reading"))
}

fn theirs<'a>(reading: &Source, frame: &'a Frame) -> Theirs<'a> {
    if reading.is_headerless() { Theirs::Raw(frame) } else { Theirs::Decoded(frame) }
}

/// Returns the ways to read the RGB file, likeliest first. Only a raw file of unstated format has several.
fn readings(path: &Path, mut options: SourceOptions, source: &Source, frame: &Frame) -> Result<Vec<Source>> {
    const MOST_READINGS: usize = 3;
    // A pipe has neither a name nor a length to tell its format by.
    if !path.is_file() && path.extension().is_none() {
        options.raw.format.get_or_insert(PixelFormat::RGB24);
    }
    if options.raw.strides.is_empty() {
        options.raw.strides.extend(raw::named_stride(path));
    }
    let opened = Source::open(path, &options);
    let is_raw = match &opened {
        Ok(opened) => opened.is_headerless(),
        Err(_) => raw::claims(path, &options.raw) || raw::might_be_raw(path),
    };
    // With the inputs in the wrong order, the file must stay YUV for the error to say so.
    let is_open_to_guess = is_raw && options.raw.format.is_none() && frame.format().model != Model::Rgb;
    let Some(length) = path.metadata().ok().filter(|file| file.is_file() && is_open_to_guess).map(|file| file.len())
    else {
        return Ok(vec![opened?]);
    };
    // The readings below state size and format, which would overrule the refusal.
    if opened.is_err() && lookalike::objection(path, &options.raw)?.is_some() {
        return Ok(vec![opened?]);
    }
    let described = opened.as_ref().ok().and_then(Source::raw);
    let named_size = described.filter(|raw| raw.size_from == Origin::Name).map(|raw| raw.layout.size());
    let named_format = described.filter(|raw| raw.format_from == Origin::Name).map(|raw| raw.layout.format());
    let size =
        *options.raw.size.insert(options.raw.size.or(named_size).or(options.raw.size_hint).unwrap_or(frame.size()));

    let usual =
        ["rgb24", "rgba", "rgb48le", "rgb48be", "rgba64le"].map(|name| name.parse().expect("it is in the table"));
    let named = named_format.filter(|format| format.model == Model::Rgb);
    // Every order of the channels is tried anyway, and the name says which one is meant.
    let differs = |format: &PixelFormat| {
        let bytes = |format| Layout::tight(format, size).frame_bytes();
        named.is_none_or(|named| named.word != format.word || bytes(named) != bytes(*format))
    };
    let formats = named.into_iter().chain(usual.into_iter().filter(differs));
    let (length, source_frames) =
        (length.saturating_sub(options.raw.offset.unwrap_or(0)), source.timeline().estimated_len());
    let mut layouts: Vec<_> = formats.filter_map(|format| options.raw.layout(format, size).ok()).collect();
    layouts.retain(|layout| layout.frame_bytes() as u64 <= length);
    // Layouts that give one frame or the source's count come first, then any whole number, then padded rows.
    layouts.sort_by_key(|layout| {
        let (frames, left) = (length / layout.frame_bytes() as u64, length % layout.frame_bytes() as u64);
        (left > 0, left == 0 && frames != 1 && frames != source_frames as u64)
    });
    if layouts.is_empty() {
        let needed = Layout::tight(PixelFormat::RGB24, size).frame_bytes();
        return Err(Error::input(
            path,
            format!(
                "it has {length} bytes, and one {size} frame of RGB takes at least {needed}; check both files' size"
            ),
        ));
    }
    let open = |layout: &Layout| {
        options.raw.format = Some(layout.format());
        Source::open(path, &options)
    };
    layouts.iter().take(MOST_READINGS).map(open).collect()
}
