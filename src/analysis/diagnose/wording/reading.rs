//! Describes how their code reads samples: strides, sample faults and chroma filters.

use super::{Words, words};
use crate::analysis::diagnose::chroma::FilterKernel;
use crate::analysis::diagnose::memory::PairIndex;
use crate::analysis::diagnose::problem::Problem;
use crate::analysis::diagnose::recipe::Recipe;
use crate::analysis::diagnose::sample_fault::SampleFault;

pub fn stride(problem: &Problem, best: &Recipe) -> Words {
    let source = &problem.source;
    let word = source.format.word.bytes();
    let (used, real) = (source.layouts(best.reading), source.layouts(best.reading.with_real_strides()));
    let mut parts = Vec::new();
    for (index, name) in
        ["the source", "chroma"].into_iter().enumerate().take(1 + usize::from(source.has_chroma_planes()))
    {
        if used[index].pitch != real[index].pitch {
            let (used, real) = (used[index].pitch * word, real[index].pitch * word);
            parts.push(format!("reads {name} with a stride of {used} bytes instead of {real}"));
        }
    }
    let [used_start, real_start] = [used, real].map(|layouts| layouts[1].start.min(layouts[2].start) * word);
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

pub fn chroma_planes(problem: &Problem, _: &Recipe) -> Words {
    let format = problem.source.format;
    if problem.source.is_packed_422() {
        words(
            "luma and chroma exchanged",
            "takes luma for chroma and chroma for luma (as UYVY for YUYV), so it is green and purple",
            format!("Check which sample comes first: the source is {format}."),
        )
    } else if problem.source.has_chroma_pairs() {
        words(
            "interleaved chroma read as planar",
            "reads interleaved chroma as planar (as I420 for NV12), so colours are striped and misplaced",
            format!("Read U and V as pairs from one plane: the source is {format}."),
        )
    } else {
        words(
            "planar chroma read as interleaved",
            "reads planar chroma as interleaved (as NV12 for I420), so colours are misplaced",
            format!("Read U and V from two separate planes: the source is {format}."),
        )
    }
}

pub fn chroma_pairs(_: &Problem, best: &Recipe) -> Words {
    if best.reading.pair_index == PairIndex::Column {
        words(
            "chroma pairs split",
            "takes U and V from two different pairs in odd columns, so colours are finely striped",
            "Start each pair at an even sample: uv[x & ~1], not uv[x].",
        )
    } else {
        words(
            "chroma pairs overlap",
            "steps through interleaved chroma by one sample, not by a pair, so colours are striped and stretched",
            "Start each pair at an even sample: uv[x & ~1], not uv[x / 2].",
        )
    }
}

pub fn swap_uv(problem: &Problem, _: &Recipe) -> Words {
    words(
        "U and V swapped",
        "swaps U and V, so reds turn blue and blues orange",
        format!("Exchange them, and check which comes first in {}.", problem.source.format),
    )
}

pub fn siting(problem: &Problem, best: &Recipe) -> Words {
    let [used, stated] = [best, &problem.correct].map(|recipe| recipe.chroma.siting);
    words(
        format!("{used} chroma siting"),
        format!("takes the chroma siting to be {used} where the source's is {stated}"),
        "Colour edges move by a fraction of a pixel.",
    )
}

pub fn sample_fault(problem: &Problem, best: &Recipe) -> Words {
    let (format, depth) = (problem.source.format, problem.depths.source);
    let zero = 1u32 << (depth - 1);
    let spare = 16 - depth;
    let subtract = format!("Read U and V as unsigned, and subtract {zero} in a wider, signed type.");
    let scale = format!("The samples have {depth} bits: use the formula below.");
    match best.reading.sample_fault.expect("it is the cause") {
        SampleFault::ChromaIgnored => {
            words("chroma ignored", "ignores chroma, so it is grey", "Add the terms of U and V.")
        }
        SampleFault::ChromaUncentred => {
            words("chroma not centred", format!("does not subtract {zero} from U and V, so it is magenta"), subtract)
        }
        SampleFault::ChromaCentredOnHalf => words(
            "chroma centred on 0.5",
            format!("takes chroma's zero to be {}.5 instead of {zero}, so greys are faintly magenta", zero - 1),
            format!("Subtract {zero}/{} from normalised U and V, not 0.5.", format.max_sample()),
        ),
        SampleFault::ChromaCentredLow => words(
            format!("chroma centred on {}", zero - 1),
            format!("takes chroma's zero to be {} instead of {zero}, so greys are faintly magenta", zero - 1),
            format!("Subtract {zero}."),
        ),
        SampleFault::ChromaWrapped => words(
            "chroma wraps",
            format!("subtracts {zero} from U and V in an unsigned type, so those below it wrap around"),
            subtract,
        ),
        SampleFault::LumaWrapped => words(
            "luma wraps",
            "subtracts the black level from Y in an unsigned type, so pixels below black wrap around to white",
            "Subtract it in a signed type or a float.",
        ),
        SampleFault::ChromaSigned => {
            words("signed chroma", format!("reads U and V as signed instead of subtracting {zero}"), subtract)
        }
        SampleFault::SignedBytes => words(
            "signed samples",
            "reads the samples as signed bytes, so those from 128 up turn negative",
            "Read them as unsigned: uint8_t, or b & 0xff in Java.",
        ),
        SampleFault::Unscaled => {
            words("8-bit formula", "puts deep samples into the 8-bit formula, so it is blown out", scale)
        }
        SampleFault::LowByte => words("low byte only", "keeps only the low byte of each sample, so levels wrap", scale),
        SampleFault::Misaligned if format.components[0].shift > 0 => words(
            "samples not shifted",
            "takes the samples to be in the low bits of their words, so it is blown out",
            format!("Shift them down by {spare}: {format} keeps them in the high bits."),
        ),
        SampleFault::Misaligned => words(
            "samples shifted",
            "takes the samples to be in the high bits of their words, so it is nearly flat green",
            format!("Do not shift them down by {spare}: {format} keeps them in the low bits."),
        ),
        SampleFault::ByteSwapped => words(
            "bytes swapped",
            "reads each sample's two bytes in the wrong order",
            format!("The source is {format}."),
        ),
    }
}

pub fn chroma(problem: &Problem, best: &Recipe) -> Words {
    let (used, correct) = (best.chroma, problem.correct.chroma);
    let (label, what) = match used.kernels {
        _ if used.is_unknown => {
            ("another chroma filter", "blends neighbouring chroma samples in a way of its own".into())
        }
        kernels if kernels == correct.kernels => ("chroma rows", "upsamples chroma".into()),
        [FilterKernel::Nearest, FilterKernel::Nearest] => ("nearest chroma", "repeats chroma samples".into()),
        [FilterKernel::Nearest, down] => {
            ("mixed chroma", format!("repeats chroma samples across and is {} down", down.name()))
        }
        [across, FilterKernel::Nearest] => {
            ("mixed chroma", format!("repeats chroma samples down and is {} across", across.name()))
        }
        [kernel, _] => (
            if kernel == FilterKernel::Linear { "bilinear chroma" } else { "sharper chroma" },
            format!("interpolates chroma with a {} filter", kernel.name()),
        ),
    };
    let (fields, fix) = match (used.is_by_field, correct.is_by_field) {
        (false, true) => (" without keeping the two fields apart", "The source is interlaced: take chroma per field."),
        (true, false) => (" field by field", "The source is progressive: take chroma from the whole frame."),
        _ if used.kernels.contains(&FilterKernel::Nearest) && !used.is_unknown => {
            ("", "Interpolating gives smoother colour edges.")
        }
        _ => ("", "Only colour edges differ."),
    };
    words(label, format!("{what}{fields}"), fix)
}
