//! Describes each cause in plain words: what their code does, and what to change.

mod formula;
mod reading;

use serde::Serialize;

use super::arithmetic::{Overflow, Precision, Rounding};
use super::curve::Srgb;
use super::fit::distance;
use super::problem::Problem;
use super::recipe::{Cause, Recipe};
pub use formula::{formula_lines, matrix_name};

/// Fitted gains within this distance of the correct ones differ only by rounding, so the offsets are what is wrong.
const SAME_GAINS_DISTANCE: f32 = 0.02;

/// One thing that their converter does differently.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub cause: Cause,
    /// A finding that is not a fault is a remark.
    pub fault: bool,
    /// The label is a few words for the headline.
    pub label: String,
    /// This text completes "Your output ...".
    pub what: String,
    pub fix: String,
}

/// The `label`, `what` and `fix` of a [`Finding`].
type FindingText = (String, String, String);

fn words(label: impl ToString, what: impl ToString, fix: impl ToString) -> FindingText {
    (label.to_string(), what.to_string(), fix.to_string())
}

pub fn finding(problem: &Problem, best: &Recipe, cause: Cause) -> Finding {
    let arithmetic = &best.arithmetic;
    let correct = &problem.correct;
    let max = problem.depths.output_max();
    let [used, wanted] = [arithmetic.matrix, correct.arithmetic.matrix].map(matrix_name);
    let (label, what, fix) = match cause {
        Cause::Stride => reading::stride(problem, best),
        Cause::ChromaPlanes if problem.source.is_packed_422() => words(
            "luma and chroma exchanged",
            "takes luma for chroma and chroma for luma (as UYVY for YUYV), so it is green and purple",
            format!("Check which sample comes first: the source is {}.", problem.source.format),
        ),
        Cause::ChromaPlanes if problem.source.has_chroma_pairs() => words(
            "interleaved chroma read as planar",
            "reads interleaved chroma as planar (as I420 for NV12), so colours are striped and misplaced",
            format!("Read U and V as pairs from one plane: the source is {}.", problem.source.format),
        ),
        Cause::ChromaPlanes => words(
            "planar chroma read as interleaved",
            "reads planar chroma as interleaved (as NV12 for I420), so colours are misplaced",
            format!("Read U and V from two separate planes: the source is {}.", problem.source.format),
        ),
        Cause::ChromaPairs => words(
            "chroma pairs split",
            "takes U and V from two different pairs in odd columns, so colours are finely striped",
            "Start each pair at an even sample: uv[x & ~1], not uv[x].",
        ),
        Cause::Samples => reading::sample_fault(problem, best.reading.sample_fault.expect("it is the cause")),
        Cause::OutputStride => {
            let bytes = |samples| samples * usize::from(problem.depths.output.div_ceil(8));
            let length = bytes(problem.output.row_length(best.writing.is_planar));
            let stride = best.writing.stride.map_or(length, bytes);
            words(
                "wrong output stride",
                format!("is written with a stride of {stride} bytes where a row has {length}, so it is sheared"),
                format!("Start each row {length} bytes after the last, or leave the padding out when you save it."),
            )
        }
        Cause::OutputPlanes if best.writing.is_planar => words(
            "planar output",
            "is planar, one whole channel after another",
            "Interleave the channels, pixel by pixel.",
        ),
        Cause::OutputPlanes => words(
            "interleaved output",
            "is interleaved where planes were expected",
            "Write one whole channel after another.",
        ),
        Cause::Flip => words(
            "upside down",
            "is upside down (a vertical flip)",
            "Write the top row first; OpenGL's read-back and BMP files start with the bottom row.",
        ),
        Cause::Order => {
            let [found, expected] =
                [best, correct].map(|it| problem.output.order_name(it.writing.slots).to_uppercase());
            words(
                format!("{found} order"),
                format!("has its channels in the order {found} where {expected} was expected"),
                format!("Store them as {expected}."),
            )
        }
        Cause::SwapUv => words(
            "U and V swapped",
            "swaps U and V, so reds turn blue and blues orange",
            format!("Exchange them, and check which comes first in {}.", problem.source.format),
        ),
        Cause::Coefficients if distance(problem, best, correct) < SAME_GAINS_DISTANCE => words(
            "wrong offsets",
            "has the right gains and adds wrong constants",
            "Check what is subtracted from Y, U and V against the right formula below.",
        ),
        Cause::Coefficients => words(
            "non-standard coefficients",
            format!("uses a matrix that is no standard's (the nearest is {used}, {} range)", arithmetic.luma.range()),
            "Use the right formula below.",
        ),
        Cause::Matrix => words(
            format!("{used} for {wanted}"),
            format!("uses the {used} matrix on {wanted} video, so hues shift"),
            format!("Use the {wanted} coefficients below."),
        ),
        Cause::Range => formula::range(problem, best),
        Cause::White => words(
            "white too low",
            format!("scales white to {}, which is 255 shifted up, as swscale does", problem.depths.shifted_white()),
            format!("Scale to {max}."),
        ),
        Cause::Overflow => {
            let which = match arithmetic.overflow {
                Overflow::WrapBelow => "below 0".into(),
                Overflow::WrapAbove => format!("above {max}"),
                _ => format!("outside 0..{max}"),
            };
            words(
                "overflow wraps",
                format!("lets values {which} wrap around instead of clipping, so extremes turn into their opposite"),
                format!("Clamp to 0..{max} before the cast to an integer."),
            )
        }
        Cause::ToneMapping => words(
            "no tone mapping",
            "is not tone mapped, so it looks flat",
            "Map light and gamut to BT.709 after the matrix, or leave out --tonemap auto.",
        ),
        Cause::Srgb if arithmetic.srgb == Srgb::Encoded => words(
            "sRGB applied twice",
            "has the sRGB curve applied twice, so it is washed out",
            "The matrix already gives gamma-encoded values: do not encode them again, as an sRGB framebuffer does.",
        ),
        Cause::Srgb if arithmetic.srgb == Srgb::PowerEncoded => words(
            "gamma applied twice",
            "is raised to the power of 1/2.2, so it is washed out",
            "The matrix already gives gamma-encoded values: do not encode them again.",
        ),
        Cause::Srgb if arithmetic.srgb == Srgb::PowerDecoded => words(
            "gamma decoded",
            "is raised to the power of 2.2, so it is too dark",
            "Keep the matrix's gamma-encoded values.",
        ),
        Cause::Srgb => words(
            "sRGB decoded",
            "has the sRGB curve taken off and not put back, so it is too dark",
            "Keep the matrix's gamma-encoded values: do not decode them, as sampling an sRGB texture does.",
        ),
        Cause::Chroma => reading::chroma(problem, best),
        Cause::Siting => words(
            format!("{} chroma siting", best.chroma.siting),
            format!(
                "takes the chroma siting to be {} where the source's is {}",
                best.chroma.siting, correct.chroma.siting
            ),
            "Colour edges move by a fraction of a pixel.",
        ),
        Cause::Rounding => match arithmetic.rounding {
            _ if arithmetic.loss != [0.0; 3] => words(
                "truncates several times",
                "truncates at several stages, as swscale does by default, so it is slightly dark",
                "That is a few codes off; round once, at the end (swscale: accurate_rnd+full_chroma_int).",
            ),
            Rounding::TruncateTerms | Rounding::TruncateRaisedTerms => words(
                "truncates each term",
                "truncates each product before adding them, as swscale does by default",
                "That is up to 3 codes off; add first, then round once (swscale: accurate_rnd+full_chroma_int).",
            ),
            Rounding::Tables => words(
                "coarse tables",
                "truncates through coarse look-up tables, as swscale's portable code does",
                "That is up to 3 codes off; multiply, then round once (swscale: accurate_rnd+full_chroma_int).",
            ),
            _ => words("truncates", "truncates instead of rounding", "Add 0.5 before the cast to an integer."),
        },
        Cause::Precision => {
            let (verb, bits) = match arithmetic.precision {
                Precision::Truncated { bits } => ("truncates", bits),
                Precision::Rounded { bits } => ("rounds", bits),
                Precision::Exact => ("keeps", problem.depths.source),
            };
            let subject = if bits < problem.depths.source { "the samples" } else { "interpolated chroma" };
            let what = format!("{verb} {subject} to {bits} bits before the matrix");
            words(format!("{bits}-bit intermediates"), what, "Keep the fraction until the end.")
        }
    };
    Finding { cause, fault: cause.is_fault(), label, what, fix }
}

/// Suggests what to check when their picture has only one colour.
pub fn flat_picture([red, green, blue]: [u32; 3]) -> String {
    let hint = match (red, green, blue) {
        (0, 0, 0) => "Check that the code ran without error, and had finished before its output was copied.",
        (0, _, 0) => "Y, U and V near zero give this green: check that the source was copied in, and any shift.",
        _ => "Check that the code wrote this buffer, and that it does not scale the samples far out of range.",
    };
    format!("Every pixel is {red}, {green}, {blue}.\n{hint}")
}
