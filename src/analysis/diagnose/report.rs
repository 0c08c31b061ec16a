//! The result of a diagnosis, as JSON and as text.

use std::fmt;

use serde::Serialize;

use super::ambiguities::Ambiguity;
use super::arithmetic::{Calculator, LumaRange, Overflow, Rounding};
use super::chroma::FilterKernel;
use super::curve::Srgb;
use super::problem::Problem;
use super::recipe::Recipe;
use super::sample_fault::SampleFault;
use super::wording::{Finding, flat_picture, formula_lines, matrix_name};
use crate::media::color::{Color, Matrix, Origin, Range, Siting, Sourced};

/// If a correct conversion explains at least this share of an unexplained picture, the two files hold the same frame,
/// and the report points to the remaining pixels.
const MOSTLY_CORRECT: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// At most chroma filter, siting and rounding differ.
    Correct,
    /// The findings account for the picture, and one is a fault.
    Wrong,
    /// Nothing that was tried accounts for the picture.
    Unexplained,
}

/// The conversion that comes closest to their picture. It proves nothing when the verdict is `unexplained`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BestMatch {
    /// If the coefficients were fitted, this is the nearest standard.
    pub matrix: Matrix,
    /// The rows are R, G and B. Each has gains for Y, U and V and a constant, from source codes to output codes.
    pub fitted_matrix: Option<[[f32; 4]; 3]>,
    pub range: Range,
    pub luma_range: LumaRange,
    pub chroma_range: Range,
    pub chroma: &'static str,
    pub siting: Option<Siting>,
    pub rounding: &'static str,
    pub order: String,
    pub planar: bool,
    pub swap_uv: bool,
    pub flip: bool,
    /// If chroma was misread, this is `planar`, `interleaved`, `swapped_with_luma` or `split_pairs`.
    pub chroma_read_as: Option<&'static str>,
    pub samples: Option<SampleFault>,
    /// The three strides are in bytes, and are given only where they differ from the real ones.
    pub stride: Option<usize>,
    pub chroma_stride: Option<usize>,
    pub output_stride: Option<usize>,
    pub overflow: Overflow,
    pub srgb: Srgb,
    pub tone_mapped: bool,
}

impl BestMatch {
    pub(super) fn new(problem: &Problem, recipe: &Recipe, is_raw: bool) -> Self {
        let Recipe { reading, chroma, arithmetic, writing, flip } = *recipe;
        let word = problem.source.format.word.bytes();
        let order = problem.output.order_name(writing.slots);
        Self {
            matrix: arithmetic.matrix,
            fitted_matrix: arithmetic.fitted.map(|fit| {
                [0, 1, 2].map(|row| [fit.gains[row][0], fit.gains[row][1], fit.gains[row][2], fit.apply(row, [0.0; 3])])
            }),
            range: arithmetic.luma.range(),
            luma_range: arithmetic.luma,
            chroma_range: arithmetic.chroma_range,
            chroma: match chroma.kernels {
                _ if chroma.is_unknown => "other",
                [across, down] if across == down => across.name(),
                _ => "mixed",
            },
            siting: (chroma.kernels != [FilterKernel::Nearest; 2] && !chroma.is_unknown).then_some(chroma.siting),
            rounding: if arithmetic.rounding == Rounding::Nearest && !arithmetic.is_coarse() {
                "nearest"
            } else {
                "truncate"
            },
            order: if is_raw { order } else { order.trim_end_matches('a').into() },
            planar: writing.is_planar,
            swap_uv: arithmetic.swap_uv,
            flip,
            chroma_read_as: match reading.is_repacked {
                false => reading.splits_pairs.then_some("split_pairs"),
                true if problem.source.is_packed_422() => Some("swapped_with_luma"),
                true => Some(if problem.source.has_chroma_pairs() { "planar" } else { "interleaved" }),
            },
            samples: reading.sample_fault,
            stride: reading.stride.map(|stride| stride * word),
            chroma_stride: reading.chroma_stride.map(|stride| stride * word),
            output_stride: writing.stride.map(|stride| stride * usize::from(problem.depths.output.div_ceil(8))),
            overflow: arithmetic.overflow,
            srgb: arithmetic.srgb,
            tone_mapped: arithmetic.is_tone_mapped,
        }
    }
}

/// The correct conversion of the source.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CorrectConversion {
    pub matrix: Sourced<Matrix>,
    pub range: Sourced<Range>,
    pub siting: Sourced<Siting>,
    pub formula: [String; 3],
    #[serde(skip)]
    max: f32,
}

impl CorrectConversion {
    pub(super) fn new(problem: &Problem, color: &Color) -> Self {
        let formula = formula_lines(&Calculator::new(problem.correct.arithmetic, problem.depths).formula);
        Self {
            matrix: color.matrix,
            range: color.range,
            siting: color.siting,
            formula,
            max: problem.depths.output_max(),
        }
    }
}

/// The pixels that `best` leaves unexplained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Leftover {
    pub pixels: usize,
    pub max_error: u32,
    /// `x` and `y` are the first and last column and row that hold such a pixel.
    pub x: [usize; 2],
    pub y: [usize; 2],
}

/// How their picture was made, and whether that is correct.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    pub verdict: Verdict,
    /// The largest difference from the correct conversion, in output codes.
    pub max_error: u32,
    /// The share of judged pixels that `best` gives to within one code.
    pub explained: f64,
    /// The share of pixels that `best` takes from outside the source or puts outside the output.
    pub not_judged: f64,
    pub leftover: Option<Leftover>,
    /// R, G and B of an unexplained picture that has only one colour.
    pub flat: Option<[u32; 3]>,
    pub best: BestMatch,
    /// Faults come first. The list is empty when the verdict is `unexplained`.
    pub findings: Vec<Finding>,
    pub cannot_tell: Vec<Ambiguity>,
    pub right: CorrectConversion,
    #[serde(skip)]
    pub(super) fitted_formula: Option<[String; 3]>,
    /// Whether `best` has no fault.
    #[serde(skip)]
    pub(super) is_fault_free: bool,
}

/// Rounds down, so that only a share of exactly 1 prints as 100%.
fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).floor() / 10.0)
}

impl Diagnosis {
    /// Sums up the verdict in one short line.
    pub fn headline(&self) -> String {
        let is_shown = |finding: &&Finding| finding.fault || self.verdict == Verdict::Correct;
        let labels: Vec<_> = self.findings.iter().filter(is_shown).map(|finding| &*finding.label).collect();
        match self.verdict {
            Verdict::Correct if labels.is_empty() => "Correct".into(),
            Verdict::Correct => format!("Correct ({})", labels.join(", ")),
            Verdict::Wrong => format!("Wrong: {}", labels.join(", ")),
            Verdict::Unexplained => "Unexplained: no known mistake accounts for this picture".into(),
        }
    }

    /// Prints their formula if it was fitted, then the correct one and any tags that were guessed for it. Equations are
    /// indented.
    pub fn formulas(&self) -> String {
        let indented = |lines: &[String; 3]| lines.iter().map(|line| format!("    {line}\n")).collect::<String>();
        let fitted = self.fitted_formula.as_ref();
        let fitted = fitted.map(|lines| format!("Your formula, fitted to your output, is\n{}\n", indented(lines)));
        let CorrectConversion { matrix, range, formula, max, .. } = &self.right;
        let guessed = match (matrix.from, range.from) {
            _ if self.verdict == Verdict::Correct => "",
            (Origin::Default, Origin::Default) => {
                "\nThe source's matrix and range are guesses; set them with --matrix and --range."
            }
            (Origin::Default, _) => "\nThe source's matrix is a guess; set it with --matrix.",
            (_, Origin::Default) => "\nThe source's range is a guess; set it with --range.",
            _ => "",
        };
        format!(
            "{}The right formula ({}, {} range) is\n{}clamped to 0..{max} and rounded to nearest.{guessed}",
            fitted.unwrap_or_default(),
            matrix_name(matrix.value),
            range.value,
            indented(formula)
        )
    }

    fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Finding { fault, what, fix, .. }) in self.findings.iter().enumerate() {
            let subject = if index == 0 { "Your output" } else { "It also" };
            writeln!(f, "{:8}{subject} {what}.\n{:8}{fix}", if *fault { "Fault:" } else { "Remark:" }, "")?;
        }
        let share = percent(self.explained);
        match self.findings.len() {
            0 => writeln!(f, "{share} of pixels are within 1 code of the right conversion.")?,
            1 => writeln!(f, "\nWith this, {share} of pixels are explained to within 1 code.")?,
            count => writeln!(f, "\nWith these {count}, {share} of pixels are explained to within 1 code.")?,
        }
        if self.not_judged > 0.0 {
            let share = self.not_judged * 100.0;
            writeln!(f, "That leaves out {share:.1}% of the picture, for which the memory is in neither file.")?;
        }
        self.write_leftover(f)
    }

    fn write_leftover(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Leftover { pixels, max_error, x: [left, right], y: [top, bottom] }) = self.leftover else {
            return Ok(());
        };
        writeln!(
            f,
            "{pixels} pixel(s) are off by up to {max_error}, in columns {left} to {right} of rows {top} to {bottom}."
        )
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.headline())?;
        if self.verdict != Verdict::Unexplained {
            self.write_findings(f)?;
        } else if let Some(color) = self.flat {
            writeln!(f, "{}", flat_picture(color))?;
        } else if self.is_fault_free && self.explained >= MOSTLY_CORRECT {
            writeln!(f, "{} of pixels match a right conversion.", percent(self.explained))?;
            self.write_leftover(f)?;
        } else {
            writeln!(f, "Check that both files hold the same frame, and that yours was not scaled or compressed.")?;
        }
        writeln!(f, "The largest difference from the right conversion is {} code(s).", self.max_error)?;
        if !self.cannot_tell.is_empty() {
            writeln!(f)?;
        }
        for Ambiguity { between, pattern, .. } in &self.cannot_tell {
            writeln!(f, "This picture cannot tell {between}; {pattern} can.")?;
        }
        write!(f, "\n{}", self.formulas())
    }
}
