//! Gives frame n of a compressed stream, by decoding on from where it is or from the nearest entry point.

use std::sync::Arc;

use super::Stream;
use super::feed::{Admit, Fed, Feed};
use super::picture::frame_of;
use crate::error::{Error, Result};
use crate::format::Size;
use crate::frame::Frame;
use crate::source::{Decoded, DecoderKind, Decoding, Nvdec, Placement, Reader};
use crate::sys::ffmpeg::{Engine, Picture};

pub struct CompressedReader {
    stream: Arc<Stream>,
    decoding: Decoding,
    placement: Placement,
    run: Option<Run>,
}

/// One decoder's way through the stream.
struct Run {
    feed: Feed,
    decoder: DecoderKind,
    /// The earliest frame that can still come out without a restart.
    reachable: Option<usize>,
    /// The latest frame made, with its number. It stands in for any that the decoder fails to give.
    latest: Option<(usize, Frame)>,
    nvdec_size: Option<Size>,
}

impl CompressedReader {
    pub fn new(stream: Arc<Stream>, decoding: Decoding) -> Result<Self> {
        let placement = Placement::new(&decoding)?;
        // The driver decodes JPEG on the default stream, and on any other hands a picture over before it is finished.
        let placement = if stream.track.codec == "mjpeg" { placement.on_default_stream() } else { placement };
        Ok(Self { stream, placement, decoding, run: None })
    }

    fn start_run(&self) -> Result<Run> {
        let is_wanted = match self.decoding.nvdec {
            Nvdec::Off => false,
            Nvdec::IfAble => self.stream.nvdec_refusal.get().is_none(),
            Nvdec::Required => true,
        };
        let threads = self.decoding.threads;
        let (engine, decoder) = match self.placement.stream().filter(|_| is_wanted) {
            Some(stream) => (Engine::Nvdec(stream.clone()), DecoderKind::Nvdec),
            None if self.decoding.is_for_one_frame => (Engine::SoftwareBySlices { threads }, DecoderKind::Software),
            None => (Engine::Software { threads }, DecoderKind::Software),
        };
        let feed = Feed::open(&self.stream.path, &self.stream.track, engine)?;
        log::debug!("a decoder has started: {decoder}");
        Ok(Run { feed, decoder, reachable: None, latest: None, nvdec_size: None })
    }

    fn decode(&mut self, wanted: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        // After an error the run is in no known state, so it is only put back on success.
        let decoded = self.run.take().map_or_else(|| self.start_run(), Ok).and_then(|mut run| {
            let frame = run.decode(&self.stream, &self.placement, wanted, is_abandoned)?;
            Ok((frame, run))
        });
        if !decoded.as_ref().is_ok_and(|(frame, _)| frame.as_ref().is_none_or(|frame| !frame.info.is_damaged)) {
            self.stream.check_length()?;
        }
        let (frame, run) = decoded?;
        match run.feed.nvdec_flaw() {
            Some(flaw) if self.decoding.nvdec == Nvdec::IfAble => return Err(Error::Gpu(flaw.into())),
            Some(flaw) if self.stream.nvdec_refusal.set(flaw.into()).is_ok() => log::warn!("{flaw}"),
            _ => {}
        }
        let decoder = self.run.insert(run).decoder;
        Ok(frame.map(|frame| Decoded { frame, decoder }))
    }
}

impl Reader for CompressedReader {
    fn read(&mut self, number: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let may_fall_back = self.decoding.nvdec == Nvdec::IfAble && self.placement.stream().is_some();
        match self.decode(number, is_abandoned) {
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

impl Run {
    fn decode(
        &mut self,
        stream: &Stream,
        placement: &Placement,
        wanted: usize,
        is_abandoned: &dyn Fn() -> bool,
    ) -> Result<Option<Frame>> {
        let (entry_ordinal, entry_frame) = {
            let index = stream.index.lock();
            let entry = &index.entries[index.entry_for(wanted)];
            (entry.ordinal, entry.frame)
        };
        if self.reachable.is_none_or(|reachable| wanted < reachable) || entry_ordinal > self.feed.next_ordinal() {
            self.feed.restart(&stream.index, wanted)?;
            (self.reachable, self.latest) = (Some(entry_frame), None);
        }

        while self.latest.as_ref().is_none_or(|(number, _)| *number < wanted) {
            let facts_of = |ordinal: usize| stream.index.lock().packets.get(ordinal).copied().unwrap_or_default();
            let fed = self.feed.next(|ordinal| {
                let facts = facts_of(ordinal);
                match facts.frame.map(|frame| frame as usize) {
                    _ if is_abandoned() => Admit::Pause,
                    Some(frame) if frame < wanted && facts.is_disposable => {
                        self.reachable = self.reachable.max(Some(frame + 1));
                        Admit::Skip
                    }
                    _ => Admit::Decode,
                }
            })?;
            let (facts, picture) = match fed {
                Fed::Picture { ordinal, picture } => (facts_of(ordinal), picture),
                Fed::Paused => return Ok(None),
                Fed::End => break,
            };
            self.check_size(&picture)?;
            match facts.frame.map(|frame| frame as usize) {
                Some(number) if number >= wanted => {
                    let mut frame = frame_of(picture, &stream.track.video, placement)?;
                    frame.info.is_damaged |= facts.is_damaged;
                    self.latest = Some((number, frame));
                }
                Some(number) => self.reachable = self.reachable.max(Some(number + 1)),
                None => {}
            }
        }

        self.reachable = Some(wanted);
        let (number, mut frame) = match self.latest.clone() {
            Some(latest) => latest,
            None if wanted > 0 => return self.stand_in(stream, placement, wanted - 1, is_abandoned),
            None => {
                return Err(Error::input(
                    &stream.path,
                    "no picture in it can be decoded; it is damaged, or too large for FFmpeg",
                ));
            }
        };
        frame.info.is_damaged |= number != wanted;
        Ok(Some(frame))
    }

    /// The stream ended before the frame after `earlier` came out.
    fn stand_in(
        &mut self,
        stream: &Stream,
        placement: &Placement,
        earlier: usize,
        is_abandoned: &dyn Fn() -> bool,
    ) -> Result<Option<Frame>> {
        // Going back a keyframe at a time bounds the work if a long tail is lost.
        let keyframe = stream.timeline.lock().group_of(earlier).start;
        let mut frame = self.decode(stream, placement, keyframe, is_abandoned)?;
        frame.iter_mut().for_each(|frame| frame.info.is_damaged = true);
        Ok(frame)
    }

    /// VP9 and AV1 can change size between keyframes. FFmpeg then rebuilds NVDEC, which loses its references.
    fn check_size(&mut self, picture: &Picture) -> Result<()> {
        let size = picture.surface()?.map(|surface| surface.size);
        let before = std::mem::replace(&mut self.nvdec_size, size);
        if before.is_some() && before != size && !picture.is_key() {
            return Err(Error::Gpu("NVDEC cannot follow a change of size between keyframes".into()));
        }
        Ok(())
    }
}
