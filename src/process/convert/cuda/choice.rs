//! Chooses the kernel that runs a plan.

use crate::frame::DeviceView;
use crate::media::format::{Packing, Word};
use crate::process::convert::{Conversion, View};
use crate::sys::cuda::Rows;

/// The driver compiles a whole PTX file the first time it sees it, so each holds only kernels that are used together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ptx {
    Common,
    Sited,
    Deep,
    Bytes,
    Words,
    Pixels,
    Tensor,
    RareTensor,
}

impl Ptx {
    pub fn text(self) -> &'static str {
        match self {
            Self::Common => include_str!("../../../../kernels/convert.ptx"),
            Self::Sited => include_str!("../../../../kernels/convert_sited.ptx"),
            Self::Deep => include_str!("../../../../kernels/convert_deep.ptx"),
            Self::Bytes => include_str!("../../../../kernels/convert_bytes.ptx"),
            Self::Words => include_str!("../../../../kernels/convert_words.ptx"),
            Self::Pixels => include_str!("../../../../kernels/convert_pixels.ptx"),
            Self::Tensor => include_str!("../../../../kernels/tensor.ptx"),
            Self::RareTensor => include_str!("../../../../kernels/tensor_rare.ptx"),
        }
    }
}

/// The threads in a block must equal `WARP` and `WARPS` in `strip.cuh`.
pub const BLOCK: [u32; 2] = [32, 4];
/// The widest store of any kernel writes this many bytes.
const VECTOR_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelChoice {
    pub ptx: Ptx,
    pub name: &'static str,
    /// A thread converts this many pixels across and down.
    pub tile: [u32; 2],
    /// The address and pitch of each component's plane, and then of the output, must be multiples of these.
    alignments: [usize; 4],
}

/// Lists the kernels that can run `plan`, fastest first. The last takes any address.
pub fn candidates(plan: &Conversion) -> impl Iterator<Item = KernelChoice> {
    let pixels = KernelChoice { ptx: Ptx::Pixels, name: "pixels", tile: [1, 1], alignments: [1; 4] };
    let is_usual = plan.view == View::Normal && plan.format.is_plain();
    let faster = is_usual.then(|| [yuv420(plan), Some(any_layout(plan))]).into_iter().flatten().flatten();
    faster.chain((!is_usual || plan.format.word != Word::U8).then_some(pixels))
}

pub fn choose(plan: &Conversion, source: DeviceView<'_>, to: Rows) -> KernelChoice {
    let [first, second, third] = plan.format.components.map(|component| source.plane(component.plane.into()));
    let fits = |choice: &KernelChoice| {
        let mut needs = [first, second, third, to].into_iter().zip(choice.alignments);
        needs.all(|(rows, bytes)| (rows.address as usize | rows.pitch).is_multiple_of(bytes))
    };
    candidates(plan).find(fits).expect("the last candidate takes any address")
}

fn yuv420(plan: &Conversion) -> Option<KernelChoice> {
    let format = plan.format;
    let [_, u, v] = format.components;
    let is_whole = plan.size.width().is_multiple_of(4) && plan.row_bytes().is_multiple_of(VECTOR_BYTES);
    if format.chroma_shift != [1, 1] || !is_whole || plan.down.is_split_by_field() || plan.tone.is_some() {
        return None;
    }
    let is_usual =
        plan.across.block_weights::<4>()[0] == [0.0, 1.0, 0.0] && [plan.matrix[0][1], plan.matrix[2][2]] == [0.0; 2];
    let bytes = if is_usual { Ptx::Common } else { Ptx::Sited };
    let (ptx, names) = match (format.word, u.plane == v.plane, u.offset) {
        (Word::U8, true, 0) => (bytes, ["nv12_to_3", "nv12_to_4"]),
        (Word::U8, true, _) => (Ptx::Sited, ["nv21_to_3", "nv21_to_4"]),
        (Word::U8, false, _) => (bytes, ["i420_to_3", "i420_to_4"]),
        (Word::U16Le, true, 0) => (Ptx::Deep, ["p016_to_3", "p016_to_4"]),
        (Word::U16Le, false, _) => (Ptx::Deep, ["i016_to_3", "i016_to_4"]),
        _ => return None,
    };
    let name = names.get(plan.output.bytes_per_pixel() - 3)?;
    let chroma = 2 * usize::from(u.step);
    Some(KernelChoice { ptx, name, tile: [4, 4], alignments: [4 * format.word.bytes(), chroma, chroma, VECTOR_BYTES] })
}

fn any_layout(plan: &Conversion) -> KernelChoice {
    let shift = usize::from(plan.format.chroma_shift[0]);
    let word = plan.format.word.bytes();
    let (ptx, name) = match (plan.format.word, plan.format.packing) {
        (Word::U8, _) => (Ptx::Bytes, ["bytes_1", "bytes_2", "bytes_4"][shift]),
        (Word::U16Le | Word::U16Be, _) => (Ptx::Words, ["words_1", "words_2", "words_4"][shift]),
        (_, Packing::V210) => (Ptx::Words, "v210"),
        _ => (Ptx::Words, "packed_words"),
    };
    KernelChoice { ptx, name, tile: [4, 4], alignments: [word, word, word, 1] }
}
