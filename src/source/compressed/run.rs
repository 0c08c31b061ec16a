//! One decoder's forward pass through the stream from an entry point.

use std::collections::BTreeMap;

use super::VideoStream;
use super::damage::Damage;
use super::feed::{Admit, Feed, FeedOutput};
use super::index::Index;
use super::picture::frame_of;
use crate::base::{Error, Result};
use crate::media::format::Size;
use crate::source::{Decoded, DecoderKind, Placement};
use crate::sys::ffmpeg::{Complaint, Decoder, DecoderMode, MAX_REORDER, Picture};

/// The result of decoding the requested frame.
#[derive(Clone)]
pub enum Fetched {
    Intact(Decoded),
    Damaged(Decoded),
    /// The decoder output no picture for the frame. This holds the next picture, unless the stream ended first.
    Missing(Option<Decoded>),
}

pub struct DecodeRun {
    feed: Feed,
    /// The index in `Index::entries` of the entry point at which the run began.
    start: Option<usize>,
    /// The earliest frame that can still be returned without a restart.
    reachable: usize,
    /// The frame that the decoder should output next.
    expected: usize,
    /// Decoded pictures that may still be requested, keyed by packet ordinal.
    ready: BTreeMap<usize, Decoded>,
    damage: Damage,
    nvdec_size: Option<Size>,
}

impl DecodeRun {
    pub fn open(stream: &VideoStream, mode: DecoderMode, spare: Option<Decoder>) -> Result<Self> {
        let is_reused = spare.is_some() && matches!(mode, DecoderMode::Nvdec(_));
        let feed = Feed::open(&stream.path, &stream.track, stream.index.clone(), mode, spare)?;
        let run = Self {
            feed,
            start: None,
            reachable: 0,
            expected: 0,
            ready: BTreeMap::new(),
            damage: Damage::default(),
            nvdec_size: None,
        };
        log::debug!("a decoder has {}: {}", if is_reused { "been reused" } else { "started" }, run.decoder());
        Ok(run)
    }

    pub fn into_spare(self) -> Option<Decoder> {
        self.feed.into_spare()
    }

    pub fn is_nvdec(&self) -> bool {
        self.feed.decoder.is_nvdec()
    }

    fn decoder(&self) -> DecoderKind {
        if self.is_nvdec() { DecoderKind::Nvdec } else { DecoderKind::Software }
    }

    /// Returns the run's entry point, if the run can reach `frame` without a restart.
    pub fn start_toward(&self, frame: usize) -> Option<usize> {
        self.start.filter(|_| self.reachable <= frame)
    }

    pub fn next_ordinal(&self) -> usize {
        self.feed.next_ordinal()
    }

    pub fn restart(&mut self, stream: &VideoStream, entry: usize) -> Result<()> {
        self.feed.restart(entry)?;
        let first_frame = stream.index.lock().entries[entry].frame;
        self.start = Some(entry);
        self.reachable = first_frame;
        self.expected = first_frame;
        self.ready.clear();
        self.damage = Damage::default();
        Ok(())
    }

    /// Decodes forward to frame `wanted`. Returns `None` as soon as `is_abandoned` returns true.
    pub fn fetch(
        &mut self,
        stream: &VideoStream,
        placement: &Placement,
        wanted: usize,
        is_abandoned: &dyn Fn() -> bool,
    ) -> Result<Option<Fetched>> {
        let own = stream.index.lock().ordinal_of(wanted);
        for (ordinal, decoded) in std::mem::take(&mut self.ready) {
            if self.keeps(&stream.index.lock(), ordinal, wanted) {
                self.ready.insert(ordinal, decoded);
            }
        }
        // After a seek, a broken stream's pictures can be output in another order than during the scan.
        while !self.ready.contains_key(&own) && self.ready.len() <= MAX_REORDER {
            let fed = self.feed.next(|ordinal| {
                let facts = stream.index.lock().facts_of(ordinal);
                match facts.frame.map(|frame| frame as usize) {
                    _ if is_abandoned() => Admit::Pause,
                    Some(frame) if frame < wanted && facts.is_disposable => {
                        self.reachable = self.reachable.max(frame + 1);
                        Admit::Skip
                    }
                    _ => Admit::Decode,
                }
            })?;
            let (ordinal, picture) = match fed {
                FeedOutput::Picture { ordinal, picture } => (ordinal, picture),
                FeedOutput::Paused => return Ok(None),
                FeedOutput::End => break,
            };
            self.check_size(&picture)?;
            let index = stream.index.lock();
            self.note_damage(&index, ordinal, &picture);
            if self.keeps(&index, ordinal, wanted) {
                let signalling = index.section_of(ordinal).map(|section| section.signalling).unwrap_or_default();
                drop(index);
                let coding = picture.coding();
                let frame = frame_of(picture, stream, &signalling, placement)?;
                self.ready.insert(ordinal, Decoded { frame, decoder: self.decoder(), coding });
            }
        }

        self.reachable = wanted;
        let index = stream.index.lock();
        let following =
            self.ready.iter().min_by_key(|&(&ordinal, _)| index.facts_of(ordinal).frame.unwrap_or(u32::MAX));
        Ok(Some(match self.ready.get(&own).cloned() {
            Some(decoded) if index.is_damaged(wanted, &self.damage) => Fetched::Damaged(decoded),
            Some(decoded) => Fetched::Intact(decoded),
            None => Fetched::Missing(following.map(|(_, decoded)| decoded.clone())),
        }))
    }

    /// Whether a packet's picture is frame `wanted` or may be a later frame. An earlier frame becomes unreachable.
    fn keeps(&mut self, index: &Index, ordinal: usize, wanted: usize) -> bool {
        let facts = index.facts_of(ordinal);
        match facts.frame.map(|frame| frame as usize) {
            Some(frame) if frame < wanted => {
                self.reachable = self.reachable.max(frame + 1);
                false
            }
            Some(_) => true,
            // The scan may not have numbered this packet yet.
            None => ordinal > index.ordinal_of(wanted) && index.section_of(ordinal).is_some() && !facts.is_leading,
        }
    }

    /// Records the damage that the decoder has reported. Call it for each output picture.
    fn note_damage(&mut self, index: &Index, ordinal: usize, picture: &Picture) {
        let allows_gaps = |at| index.section_of(at).is_some_and(|section| section.signalling.allows_frame_num_gaps);
        for (at, complaint) in self.feed.decoder.take_complaints() {
            match complaint {
                Complaint::Damaged => {
                    self.damage.packets.insert(at);
                }
                Complaint::FrameNumGap if !allows_gaps(at) => {
                    self.damage.gaps.insert(at);
                }
                Complaint::FrameNumGap => {}
            }
        }
        if picture.is_damaged() {
            self.damage.packets.insert(ordinal);
        }
        if let Some(frame) = index.facts_of(ordinal).frame.map(|frame| frame as usize) {
            // Some decoders reject a packet without logging, and frame threads do not report which packet it was.
            let passed_over = (self.expected..frame).map(|lost| index.ordinal_of(lost));
            self.damage.packets.extend(passed_over.filter(|&lost| !index.facts_of(lost).is_disposable));
            self.expected = self.expected.max(frame + 1);
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::DeviceFrames;
    use crate::source::Decoding;
    use crate::sys::cuda::{stall, test_stream};
    use crate::sys::programs::{ffmpeg, output_of};

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_that_is_busy_does_not_run_nvdec_out_of_surfaces() {
        let folder = tempfile::tempdir().unwrap();
        let gpu = Some((test_stream().context().clone(), DeviceFrames::default()));
        let decoding = Decoding { gpu, keeps_on_device: true, ..Decoding::on_cpu(1) };
        for encoder in ["mpeg2video -bf 2", "libx264 -bf 0 -refs 1", "libx264", "libx265", "libvpx-vp9"] {
            let (path, frames) = (folder.path().join("clip.mkv"), 50);
            let options = format!("-f lavfi -i testsrc2=s=192x160 -frames:v {frames} -c:v {encoder}");
            output_of(ffmpeg().args(options.split(' ')).arg(&path));
            let (video, _scan) = VideoStream::open(&path, None).unwrap();
            drop(video.timeline.wait_until(|timeline| timeline.is_complete()));

            let placement = Placement::new(&decoding).unwrap();
            let stream = placement.stream().unwrap();
            let mut run = DecodeRun::open(&video, DecoderMode::Nvdec(stream.clone()), None).unwrap();
            run.restart(&video, 0).unwrap();
            for frame in 0..frames {
                let fetched = run.fetch(&video, &placement, frame, &|| false);
                let fetched = fetched.unwrap_or_else(|error| panic!("{encoder}, frame {frame}: {error}"));
                assert!(matches!(fetched, Some(Fetched::Intact(_))), "{encoder}, frame {frame}");
                if frame == 0 {
                    stall(stream);
                }
            }
        }
    }
}
