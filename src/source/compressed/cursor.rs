//! Reads a stream's packets with their ordinals, and seeks exactly to any entry point.

use std::path::Path;

use super::fingerprint::Fingerprinter;
use super::index::Entry;
use crate::base::{Error, Result};
use crate::sys::ffmpeg::{Demuxer, Packet, Probing};

pub struct Cursor {
    demuxer: Demuxer,
    track: usize,
    origin: Option<i64>,
    fingerprinter: Fingerprinter,
    next_ordinal: usize,
    /// The packet at which a seek stopped. The next read returns it.
    found: Option<Packet>,
}

impl Cursor {
    /// `origin` is as in the index.
    pub fn open(path: &Path, track: usize, origin: Option<i64>) -> Result<Self> {
        let mut demuxer = Demuxer::open(path, Probing::IfNeeded)?;
        demuxer.select(track);
        if origin.is_some_and(|stamp| !demuxer.seek_to_stamp(stamp)) {
            return Err(Error::input(path, "its index has changed since it was opened; open it again"));
        }
        let fingerprinter = Fingerprinter::new(&demuxer.container());
        Ok(Self { demuxer, track, origin, fingerprinter, next_ordinal: 0, found: None })
    }

    pub fn next_ordinal(&self) -> usize {
        self.next_ordinal
    }

    pub fn read(&mut self) -> Result<Option<Packet>> {
        let packet = self.found.take().map_or_else(|| self.demuxer.read(), |packet| Ok(Some(packet)))?;
        self.next_ordinal += usize::from(packet.is_some());
        Ok(packet)
    }

    /// Makes `target` the next packet. Container seeks are inexact, so this seeks to each of `candidates`, which lie
    /// progressively further before the target, and reads forward until it finds the target's fingerprint.
    pub fn seek(&mut self, target: &Entry, candidates: &[Entry]) -> Result<()> {
        if target.ordinal == self.next_ordinal {
            return Ok(());
        }
        for candidate in if self.demuxer.is_playlist() { &[] } else { candidates } {
            let has_moved = match self.demuxer.prefers_byte_seeks() {
                true => candidate.position.is_some_and(|position| self.demuxer.seek_to_byte(position)),
                false => candidate.stamp.is_some_and(|stamp| self.demuxer.seek_to_stamp(stamp)),
            };
            if has_moved && self.read_up_to(target)? {
                return Ok(());
            }
        }
        log::debug!("no seek reached packet {}: reading from the start", target.ordinal);
        *self = Self::open(self.demuxer.path(), self.track, self.origin)?;
        while self.next_ordinal < target.ordinal {
            if self.read()?.is_none() {
                return Err(Error::input(self.demuxer.path(), "the file has become shorter since it was opened"));
            }
        }
        Ok(())
    }

    /// Reads forward to the target. Returns false if the seek landed after it.
    fn read_up_to(&mut self, target: &Entry) -> Result<bool> {
        self.fingerprinter.reset_position();
        while let Some(packet) = self.demuxer.read()? {
            if self.fingerprinter.of(&packet) == target.fingerprint {
                self.found = Some(packet);
                self.next_ordinal = target.ordinal;
                return Ok(true);
            }
            if self.fingerprinter.position() > target.position {
                break;
            }
        }
        Ok(false)
    }
}
