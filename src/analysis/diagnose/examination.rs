//! Holds their picture against the source and its neighbouring frames, and puts the diagnosis together.

use super::causes::Cause;
use super::fill::fill_color;
use super::guesses::Guesses;
use super::memory::{NOT_FINITE, RgbBuffer};
use super::normalization::Normalization;
use super::problem::Problem;
use super::registration::{self, Edges, Registration};
use super::report::{BestMatch, CorrectConversion, Diagnosis};
use super::subset::PixelSubset;
use super::verdict::{Finding, Judge, Judgement, Verdict};
use super::{Subject, Theirs, alpha, ambiguities, search, wording};
use crate::base::{Error, Result};
use crate::frame::HostView;
use crate::media::format::Model;

/// A neighbouring frame whose edges correlate less than this with their picture's is not tried.
const LEAST_NEIGHBOUR_LIKENESS: f32 = 0.5;
/// A neighbouring frame is tried first if its `1 - likeness` is below this share of the source's.
const CLEAR_NEIGHBOUR_RATIO: f32 = 0.7;
/// If the source explains more than this share of their picture, no neighbouring frame is tried.
const NEARLY_ALL: f64 = 0.999;
/// A mean error is only reported, so this many pixels are enough.
const MEAN_ERROR_PIXELS: usize = 4096;

/// Their picture and its edges, prepared once for comparison with several frames.
pub struct Examination<'a> {
    subject: &'a Subject<'a>,
    theirs: Theirs<'a>,
    source: HostView<'a>,
    output: RgbBuffer,
    edges: [Edges; 2],
}

impl<'a> Examination<'a> {
    pub fn new(subject: &'a Subject<'a>, theirs: Theirs<'a>) -> Result<Self> {
        let (Theirs::Raw(output) | Theirs::Unlabelled(output) | Theirs::Decoded(output)) = theirs;
        let (Some(source), Some(output_view)) = (subject.source.host(), output.host()) else {
            return Err(Error::Internal("a diagnosis needs both frames in host memory".into()));
        };
        let (size, format) = (source.size(), output.info.source_format);
        let refusal = if matches!(format.model, Model::Yuv | Model::Bayer) {
            format!("the picture to explain is {format}, not RGB; give the YUV source first, then raw RGB, PNG or BMP")
        } else if size != output.size() {
            format!("the source is {size} and the RGB picture {}; convert without scaling", output.size())
        } else {
            subject.require_supported()?;
            let output = RgbBuffer::new(output_view, !matches!(theirs, Theirs::Decoded(_)));
            return Ok(Self { subject, theirs, source, edges: Edges::of(&output, size), output });
        };
        Err(Error::Invalid(refusal))
    }

    pub fn likeness(&self) -> f32 {
        self.registrations(self.source)[0].likeness
    }

    pub fn problem_of_source(&self) -> Problem {
        self.problem(self.source, &self.registrations(self.source)).0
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
            problem.fill = fill_color(&problem);
            let normalization = Normalization::find(&problem, likeliest);
            problem.output.map(likeliest.writing.is_planar, |slot, value| match value {
                _ if !value.is_finite() => NOT_FINITE,
                _ if slot == 3 => value * 255.0,
                _ => normalization.code(slot, value).round(),
            });
            problem.fill = None;
            normalization
        });
        problem.fill = fill_color(&problem);
        (problem, normalization)
    }

    pub fn of_likeliest_frame(&self, guesses: &Guesses) -> Diagnosis {
        let own = self.registrations(self.source);
        let is_alike = |view: &HostView<'_>| (view.format(), view.size()) == (self.source.format(), self.source.size());
        let neighbours = self
            .subject
            .neighbours
            .iter()
            .filter_map(|(distance, frame)| Some((*distance, frame.host().filter(is_alike)?)));
        let neighbours = neighbours.map(|(distance, view)| (distance, view, self.registrations(view)));
        let neighbour =
            neighbours.reduce(|best, next| if next.2[0].likeness > best.2[0].likeness { next } else { best });
        let Some((distance, view, registrations)) =
            neighbour.filter(|neighbour| neighbour.2[0].likeness > own[0].likeness.max(LEAST_NEIGHBOUR_LIKENESS))
        else {
            return self.of_frame(self.source, &own, guesses);
        };
        let is_clear = 1.0 - registrations[0].likeness < CLEAR_NEIGHBOUR_RATIO * (1.0 - own[0].likeness);
        let of_source = (!is_clear).then(|| self.of_frame(self.source, &own, guesses));
        if let Some(settled) = of_source.clone().filter(|it| it.verdict < Verdict::Wrong || it.explained > NEARLY_ALL) {
            return settled;
        }
        let of_neighbour = self.of_frame(view, &registrations, guesses);
        let (problem, _) = self.problem(self.source, &own);
        let errors = problem.tally(&problem.correct);
        let may_be_right = errors.max_excess <= f32::from(self.subject.tolerance) * problem.depths.one_code();
        match of_source {
            Some(of_source)
                if of_neighbour.verdict == Verdict::Unexplained || of_source.explained >= of_neighbour.explained =>
            {
                of_source
            }
            None if of_neighbour.verdict == Verdict::Unexplained || may_be_right => {
                self.of_frame(self.source, &own, guesses)
            }
            _ => of_neighbour.for_other_frame(
                distance,
                errors.max_error,
                PixelSubset::random(&problem, MEAN_ERROR_PIXELS).mean_error(&problem.correct),
            ),
        }
    }

    fn of_frame(&self, frame: HostView<'_>, registrations: &[Registration], guesses: &Guesses) -> Diagnosis {
        let (mut problem, normalization) = self.problem(frame, registrations);
        let mut diagnosis = self.solve(&problem, normalization, registrations, guesses);
        let is_users_memory = self.subject.source.info.user_layout.is_some();
        // Their code may have met other padding, so it is left out at first. That can leave too few pixels to judge.
        if diagnosis.verdict == Verdict::Unexplained && is_users_memory && problem.source.has_padding() {
            problem.source.assume_padding(frame);
            let with_padding = self.solve(&problem, normalization, registrations, guesses);
            if with_padding.has_cause(Cause::Stride) {
                diagnosis = with_padding;
            }
        }
        // Nothing said how the picture is arranged, and a fault has misled the registration's guess.
        if matches!(self.theirs, Theirs::Unlabelled(_)) && diagnosis.has_cause(Cause::OutputPlanes) {
            problem.correct.writing.is_planar ^= true;
            diagnosis = self.solve(&problem, normalization, registrations, guesses);
        }
        diagnosis
    }

    fn solve(
        &self,
        problem: &Problem,
        normalization: Option<Normalization>,
        registrations: &[Registration],
        guesses: &Guesses,
    ) -> Diagnosis {
        let (best, mut subset, tally) = search::search(problem, registrations);
        let Judgement { mut verdict, mut findings, mut dependences, leftover, error_with_own_filter } =
            Judge { problem, guesses, tolerance: self.subject.tolerance }.judge(best, &tally);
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
        if let Some(finding) = alpha::finding(problem, best.writing).filter(|_| is_explained) {
            findings.push(finding);
            verdict = Verdict::Wrong;
        }
        if let Some(text) = normalization.and_then(|it| it.describe()) {
            let is_fault = is_explained && normalization.is_some_and(|it| it.is_too_small());
            findings.push(Finding::new(Cause::Normalization, is_fault, text, 0.0));
            if is_fault {
                verdict = Verdict::Wrong;
            }
        }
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
            mean_error: PixelSubset::random(problem, MEAN_ERROR_PIXELS).mean_error(&best),
            not_judged: 1.0 - tally.judged as f64 / problem.size.pixels() as f64,
            leftover,
            flat: flat
                .filter(|codes| !is_explained && !codes.contains(&NOT_FINITE))
                .map(|codes| codes.map(|code| code as u32)),
            not_finite: problem.output.samples.iter().filter(|&&sample| sample == NOT_FINITE).count(),
            best: BestMatch::new(problem, &best, normalization, !matches!(self.theirs, Theirs::Decoded(_))),
            closest: findings.iter().map(|finding| finding.words.label.clone()).collect(),
            findings: if is_explained { findings } else { Vec::new() },
            depends_on: dependences,
            cannot_tell,
            right: CorrectConversion::new(problem, self.subject.color),
            fitted_formula: best.arithmetic.fitted.filter(|_| is_explained).as_ref().map(wording::formula_lines),
            guesses: guesses.clone(),
        }
    }
}
