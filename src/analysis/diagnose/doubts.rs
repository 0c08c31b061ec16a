//! What the picture cannot tell: other recipes that explain it just as well, and the pattern that would decide.

use serde::Serialize;

use super::arithmetic::{Luma, Overflow};
use super::case::{Sample, Tally};
use super::chroma::Kernel;
use super::recipe::{Cause, Recipe};
use super::wording::matrix_name;
use crate::media::color::{Matrix, Range, Siting};
use crate::media::format::Model;

/// Two causes that this picture cannot tell apart.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Doubt {
    pub cause: Cause,
    /// Completes "This picture cannot tell ...".
    pub between: String,
    /// A built-in pattern that can.
    pub pattern: &'static str,
}

/// At most one doubt for each cause.
pub fn doubts(sample: &mut Sample<'_>, best: Recipe, tally: &Tally) -> Vec<Doubt> {
    let (case, missed) = (sample.case, sample.score(&best).missed);
    let mut found: Vec<Doubt> = Vec::new();
    for (cause, rival, between) in rivals(sample, best) {
        let is_open = rival != best && found.iter().all(|doubt| doubt.cause != cause);
        if is_open && sample.score(&rival).missed <= missed * 1.25 && case.tally(&rival).missed <= tally.missed * 5 / 4
        {
            let pattern = match cause {
                Cause::Chroma | Cause::Siting => "pattern:siting",
                _ => "pattern:diagnostic",
            };
            found.push(Doubt { cause, between, pattern });
        }
    }
    found
}

fn rivals(sample: &Sample<'_>, best: Recipe) -> Vec<(Cause, Recipe, String)> {
    let (case, steps) = (sample.case, best.arithmetic);
    let (format, right) = (case.source.format, case.right.arithmetic);
    let mut rivals = Vec::new();
    let mut add = |cause, between: &str, change: &dyn Fn(&mut Recipe)| {
        rivals.push((cause, best.with(change), between.to_owned()))
    };
    if steps.fitted.is_none() {
        // FCC and SMPTE 240M are all but BT.601 and BT.709, so they are no rivals unless the source has them.
        let matrices = [right.matrix, Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020];
        for matrix in matrices.into_iter().filter(|_| format.model == Model::Yuv) {
            let between = format!("{} from {}", matrix_name(steps.matrix), matrix_name(matrix));
            add(Cause::Matrix, &between, &|it| it.arithmetic.matrix = matrix);
        }
        let other = if steps.luma.range() == Range::Limited { Range::Full } else { Range::Limited };
        add(Cause::Range, "limited range from full range", &|it| {
            (it.arithmetic.luma, it.arithmetic.chroma_range) = (Luma::of(other), other);
        });
        if format.model == Model::Yuv && steps.matrix != Matrix::Rgb {
            let other = if steps.chroma_range == Range::Limited { Range::Full } else { Range::Limited };
            add(Cause::Range, "limited-range chroma from full-range chroma", &|it| it.arithmetic.chroma_range = other);
        }
    }
    let exchange = |it: &mut Recipe| it.writing.slots.swap(0, 2);
    add(Cause::Order, "RGB order from BGR order", &exchange);
    if format.model == Model::Yuv {
        add(Cause::SwapUv, "U from V", &|it| it.arithmetic.swap_uv ^= true);
        if steps.swap_uv || best.writing.slots != case.right.writing.slots {
            add(Cause::SwapUv, "swapped U and V from swapped red and blue", &|it| {
                it.arithmetic.swap_uv ^= true;
                exchange(it);
            });
        }
    }
    if case.source.has_chroma_planes() {
        add(Cause::ChromaPlanes, "planar chroma from interleaved chroma", &|it| it.reading.is_repacked ^= true);
    }
    add(Cause::Flip, "upright from upside down", &|it| it.flip ^= true);
    if steps.overflow == Overflow::Clip {
        add(Cause::Overflow, "clipping from overflow that wraps", &|it| it.arithmetic.overflow = Overflow::Wrap);
    }
    if format.chroma_shift != [0, 0] && !best.chroma.is_unknown {
        let is_nearest = best.chroma.kernels == [Kernel::Nearest; 2];
        let other = [if is_nearest { Kernel::Linear } else { Kernel::Nearest }; 2];
        add(Cause::Chroma, "repeated chroma from interpolated chroma", &|it| it.chroma.kernels = other);
        if best.chroma.kernels[0] != Kernel::Nearest && format.chroma_shift[0] > 0 {
            let other = if best.chroma.siting.halves()[0] == 0 { Siting::Center } else { Siting::Left };
            add(Cause::Siting, &format!("{} chroma siting from {other}", best.chroma.siting), &|it| {
                it.chroma.siting = other
            });
        }
    }
    rivals
}
