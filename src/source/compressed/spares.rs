//! NVDEC decoders that have finished one file and can go on with the next. Making one takes longer than a short clip.

use std::sync::Arc;

use crate::base::Watched;
use crate::sys::cuda::nvdec_decoder_bytes;
use crate::sys::ffmpeg::{Decoder, Track};

/// At an entry point, these codecs' decoders are given all the state that they need.
const CODECS: [&str; 3] = ["h264", "hevc", "vp9"];
/// Beyond about this much GPU memory, the decoders that have waited longest are freed.
const MOST_BYTES: usize = 2 << 30;

/// They all belong to one context. Clones share them.
#[derive(Clone, Default)]
pub struct SpareDecoders(Arc<Watched<Vec<(Track, Decoder)>>>);

impl SpareDecoders {
    /// FFmpeg sizes NVDEC's surfaces for the first parameter sets that it sees, so those must be the same.
    pub(super) fn take(&self, track: &Track) -> Option<Decoder> {
        let mut spares = self.0.lock();
        let is_alike = |old: &Track| {
            (&old.codec, old.video.sides, old.extradata()) == (&track.codec, track.video.sides, track.extradata())
        };
        let index = spares.iter().rposition(|(old, _)| is_alike(old))?;
        Some(spares.remove(index).1)
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub(super) fn put(&self, track: &Track, decoder: Decoder) {
        if !CODECS.contains(&&*track.codec) {
            return;
        }
        let bytes = |(track, _): &(Track, Decoder)| {
            nvdec_decoder_bytes(2 * track.video.sides.map(|side| side as usize).iter().product::<usize>())
        };
        let (mut spares, mut freed) = (self.0.lock(), Vec::new());
        spares.push((track.clone(), decoder));
        while spares.iter().map(bytes).sum::<usize>() > MOST_BYTES {
            freed.push(spares.remove(0));
        }
        // Freeing is slow, so others do not wait for it.
        drop(spares);
    }
}
