//! `lumaplay compare`.

mod json;
mod per_frame;
mod text;

use std::io::Write;
use std::iter;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Outcome;
use super::input::{self, InputArguments, SecondInputArguments, one_of};
use super::report::{Report, table, unless_closed};
use super::route::DeviceArguments;
use crate::analysis::coding::size_and_bitrate;
use crate::analysis::compare::{CompareJob, Encode, EncodeResult, Thresholds};
use crate::analysis::pairing::{Matching, PairBy, Turning, open_second};
use crate::analysis::perceptual::{DEFAULT_MODEL, Metric, Metrics};
use crate::base::{Error, Result, printable};
use crate::decode::{Choices, Device, FrameList, FrameReader};
use crate::media::format::Size;
use crate::output::{Destination, Inputs, ReportPage};
use crate::process::convert::ResizeFilter;
use crate::source::{Source, SourceOptions};

/// Each encode has decoders and a cache of its own. The largest ladders in use have half as many rungs.
pub const MOST_ENCODES: usize = 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// The reference: video, raw YUV, raw RGB, an image, - for standard input, or pattern:NAME
    a: PathBuf,
    /// One or more inputs to score against it; a raw one takes A's size unless told otherwise
    #[arg(required = true)]
    b: Vec<PathBuf>,
    /// Which of A's frames, from 0, such as 7,3,10-20 [default: all]
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    /// Add each frame's scores to the result
    #[arg(long)]
    per_frame: bool,
    /// Write each frame's scores, type, size and QP to a CSV file; - is standard output
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write one page with the table, the plots and the worst frames
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Replace the CSV file and the report if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    scores: ScoreArguments,
    #[command(flatten)]
    pairs: PairArguments,
    /// Score the pictures as they are stored, not turned as their files say
    #[arg(long, help_heading = "Comparing")]
    no_rotate: bool,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    second: SecondInputArguments,
    #[command(flatten)]
    route: DeviceArguments,
}

#[derive(clap::Args)]
struct ScoreArguments {
    /// What to measure, with commas between
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "psnr,ssim", help_heading = "Scores")]
    #[arg(value_parser = one_of::<Metric>())]
    metrics: Vec<Metric>,
    /// A model that libvmaf has, such as vmaf_v0.6.1neg or vmaf_4k_v0.6.1, or a JSON file [default: vmaf_v0.6.1]
    #[arg(long, value_name = "NAME", help_heading = "Scores")]
    vmaf_model: Option<PathBuf>,
    /// Exit with 0 if every plane of every frame reaches this PSNR [default: only if all are identical]
    #[arg(long, value_name = "DB", value_parser = decibels, help_heading = "Scores")]
    min_psnr: Option<f64>,
    /// The same for SSIM, from 0 to 1
    #[arg(long, value_name = "X", value_parser = up_to::<1>, help_heading = "Scores")]
    min_ssim: Option<f64>,
    /// The same for each frame's VMAF, from 0 to 100
    #[arg(long, value_name = "X", value_parser = up_to::<100>, help_heading = "Scores")]
    min_vmaf: Option<f64>,
    /// Let frames that have no partner pass
    #[arg(long, help_heading = "Scores")]
    allow_unpaired: bool,
}

impl ScoreArguments {
    fn thresholds(&self) -> Thresholds {
        let given = [(Metric::Psnr, self.min_psnr), (Metric::Ssim, self.min_ssim), (Metric::Vmaf, self.min_vmaf)];
        let least = given.into_iter().filter_map(|(metric, least)| Some((metric, least?))).collect();
        Thresholds { least, allows_unpaired: self.allow_unpaired }
    }

    /// A threshold or a model asks for its metric too.
    fn metrics(&self) -> Metrics {
        let mut wanted = self.metrics.clone();
        wanted.extend(self.thresholds().least.iter().map(|&(metric, _)| metric));
        wanted.extend(self.vmaf_model.as_ref().map(|_| Metric::Vmaf));
        wanted.sort_by_key(|&metric| metric as u8);
        wanted.dedup();
        Metrics { wanted, model: self.vmaf_model.clone().unwrap_or(DEFAULT_MODEL.into()) }
    }
}

/// Which frames are compared, and as what.
#[derive(clap::Args)]
#[group(id = "pairs")]
pub struct PairArguments {
    /// Take B's frame N further on, and search for no other alignment; different rates are still paired by time
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Comparing")]
    frame_offset: Option<i32>,
    /// What paired frames share; auto finds an offset, and dropped or repeated frames
    #[arg(long, value_name = "WHAT", default_value = "auto", value_parser = one_of::<PairBy>(), help_heading = "Comparing")]
    pub pair_by: PairBy,
    /// What scales B to the size of A
    #[arg(long, value_name = "NAME", default_value = "bicubic", help_heading = "Comparing")]
    #[arg(value_parser = one_of::<ResizeFilter>())]
    scale_filter: ResizeFilter,
    /// Compare as RGB even if both are YUV
    #[arg(long, help_heading = "Comparing")]
    rgb: bool,
}

impl PairArguments {
    pub fn offset(&self) -> Option<isize> {
        self.frame_offset.map(|offset| offset as isize)
    }

    pub fn matching(&self) -> Matching {
        Matching { always_as_rgb: self.rgb, filter: self.scale_filter }
    }
}

fn decibels(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value >= 0.0).ok_or("write a number of decibels, such as 40")
}

fn up_to<const MOST: u8>(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=MOST.into()).contains(value))
        .ok_or(format!("write a number from 0 to {MOST}"))
}

/// Fails unless all of `inputs` can be read together. The first is the reference.
pub fn check_inputs(inputs: &[&Path]) -> Result<()> {
    if inputs.iter().filter(|&&path| path == Path::new("-")).count() > 1 {
        return Err(Error::Invalid("only one input can come from standard input".into()));
    } else if inputs.len() > 1 + MOST_ENCODES {
        return Err(Error::Invalid(format!(
            "at most {MOST_ENCODES} inputs can be compared with one reference at a time"
        )));
    }
    Ok(())
}

/// One encode's result, with what is printed beside it.
struct Judged<'a> {
    source: &'a Source,
    /// It is the path as it was given, since encodes often differ only in their folders.
    name: String,
    result: &'a EncodeResult,
    size_and_bitrate: Option<(u64, f64)>,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let paths: Vec<_> = iter::once(&arguments.a).chain(&arguments.b).map(PathBuf::as_path).collect();
    check_inputs(&paths)?;
    let (metrics, thresholds) = (arguments.scores.metrics(), arguments.scores.thresholds());
    metrics.check()?;
    let outputs = [&arguments.csv, &arguments.report].map(Option::as_deref);
    if let [Some(csv), Some(page)] = outputs.map(|path| path.and_then(|path| std::path::absolute(path).ok()))
        && csv == page
    {
        return Err(Error::input(&csv, "it cannot hold both the CSV and the report"));
    }
    let inputs = Inputs::new(&paths);
    let [csv, page] =
        outputs.map(|path| path.map(|path| Ok((Destination::create(path, arguments.force, &inputs)?, path))));
    let (csv, page) = (csv.transpose()?, page.transpose()?);

    let list = arguments.frames.clone().unwrap_or_else(FrameList::all);
    let options = SourceOptions { partner: Some(arguments.b[0].clone()), ..arguments.input.options() };
    let reference = input::open(&arguments.a, &options)?;
    let encodes = open_encodes(arguments, &reference, list.first())?;
    let job = CompareJob {
        reference: &reference,
        color: options.color,
        encodes: &encodes,
        list: &list,
        pair_by: arguments.pairs.pair_by,
        offset: arguments.pairs.offset(),
        matching: arguments.pairs.matching(),
        metrics: &metrics,
        keeps_each_score: arguments.per_frame || csv.is_some() || page.is_some(),
    };
    let mut device = arguments.route.open_device()?;
    let progress = report.progress(input::count_listed(&list, &reference)?);
    let results = job.run(&mut device, || progress.inc(1))?;
    drop(progress);
    let judged: Vec<_> =
        encodes.iter().zip(&results).map(|(encode, result)| judge(&job, encode, result)).collect::<Result<_>>()?;

    let mut is_output_read = true;
    if let Some((file, path)) = csv {
        let rows = per_frame::rows_with_coding(&reference, &judged, &metrics)?;
        is_output_read &= write(file, path, |file| per_frame::write_csv(file, &rows))?;
    }
    if let Some((file, path)) = page {
        let names: Vec<_> = judged.iter().map(|judged| judged.name.clone()).collect();
        let (table, remarks) = (text::summary_rows(&judged, &metrics), text::remarks(&judged, &thresholds));
        let html =
            ReportPage { job: &job, results: &results, names: &names, table: &table, remarks: &remarks }.html()?;
        is_output_read &= write(file, path, |file| file.write_all(html.as_bytes()))?;
    }

    let has_passed = results.iter().all(|result| result.failures(&thresholds).is_empty());
    let mut entries: Vec<_> =
        judged.iter().map(|judged| json::of(judged, &metrics, &thresholds, arguments.per_frame)).collect();
    let (json, mut text) = match &judged[..] {
        [only] => (entries.remove(0), text::of_one(only.result, &metrics, &thresholds)),
        _ => (json!({ "results": entries }), text::of_several(&judged, &metrics, &thresholds)),
    };
    if arguments.per_frame && !report.as_json {
        text = format!("{}\n{text}", table(&per_frame::rows(&judged, &metrics)));
    }
    let is_output_taken = outputs.contains(&Some(Path::new("-")));
    // After `| head`, only a failure or a result for a program is still worth printing.
    if is_output_taken && !is_output_read && has_passed && !report.as_json {
        return Ok(Outcome::Fine);
    }
    if is_output_taken { report.result_aside(&json, text) } else { report.result(&json, text) }?;
    Ok(Outcome::fine_if(has_passed))
}

fn open_encodes(arguments: &Arguments, reference: &Source, first_frame: usize) -> Result<Vec<Encode>> {
    let rotates = !arguments.no_rotate;
    let open = |path: &PathBuf| {
        let mut options = arguments.second.options();
        let source = open_second(reference, || stored_size(reference, first_frame), path, &mut options, rotates)?;
        source.log_opening_warnings();
        Ok(Encode { turning: Turning::suited_to(reference, &source, rotates), source, color: options.color })
    };
    arguments.b.iter().map(open).collect()
}

/// Decodes a frame to find its size, because headers can be missing and the size can change.
fn stored_size(source: &Source, frame: usize) -> Result<Option<Size>> {
    Ok(Some(FrameReader::new(source, &Device::for_one_frame(Choices::default())).frame(frame)?.size()))
}

fn judge<'a>(job: &CompareJob<'_>, Encode { source, .. }: &'a Encode, result: &'a EncodeResult) -> Result<Judged<'a>> {
    for (source, damaged) in [job.reference, source].into_iter().zip(&result.damaged) {
        if let Some(first) = damaged.first() {
            log::warn!("{}: {} damaged frame(s), the first of them frame {first}", source.name(), damaged.len());
        }
    }
    // A few frames of a long file should not wait for all of it to be scanned.
    let is_wanted = job.list.is_open() || job.encodes.len() > 1;
    let size_and_bitrate = if is_wanted { size_and_bitrate(source)? } else { None };
    Ok(Judged { source, name: printable(&source.path().to_string_lossy()), result, size_and_bitrate })
}

/// Returns whether all of it was read.
fn write(
    mut file: Destination,
    path: &Path,
    fill: impl FnOnce(&mut Destination) -> std::io::Result<()>,
) -> Result<bool> {
    unless_closed(fill(&mut file).map_err(Error::io(path)).and_then(|()| file.commit()))
}
