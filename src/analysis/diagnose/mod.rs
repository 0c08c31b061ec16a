//! Works out how an RGB picture was made from its YUV source.
//!
//! "Their" picture is the output of the converter under test. A `Recipe` holds every choice that a converter makes,
//! right or wrong. The search finds the simplest recipe that reproduces their picture. The report lists where that
//! recipe departs from the correct one, by the table of `causes`, and what the `remainder` comes to.

mod ambiguities;
mod arithmetic;
mod causes;
mod chroma;
mod curve;
#[cfg(feature = "player")]
pub mod files;
mod fit;
mod geometry;
mod guesses;
mod memory;
mod mistakes;
mod moves;
mod normalization;
mod picture;
mod problem;
mod recipe;
mod registration;
mod remainder;
mod report;
mod sample_fault;
mod search;
mod statistics;
mod stride;
mod subset;
#[cfg(test)]
mod tests;
mod text;
mod thresholds;
mod verdict;
mod wording;

pub use causes::Cause;
pub use picture::DIFFERENCE_GAIN;
pub use report::Diagnosis;
pub use verdict::Verdict;

use guesses::Guesses;
use memory::RgbBuffer;
use normalization::Normalization;
use problem::Problem;
use recipe::Recipe;
use registration::{Edges, Registration};
use report::{BestMatch, CorrectConversion};
use verdict::{Finding, Judge, Judgement};
use wording::words;

use crate::base::{Error, Result};
use crate::frame::{Frame, HostView};
use crate::media::color::{Color, Levels};
use crate::media::format::{Model, PixelFormat};

/// Real converters, swscale among them, are this many codes off.
pub const DEFAULT_TOLERANCE: u8 = 3;
/// A neighbouring frame is tried first if it leaves less than this share of the unlikeness that the frame itself does.
const CLEARLY_LIKER: f32 = 0.7;
/// A frame that explains this share of their picture needs no rival.
const NEARLY_ALL: f64 = 0.999;

/// The output of the converter under test.
#[derive(Clone, Copy)]
pub enum Theirs<'a> {
    /// The bytes are as the converter wrote them. The frame's format is the expected one; every other order and
    /// arrangement of as many channels is tried too.
    Raw(&'a Frame),
    /// Like `Raw`, but nothing says whether the channels are meant to be planar or interleaved.
    Unlabelled(&'a Frame),
    /// The picture is a decoded PNG, BMP or video frame, so the decoder chose its channel order in memory.
    Decoded(&'a Frame),
}

/// What was converted. All frames must be in host memory.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub source: &'a Frame,
    /// The correct colour description of the source.
    pub color: &'a Color,
    /// If nothing tells the order of U and V, this is the format that has them the other way round.
    pub swapped_twin: Option<PixelFormat>,
    /// Other frames of the clip, each with its distance from the source.
    pub neighbours: &'a [(isize, Frame)],
    /// How many codes of the shallower picture a correct conversion may be off.
    pub tolerance: u8,
}

impl<'a> Subject<'a> {
    pub fn new(source: &'a Frame, color: &'a Color) -> Self {
        Self { source, color, swapped_twin: None, neighbours: &[], tolerance: DEFAULT_TOLERANCE }
    }

    /// Explains how `theirs` was made from the source.
    pub fn diagnose(&self, theirs: Theirs<'_>) -> Result<Diagnosis> {
        let guesses = Guesses::of(self.source, self.color, self.swapped_twin)?;
        let examination = Examination::new(self, theirs)?;
        // The search runs inside rayon's pool, so that its many short parallel steps need no hand-over between threads.
        Ok(rayon::scope(|_| examination.of_likeliest_frame(&guesses)))
    }

    /// Draws the correct picture, theirs, and the difference times [`DIFFERENCE_GAIN`], from left to right in RGB24.
    pub fn picture(&self, theirs: Theirs<'_>) -> Result<Frame> {
        let examination = Examination::new(self, theirs)?;
        picture::side_by_side(
            &examination.problem(examination.source, &examination.registrations(examination.source)).0,
        )
    }

    /// How like the source's luma their picture is, from 0 to 1. It is quick, and ignores all faults of colour.
    pub fn likeness(&self, theirs: Theirs<'_>) -> Result<f32> {
        let examination = Examination::new(self, theirs)?;
        Ok(examination.registrations(examination.source)[0].likeness)
    }
}

/// Their picture, ready to be held against a frame.
struct Examination<'a> {
    subject: &'a Subject<'a>,
    theirs: Theirs<'a>,
    source: HostView<'a>,
    output: RgbBuffer,
    edges: [Edges; 2],
}

impl<'a> Examination<'a> {
    fn new(subject: &'a Subject<'a>, theirs: Theirs<'a>) -> Result<Self> {
        let (Theirs::Raw(output) | Theirs::Unlabelled(output) | Theirs::Decoded(output)) = theirs;
        let (Some(source), Some(output_view)) = (subject.source.host(), output.host()) else {
            return Err(Error::Internal("a diagnosis needs both frames in host memory".into()));
        };
        let (size, format) = (source.size(), output.info.source_format);
        let refusal = if matches!(format.model, Model::Yuv | Model::Bayer) {
            format!("the picture to explain is {format}, not RGB; give the YUV source first, then raw RGB, PNG or BMP")
        } else if source.format().is_float() || source.format().model == Model::Bayer {
            format!("the source is {}, not YUV; use compare for it", source.format())
        } else if size != output.size() {
            format!("the source is {size} and the RGB picture {}; convert without scaling", output.size())
        } else if subject.color.levels != Levels::default() {
            "a diagnosis takes no black level, white level, white balance or gamma".into()
        } else {
            let output = RgbBuffer::new(output_view, !matches!(theirs, Theirs::Decoded(_)));
            return Ok(Self { subject, theirs, source, edges: Edges::of(&output, size), output });
        };
        Err(Error::Invalid(refusal))
    }

    fn registrations(&self, frame: HostView<'_>) -> Vec<Registration> {
        registration::likely(frame, &self.edges)
    }

    fn problem(&self, frame: HostView<'_>, registrations: &[Registration]) -> (Problem, Option<Normalization>) {
        let mut problem = Problem::new(frame, &self.subject.source.info, self.subject.color, self.output.clone());
        let likeliest = registrations[0].applied_to(problem.correct);
        if matches!(self.theirs, Theirs::Unlabelled(_)) {
            problem.correct.writing.is_planar = likeliest.writing.is_planar;
        }
        let normalization = self.output.format.is_float().then(|| {
            problem.fill = remainder::fill_color(&problem);
            let normalization = Normalization::find(&problem, likeliest);
            problem.output.map(likeliest.writing.is_planar, |slot, value| match value {
                _ if !value.is_finite() => remainder::NOT_FINITE,
                _ if slot == 3 => value * 255.0,
                _ => normalization.code(slot, value).round(),
            });
            problem.fill = None;
            normalization
        });
        problem.fill = remainder::fill_color(&problem);
        (problem, normalization)
    }

    fn of_likeliest_frame(&self, guesses: &Guesses) -> Diagnosis {
        let own = self.registrations(self.source);
        let is_alike = |view: &HostView<'_>| (view.format(), view.size()) == (self.source.format(), self.source.size());
        let neighbours = self
            .subject
            .neighbours
            .iter()
            .filter_map(|(distance, frame)| Some((*distance, frame.host().filter(is_alike)?)));
        let rivals = neighbours.map(|(distance, view)| (distance, view, self.registrations(view)));
        let rival = rivals.reduce(|best, next| if next.2[0].likeness > best.2[0].likeness { next } else { best });
        let Some((distance, view, registrations)) =
            rival.filter(|rival| rival.2[0].likeness > own[0].likeness.max(0.5))
        else {
            return self.of_frame(self.source, &own, guesses);
        };
        let is_clear = 1.0 - registrations[0].likeness < CLEARLY_LIKER * (1.0 - own[0].likeness);
        let of_source = (!is_clear).then(|| self.of_frame(self.source, &own, guesses));
        if let Some(settled) = of_source.clone().filter(|it| it.verdict < Verdict::Wrong || it.explained > NEARLY_ALL) {
            return settled;
        }
        let of_rival = self.of_frame(view, &registrations, guesses);
        let (problem, _) = self.problem(self.source, &own);
        let errors = problem.tally(&problem.correct);
        let may_be_right = errors.max_excess <= f32::from(self.subject.tolerance) * problem.depths.tolerance();
        match of_source {
            Some(of_source)
                if of_rival.verdict == Verdict::Unexplained || of_source.explained >= of_rival.explained =>
            {
                of_source
            }
            None if of_rival.verdict == Verdict::Unexplained || may_be_right => {
                self.of_frame(self.source, &own, guesses)
            }
            _ => of_rival.for_other_frame(
                distance,
                errors.max_error,
                subset::PixelSubset::random(&problem, 4096).mean_error(&problem.correct),
            ),
        }
    }

    fn of_frame(&self, frame: HostView<'_>, registrations: &[Registration], guesses: &Guesses) -> Diagnosis {
        let (problem, normalization) = self.problem(frame, registrations);
        let (best, mut subset, tally) = search::search(&problem, registrations);
        let Judgement { mut verdict, mut findings, mut dependences, leftover, error_with_own_filter } =
            Judge { problem: &problem, guesses, tolerance: self.subject.tolerance }.judge(best, &tally);
        let flat = problem.output.flat_color();
        // Many mistakes end in the same flat colour, so it points to none of them.
        if verdict == Verdict::Wrong && flat.is_some() && !problem.source.is_flat() {
            verdict = Verdict::Unexplained;
        }
        let is_explained = verdict != Verdict::Unexplained;
        let cannot_tell = if is_explained { ambiguities::ambiguities(&mut subset, best, &tally) } else { Vec::new() };
        // A grey picture is the same in either order of U and V.
        dependences.retain(|it| {
            is_explained
                && (it.cause != Cause::SwapUv || cannot_tell.iter().all(|doubt| doubt.between != ambiguities::U_FROM_V))
        });
        if verdict == Verdict::Depends && dependences.is_empty() {
            verdict = Verdict::Correct;
        }
        if let Some(finding) = self.alpha_finding(&problem, &best).filter(|_| is_explained) {
            findings.push(finding);
            verdict = Verdict::Wrong;
        }
        findings.extend(
            normalization.and_then(|it| it.describe()).map(|text| Finding::new(Cause::Normalization, false, text, 0.0)),
        );
        findings.sort_by(|a, b| b.fault.cmp(&a.fault).then(b.mean_error.total_cmp(&a.mean_error)));
        let missed = leftover.as_ref().map_or(0, |leftover| leftover.pixels);
        let max_error =
            if best == problem.correct { tally.max_error } else { problem.tally(&problem.correct).max_error };
        Diagnosis {
            verdict,
            max_error: max_error as u32,
            max_error_with_own_filter: error_with_own_filter.min(max_error).ceil() as u32,
            tolerance: self.subject.tolerance,
            explained: 1.0 - missed as f64 / tally.judged.max(1) as f64,
            mean_error: subset::PixelSubset::random(&problem, 4096).mean_error(&best),
            not_judged: 1.0 - tally.judged as f64 / problem.size.pixels() as f64,
            leftover,
            flat: flat.filter(|_| !is_explained).map(|codes| codes.map(|code| code as u32)),
            best: BestMatch::new(&problem, &best, normalization, !matches!(self.theirs, Theirs::Decoded(_))),
            closest: findings.iter().map(|finding| finding.words.label.clone()).collect(),
            findings: if is_explained { findings } else { Vec::new() },
            depends_on: dependences,
            cannot_tell,
            right: CorrectConversion::new(&problem, self.subject.color),
            fitted_formula: best.arithmetic.fitted.filter(|_| is_explained).as_ref().map(wording::formula_lines),
            guesses: guesses.clone(),
        }
    }

    /// A source that has alpha of its own may be transparent.
    fn alpha_finding(&self, problem: &Problem, best: &Recipe) -> Option<Finding> {
        let has_alpha = problem.output.format.has_alpha() && !self.source.format().has_alpha();
        let alpha = problem.output.highest_alpha(best.writing).filter(|&alpha| has_alpha && alpha <= 1.0)?;
        let max = problem.depths.output_max();
        let text = words(
            if alpha < 1.0 { "alpha left at zero" } else { "alpha of 1" },
            format!("has an alpha of {alpha} where opaque is {max}, so it is invisible wherever alpha counts"),
            "Make it opaque. If the fourth channel is only padding, give its format as rgb0 or the like.",
        );
        Some(Finding::new(Cause::Alpha, true, text, 0.0))
    }
}
