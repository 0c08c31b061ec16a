//! Works out how an RGB picture was made from its YUV source.
//!
//! "Their" picture is the output of the converter under test. A `Recipe` holds every choice that a converter makes,
//! right or wrong. The search finds the simplest recipe that reproduces their picture, and the report lists where that
//! recipe departs from the correct one.

mod ambiguities;
mod arithmetic;
mod chroma;
mod curve;
mod fit;
mod memory;
mod moves;
mod picture;
mod problem;
mod recipe;
mod report;
mod sample_fault;
mod search;
mod stride;
#[cfg(test)]
mod tests;
mod thresholds;
mod wording;

pub use picture::DIFFERENCE_GAIN;
pub use recipe::Cause;
pub use report::{Diagnosis, Verdict};

use memory::RgbBuffer;
use problem::{Problem, Tally};
use recipe::Recipe;
use report::{BestMatch, CorrectConversion, Leftover};

use crate::base::{Error, Result};
use crate::frame::{Frame, Scan};
use crate::media::color::Color;
use crate::media::format::Model;

/// Faults are reported only if they explain more than this many pixels for each one that stays far off. Most of a dark
/// or flat picture is explained by any recipe, so the share of explained pixels alone proves little.
const GAINED_PER_FAR_PIXEL: usize = 3;

/// The output of the converter under test.
#[derive(Clone, Copy)]
pub enum Theirs<'a> {
    /// The bytes are as the converter wrote them. The frame's format is the expected one; every other order and
    /// arrangement of as many channels is tried too.
    Raw(&'a Frame),
    /// The picture is a decoded PNG, BMP or video frame, so the decoder chose its channel order in memory.
    Decoded(&'a Frame),
}

/// Explains how `theirs` was made from `source`, whose correct colour description is `color`. Both frames must be in
/// host memory.
pub fn diagnose(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Diagnosis> {
    let problem = new_problem(source, color, theirs)?;
    // The search runs inside rayon's pool, so that its many short parallel steps need no hand-over between threads.
    let (best, mut subset, tally) = rayon::scope(|_| search::search(&problem));
    let flat = problem.output.flat_color();
    // Many mistakes end in the same flat colour, so it points to none of them.
    let verdict = match judge(&problem, best, &tally) {
        Verdict::Wrong if flat.is_some() && !problem.source.is_flat() => Verdict::Unexplained,
        verdict => verdict,
    };
    let is_explained = verdict != Verdict::Unexplained;
    let causes = best.causes(&problem.correct).filter(|_| is_explained);
    let max_error = if best == problem.correct { tally.max_error } else { problem.tally(&problem.correct).max_error };
    Ok(Diagnosis {
        verdict,
        max_error: max_error as u32,
        explained: tally.explained() as f64 / tally.judged.max(1) as f64,
        not_judged: 1.0 - tally.judged as f64 / problem.size.pixels() as f64,
        leftover: tally.bounds.map(|[first, last]| Leftover {
            pixels: tally.missed,
            max_error: tally.max_error as u32,
            x: [first[0], last[0]],
            y: [first[1], last[1]],
        }),
        flat: flat.filter(|_| !is_explained).map(|codes| codes.map(|code| code as u32)),
        best: BestMatch::new(&problem, &best, matches!(theirs, Theirs::Raw(_))),
        findings: causes.map(|cause| wording::finding(&problem, &best, cause)).collect(),
        cannot_tell: if is_explained { ambiguities::ambiguities(&mut subset, best, &tally) } else { Vec::new() },
        right: CorrectConversion::new(&problem, color),
        fitted_formula: best.arithmetic.fitted.filter(|_| is_explained).as_ref().map(wording::formula_lines),
        is_fault_free: best.faults(&problem.correct).next().is_none(),
    })
}

/// Draws the correct picture, theirs, and the difference times [`DIFFERENCE_GAIN`], from left to right in RGB24.
pub fn picture(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Frame> {
    picture::side_by_side(&new_problem(source, color, theirs)?)
}

fn new_problem(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Problem> {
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
    let output = RgbBuffer::new(output_view, matches!(theirs, Theirs::Raw(_)));
    Ok(Problem::new(source_view, color, source.info.scan != Scan::Progressive, output))
}

fn judge(problem: &Problem, best: Recipe, tally: &Tally) -> Verdict {
    if tally.missed as f32 > tally.judged as f32 * thresholds::MAX_MISSED {
        return Verdict::Unexplained;
    }
    let fault_free = best.faults(&problem.correct).fold(best, |recipe, fault| recipe.without(fault, &problem.correct));
    if fault_free == best {
        return if tally.far == 0 { Verdict::Correct } else { Verdict::Unexplained };
    }
    let gained = tally.explained().saturating_sub(problem.tally(&fault_free).explained());
    if gained > GAINED_PER_FAR_PIXEL * tally.far { Verdict::Wrong } else { Verdict::Unexplained }
}
