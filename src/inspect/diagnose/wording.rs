//! Each cause in plain words: what their code does, and what to change.

use serde::Serialize;

use super::arithmetic::{Formula, Luma, Overflow, Precision, Rounding};
use super::case::Case;
use super::chroma::Kernel;
use super::curve::Srgb;
use super::fit::distance;
use super::recipe::{Cause, Recipe};
use super::slip::Slip;
use crate::color::{Matrix, Range};

/// One thing that their converter does differently.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub cause: Cause,
    /// Otherwise it is a remark.
    pub fault: bool,
    /// A few words, for a headline.
    pub label: String,
    /// Completes "Your output ...".
    pub what: String,
    pub fix: String,
}

pub fn matrix_name(matrix: Matrix) -> &'static str {
    match matrix {
        Matrix::Bt601 => "BT.601",
        Matrix::Bt709 => "BT.709",
        Matrix::Bt2020 => "BT.2020",
        Matrix::Smpte240m => "SMPTE 240M",
        Matrix::Fcc => "FCC",
        Matrix::Ycgco => "YCgCo",
        Matrix::Rgb => "identity (GBR)",
    }
}

/// A line for each of R, G and B, such as `R = 1.1644 (Y - 16) + 1.7927 (V - 128)`.
pub fn formula_lines(formula: &Formula) -> [String; 3] {
    let largest = formula.gains.as_flattened().iter().fold(0.0, |largest: f32, gain| largest.max(gain.abs()));
    let decimals = (4.0 - largest.log10().floor()).clamp(2.0, 8.0) as usize;
    let sign = |value: f32| if value < 0.0 { '-' } else { '+' };
    std::array::from_fn(|channel| {
        let mut line = format!("{} =", ['R', 'G', 'B'][channel]);
        for ((gain, origin), name) in formula.gains[channel].into_iter().zip(formula.origin).zip(['Y', 'U', 'V']) {
            // Smaller gains are a fit's noise: they move no result by a third of a code.
            if gain.abs() > largest / 1000.0 {
                let input = if origin == 0.0 { name.to_string() } else { format!("({name} - {origin})") };
                line += &format!(" {} {:.decimals$} {input}", sign(gain), gain.abs());
            }
        }
        let offset = formula.offsets[channel];
        if offset.abs() >= 0.25 {
            line += &format!(" {} {:.1}", sign(offset), offset.abs());
        }
        line.replacen("= + ", "= ", 1)
    })
}

/// A label, what happens, and the fix.
type Words = (String, String, String);

fn words(label: impl ToString, what: impl ToString, fix: impl ToString) -> Words {
    (label.to_string(), what.to_string(), fix.to_string())
}

pub fn finding(case: &Case, best: &Recipe, cause: Cause) -> Finding {
    let (steps, right, max) = (&best.arithmetic, &case.right, case.depths.output_max());
    let [used, wanted] = [steps.matrix, right.arithmetic.matrix].map(matrix_name);
    let (label, what, fix) = match cause {
        Cause::Stride => stride(case, best),
        Cause::ChromaPlanes if case.source.is_packed_422() => words(
            "luma and chroma exchanged",
            "takes luma for chroma and chroma for luma (as UYVY for YUYV), so it is green and purple",
            format!("Check which sample comes first: the source is {}.", case.source.format),
        ),
        Cause::ChromaPlanes if case.source.has_chroma_pairs() => words(
            "interleaved chroma read as planar",
            "reads interleaved chroma as planar (as I420 for NV12), so colours are striped and misplaced",
            format!("Read U and V as pairs from one plane: the source is {}.", case.source.format),
        ),
        Cause::ChromaPlanes => words(
            "planar chroma read as interleaved",
            "reads planar chroma as interleaved (as NV12 for I420), so colours are misplaced",
            format!("Read U and V from two separate planes: the source is {}.", case.source.format),
        ),
        Cause::ChromaPairs => words(
            "chroma pairs split",
            "takes U and V from two different pairs in odd columns, so colours are finely striped",
            "Start each pair at an even sample: uv[x & ~1], not uv[x].",
        ),
        Cause::Samples => slip(case, best.reading.slip.expect("it is the cause")),
        Cause::OutputStride => {
            let bytes = |samples| samples * usize::from(case.depths.output.div_ceil(8));
            let length = bytes(case.output.row_length(best.writing.is_planar));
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
            let [found, expected] = [best, right].map(|it| case.output.order_name(it.writing.slots).to_uppercase());
            words(
                format!("{found} order"),
                format!("has its channels in the order {found} where {expected} was expected"),
                format!("Store them as {expected}."),
            )
        }
        Cause::SwapUv => words(
            "U and V swapped",
            "swaps U and V, so reds turn blue and blues orange",
            format!("Exchange them, and check which comes first in {}.", case.source.format),
        ),
        Cause::Coefficients if distance(case, best, right) < 0.02 => words(
            "wrong offsets",
            "has the right gains and adds wrong constants",
            "Check what is subtracted from Y, U and V against the right formula below.",
        ),
        Cause::Coefficients => words(
            "non-standard coefficients",
            format!("uses a matrix that is no standard's (the nearest is {used}, {} range)", steps.luma.range()),
            "Use the right formula below.",
        ),
        Cause::Matrix => words(
            format!("{used} for {wanted}"),
            format!("uses the {used} matrix on {wanted} video, so hues shift"),
            format!("Use the {wanted} coefficients below."),
        ),
        Cause::Range => range(case, best),
        Cause::White => words(
            "white too low",
            format!("scales white to {}, which is 255 shifted up, as swscale does", case.depths.shifted_white()),
            format!("Scale to {max}."),
        ),
        Cause::Overflow => {
            let which = match steps.overflow {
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
        Cause::Srgb if steps.srgb == Srgb::Encoded => words(
            "sRGB applied twice",
            "has the sRGB curve applied twice, so it is washed out",
            "The matrix already gives gamma-encoded values: do not encode them again, as an sRGB framebuffer does.",
        ),
        Cause::Srgb if steps.srgb == Srgb::PowerEncoded => words(
            "gamma applied twice",
            "is raised to the power of 1/2.2, so it is washed out",
            "The matrix already gives gamma-encoded values: do not encode them again.",
        ),
        Cause::Srgb if steps.srgb == Srgb::PowerDecoded => words(
            "gamma decoded",
            "is raised to the power of 2.2, so it is too dark",
            "Keep the matrix's gamma-encoded values.",
        ),
        Cause::Srgb => words(
            "sRGB decoded",
            "has the sRGB curve taken off and not put back, so it is too dark",
            "Keep the matrix's gamma-encoded values: do not decode them, as sampling an sRGB texture does.",
        ),
        Cause::Chroma => chroma(case, best),
        Cause::Siting => words(
            format!("{} chroma siting", best.chroma.siting),
            format!(
                "takes the chroma siting to be {} where the source's is {}",
                best.chroma.siting, right.chroma.siting
            ),
            "Colour edges move by a fraction of a pixel.",
        ),
        Cause::Rounding => match steps.rounding {
            _ if steps.loss != [0.0; 3] => words(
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
            let (verb, bits) = match steps.precision {
                Precision::Truncated { bits } => ("truncates", bits),
                Precision::Rounded { bits } => ("rounds", bits),
                Precision::Exact => ("keeps", case.depths.source),
            };
            let subject = if bits < case.depths.source { "the samples" } else { "interpolated chroma" };
            let what = format!("{verb} {subject} to {bits} bits before the matrix");
            words(format!("{bits}-bit intermediates"), what, "Keep the fraction until the end.")
        }
    };
    Finding { cause, fault: cause.is_fault(), label, what, fix }
}

fn slip(case: &Case, slip: Slip) -> Words {
    let (format, depth) = (case.source.format, case.depths.source);
    let (zero, spare) = (1u32 << (depth - 1), 16 - depth);
    let subtract = format!("Read U and V as unsigned, and subtract {zero} in a wider, signed type.");
    let scale = format!("The samples have {depth} bits: use the formula below.");
    match slip {
        Slip::ChromaIgnored => words("chroma ignored", "ignores chroma, so it is grey", "Add the terms of U and V."),
        Slip::ChromaUncentred => {
            words("chroma not centred", format!("does not subtract {zero} from U and V, so it is magenta"), subtract)
        }
        Slip::ChromaCentredOnHalf => words(
            "chroma centred on 0.5",
            format!("takes chroma's zero to be {}.5 instead of {zero}, so greys are faintly magenta", zero - 1),
            format!("Subtract {zero}/{} from normalised U and V, not 0.5.", format.max_sample()),
        ),
        Slip::ChromaCentredLow => words(
            format!("chroma centred on {}", zero - 1),
            format!("takes chroma's zero to be {} instead of {zero}, so greys are faintly magenta", zero - 1),
            format!("Subtract {zero}."),
        ),
        Slip::ChromaWrapped => words(
            "chroma wraps",
            format!("subtracts {zero} from U and V in an unsigned type, so those below it wrap around"),
            subtract,
        ),
        Slip::ChromaSigned => {
            words("signed chroma", format!("reads U and V as signed instead of subtracting {zero}"), subtract)
        }
        Slip::SignedBytes => words(
            "signed samples",
            "reads the samples as signed bytes, so those from 128 up turn negative",
            "Read them as unsigned: uint8_t, or b & 0xff in Java.",
        ),
        Slip::Unscaled => words("8-bit formula", "puts deep samples into the 8-bit formula, so it is blown out", scale),
        Slip::LowByte => words("low byte only", "keeps only the low byte of each sample, so levels wrap", scale),
        Slip::Misaligned if format.components[0].shift > 0 => words(
            "samples not shifted",
            "takes the samples to be in the low bits of their words, so it is blown out",
            format!("Shift them down by {spare}: {format} keeps them in the high bits."),
        ),
        Slip::Misaligned => words(
            "samples shifted",
            "takes the samples to be in the high bits of their words, so it is nearly flat green",
            format!("Do not shift them down by {spare}: {format} keeps them in the low bits."),
        ),
        Slip::ByteSwapped => words(
            "bytes swapped",
            "reads each sample's two bytes in the wrong order",
            format!("The source is {format}."),
        ),
    }
}

/// Where to look when a picture has only one colour.
pub fn flat_picture([red, green, blue]: [u32; 3]) -> String {
    let hint = match (red, green, blue) {
        (0, 0, 0) => "Check that the code ran without error, and had finished before its output was copied.",
        (0, _, 0) => "Y, U and V near zero give this green: check that the source was copied in, and any shift.",
        _ => "Check that the code wrote this buffer, and that it does not scale the samples far out of range.",
    };
    format!("Every pixel is {red}, {green}, {blue}.\n{hint}")
}

fn stride(case: &Case, best: &Recipe) -> Words {
    let (source, word) = (&case.source, case.source.format.word.bytes());
    let (used, real) = (source.tracks(best.reading), source.tracks(best.without(Cause::Stride, &case.right).reading));
    let mut parts = Vec::new();
    for (index, name) in
        ["the source", "chroma"].into_iter().enumerate().take(1 + usize::from(source.has_chroma_planes()))
    {
        if used[index].pitch != real[index].pitch {
            let (used, real) = (used[index].pitch * word, real[index].pitch * word);
            parts.push(format!("reads {name} with a stride of {used} bytes instead of {real}"));
        }
    }
    let [used_start, real_start] = [used, real].map(|tracks| tracks[1].start.min(tracks[2].start) * word);
    if used_start != real_start {
        parts.push(format!("looks for chroma at byte {used_start} instead of {real_start}"));
    }
    if parts.is_empty() {
        parts.push("looks for the second chroma plane in the wrong place".into());
    }
    words(
        "wrong stride",
        parts.join("; it "),
        "Use each plane's own stride and start, not ones worked out from the size.",
    )
}

fn range(case: &Case, best: &Recipe) -> Words {
    let (steps, source) = (&best.arithmetic, case.right.arithmetic.chroma_range);
    let (label, what) = match (source, steps.luma, steps.chroma_range) {
        (Range::Limited, Luma::Full, Range::Full) => {
            ("limited range read as full", "reads limited-range video as full range, so blacks are grey")
        }
        (Range::Full, Luma::Limited, Range::Limited) => (
            "full range read as limited",
            "reads full-range video as limited range, so shadows and highlights are crushed",
        ),
        (Range::Limited, Luma::Limited, _) => {
            ("chroma range not expanded", "expands the range of luma but not of chroma, so colours are pale")
        }
        (Range::Limited, Luma::Full, _) => {
            ("luma range not expanded", "expands the range of chroma but not of luma, so blacks are grey")
        }
        (Range::Full, Luma::Full, _) => {
            ("chroma range expanded", "expands chroma that is already full range, so colours are too strong")
        }
        (Range::Full, Luma::Limited, _) => {
            ("luma range expanded", "expands luma that is already full range, so shadows and highlights are crushed")
        }
        (_, Luma::OffsetOnly, _) => (
            "luma offset without scale",
            "subtracts limited range's black level without stretching luma, so whites are dim",
        ),
        (_, Luma::ScaleOnly, _) => (
            "luma scale without offset",
            "stretches luma as for limited range without subtracting black, so all is too bright",
        ),
    };
    let is_also_chroma = matches!(steps.luma, Luma::OffsetOnly | Luma::ScaleOnly) && steps.chroma_range != source;
    let also =
        if is_also_chroma { format!(", and scales chroma as {} range", steps.chroma_range) } else { String::new() };
    words(label, format!("{what}{also}"), format!("Use the offsets and scales of {source} range below."))
}

fn chroma(case: &Case, best: &Recipe) -> Words {
    let (used, right) = (best.chroma, case.right.chroma);
    let (label, what) = match used.kernels {
        _ if used.is_unknown => {
            ("another chroma filter", "blends neighbouring chroma samples in a way of its own".into())
        }
        kernels if kernels == right.kernels => ("chroma rows", "upsamples chroma".into()),
        [Kernel::Nearest, Kernel::Nearest] => ("nearest chroma", "repeats chroma samples".into()),
        [Kernel::Nearest, down] => {
            ("mixed chroma", format!("repeats chroma samples across and is {} down", down.name()))
        }
        [across, Kernel::Nearest] => {
            ("mixed chroma", format!("repeats chroma samples down and is {} across", across.name()))
        }
        [kernel, _] => ("another chroma filter", format!("interpolates chroma with a {} filter", kernel.name())),
    };
    let (fields, fix) = match (used.is_by_field, right.is_by_field) {
        (false, true) => (" without keeping the two fields apart", "The source is interlaced: take chroma per field."),
        (true, false) => (" field by field", "The source is progressive: take chroma from the whole frame."),
        _ if used.kernels.contains(&Kernel::Nearest) && !used.is_unknown => {
            ("", "Interpolating gives smoother colour edges.")
        }
        _ => ("", "Only colour edges differ."),
    };
    words(label, format!("{what}{fields}"), fix)
}
