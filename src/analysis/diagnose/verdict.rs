//! Turns the best recipe into findings and a verdict.

use serde::Serialize;

use super::arithmetic::Precision;
use super::causes::Cause;
use super::fit::distance;
use super::guesses::{Dependence, Guesses};
use super::leftover::Leftover;
use super::problem::{Problem, Tally};
use super::recipe::Recipe;
use super::remainder::{ErrorMap, Remainder};
use super::subset::PixelSubset;
use super::thresholds::NEAR_STANDARD_DISTANCE;
use super::wording::{Words, words};

/// Faults are reported only if they explain more than this many pixels for each one that stays far off. Most of a dark
/// or flat picture is explained by any recipe, so the share of explained pixels alone proves little.
const GAINED_PER_STRAY_PIXEL: usize = 3;
/// swscale's arithmetic is up to this many codes off. One more comes from how it rounds the chroma that it filters.
const SWSCALE_CODES: f32 = 3.0;
/// The size of each finding is measured on this many pixels.
const MEASURED_PIXELS: usize = 8192;

/// Whether a conversion is right. The order is that of preference, where a picture can be read in several ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is within the tolerance of a right conversion with its own chroma filter and clamping.
    Correct,
    /// It would be correct, but for what was guessed about the source.
    Depends,
    /// The findings account for the picture, and one is a fault.
    Wrong,
    /// Nothing that was tried comes near the picture.
    Unexplained,
}

/// One thing that their converter does differently.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub cause: Cause,
    /// A finding that is not a fault is a remark.
    pub fault: bool,
    #[serde(flatten)]
    pub words: Words,
    /// The mean error that it adds to a pixel's worst channel, in output codes.
    pub mean_error: f32,
    /// It is a fault only if a guess holds, which this option replaces.
    pub depends_on: Option<&'static str>,
}

impl Finding {
    pub fn new(cause: Cause, fault: bool, words: Words, mean_error: f32) -> Self {
        Self { cause, fault, words, mean_error, depends_on: None }
    }
}

pub struct Judgement {
    pub verdict: Verdict,
    /// For an unexplained picture, these only describe the closest conversion.
    pub findings: Vec<Finding>,
    pub dependences: Vec<Dependence>,
    pub leftover: Option<Leftover>,
    /// The largest difference from a right conversion with their chroma filter and clamping, in output codes.
    pub error_with_own_filter: f32,
}

pub struct Judge<'a> {
    pub problem: &'a Problem,
    pub guesses: &'a Guesses,
    /// In codes of the shallower picture.
    pub tolerance: u8,
}

impl Judge<'_> {
    /// `tally` is that of `best`.
    pub fn judge(&self, best: Recipe, tally: &Tally) -> Judgement {
        let (problem, correct) = (self.problem, &self.problem.correct);
        let code = problem.depths.one_code();
        let max_excess =
            |recipe: &Recipe| if *recipe == best { tally.max_excess } else { problem.tally(recipe).max_excess };
        let less_chroma_rounding = |excess: f32| match best.arithmetic.rounding.is_coarse() {
            true if excess <= (SWSCALE_CODES + 1.0) * code => excess.min(SWSCALE_CODES * code),
            _ => excess,
        };
        let is_tolerated = |excess: f32| less_chroma_rounding(excess) <= f32::from(self.tolerance) * code;
        let named = self.with_nearby_standard(best);
        let mut dependences =
            if named.arithmetic.fitted.is_none() { self.guesses.dependences(&named) } else { Vec::new() };
        let right_but_for = |kept: &[Dependence]| {
            let faults = named.faults(correct).filter(|&fault| kept.iter().all(|kept| kept.cause != fault));
            self.with_exact_arithmetic(faults.fold(named, |recipe, fault| recipe.without(fault, correct)))
        };
        let right = right_but_for(&[]);
        let own_tally = (right != best).then(|| problem.tally(&right));
        let own_tally = own_tally.as_ref().unwrap_or(tally);
        let is_right = is_tolerated(own_tally.max_excess);
        if is_right {
            dependences.retain(|it| it.cause == Cause::SwapUv && it.right_if == it.guessed);
        }
        let is_right_if =
            !is_right && right_but_for(&dependences) != right && is_tolerated(max_excess(&right_but_for(&dependences)));

        let map = (tally.max_excess > code).then(|| ErrorMap::new(problem, &best));
        let leftover = map.as_ref().and_then(|map| map.leftover(problem, &best));
        let mut findings = self.findings(best, named, &dependences);
        let verdict = if is_right || is_right_if {
            // What stays within the tolerance is no fault.
            for finding in findings.iter_mut().filter(|it| it.fault && it.depends_on.is_none()) {
                finding.fault = false;
                finding.words.label += " within the tolerance";
            }
            if dependences.is_empty() { Verdict::Correct } else { Verdict::Depends }
        } else {
            let remainder = match self.with_exact_arithmetic(best) {
                rounded if rounded != best => {
                    ErrorMap::new(problem, &rounded).explain(problem, &rounded, self.tolerance)
                }
                _ => map.map_or(Some(Remainder::default()), |map| map.explain(problem, &best, self.tolerance)),
            };
            let remainder = remainder.or_else(|| is_tolerated(tally.max_excess).then(Remainder::default));
            let gained = tally.explained().saturating_sub(own_tally.explained());
            let has_faults = findings.iter().any(|finding| finding.fault);
            match remainder.filter(|it| !has_faults || it.is_inexact || gained >= GAINED_PER_STRAY_PIXEL * it.stray) {
                Some(mut remainder) => {
                    remainder.imprecision =
                        (less_chroma_rounding(f32::from(remainder.imprecision) * code) / code) as u8;
                    findings.extend(self.findings_in(remainder, best, own_tally.max_excess, has_faults));
                    Verdict::Wrong
                }
                None => Verdict::Unexplained,
            }
        };
        let error_with_own_filter = less_chroma_rounding(own_tally.max_excess);
        Judgement { verdict, findings, dependences, leftover, error_with_own_filter }
    }

    /// Leaves out a fit that is near a standard, so that the standard's matrix and range can be named.
    fn with_nearby_standard(&self, best: Recipe) -> Recipe {
        let standard = best.with(|it| it.arithmetic.fitted = None);
        if distance(self.problem, &best, &standard) < NEAR_STANDARD_DISTANCE { standard } else { best }
    }

    /// Rounding interpolated chroma to the source's depth is part of a filter.
    fn with_exact_arithmetic(&self, recipe: Recipe) -> Recipe {
        let (correct, depth) = (&self.problem.correct, self.problem.depths.source);
        let recipe = recipe.without(Cause::Rounding, correct);
        match recipe.arithmetic.precision {
            Precision::Rounded { bits } | Precision::Truncated { bits } if bits < depth => {
                recipe.without(Cause::Precision, correct)
            }
            _ => recipe,
        }
    }

    fn findings(&self, best: Recipe, named: Recipe, dependences: &[Dependence]) -> Vec<Finding> {
        let (problem, correct) = (self.problem, &self.problem.correct);
        let subset = PixelSubset::random(problem, MEASURED_PIXELS);
        let [least, of_named] = [best, named].map(|recipe| subset.mean_error(&recipe));
        let finding = |cause: Cause| {
            let size = (subset.mean_error(&named.without(cause, correct)) - of_named).max(0.0);
            let depends_on = dependences.iter().find(|it| it.cause == cause).map(|it| it.option);
            Finding { depends_on, ..Finding::new(cause, cause.is_fault(), cause.describe(problem, &named), size) }
        };
        let fit = Cause::Coefficients;
        let of_fit =
            (named != best).then(|| Finding::new(fit, true, fit.describe(problem, &best), (of_named - least).max(0.0)));
        named.causes(correct).map(finding).chain(of_fit).collect()
    }

    /// `excess` is how far their picture is from a right conversion, which something must account for.
    fn findings_in(&self, remainder: Remainder, best: Recipe, excess: f32, has_faults: bool) -> Vec<Finding> {
        let code = self.problem.depths.one_code();
        let Remainder { faults, imprecision, is_inexact, .. } = remainder;
        let is_only_cause = !has_faults && faults.is_empty();
        let mut findings: Vec<_> =
            faults.into_iter().map(|(cause, words, size)| Finding::new(cause, true, words, size * code)).collect();
        let is_fault = imprecision > self.tolerance || is_only_cause;
        if is_fault || (is_inexact && self.with_exact_arithmetic(best) == best) {
            let codes = if is_only_cause { excess.ceil() } else { f32::from(imprecision) * code };
            let text = words(
                format!("imprecise by up to {codes} codes"),
                format!("has imprecise arithmetic, which is up to {codes} codes off"),
                "Give the coefficients more bits, add the products up in full, and round once.",
            );
            let size = PixelSubset::random(self.problem, MEASURED_PIXELS).mean_error(&self.with_exact_arithmetic(best));
            findings.push(Finding::new(Cause::Imprecision, is_fault, text, size));
        }
        findings
    }
}
