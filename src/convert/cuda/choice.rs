//! Which kernel runs a plan.

use crate::convert::Conversion;
use crate::format::{Packing, Word};
use crate::frame::DeviceView;
use crate::sys::cuda::Rows;

/// The driver compiles a whole PTX file the first time it sees it, so each holds only kernels that are used together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ptx {
    Bytes,
    Words,
    Pixels,
}

impl Ptx {
    pub fn text(self) -> &'static str {
        match self {
            Self::Bytes => include_str!("../../../kernels/convert_bytes.ptx"),
            Self::Words => include_str!("../../../kernels/convert_words.ptx"),
            Self::Pixels => include_str!("../../../kernels/convert_pixels.ptx"),
        }
    }
}

/// Threads in a block: `WARP` and `WARPS` in `strip.cuh`.
pub const BLOCK: [u32; 2] = [32, 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub ptx: Ptx,
    pub name: &'static str,
    /// Pixels that a thread converts, across and down.
    pub tile: [u32; 2],
}

const PIXELS: Choice = Choice { ptx: Ptx::Pixels, name: "pixels", tile: [1, 1] };

/// The kernels that can run `plan`, fastest first. The last takes any address.
pub fn candidates(plan: &Conversion) -> impl Iterator<Item = Choice> {
    [any_layout(plan), PIXELS].into_iter()
}

pub fn choose(plan: &Conversion, source: DeviceView<'_>, _to: Rows) -> Choice {
    let word = plan.format.word.bytes();
    if (0..3).all(|index| is_aligned(source.plane(plan.format.plane_of(index)), word)) {
        any_layout(plan)
    } else {
        PIXELS
    }
}

fn is_aligned(rows: Rows, bytes: usize) -> bool {
    (rows.address as usize | rows.pitch).is_multiple_of(bytes)
}

fn any_layout(plan: &Conversion) -> Choice {
    let shift = usize::from(plan.format.chroma_shift[0]);
    let (ptx, name) = match (plan.format.word, plan.format.packing) {
        (Word::U8, _) => (Ptx::Bytes, ["bytes_1", "bytes_2", "bytes_4"][shift]),
        (Word::U16Le | Word::U16Be, _) => (Ptx::Words, ["words_1", "words_2", "words_4"][shift]),
        (Word::U32Le, Packing::Regular) => (Ptx::Words, "packed_words"),
        (Word::U32Le, Packing::V210) => (Ptx::Words, "v210"),
    };
    Choice { ptx, name, tile: [4, 1] }
}
