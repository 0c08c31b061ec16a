//! Feeds a decoder from a packet cursor. After a seek, it first restores the state that earlier packets would have
//! left.

use std::path::Path;
use std::sync::Arc;

use super::bitstream::{Reset, Start};
use super::cursor::Cursor;
use super::index::{Entry, Index, Section};
use crate::base::{Result, Watched};
use crate::sys::ffmpeg::{Decoder, DecoderMode, MAX_REORDER, Packet, Picture, Received, Track};

/// A seek tries the entry points this far before the wanted one, in turn.
const SEEK_BACKOFF: [usize; 5] = [0, 1, 2, 8, 64];

/// The caller's decision about the next packet.
pub enum Admit {
    Decode,
    Skip,
    /// The packet is left for a later call.
    Pause,
}

pub enum FeedOutput {
    Picture { ordinal: usize, picture: Picture },
    Paused,
    End,
}

pub struct Feed {
    cursor: Cursor,
    index: Arc<Watched<Index>>,
    track: Track,
    mode: DecoderMode,
    pub decoder: Decoder,
    /// The lowest and highest ordinals of the packets that this decoder has received.
    seen: Option<[usize; 2]>,
    /// The entry point's start-up data, which is held until its packet is sent.
    start: Option<Start>,
    /// The section of the last packet sent since the restart.
    section: Arc<Section>,
    is_draining: bool,
    /// The decoder has been through another file, and has not been restarted since.
    is_second_hand: bool,
    /// A drained decoder must be flushed before it can go on. So after the last packet, this copy of the entry point is
    /// sent up to so many times, which brings the delayed pictures out as well.
    filler: Option<(Packet, usize)>,
    /// The pictures with this ordinal are the filler's.
    end: Option<usize>,
}

impl Feed {
    pub fn open(
        path: &Path,
        track: &Track,
        index: Arc<Watched<Index>>,
        mode: DecoderMode,
        spare: Option<Decoder>,
    ) -> Result<Self> {
        let spare = spare.filter(|_| matches!(mode, DecoderMode::Nvdec(_)));
        let origin = index.lock().origin;
        Ok(Self {
            is_second_hand: spare.is_some(),
            filler: None,
            end: None,
            decoder: spare.map_or_else(|| Decoder::open(track, mode.clone()), Ok)?,
            cursor: Cursor::open(path, track.index, origin)?,
            index,
            track: track.clone(),
            mode,
            seen: None,
            start: None,
            section: Arc::default(),
            is_draining: false,
        })
    }

    /// Returns an NVDEC decoder, if it holds no state but that of the start of its file.
    pub fn into_spare(mut self) -> Option<Decoder> {
        let is_plain = self.index.lock().share_state(0, self.seen?[1]);
        self.decoder.stream().filter(|_| is_plain)?.synchronize().ok()?;
        if self.is_draining {
            self.decoder.flush();
        }
        self.decoder.set_withholding(true);
        Some(self.decoder)
    }

    /// A flush makes FFmpeg rebuild NVDEC's H.264 decoder, which takes as long as decoding 50 frames. One software thread
    /// goes the same way, so that this is tested without a GPU.
    fn avoids_flushing(&self) -> bool {
        matches!(self.mode, DecoderMode::Nvdec(_) | DecoderMode::Software { threads: 1 })
    }

    pub fn next_ordinal(&self) -> usize {
        self.cursor.next_ordinal()
    }

    /// Restarts decoding at the entry point `index.entries[entry]`.
    pub fn restart(&mut self, entry: usize) -> Result<()> {
        let index = self.index.lock();
        let candidates: Vec<Entry> =
            SEEK_BACKOFF.iter().filter_map(|&back| Some(index.entries[entry.checked_sub(back)?].clone())).collect();
        let Entry { ordinal, ref start, .. } = candidates[0];
        let reset = match self.seen {
            None if self.is_second_hand => {
                Some(if index.share_state(0, ordinal) { start.reset } else { Reset::NewDecoder })
            }
            None => None,
            Some([first, last]) if !index.share_state(first.min(ordinal), last.max(ordinal)) => Some(Reset::NewDecoder),
            // Error concealment reads the decoder's old buffers, which a flush does not clear.
            Some(_) if matches!(self.mode, DecoderMode::SoftwareRepeatable) => Some(Reset::NewDecoder),
            Some(_) => Some(start.reset),
        };
        drop(index);

        self.cursor.seek(&candidates[0], &candidates)?;
        match reset {
            None => {}
            Some(Reset::Nothing) if self.avoids_flushing() && !self.is_draining => self.decoder.discard_output(),
            Some(Reset::Nothing | Reset::Flush) => self.decoder.flush(),
            Some(Reset::NewDecoder) => {
                self.decoder = Decoder::open(&self.track, self.mode.clone())?;
                self.seen = None;
            }
        }
        // At the start of the stream, the decoder must drop exactly the pictures that a sequential decode drops.
        if ordinal > 0 {
            self.decoder.set_withholding(false);
        }
        self.start = Some(start.clone());
        self.section = Arc::default();
        self.is_draining = false;
        self.is_second_hand = false;
        self.filler = None;
        self.end = None;
        Ok(())
    }

    /// Decodes until the decoder outputs a picture. `admit` is called with the ordinal of each packet.
    pub fn next(&mut self, mut admit: impl FnMut(usize) -> Admit) -> Result<FeedOutput> {
        loop {
            match self.decoder.receive()? {
                Received::Picture(ordinal, _) if Some(ordinal) == self.end => self.filler = None,
                Received::Picture(ordinal, picture) => return Ok(FeedOutput::Picture { ordinal, picture }),
                Received::Finished => return Ok(FeedOutput::End),
                Received::NeedsPacket if self.is_draining => return Ok(FeedOutput::End),
                Received::NeedsPacket => match admit(self.next_ordinal()) {
                    Admit::Decode => self.send_next()?,
                    Admit::Skip => drop(self.cursor.read()?),
                    Admit::Pause => return Ok(FeedOutput::Paused),
                },
            }
        }
    }

    fn send_next(&mut self) -> Result<()> {
        let ordinal = self.next_ordinal();
        let Some(mut packet) = self.cursor.read()? else {
            let is_unchanged = self.seen.is_some_and(|[first, last]| self.index.lock().share_state(first, last));
            if let Some((packet, left @ 1..)) = self.filler.as_mut().filter(|_| is_unchanged) {
                *left -= 1;
                self.end = Some(ordinal);
                return self.decoder.send(packet.share(), ordinal);
            }
            self.is_draining = true;
            return self.decoder.finish();
        };
        let [first, last] = self.seen.unwrap_or([ordinal; 2]);
        self.seen = Some([first.min(ordinal), last.max(ordinal)]);
        // After a seek, the demuxer's side data can be missing or stale, so it is replaced with what the scan recorded.
        if let Some(section) = self.index.lock().section_of(ordinal) {
            section.attach(&mut packet, &self.section);
            self.section = section.clone();
        }
        match self.start.take() {
            Some(start) => {
                let with_headers = || packet.with_prefix(start.headers.as_deref().unwrap_or_default());
                self.filler =
                    (start.is_repeatable && self.avoids_flushing()).then(|| (with_headers(), MAX_REORDER + 1));
                send_entry(&mut self.decoder, &start, packet, ordinal)
            }
            None => self.decoder.send(packet, ordinal),
        }
    }
}

fn send_entry(decoder: &mut Decoder, start: &Start, packet: Packet, ordinal: usize) -> Result<()> {
    if let Some(primer) = &start.primer {
        decoder.send(Packet::from_bytes(primer), ordinal)?;
        while let Received::Picture(..) = decoder.receive()? {}
        decoder.discard_output();
    }
    match &start.headers {
        Some(headers) => decoder.send(packet.with_prefix(headers), ordinal),
        None => decoder.send(packet, ordinal),
    }
}

/// Decodes one packet with a new decoder. Returns the picture and whether it is damaged.
pub fn decode_alone(track: &Track, start: &Start, packet: Packet) -> Result<Option<(Picture, bool)>> {
    let mut decoder = Decoder::open(track, DecoderMode::Software { threads: 1 })?;
    send_entry(&mut decoder, start, packet, 0)?;
    let mut output = decoder.receive()?;
    if let Received::NeedsPacket = output {
        decoder.finish()?;
        output = decoder.receive()?;
    }
    let Received::Picture(_, picture) = output else { return Ok(None) };
    let is_damaged = picture.is_damaged() || !decoder.take_complaints().is_empty();
    Ok(Some((picture, is_damaged)))
}
