//! A decoder fed from a cursor. Each picture comes out with the ordinal of its packet.

use std::path::Path;
use std::sync::Arc;

use super::cursor::Cursor;
use super::index::{Entry, Index};
use crate::error::Result;
use crate::sys::ffmpeg::{Decoder, Engine, Output, Picture, Track};
use crate::watched::Watched;

/// A label holds the ordinal below this bit, and above it the number of restarts, which tells stale pictures apart.
const RESTART_BIT: u32 = 36;

/// What to do with the next packet.
pub enum Admit {
    Decode,
    Skip,
    /// Leave it for a later call.
    Pause,
}

pub enum Fed {
    Picture { ordinal: usize, picture: Picture },
    Paused,
    End,
}

pub struct Feed {
    cursor: Cursor,
    track: Track,
    engine: Engine,
    decoder: Decoder,
    restarts: i64,
    headers: Option<Arc<[u8]>>,
    is_fresh: bool,
    is_draining: bool,
}

impl Feed {
    pub fn open(path: &Path, track: &Track, engine: Engine) -> Result<Self> {
        let (decoder, cursor) = (Decoder::open(track, engine.clone())?, Cursor::open(path, track.index)?);
        Ok(Self {
            cursor,
            track: track.clone(),
            engine,
            decoder,
            restarts: 0,
            headers: None,
            is_fresh: true,
            is_draining: false,
        })
    }

    pub fn next_ordinal(&self) -> usize {
        self.cursor.next_ordinal()
    }

    pub fn nvdec_flaw(&self) -> Option<&'static str> {
        self.decoder.nvdec_flaw()
    }

    /// Goes on from the entry point of `frame`.
    pub fn restart(&mut self, index: &Watched<Index>, frame: usize) -> Result<()> {
        let aims: Vec<Entry> = {
            let index = index.lock();
            let own = index.entry_for(frame);
            let distances = [0, 1, 2, 8, 64].into_iter().filter_map(|back| own.checked_sub(back));
            distances.map(|entry| index.entries[entry].clone()).collect()
        };
        let entry = &aims[0];
        self.cursor.seek(entry, &aims)?;
        // A flush makes FFmpeg rebuild NVDEC's H.264 decoder, which takes as long as decoding 50 frames.
        let can_go_on = self.decoder.is_nvdec() && entry.start.needs_no_flush && !self.is_draining;
        if !self.is_fresh && index.lock().packets[entry.ordinal].is_damaged {
            // A decoder makes up for missing references from its old buffers, which a flush leaves as they are.
            self.decoder = Decoder::open(&self.track, self.engine.clone())?;
        } else if !self.is_fresh && !can_go_on {
            self.decoder.flush();
        }
        self.restarts += 1;
        (self.headers, self.is_draining) = (entry.start.headers.clone(), false);
        Ok(())
    }

    /// Decodes until a picture comes out. `admit` is asked about each packet, by its ordinal.
    pub fn next(&mut self, mut admit: impl FnMut(usize) -> Admit) -> Result<Fed> {
        loop {
            match self.decoder.receive()? {
                Output::Picture(picture) => {
                    if let Some(label) = picture.label().filter(|label| label >> RESTART_BIT == self.restarts) {
                        return Ok(Fed::Picture { ordinal: (label & ((1 << RESTART_BIT) - 1)) as usize, picture });
                    }
                }
                Output::Finished => return Ok(Fed::End),
                Output::NeedsPacket if self.is_draining => return Ok(Fed::End),
                Output::NeedsPacket => match admit(self.next_ordinal()) {
                    Admit::Decode => self.send_next()?,
                    Admit::Skip => drop(self.cursor.read()?),
                    Admit::Pause => return Ok(Fed::Paused),
                },
            }
        }
    }

    fn send_next(&mut self) -> Result<()> {
        let label = self.restarts << RESTART_BIT | self.next_ordinal() as i64;
        self.is_fresh = false;
        match (self.cursor.read()?, self.headers.take()) {
            (Some(packet), Some(headers)) => self.decoder.send(packet.with_prefix(&headers), label),
            (Some(packet), None) => self.decoder.send(packet, label),
            (None, _) => {
                self.is_draining = true;
                self.decoder.finish()
            }
        }
    }
}
