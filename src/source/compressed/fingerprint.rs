//! Recognises a packet when it is read again after a seek, which may land anywhere.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::sys::ffmpeg::Packet;

/// A fingerprint covers this many bytes from each end of a packet.
const SAMPLED_BYTES: usize = 64;

#[derive(Default)]
pub struct Fingerprinter {
    /// The last byte offset seen, and the number of packets since then. Some packets have no offset of their own.
    place: Option<(u64, usize)>,
    /// An edit list can play the same bytes twice, and then only the timestamp differs.
    includes_stamp: bool,
}

impl Fingerprinter {
    pub fn new(container: &str) -> Self {
        Self { place: None, includes_stamp: container == "mov" }
    }

    /// Forgets the position. Call it after a seek.
    pub fn reset_position(&mut self) {
        self.place = None;
    }

    /// Returns the byte offset of the last packet that had one.
    pub fn position(&self) -> Option<u64> {
        self.place.map(|(position, _)| position)
    }

    /// Returns the fingerprint of `packet`. Packets must come in file order.
    pub fn of(&mut self, packet: &Packet) -> u64 {
        self.place = match packet.position().filter(|&position| Some(position) != self.position()) {
            Some(position) => Some((position, 0)),
            None => self.place.map(|(position, count)| (position, count + 1)),
        };
        let data = packet.data();
        let mut hasher = DefaultHasher::new();
        let sampled = data.len().min(SAMPLED_BYTES);
        let stamp = packet.decoding_stamp().filter(|_| self.includes_stamp);
        (self.place, stamp, data.len(), &data[..sampled], &data[data.len() - sampled..]).hash(&mut hasher);
        hasher.finish()
    }
}
