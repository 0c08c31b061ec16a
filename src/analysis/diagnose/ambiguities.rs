//! Finds other recipes that explain the picture equally well, and names the test pattern that would decide.

use serde::Serialize;

use super::arithmetic::Overflow;
use super::causes::Cause;
use super::chroma::FilterKernel;
use super::geometry::INDEXINGS;
use super::problem::Tally;
use super::recipe::Recipe;
use super::subset::PixelSubset;
use super::wording::matrix_name;
use crate::media::color::{Matrix, Range, Siting};
use crate::media::format::Model;

/// Another recipe explains the picture equally well if it misses at most a quarter more pixels, which may be chance.
/// The ratio is a numerator and a denominator, so that it is exact for counts of pixels.
const EQUALLY_GOOD_RATIO: (usize, usize) = (5, 4);

pub const U_FROM_V: &str = "U from V";

/// Two causes that this picture cannot tell apart.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ambiguity {
    pub cause: Cause,
    /// This text completes "This picture cannot tell ...".
    pub between: String,
    /// This built-in pattern can tell them apart.
    pub pattern: &'static str,
}

/// Returns at most one ambiguity for each cause.
pub fn ambiguities(subset: &mut PixelSubset<'_>, best: Recipe, tally: &Tally) -> Vec<Ambiguity> {
    let (numerator, denominator) = EQUALLY_GOOD_RATIO;
    let max_share = subset.score(&best).missed * (numerator as f32 / denominator as f32);
    let max_count = tally.missed * numerator / denominator;
    let mut found: Vec<Ambiguity> = Vec::new();
    for (cause, alternative, between) in alternatives(subset, best) {
        let is_open = alternative != best && found.iter().all(|known| known.cause != cause);
        if is_open
            && subset.score(&alternative).missed <= max_share
            && subset.problem.tally(&alternative).missed <= max_count
        {
            let pattern = match cause {
                Cause::Chroma | Cause::Siting => "pattern:siting",
                _ => "pattern:diagnostic",
            };
            found.push(Ambiguity { cause, between, pattern });
        }
    }
    found
}

fn alternatives(subset: &PixelSubset<'_>, best: Recipe) -> Vec<(Cause, Recipe, String)> {
    let problem = subset.problem;
    let arithmetic = best.arithmetic;
    let format = problem.source.format;
    let mut alternatives = Vec::new();
    let mut add = |cause, between: &str, change: &dyn Fn(&mut Recipe)| {
        alternatives.push((cause, best.with(change), between.to_owned()))
    };
    if arithmetic.fitted.is_none() {
        // FCC and SMPTE 240M are nearly BT.601 and BT.709, so they count as alternatives only if the source has them.
        let matrices = [problem.correct.arithmetic.matrix, Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020];
        for matrix in matrices.into_iter().filter(|_| format.model == Model::Yuv) {
            let between = format!("{} from {}", matrix_name(arithmetic.matrix), matrix_name(matrix));
            add(Cause::Matrix, &between, &|it| it.arithmetic.matrix = matrix);
        }
        let other = if arithmetic.luma.range() == Range::Limited { Range::Full } else { Range::Limited };
        add(Cause::Range, "limited range from full range", &|it| it.arithmetic.set_range(other));
        if format.model == Model::Yuv && arithmetic.matrix != Matrix::Rgb {
            let other = if arithmetic.chroma_range == Range::Limited { Range::Full } else { Range::Limited };
            add(Cause::Range, "limited-range chroma from full-range chroma", &|it| it.arithmetic.chroma_range = other);
        }
    }
    let exchange = |it: &mut Recipe| it.writing.slots.swap(0, 2);
    add(Cause::Order, "RGB order from BGR order", &exchange);
    if format.model == Model::Yuv {
        add(Cause::SwapUv, U_FROM_V, &|it| it.arithmetic.swap_uv ^= true);
        if arithmetic.swap_uv || best.writing.slots != problem.correct.writing.slots {
            add(Cause::SwapUv, "swapped U and V from swapped red and blue", &|it| {
                it.arithmetic.swap_uv ^= true;
                exchange(it);
            });
        }
    }
    if problem.source.has_chroma_planes() {
        add(Cause::ChromaPlanes, "planar chroma from interleaved chroma", &|it| it.reading.is_repacked ^= true);
    }
    add(Cause::Flip, "upright from upside down", &|it| it.geometry.flip ^= true);
    add(Cause::Indexing, "each pixel's own luma from its neighbour's", &|it| {
        it.geometry.indexing = it.geometry.indexing.or(Some(&INDEXINGS[0]))
    });
    if arithmetic.overflow == Overflow::Clip {
        add(Cause::Overflow, "clipping from overflow that wraps", &|it| it.arithmetic.overflow = Overflow::Wrap);
    }
    if format.chroma_shift != [0, 0] && !best.chroma.is_unknown {
        let is_nearest = best.chroma.kernels == [FilterKernel::Nearest; 2];
        let other = [if is_nearest { FilterKernel::Linear } else { FilterKernel::Nearest }; 2];
        add(Cause::Chroma, "repeated chroma from interpolated chroma", &|it| it.chroma.kernels = other);
        if best.chroma.kernels[0] != FilterKernel::Nearest && format.chroma_shift[0] > 0 {
            let other = if best.chroma.siting.halves()[0] == 0 { Siting::Center } else { Siting::Left };
            add(Cause::Siting, &format!("{} chroma siting from {other}", best.chroma.siting), &|it| {
                it.chroma.siting = other
            });
        }
    }
    alternatives
}
