//! A row for each pair of frames, for `--per-frame` and `--csv`.

use std::io;

use super::Judged;
use crate::analysis::coding::{FrameCoding, describe_frames, exports_qp};
use crate::analysis::metrics::PlaneScore;
use crate::analysis::perceptual::{Metric, Metrics};
use crate::base::Result;
use crate::cli::info::coding_cells;
use crate::media::coding::{Coding, PictureType};
use crate::source::Source;

type Column = (&'static str, Option<Metric>, fn(&PlaneScore) -> Option<String>);

const COLUMNS: [Column; 3] = [
    ("psnr", Some(Metric::Psnr), |plane| Some(format!("{:.4}", plane.psnr()))),
    ("ssim", Some(Metric::Ssim), |plane| plane.ssim.map(|ssim| format!("{ssim:.6}"))),
    ("max", None, |plane| Some(plane.max_difference.to_string())),
];

/// A heading, and the rows of one encode after another. A plane that only some frames have is left empty in the others.
pub fn rows(judged: &[Judged<'_>], metrics: &Metrics) -> Vec<Vec<String>> {
    let mut planes = vec!["y", "u", "v", "r", "g", "b", "raw"];
    planes
        .retain(|&name| judged.iter().flat_map(|judged| &judged.result.totals.planes).any(|plane| plane.name == name));
    let wanted = COLUMNS.iter().filter(|(_, metric, _)| metric.is_none_or(|metric| metrics.has(metric)));
    let columns: Vec<_> = wanted.flat_map(|column| planes.iter().map(move |&plane| (column, plane))).collect();
    let named = |name: &str| (judged.len() > 1).then(|| as_text(name)).into_iter();

    let mut headings: Vec<_> = named("input").chain(["frame", "b_frame"].map(String::from)).collect();
    headings.extend(columns.iter().map(|((title, ..), plane)| format!("{title}_{plane}")));
    headings.extend(metrics.perceptual().map(Metric::key));
    let mut rows = vec![headings];
    for Judged { name, result, .. } in judged {
        rows.extend(result.pairs.iter().enumerate().map(|(place, pair)| {
            let find = |name| pair.score.planes.iter().find(|plane| plane.name == name);
            let cells = columns.iter().map(|&((.., cell), plane)| find(plane).and_then(cell).unwrap_or_default());
            let perceptual = result.series.iter().map(|series| format!("{:.6}", series.values[place]));
            named(name).chain(pair.numbers.map(|number| number.to_string())).chain(cells).chain(perceptual).collect()
        }));
    }
    rows
}

/// A spreadsheet would take some names for a formula, a number or a date. After `./` they are text, and the same path.
fn as_text(path: &str) -> String {
    match path {
        "-" => "standard input".into(),
        _ if path.trim_start().starts_with(['=', '+', '-', '@']) || path.parse::<f64>().is_ok() => format!("./{path}"),
        _ if !path.contains(char::is_alphabetic) && !path.starts_with(['/', '.']) => format!("./{path}"),
        _ => path.into(),
    }
}

/// Like [`rows`], with how the frames of each compressed input were coded.
pub fn rows_with_coding(reference: &Source, judged: &[Judged<'_>], metrics: &Metrics) -> Result<Vec<Vec<String>>> {
    let mut rows = rows(judged, metrics);
    let pairs = || judged.iter().flat_map(|judged| &judged.result.pairs);
    let mut add = |prefix: &str, codings: Vec<FrameCoding>| {
        rows[0].extend(["type", "key", "bytes", "qp"].map(|title| format!("{prefix}_{title}")));
        rows[1..].iter_mut().zip(&codings).for_each(|(row, coding)| row.extend(coding_cells(coding)));
    };
    if judged.iter().any(|judged| judged.source.track().is_some()) {
        let of_encode = |judged: &Judged<'_>| {
            describe(
                judged.source,
                judged.result.pairs.iter().map(|pair| (pair.numbers[1], pair.picture_types[1])).collect(),
            )
        };
        add("b", judged.iter().map(of_encode).collect::<Result<Vec<_>>>()?.concat());
    }
    if reference.track().is_some() {
        add("a", describe(reference, pairs().map(|pair| (pair.numbers[0], pair.picture_types[0])).collect())?);
    }
    Ok(rows)
}

/// The frames are decoded again, once each, only if that gives their QP.
fn describe(source: &Source, frames: Vec<(usize, Option<PictureType>)>) -> Result<Vec<FrameCoding>> {
    if !exports_qp(source) {
        let of_frame =
            |(number, picture_type)| FrameCoding::new(source, number, &Coding { picture_type, ..Coding::default() });
        return Ok(frames.into_iter().map(of_frame).collect());
    }
    let mut numbers: Vec<_> = frames.iter().map(|&(number, _)| number).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let codings = describe_frames(source, &numbers, || ())?;
    Ok(frames.iter().map(|(number, _)| codings[numbers.partition_point(|other| other < number)]).collect())
}

pub fn write_csv(file: impl io::Write, rows: &[Vec<String>]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    // The kind of an I/O error must survive: a closed pipe is no failure.
    rows.iter().try_for_each(|row| writer.write_record(row)).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    writer.flush()
}
