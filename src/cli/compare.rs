//! `lumaplay compare`.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::Outcome;
use super::input::{self, InputArguments, SecondInputArguments, one_of};
use super::report::{Report, table, unless_closed};
use super::route::RouteArguments;
use crate::analysis::compare::{CompareJob, CompareResult, ScoredPair};
use crate::analysis::metrics::{FrameScore, PlaneScore, PlaneTotals, Totals};
use crate::analysis::pairing::{PairBy, Pairing, Turning, open_second};
use crate::base::{Error, Result};
use crate::decode::{Choices, Device, FrameList, FrameReader};
use crate::media::format::Size;
use crate::output::{Destination, Inputs, average_rate};
use crate::source::{Source, SourceOptions};

#[derive(clap::Args)]
pub struct Arguments {
    /// Video, raw YUV, raw RGB, an image, - for standard input, or pattern:NAME
    a: PathBuf,
    /// The same; a raw one takes A's size unless told otherwise
    b: PathBuf,
    /// Which of A's frames, from 0, such as 7,3,10-20 [default: all]
    #[arg(long, value_name = "LIST")]
    frames: Option<FrameList>,
    #[command(flatten)]
    pairs: PairArguments,
    /// Exit with 0 if every plane of every frame reaches this PSNR [default: only if all are identical]
    #[arg(long, value_name = "DB", value_parser = decibels)]
    min_psnr: Option<f64>,
    /// Add each frame's scores to the result
    #[arg(long)]
    per_frame: bool,
    /// Write each frame's scores to a CSV file; - is standard output
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Replace the CSV file if it exists
    #[arg(long)]
    force: bool,
    /// Score the pictures as they are stored, not turned as their files say
    #[arg(long, help_heading = "Comparing")]
    no_rotate: bool,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    second: SecondInputArguments,
    #[command(flatten)]
    route: RouteArguments,
}

/// Which frames are compared, and as what.
#[derive(clap::Args)]
#[group(id = "pairs")]
pub struct PairArguments {
    /// Pair frame n of A with frame n + N of B
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true, help_heading = "Comparing")]
    pub frame_offset: i32,
    /// What paired frames share [default: time if both state a rate and the rates differ, else number]
    #[arg(long, value_name = "WHAT", value_parser = one_of::<PairBy>(), help_heading = "Comparing")]
    pub pair_by: Option<PairBy>,
    /// Compare as RGB even if both are YUV
    #[arg(long, help_heading = "Comparing")]
    pub rgb: bool,
}

fn decibels(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value >= 0.0).ok_or("write a number of decibels, such as 40")
}

struct CompareReport {
    result: CompareResult,
    paired_by: PairBy,
    /// Holds both frame counts if one input continues after the other has ended.
    unequal_lengths: Option<[usize; 2]>,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    if [&arguments.a, &arguments.b].iter().all(|path| *path == Path::new("-")) {
        return Err(Error::Invalid("only one input can come from standard input".into()));
    }
    let inputs = Inputs::new(&[&arguments.a, &arguments.b]);
    let csv = arguments.csv.as_deref().map(|path| Destination::create(path, arguments.force, &inputs)).transpose()?;
    let summary = measure(arguments, report)?;
    let mut is_csv_read = true;
    if let Some((mut file, path)) = csv.zip(arguments.csv.as_deref()) {
        let written = write_csv(&mut file, &summary.result.pairs).map_err(Error::io(path));
        is_csv_read = unless_closed(written.and_then(|()| file.commit()))?;
    }

    let worst =
        summary.result.totals.planes.iter().filter_map(|plane| plane.worst).map(|(psnr, _)| psnr).reduce(f64::min);
    let is_close = worst.is_none_or(|worst| arguments.min_psnr.is_some_and(|least| worst >= least));
    let has_passed = is_close && summary.unequal_lengths.is_none();
    let (mut json, mut text) = (summary.json(), summary.text());
    if let Some(least) = arguments.min_psnr {
        json["passed"] = has_passed.into();
        text += &format!("{} --min-psnr {least}\n", if has_passed { "Passed" } else { "Failed" });
    }
    if arguments.per_frame {
        json["per_frame"] = summary.result.pairs.iter().map(frame_json).collect();
        text = format!("{}\n{text}", table(&frame_rows(&summary.result.pairs)));
    }
    let is_output_taken = arguments.csv.as_deref() == Some(Path::new("-"));
    // After `| head`, only a failure or a result for a program is still worth printing.
    if is_output_taken && !is_csv_read && has_passed && !report.as_json {
        return Ok(Outcome::Fine);
    }
    if is_output_taken { report.result_aside(&json, text) } else { report.result(&json, text) }?;
    Ok(Outcome::fine_if(has_passed))
}

fn measure(arguments: &Arguments, report: Report) -> Result<CompareReport> {
    let a_options = SourceOptions { partner: Some(arguments.b.clone()), ..arguments.input.options() };
    let mut b_options = arguments.second.options();
    let a = input::open(&arguments.a, &a_options)?;
    let list = arguments.frames.clone().unwrap_or_else(FrameList::all);
    let rotates = !arguments.no_rotate;
    let b = open_second(&a, || stored_size(&a, list.first()), &arguments.b, &mut b_options, rotates)?;
    b.log_doubts();
    let mut device = arguments.route.open_device()?;
    let by = arguments.pairs.pair_by.map_or_else(|| default_pairing(&a, &b), Ok)?;
    let pairing = Pairing { by, offset: arguments.pairs.frame_offset as isize, repeats_still: false };
    let job = CompareJob {
        sources: [&a, &b],
        colors: [a_options.color, b_options.color],
        list: &list,
        pairing,
        turning: Turning::suited_to(&a, &b, rotates),
        always_as_rgb: arguments.pairs.rgb,
        keeps_each_score: arguments.per_frame || arguments.csv.is_some(),
    };
    let progress = report.progress(input::count_listed(&list, &a)?);
    let result = job.run(&mut device, || progress.inc(1))?;
    drop(progress);
    let unequal_lengths = if arguments.frames.is_none() { unequal_lengths(pairing, &a, &b)? } else { None };
    let mut summary = CompareReport { result, paired_by: by, unequal_lengths };
    summary.add_notes(pairing, &a, &b);
    Ok(summary)
}

/// Decodes a frame to find its size, because headers can be missing and the size can change.
fn stored_size(source: &Source, frame: usize) -> Result<Option<Size>> {
    Ok(Some(FrameReader::new(source, &Device::for_one_frame(Choices::default())).frame(frame)?.size()))
}

/// Y4M states the average rate of a variable-rate video and holds each of its frames once, so the two pair by number.
fn default_pairing(a: &Source, b: &Source) -> Result<PairBy> {
    let by = PairBy::suited_to(a, b);
    for (video, dump) in [(a, b), (b, a)] {
        if by == PairBy::Time && dump.raw().is_some() {
            let stated = dump.timeline().rate();
            if average_rate(video, &FrameList::all())? == stated {
                return Ok(PairBy::Number);
            }
        }
    }
    Ok(by)
}

fn unequal_lengths(pairing: Pairing, a: &Source, b: &Source) -> Result<Option<[usize; 2]>> {
    let lengths = [a.frame_count()?, b.frame_count()?];
    Ok((!pairing.ends_together(&a.timeline(), &b.timeline())).then_some(lengths))
}

impl CompareReport {
    fn add_notes(&mut self, pairing: Pairing, a: &Source, b: &Source) {
        if let Some(skipped @ 1..) = a.skipped_calls() {
            self.result
                .notes
                .push(format!("{skipped} call(s) of {} were skipped, because a newer one came first", a.name()));
        }
        if pairing.by == PairBy::Time {
            let rates = [a, b].map(|source| source.timeline().rate());
            self.result.notes.push(format!("frames are paired by time, at {} and {} a second", rates[0], rates[1]));
        }
        if let Some([first, second]) = self.unequal_lengths {
            let lengths = format!("{} has {first} frames and {} has {second}", a.name(), b.name());
            self.result.notes.push(match pairing.offset {
                0 => format!("the lengths differ: {lengths}"),
                offset => format!("at an offset of {offset} they do not end together: {lengths}"),
            });
        }
        for (source, damaged) in [a, b].into_iter().zip(&self.result.damaged) {
            if let Some(first) = damaged.first() {
                log::warn!("{}: {} damaged frame(s), the first of them frame {first}", source.name(), damaged.len());
            }
        }
    }

    fn is_identical(&self) -> bool {
        self.result.totals.first_difference.is_none() && self.unequal_lengths.is_none()
    }

    fn json(&self) -> Value {
        let by_plane = |value: fn(&PlaneTotals) -> Value| -> Map<_, _> {
            self.result.totals.planes.iter().map(|plane| (plane.name.to_owned(), value(plane))).collect()
        };
        json!({
            "frames": self.result.totals.frames,
            "identical": self.is_identical(),
            "first_difference": self.result.totals.first_difference,
            "differing_frames": self.result.totals.differing_frames,
            "psnr": by_plane(|plane| plane.psnr().into()),
            "ssim": by_plane(|plane| plane.ssim().into()),
            "lowest_psnr": by_plane(|plane| plane.worst.map(|(psnr, _)| psnr).into()),
            "max_difference": by_plane(|plane| plane.max_difference.into()),
            "paired_by": self.paired_by,
            "unequal_lengths": self.unequal_lengths,
            "damaged_frames": { "a": self.result.damaged[0], "b": self.result.damaged[1] },
            "notes": self.result.notes,
        })
    }

    fn text(&self) -> String {
        let Totals { frames, differing_frames, first_difference, planes } = &self.result.totals;
        let notes: String = self.result.notes.iter().map(|note| format!("Note: {note}\n")).collect();
        let Some(first) = first_difference else {
            return format!("All {frames} compared frame(s) are identical\n{notes}");
        };
        let mut rows = vec![["Plane", "PSNR (dB)", "SSIM", "Largest difference", "Lowest PSNR"].map(String::from)];
        rows.extend(planes.iter().map(|plane| {
            [
                plane.name.to_uppercase(),
                format!("{:.3}", plane.psnr()),
                plane.ssim().map_or(String::new(), |ssim| format!("{ssim:.6}")),
                plane.max_difference.to_string(),
                plane.worst.map_or(String::new(), |(psnr, frame)| format!("{psnr:.3} at frame {frame}")),
            ]
        }));
        format!("{differing_frames} of {frames} frame(s) differ, first frame {first}\n{}{notes}", table(&rows))
    }
}

fn frame_json(ScoredPair { numbers: [frame, b_frame], score }: &ScoredPair) -> Value {
    let by_plane = |value: fn(&PlaneScore) -> Value| -> Map<_, _> {
        score.planes.iter().map(|plane| (plane.name.to_owned(), value(plane))).collect()
    };
    json!({
        "frame": frame,
        "b_frame": b_frame,
        "psnr": by_plane(|plane| plane.psnr().into()),
        "ssim": by_plane(|plane| plane.ssim.into()),
        "max_difference": by_plane(|plane| plane.max_difference.into()),
    })
}

/// A heading and a row for each frame. A plane that only some frames have is left empty in the others.
fn frame_rows(frames: &[ScoredPair]) -> Vec<Vec<String>> {
    type Column = (&'static str, fn(&PlaneScore) -> Option<String>);
    let measures: [Column; 3] = [
        ("psnr", |plane| Some(format!("{:.4}", plane.psnr()))),
        ("ssim", |plane| plane.ssim.map(|ssim| format!("{ssim:.6}"))),
        ("max", |plane| Some(plane.max_difference.to_string())),
    ];
    let find = |score: &FrameScore, name| score.planes.iter().copied().find(|plane| plane.name == name);
    let mut names = vec!["y", "u", "v", "r", "g", "b", "raw"];
    names.retain(|name| frames.iter().any(|pair| find(&pair.score, *name).is_some()));
    let columns = || measures.iter().flat_map(|measure| names.iter().map(move |&name| (measure, name)));
    let headings = columns().map(|((measure, _), name)| format!("{measure}_{name}"));
    let mut rows = vec![["frame", "b_frame"].map(String::from).into_iter().chain(headings).collect()];
    rows.extend(frames.iter().map(|ScoredPair { numbers: [frame, b_frame], score }| {
        let cells = columns().map(|((_, cell), name)| find(score, name).as_ref().and_then(cell).unwrap_or_default());
        [frame.to_string(), b_frame.to_string()].into_iter().chain(cells).collect()
    }));
    rows
}

/// No cell holds anything that needs quoting.
fn write_csv(file: &mut impl io::Write, frames: &[ScoredPair]) -> io::Result<()> {
    frame_rows(frames).iter().try_for_each(|row| writeln!(file, "{}", row.join(",")))
}
