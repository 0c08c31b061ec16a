//! The results as a person reads them.

use bytesize::ByteSize;

use super::Judged;
use crate::analysis::coding::bitrate_text;
use crate::analysis::compare::{EncodeResult, Thresholds};
use crate::analysis::metrics::{Extreme, PlaneTotals, Totals};
use crate::analysis::perceptual::{Metric, Metrics};
use crate::cli::report::table;

fn number(metric: Metric, value: f64) -> String {
    format!("{value:.*}", metric.decimals())
}

fn at_frame(metric: Metric, extreme: Option<Extreme>) -> String {
    extreme.map_or(String::new(), |Extreme { value, frame }| format!("{} at frame {frame}", number(metric, value)))
}

pub fn of_one(result: &EncodeResult, metrics: &Metrics, thresholds: &Thresholds) -> String {
    let Totals { frames, differing_frames, first_difference, .. } = &result.totals;
    let unpaired = result.unpaired().map_or(String::new(), |unpaired| format!("; {unpaired}"));
    let mut text = match first_difference {
        None => format!("All {frames} compared frame(s) are identical{unpaired}\n"),
        Some(first) => format!("{differing_frames} of {frames} frame(s) differ, first frame {first}{unpaired}\n"),
    };
    if first_difference.is_some() && (metrics.has(Metric::Psnr) || metrics.has(Metric::Ssim)) {
        text += &plane_table(&result.totals, metrics);
    }
    for series in &result.series {
        let (metric, is_highest) = (series.metric, series.metric.is_worse_when_higher());
        let model = if metric == Metric::Vmaf { format!(" ({})", metrics.model.display()) } else { String::new() };
        text += &format!(
            "{}{model}: mean {}, harmonic mean {}, {} {}\n",
            metric.title(),
            number(metric, series.mean()),
            number(metric, series.harmonic_mean()),
            if is_highest { "highest" } else { "lowest" },
            at_frame(metric, Some(result.extreme(series, is_highest))),
        );
    }
    let notes = result.notes.iter().map(|note| format!("Note: {note}"));
    notes.chain(verdicts(result, thresholds)).fold(text, |text, line| text + &line + "\n")
}

fn plane_table(totals: &Totals, metrics: &Metrics) -> String {
    type Column = (Option<Metric>, &'static str, fn(&PlaneTotals) -> String);
    let columns: [Column; 5] = [
        (None, "Plane", |plane| plane.name.to_uppercase()),
        (Some(Metric::Psnr), "PSNR (dB)", |plane| number(Metric::Psnr, plane.psnr())),
        (Some(Metric::Ssim), "SSIM", |plane| plane.ssim().map_or(String::new(), |ssim| number(Metric::Ssim, ssim))),
        (None, "Largest difference", |plane| plane.max_difference.to_string()),
        (Some(Metric::Psnr), "Lowest PSNR", |plane| at_frame(Metric::Psnr, plane.lowest_psnr)),
    ];
    let columns = || columns.iter().filter(|(metric, ..)| metric.is_none_or(|metric| metrics.has(metric)));
    let mut rows = vec![columns().map(|(_, title, _)| (*title).to_owned()).collect::<Vec<_>>()];
    rows.extend(totals.planes.iter().map(|plane| columns().map(|(.., cell)| cell(plane)).collect()));
    table(&rows)
}

/// Each check has a line of its own, so that a failure names its real cause.
fn verdicts(result: &EncodeResult, thresholds: &Thresholds) -> Vec<String> {
    let of_metric = |&(metric, least): &(Metric, f64)| match result.shortfall(metric, least) {
        Some(why) => format!("Failed --min-{} {least}: {why}", metric.key()),
        None => format!("Passed --min-{} {least}", metric.key()),
    };
    let unpaired = result.unpaired().filter(|_| !thresholds.least.is_empty() && !thresholds.allows_unpaired);
    let unpaired = unpaired.map(|what| format!("Failed: {what}; --allow-unpaired accepts that"));
    thresholds.least.iter().map(of_metric).chain(unpaired).collect()
}

pub fn of_several(judged: &[Judged<'_>], metrics: &Metrics, thresholds: &Thresholds) -> String {
    let remarks: String = remarks(judged, thresholds).into_iter().map(|remark| remark + "\n").collect();
    format!("{}\n{remarks}", table(&summary_rows(judged, metrics)))
}

/// A heading, and a row for each encode.
pub fn summary_rows(judged: &[Judged<'_>], metrics: &Metrics) -> Vec<Vec<String>> {
    let mut planes: Vec<&str> = Vec::new();
    for plane in judged.iter().flat_map(|judged| &judged.result.totals.planes) {
        if !planes.contains(&plane.name) {
            planes.push(plane.name);
        }
    }
    // The frame that is named is the worst by the best metric there is.
    let ranking = [Metric::Vmaf, Metric::Psnr, Metric::Ssim].into_iter().find(|&metric| metrics.has(metric));
    let cells = |Judged { name, result, size_and_bitrate, .. }: &Judged<'_>| {
        let mut cells = vec![
            ("Input".to_owned(), Some(name.clone())),
            ("Picture".into(), result.shape.map(|(size, format)| format!("{size} {format}"))),
            ("Size".into(), size_and_bitrate.map(|(bytes, _)| ByteSize(bytes).display().si().to_string())),
            ("Bitrate".into(), size_and_bitrate.map(|(_, bitrate)| bitrate_text(bitrate))),
            ("Pairs".into(), Some(result.totals.frames.to_string())),
            ("Missing".into(), Some(result.missing.len().to_string())),
            ("Extra".into(), Some(result.extra.len().to_string())),
        ];
        let plane = |name: &str| result.totals.planes.iter().find(|plane| plane.name == name);
        for &metric in &metrics.wanted {
            let mut of_planes = |names: &[&str], value: fn(&PlaneTotals) -> Option<f64>| {
                for name in names {
                    let title = format!("{} {}", metric.title(), name.to_uppercase());
                    cells.push((title, plane(name).and_then(value).map(|value| number(metric, value))));
                }
            };
            match metric {
                Metric::Psnr => of_planes(&planes, |plane| Some(plane.psnr())),
                Metric::Ssim => of_planes(&planes[..1], PlaneTotals::ssim),
                _ => cells.push((metric.title(), result.series(metric).map(|series| number(metric, series.mean())))),
            }
        }
        cells.extend(ranking.map(|metric| {
            (
                format!("Lowest {}", metric.title()),
                result.lowest(metric).map(|(lowest, _)| at_frame(metric, Some(lowest))),
            )
        }));
        cells
    };
    let headings = cells(&judged[0]).into_iter().map(|(title, _)| title).collect();
    let row = |judged| cells(judged).into_iter().map(|(_, cell)| cell.unwrap_or("-".into())).collect();
    [headings].into_iter().chain(judged.iter().map(row)).collect()
}

/// What the table leaves unsaid about each encode.
pub fn remarks(judged: &[Judged<'_>], thresholds: &Thresholds) -> Vec<String> {
    let of_one = |Judged { name, result, .. }: &Judged<'_>| {
        let remarks = result.unpaired().into_iter().chain(result.notes.clone()).chain(verdicts(result, thresholds));
        remarks.map(|remark| format!("{name}: {remark}")).collect::<Vec<_>>()
    };
    judged.iter().flat_map(of_one).collect()
}
