//! The result of a diagnosis, with the fields of its JSON.

use serde::Serialize;

use super::ambiguities::Ambiguity;
use super::arithmetic::{Calculator, Clamping, LumaRange, Overflow, Rounding};
use super::causes::Cause;
use super::chroma::FilterKernel;
use super::curve::Srgb;
use super::guesses::{Dependence, Guesses};
use super::leftover::Leftover;
use super::memory::PairIndex;
use super::normalization::Normalization;
use super::problem::Problem;
use super::recipe::Recipe;
use super::sample_fault::SampleFault;
use super::verdict::{Finding, Verdict};
use super::wording::{formula_lines, words};
use crate::media::color::{Color, Matrix, Range, Siting, Sourced};

/// The conversion that comes closest to their picture. It proves nothing when the verdict is `unexplained`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BestMatch {
    /// If the coefficients were fitted, this is the nearest standard.
    pub matrix: Matrix,
    /// The rows are R, G and B. Each has gains for Y, U and V and a constant, from source codes to output codes.
    pub fitted_matrix: Option<[[f32; 4]; 3]>,
    /// The name of a well-known mistake in the coefficients.
    pub mistake: Option<&'static str>,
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
    pub mirror: bool,
    /// Each pixel shows the source's that is this far to the right and down.
    pub shift: [isize; 2],
    pub indexing: Option<&'static str>,
    pub frame_offset: isize,
    pub clamping: Clamping,
    /// Their floats are `(x - mean) / std` for an x from 0 to 1, channel by channel as they are stored.
    pub mean: Option<[f32; 3]>,
    pub std: Option<[f32; 3]>,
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
    pub(super) fn new(problem: &Problem, recipe: &Recipe, normalization: Option<Normalization>, is_raw: bool) -> Self {
        let Recipe { reading, chroma, arithmetic, writing, geometry } = *recipe;
        let word = problem.source.format.word.bytes();
        let order = problem.output.order_name(writing.slots);
        Self {
            matrix: arithmetic.matrix,
            fitted_matrix: arithmetic.fitted.map(|fit| {
                [0, 1, 2].map(|row| [fit.gains[row][0], fit.gains[row][1], fit.gains[row][2], fit.apply(row, [0.0; 3])])
            }),
            mistake: arithmetic.mistake.map(|mistake| mistake.name),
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
            flip: geometry.flip,
            mirror: geometry.mirror,
            shift: geometry.shift,
            indexing: geometry.indexing.map(|indexing| indexing.label),
            frame_offset: 0,
            clamping: arithmetic.clamping,
            mean: normalization.map(|it| it.mean),
            std: normalization.map(|it| it.std),
            chroma_read_as: match reading.is_repacked {
                false => match reading.pair_index {
                    PairIndex::EvenColumn => None,
                    PairIndex::Column => Some("split_pairs"),
                    PairIndex::HalfColumn => Some("overlapping_pairs"),
                },
                true if problem.source.is_packed_422() => Some("swapped_with_luma"),
                true => Some(if problem.source.has_chroma_pairs() { "planar" } else { "interleaved" }),
            },
            samples: reading.sample_fault,
            stride: reading.stride.map(|stride| stride * word),
            chroma_stride: reading.chroma_stride.map(|stride| stride * word),
            output_stride: writing.stride.map(|stride| stride * problem.output.sample_bytes()),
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
    pub(super) max: f32,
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

/// How their picture was made, and whether that is correct.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    pub verdict: Verdict,
    /// The largest difference from the correct conversion, in output codes.
    pub max_error: u32,
    /// The same, from a correct conversion that has their chroma filter and clamping.
    pub max_error_with_own_filter: u32,
    pub tolerance: u8,
    /// The share of judged pixels that `best` gives to within one code.
    pub explained: f64,
    /// The mean difference of a pixel's worst channel from `best`, in output codes.
    pub mean_error: f32,
    /// The share of pixels that `best` takes from outside the source or puts outside the output.
    pub not_judged: f64,
    pub leftover: Option<Leftover>,
    /// R, G and B of an unexplained picture that has only one colour.
    pub flat: Option<[u32; 3]>,
    pub best: BestMatch,
    /// Faults come first, and the larger before the smaller. The list is empty when the verdict is `unexplained`.
    pub findings: Vec<Finding>,
    pub depends_on: Vec<Dependence>,
    pub cannot_tell: Vec<Ambiguity>,
    pub right: CorrectConversion,
    /// This many of their samples are NaN or infinite.
    #[serde(skip)]
    pub(super) not_finite: usize,
    /// The labels of the ways in which `best` differs from the correct conversion.
    #[serde(skip)]
    pub(super) closest: Vec<String>,
    #[serde(skip)]
    pub(super) fitted_formula: Option<[String; 3]>,
    #[serde(skip)]
    pub(super) guesses: Guesses,
}

impl Diagnosis {
    pub fn has_cause(&self, cause: Cause) -> bool {
        self.findings.iter().any(|finding| finding.cause == cause)
    }

    /// Turns the diagnosis of the frame that is `distance` from the source into one of the source. The errors are
    /// against the source's correct conversion.
    pub(super) fn for_other_frame(mut self, distance: isize, max_error: f32, mean_error: f32) -> Self {
        let which = match distance {
            1 => "the next frame".into(),
            -1 => "the previous frame".into(),
            _ => format!("the frame {} {}", distance.abs(), if distance > 0 { "later" } else { "earlier" }),
        };
        let fix =
            "Check how frames are counted, and that the buffer is finished, and not used again, when you read it.";
        let text = words(&which, format!("is made from {which} of the clip"), fix);
        self.findings.insert(0, Finding::new(Cause::Frame, true, text, mean_error));
        self.best.frame_offset = distance;
        Self {
            verdict: Verdict::Wrong,
            max_error: max_error as u32,
            max_error_with_own_filter: max_error as u32,
            ..self
        }
    }
}
