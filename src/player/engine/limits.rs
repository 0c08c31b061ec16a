//! How many decoders a source gets, and how much memory.

use crate::base::Result;
use crate::source::{DecoderKind, Decoding, Nvdec, Source};
use crate::sys::cuda::{Context, Nvcuvid, NvdecCodec};

const MOST_DEVICE_CACHE: usize = 8 << 30;
const HOST_CACHE: usize = 1 << 30;
/// Starting a decoder costs about as much as decoding this many frames.
const SHORTEST_DECODED_RUN: usize = 16;
/// With these, copying from the page cache keeps up with the bus to the GPU.
const MOST_RAW_READERS: usize = 8;

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub decoders: Option<usize>,
    pub cache_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Decoders that may exist. One more than can work at once lets one wait ahead while another fetches behind.
    pub seats: usize,
    /// Decoders that can work at once without slowing each other.
    decoders: usize,
    /// The same, if the stream turns out to be decoded in software.
    software_decoders: usize,
    pub shortest_run: usize,
    pub cache_bytes: usize,
}

impl Limits {
    /// How many can work at once, given what made the last frame. A software decoder already uses every core.
    pub fn decoders_for(&self, decoder: Option<DecoderKind>) -> usize {
        if decoder == Some(DecoderKind::Software) { self.software_decoders } else { self.decoders }
    }
}

impl Budget {
    pub fn limits(self, source: &Source, decoding: &Decoding) -> Result<Limits> {
        let context = decoding.gpu.as_ref().map(|(context, _)| &**context);
        let is_compressed = source.track().is_some();
        let decoders = self.decoders.unwrap_or_else(|| match context {
            _ if !is_compressed => decoding.threads.min(MOST_RAW_READERS),
            Some(context) if decoding.nvdec != Nvdec::Off => nvdec_engines(context),
            _ => 1,
        });
        let cache_bytes = match (self.cache_bytes, context.filter(|_| decoding.keeps_on_device)) {
            (Some(bytes), _) => bytes,
            (None, Some(context)) => (context.free_memory()? / 4).min(MOST_DEVICE_CACHE),
            (None, None) => HOST_CACHE,
        };
        Ok(Limits {
            seats: self.decoders.unwrap_or(decoders.max(2)),
            decoders,
            software_decoders: self.decoders.unwrap_or(1),
            shortest_run: if is_compressed { SHORTEST_DECODED_RUN } else { 0 },
            cache_bytes,
        })
    }
}

fn nvdec_engines(context: &Context) -> usize {
    let ability = Nvcuvid::load().ok().and_then(|nvcuvid| nvcuvid.ability(context, NvdecCodec::H264, 1, 8));
    ability.map_or(1, |ability| ability.engines)
}
