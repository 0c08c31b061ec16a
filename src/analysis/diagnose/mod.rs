//! Working out how an RGB picture was made from its YUV source.
//!
//! A `Recipe` holds every choice that a converter makes, right or wrong. The search finds the simplest recipe that
//! reproduces their picture, and the report lists where it departs from the right one.

mod arithmetic;
mod case;
mod chroma;
mod curve;
mod doubts;
mod fit;
mod memory;
mod moves;
mod picture;
mod recipe;
mod report;
mod search;
mod slip;
mod stride;
#[cfg(test)]
mod tests;
mod wording;

pub use picture::DIFFERENCE_GAIN;
pub use recipe::Cause;
pub use report::{Diagnosis, Verdict};

use case::{Case, Tally};
use memory::Output;
use recipe::Recipe;
use report::{Best, Leftover, Right};

use crate::base::{Error, Result};
use crate::frame::{Frame, Scan};
use crate::media::color::Color;
use crate::media::format::Model;

/// The picture that somebody's converter made.
#[derive(Clone, Copy)]
pub enum Theirs<'a> {
    /// Bytes as the converter wrote them. The frame's format is what they are expected to be; every other order
    /// and arrangement of as many channels is tried too.
    Raw(&'a Frame),
    /// A decoded PNG, BMP or video frame, whose order in memory is the decoder's doing.
    Decoded(&'a Frame),
}

/// Explains how `theirs` was made from `source`, for which `color` is right. Both must be in host memory.
pub fn diagnose(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Diagnosis> {
    let case = open_case(source, color, theirs)?;
    // Inside the pool, its many short parallel steps need no hand-over.
    let (best, mut sample, tally) = rayon::scope(|_| search::search(&case));
    let flat = case.output.only_color();
    // Many mistakes end in the same flat colour, so it points to none of them.
    let verdict = match judge(&case, best, &tally) {
        Verdict::Wrong if flat.is_some() && !case.source.is_flat() => Verdict::Unexplained,
        verdict => verdict,
    };
    let is_explained = verdict != Verdict::Unexplained;
    let causes = best.causes(&case.right).filter(|_| is_explained);
    let max_error = if best == case.right { tally.max_error } else { case.tally(&case.right).max_error };
    Ok(Diagnosis {
        verdict,
        max_error: max_error as u32,
        explained: tally.explained() as f64 / tally.judged.max(1) as f64,
        not_judged: 1.0 - tally.judged as f64 / case.size.pixels() as f64,
        leftover: tally.bounds.map(|[first, last]| Leftover {
            pixels: tally.missed,
            max_error: tally.max_error as u32,
            x: [first[0], last[0]],
            y: [first[1], last[1]],
        }),
        flat: flat.filter(|_| !is_explained).map(|codes| codes.map(|code| code as u32)),
        best: Best::new(&case, &best, matches!(theirs, Theirs::Raw(_))),
        findings: causes.map(|cause| wording::finding(&case, &best, cause)).collect(),
        cannot_tell: if is_explained { doubts::doubts(&mut sample, best, &tally) } else { Vec::new() },
        right: Right::new(&case, color),
        fitted_formula: best.arithmetic.fitted.filter(|_| is_explained).as_ref().map(wording::formula_lines),
        is_blameless: best.faults(&case.right).next().is_none(),
    })
}

/// The right picture, theirs, and the difference times [`DIFFERENCE_GAIN`], from left to right in RGB24.
pub fn picture(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Frame> {
    picture::side_by_side(&open_case(source, color, theirs)?)
}

fn open_case(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Case> {
    let (Theirs::Raw(output) | Theirs::Decoded(output)) = theirs;
    let (Some(source_view), Some(output_view)) = (source.host(), output.host()) else {
        return Err(Error::Internal("a diagnosis needs both frames in host memory".into()));
    };
    if output.format().model == Model::Yuv {
        let format = output.info.source_format;
        return Err(Error::Invalid(format!(
            "the picture to explain is {format}, not RGB; give the YUV source first, then raw RGB, PNG or BMP"
        )));
    }
    if source.size() != output.size() {
        let (source, output) = (source.size(), output.size());
        return Err(Error::Invalid(format!(
            "the source is {source} and the RGB picture {output}; convert without scaling"
        )));
    }
    let output = Output::new(output_view, matches!(theirs, Theirs::Raw(_)));
    Ok(Case::new(source_view, color, source.info.scan != Scan::Progressive, output))
}

fn judge(case: &Case, best: Recipe, tally: &Tally) -> Verdict {
    if tally.missed as f32 > tally.judged as f32 * search::MOST_MISSED {
        return Verdict::Unexplained;
    }
    let blameless = best.faults(&case.right).fold(best, |recipe, fault| recipe.without(fault, &case.right));
    if blameless == best {
        return if tally.far == 0 { Verdict::Correct } else { Verdict::Unexplained };
    }
    // Most of a dark or flat picture is explained by anything, so the faults must explain most of what else was not.
    let gained = tally.explained().saturating_sub(case.tally(&blameless).explained());
    if gained > 3 * tally.far { Verdict::Wrong } else { Verdict::Unexplained }
}
