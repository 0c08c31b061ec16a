//! How many decoders an input gets, and how much memory for its frames.

use super::Choices;
use crate::source::DecoderKind;
use crate::sys::cuda::nvdec_decoder_bytes;

const HOST_CACHE: usize = 1 << 30;
const LARGEST_CACHE_FOR_PLAYING: usize = 8 << 30;
/// Frames leave in order, so seven engines on 4K need room for eight GOPs of about 60 frames.
const LARGEST_CACHE_FOR_READING: usize = 16 << 30;
/// On a small card the cache gets up to this many frames before there is a second decoder. Reverse play decodes a GOP
/// again for each half of the cache, so it needs the frames more.
const FRAMES_BEFORE_DECODERS: usize = 64;
/// GPU memory is left for this many frames outside the cache, such as those being converted or measured.
const SPARE_FRAMES: usize = 4;
const SPARE_BYTES: usize = 32 << 20;
/// Starting a decoder costs about as much as decoding this many frames.
const SHORTEST_DECODED_RUN: usize = 16;
/// With these, copying from the page cache keeps up with the bus to the GPU.
const MOST_RAW_READERS: usize = 8;
/// A picture, its two neighbours and the next to come are the least that playing needs, whatever the budget.
const FEWEST_FRAMES: usize = 4;
/// Planning a request takes time for each frame in it, which would outweigh decoding if frames are tiny.
const MOST_FRAMES: usize = 4096;
/// Each step of shedding halves the cache and the decoders. This one leaves the least that works.
pub const LAST_SHEDDING_STEP: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How many frames the cache holds.
    pub frames: usize,
    /// How many decoders can work at once without slowing each other.
    pub parallel_decoders: usize,
    /// How many decoders may exist. The player has two at least, so that one waits ahead while another fetches behind.
    pub decoders: usize,
    /// The fewest frames that are worth starting another decoder for.
    pub shortest_run: usize,
}

impl Limits {
    /// These hold until a first frame has shown its size, and what decodes it.
    pub const AT_FIRST: Self =
        Self { frames: FEWEST_FRAMES, parallel_decoders: 1, decoders: 1, shortest_run: SHORTEST_DECODED_RUN };
}

/// What one input asks of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    pub decoder: DecoderKind,
    pub frame_bytes: usize,
    pub is_for_playing: bool,
    /// How many inputs share the machine.
    pub inputs: usize,
}

/// An input's limits are worked out from these resources of the machine.
#[derive(Clone, Copy, Debug)]
pub struct Supply {
    pub threads: usize,
    pub nvdec_engines: usize,
    /// The GPU's free memory while the input's first decoder runs, if its frames are kept there.
    pub free_gpu_bytes: Option<usize>,
    pub shedding_step: u32,
}

pub fn limits(choices: &Choices, demand: Demand, supply: Supply) -> Limits {
    let Demand { decoder, frame_bytes, is_for_playing, inputs } = demand;
    let parallel = choices.decoders.unwrap_or(match decoder {
        DecoderKind::Nvdec if is_for_playing => supply.nvdec_engines,
        DecoderKind::Nvdec => supply.nvdec_engines.div_ceil(inputs),
        // A software decoder already uses every core.
        DecoderKind::Software => 1,
        DecoderKind::Raw => supply.threads.min(MOST_RAW_READERS),
    });
    let mut decoders = choices.decoders.unwrap_or(parallel.max(if is_for_playing { 2 } else { 1 }));
    let mut cache_bytes = choices.cache_bytes.unwrap_or(HOST_CACHE);
    if let Some(free) = supply.free_gpu_bytes {
        let share = (free / inputs).saturating_sub(SPARE_FRAMES * frame_bytes + SPARE_BYTES);
        let largest = if is_for_playing { LARGEST_CACHE_FOR_PLAYING } else { LARGEST_CACHE_FOR_READING };
        let usual = (free / 4).max(FRAMES_BEFORE_DECODERS * frame_bytes).min(largest).min(share);
        cache_bytes = choices.cache_bytes.unwrap_or(usual);
        if decoder == DecoderKind::Nvdec && choices.decoders.is_none() {
            decoders = decoders.min(1 + share.saturating_sub(cache_bytes) / nvdec_decoder_bytes(frame_bytes));
        }
    }
    let shed =
        |amount: usize| if supply.shedding_step < LAST_SHEDDING_STEP { amount >> supply.shedding_step } else { 0 };
    let decoders = shed(decoders).max(1);
    Limits {
        frames: shed((cache_bytes / frame_bytes).min(MOST_FRAMES)).max(FEWEST_FRAMES),
        parallel_decoders: parallel.min(decoders),
        decoders,
        shortest_run: if decoder == DecoderKind::Raw { 0 } else { SHORTEST_DECODED_RUN },
    }
}
