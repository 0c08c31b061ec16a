//! Gives frame n of a compressed stream, the same whichever frames were read before it.
//!
//! The fast decoder goes on from where it is, or starts at the frame's entry point. If the frame then comes out damaged
//! or not at all, the fault may be the entry point's, so it is decoded again from earlier ones.

use std::sync::Arc;

use super::VideoStream;
use super::run::{DecodeRun, Fetched};
use crate::base::{Error, Result};
use crate::source::{Decoded, Decoding, Nvdec, Placement, Reader};
use crate::sys::ffmpeg::{Decoder, DecoderMode};

/// Each retry starts this many entry points before the frame's own. The last is only for a frame still missing.
const RETRIES: [usize; 3] = [0, 1, 4];

/// NVDEC garbles B-frames, global motion and data partitioning, and lacks FFmpeg's workarounds for old DivX and Xvid.
const MPEG4_FAULTS: &str = "NVDEC gets much MPEG-4 part 2 video wrong";

pub struct CompressedReader {
    stream: Arc<VideoStream>,
    decoding: Decoding,
    placement: Placement,
    fast: Option<DecodeRun>,
    /// A decoder from an earlier file waits here until the fast run starts.
    spare: Option<Decoder>,
    /// Each of [`RETRIES`] keeps a deterministic decoder while frames need it.
    retries: [Option<DecodeRun>; 3],
}

impl CompressedReader {
    pub fn new(stream: Arc<VideoStream>, decoding: Decoding) -> Result<Self> {
        let placement = Placement::new(&decoding)?;
        // The driver decodes JPEG on the default stream, and on any other hands a picture over before it is finished.
        let placement = if stream.track.codec == "mjpeg" { placement.on_default_stream() } else { placement };
        let would_use_nvdec = placement.stream().is_some() && decoding.nvdec != Nvdec::Off;
        if would_use_nvdec && stream.track.codec == "mpeg4" && stream.nvdec_refusal.set(MPEG4_FAULTS.into()).is_ok() {
            match decoding.nvdec {
                Nvdec::Required => log::warn!("{MPEG4_FAULTS}"),
                _ => log::info!("decoding in software: {MPEG4_FAULTS}"),
            }
        }
        let spares = decoding.spares.as_ref().filter(|_| would_use_nvdec && stream.nvdec_refusal.get().is_none());
        let spare = spares.and_then(|spares| spares.take(&stream.track));
        let placement = match spare.as_ref().and_then(Decoder::stream) {
            Some(tied) => placement.on_stream(tied),
            None => placement,
        };
        Ok(Self { stream, placement, decoding, fast: None, spare, retries: Default::default() })
    }

    fn fast_mode(&self) -> DecoderMode {
        let wants_nvdec = match self.decoding.nvdec {
            Nvdec::Off => false,
            Nvdec::IfAble => self.stream.nvdec_refusal.get().is_none(),
            Nvdec::Required => true,
        };
        let threads = self.decoding.threads;
        match self.placement.stream().filter(|_| wants_nvdec) {
            Some(stream) => DecoderMode::Nvdec(stream.clone()),
            None if self.decoding.is_for_coding => DecoderMode::SoftwareExporting,
            None if self.decoding.is_for_one_frame => DecoderMode::SoftwareBySlices { threads },
            None => DecoderMode::Software { threads },
        }
    }

    /// Has the fast decoder fetch `wanted`, starting no later than at `entry`.
    fn fetch_fast(&mut self, wanted: usize, entry: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Fetched>> {
        // After an error the run is in no known state, so it is only put back on success.
        let mut run =
            self.fast.take().map_or_else(|| DecodeRun::open(&self.stream, self.fast_mode(), self.spare.take()), Ok)?;
        if let Some(obstacle) = self.stream.signalling_of(wanted).nvdec_obstacle.filter(|_| run.is_nvdec()) {
            return Err(Error::Gpu(obstacle.into()));
        }
        let entry_ordinal = self.stream.index.lock().entries[entry].ordinal;
        if run.start_toward(wanted).is_none_or(|start| start > entry) || entry_ordinal > run.next_ordinal() {
            run.restart(&self.stream, entry)?;
        }
        let fetched = run.fetch(&self.stream, &self.placement, wanted, is_abandoned)?;
        self.fast = Some(run);
        Ok(fetched)
    }

    /// Has a repeatable decoder fetch `wanted`, starting exactly at `entry`.
    fn fetch_repeatably(
        &mut self,
        retry: usize,
        wanted: usize,
        entry: usize,
        is_abandoned: &dyn Fn() -> bool,
    ) -> Result<Option<Fetched>> {
        let mut run = self.retries[retry]
            .take()
            .map_or_else(|| DecodeRun::open(&self.stream, DecoderMode::SoftwareRepeatable, None), Ok)?;
        if run.start_toward(wanted) != Some(entry) {
            run.restart(&self.stream, entry)?;
        }
        let fetched = run.fetch(&self.stream, &self.placement, wanted, is_abandoned)?;
        self.retries[retry] = Some(run);
        Ok(fetched)
    }

    /// Decodes a damaged or missing frame again from earlier entry points, and returns the best result.
    fn retry(&mut self, wanted: usize, own_entry: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Fetched>> {
        // One thread is too slow for playback, and a decoder that the user asked for may not be replaced.
        let is_repeatable =
            !self.decoding.is_for_playing && !self.decoding.is_for_coding && self.decoding.nvdec != Nvdec::Required;
        let (mut best, mut tried) = (Fetched::Missing(None), None);
        for (retry, back) in RETRIES.into_iter().enumerate() {
            let entry = own_entry.saturating_sub(back);
            if tried.replace(entry) == Some(entry) || (back > 1 && !matches!(best, Fetched::Missing(_))) {
                break;
            }
            let fetched = match is_repeatable {
                true => self.fetch_repeatably(retry, wanted, entry, is_abandoned)?,
                false => self.fetch_fast(wanted, entry, is_abandoned)?,
            };
            best = match (fetched, best) {
                (fetched @ (None | Some(Fetched::Intact(_))), _) => return Ok(fetched),
                (Some(Fetched::Missing(_)), damaged @ Fetched::Damaged(_)) => damaged,
                // With more pictures behind it, a decoder conceals damage as a straight decode does.
                (Some(fetched), _) => fetched,
            };
        }
        Ok(Some(best))
    }

    fn decode(&mut self, wanted: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let entry = self.stream.index.lock().entry_for(wanted);
        match self.fetch_fast(wanted, entry, is_abandoned) {
            Ok(None) => return Ok(None),
            Ok(Some(Fetched::Intact(decoded))) => {
                if self.retries[0].as_ref().is_some_and(|run| run.start_toward(wanted) != Some(entry)) {
                    self.retries = Default::default();
                }
                return Ok(Some(decoded));
            }
            troubled => self.stream.check_length().and(troubled)?,
        };
        let mut decoded = match self.retry(wanted, entry, is_abandoned)? {
            None => None,
            Some(Fetched::Intact(decoded)) => return Ok(Some(decoded)),
            Some(Fetched::Damaged(decoded) | Fetched::Missing(Some(decoded))) => Some(decoded),
            Some(Fetched::Missing(None)) => self.placeholder_before(wanted, is_abandoned)?,
        };
        if let Some(decoded) = &mut decoded {
            decoded.frame.info.is_damaged = true;
        }
        Ok(decoded)
    }

    /// Returns a placeholder for a frame that is missing along with all later frames.
    fn placeholder_before(&mut self, missing: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let Some(earlier) = missing.checked_sub(1) else {
            let cause = "no picture in it can be decoded; it is damaged, or too large for FFmpeg";
            return Err(Error::input(&self.stream.path, cause));
        };
        // Going back a keyframe at a time bounds the work if a long tail is lost.
        let keyframe = self.stream.timeline.lock().group_of(earlier).start;
        self.decode(keyframe, is_abandoned)
    }
}

impl Drop for CompressedReader {
    fn drop(&mut self) {
        if let Some(spares) = &self.decoding.spares
            && let Some(decoder) = self.fast.take().and_then(DecodeRun::into_spare)
        {
            spares.put(&self.stream.track, decoder);
        }
    }
}

impl Reader for CompressedReader {
    fn read(&mut self, number: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let may_fall_back = self.decoding.nvdec == Nvdec::IfAble && self.placement.stream().is_some();
        match self.decode(number, is_abandoned) {
            // The device first tries with less cache and fewer decoders.
            Err(error) if error.is_gpu_memory_full() => Err(error),
            Err(Error::Gpu(reason)) if may_fall_back => {
                self.stream.nvdec_refusal.get_or_init(|| {
                    log::info!("decoding in software: {reason}");
                    reason
                });
                self.decode(number, is_abandoned)
            }
            result => result,
        }
        .map_err(|error| error.about(&self.stream.path))
    }
}
