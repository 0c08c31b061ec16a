//! Describes their arithmetic: the matrix, the range, curves and rounding.

use super::{Words, matrix_name, words};
use crate::analysis::diagnose::arithmetic::{Clamping, LumaRange, Overflow, Precision, Rounding};
use crate::analysis::diagnose::curve::Srgb;
use crate::analysis::diagnose::fit::distance;
use crate::analysis::diagnose::problem::Problem;
use crate::analysis::diagnose::recipe::Recipe;
use crate::analysis::diagnose::thresholds::NEAR_STANDARD_DISTANCE;
use crate::media::color::Range;

/// Fitted gains within this distance of a standard's differ only by rounding, so the offsets are what is wrong.
const SAME_GAINS_DISTANCE: f32 = 0.02;

pub fn coefficients(problem: &Problem, best: &Recipe) -> Words {
    let arithmetic = &best.arithmetic;
    let standard = format!("{}, {} range", matrix_name(arithmetic.matrix), arithmetic.luma.range());
    if let Some(mistake) = arithmetic.mistake {
        return words(mistake.label, mistake.what, mistake.fix);
    }
    match distance(problem, best, &best.with(|it| it.arithmetic.fitted = None)) {
        ..SAME_GAINS_DISTANCE => words(
            "wrong offsets",
            format!("has the gains of {standard}, and adds wrong constants"),
            "Check what is subtracted from Y, U and V against the right formula below.",
        ),
        ..NEAR_STANDARD_DISTANCE => words(
            "imprecise coefficients",
            format!("has gains that are only near those of {standard}"),
            "Give them more digits or bits, as in the right formula below.",
        ),
        _ => words(
            "non-standard coefficients",
            format!("uses a matrix that is no standard's (the nearest is {standard})"),
            "Use the right formula below.",
        ),
    }
}

pub fn matrix(problem: &Problem, best: &Recipe) -> Words {
    let [used, wanted] = [best, &problem.correct].map(|recipe| matrix_name(recipe.arithmetic.matrix));
    words(
        format!("{used} for {wanted}"),
        format!("uses the {used} matrix on {wanted} video, so hues shift"),
        format!("Use the {wanted} coefficients below."),
    )
}

pub fn range(problem: &Problem, best: &Recipe) -> Words {
    let arithmetic = &best.arithmetic;
    let source = problem.correct.arithmetic.chroma_range;
    let (label, what) = match (source, arithmetic.luma, arithmetic.chroma_range) {
        (Range::Limited, LumaRange::Full, Range::Full) => {
            ("limited range read as full", "reads limited-range video as full range, so blacks are grey")
        }
        (Range::Full, LumaRange::Limited, Range::Limited) => (
            "full range read as limited",
            "reads full-range video as limited range, so shadows and highlights are crushed",
        ),
        (Range::Limited, LumaRange::Limited, _) => {
            ("chroma range not expanded", "expands the range of luma but not of chroma, so colours are pale")
        }
        (Range::Limited, LumaRange::Full, _) => {
            ("luma range not expanded", "expands the range of chroma but not of luma, so blacks are grey")
        }
        (Range::Full, LumaRange::Full, _) => {
            ("chroma range expanded", "expands chroma that is already full range, so colours are too strong")
        }
        (Range::Full, LumaRange::Limited, _) => {
            ("luma range expanded", "expands luma that is already full range, so shadows and highlights are crushed")
        }
        (_, LumaRange::OffsetOnly, _) => (
            "luma offset without scale",
            "subtracts limited range's black level without stretching luma, so whites are dim",
        ),
        (_, LumaRange::ScaleOnly, _) => (
            "luma scale without offset",
            "stretches luma as for limited range without subtracting black, so all is too bright",
        ),
    };
    let is_also_chroma =
        matches!(arithmetic.luma, LumaRange::OffsetOnly | LumaRange::ScaleOnly) && arithmetic.chroma_range != source;
    let also = if is_also_chroma {
        format!(", and scales chroma as {} range", arithmetic.chroma_range)
    } else {
        String::new()
    };
    words(label, format!("{what}{also}"), format!("Use the offsets and scales of {source} range below."))
}

pub fn white(problem: &Problem, _: &Recipe) -> Words {
    words(
        "white too low",
        format!("scales white to {}, which is 255 shifted up, as swscale does", problem.depths.shifted_white()),
        format!("Scale to {}.", problem.depths.output_max()),
    )
}

pub fn overflow(problem: &Problem, best: &Recipe) -> Words {
    let max = problem.depths.output_max();
    let which = match best.arithmetic.overflow {
        Overflow::Unclipped => {
            return words(
                "not clipped",
                "keeps values below black and above white",
                "Clamp R, G and B after the matrix.",
            );
        }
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

pub fn tone_mapping(_: &Problem, _: &Recipe) -> Words {
    words(
        "no tone mapping",
        "is not tone mapped, so it looks flat",
        "Map light and gamut to BT.709 after the matrix, or leave out --tonemap auto.",
    )
}

pub fn srgb(_: &Problem, best: &Recipe) -> Words {
    match best.arithmetic.srgb {
        Srgb::Encoded => words(
            "sRGB applied twice",
            "has the sRGB curve applied twice, so it is washed out",
            "The matrix already gives gamma-encoded values: do not encode them again, as an sRGB framebuffer does.",
        ),
        Srgb::PowerEncoded => words(
            "gamma applied twice",
            "is raised to the power of 1/2.2, so it is washed out",
            "The matrix already gives gamma-encoded values: do not encode them again.",
        ),
        Srgb::PowerDecoded => words(
            "gamma decoded",
            "is raised to the power of 2.2, so it is too dark",
            "Keep the matrix's gamma-encoded values.",
        ),
        Srgb::Decoded | Srgb::Unchanged => words(
            "sRGB decoded",
            "has the sRGB curve taken off and not put back, so it is too dark",
            "Keep the matrix's gamma-encoded values: do not decode them, as sampling an sRGB texture does.",
        ),
    }
}

pub fn clamping(_: &Problem, best: &Recipe) -> Words {
    let (label, what) = match best.arithmetic.clamping {
        Clamping::LumaFloor => {
            ("luma floored at 16", "clamps luma below 16 up to 16 before the matrix, as OpenCV does")
        }
        Clamping::Luma => ("luma clamped", "clamps luma to 16..235 before the matrix"),
        Clamping::Chroma => ("chroma clamped", "clamps chroma to 16..240 before the matrix"),
        Clamping::All | Clamping::None => {
            ("samples clamped", "clamps the samples to the legal range before the matrix")
        }
    };
    words(label, what, "Only pixels with such samples differ. Encoders leave some beside sharp edges.")
}

pub fn rounding(_: &Problem, best: &Recipe) -> Words {
    match best.arithmetic.rounding {
        _ if best.arithmetic.loss != [0.0; 3] => words(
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
    }
}

pub fn precision(problem: &Problem, best: &Recipe) -> Words {
    let (verb, bits) = match best.arithmetic.precision {
        Precision::Truncated { bits } => ("truncates", bits),
        Precision::Rounded { bits } => ("rounds", bits),
        Precision::Exact => ("keeps", problem.depths.source),
    };
    let subject = if bits < problem.depths.source { "the samples" } else { "interpolated chroma" };
    let what = format!("{verb} {subject} to {bits} bits before the matrix");
    words(format!("{bits}-bit intermediates"), what, "Keep the fraction until the end.")
}
