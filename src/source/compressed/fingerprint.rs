//! Recognises a packet when it is read again after a seek, which may land anywhere.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::sys::ffmpeg::Packet;

/// Bytes from each end of a packet that go into its fingerprint.
const SAMPLED_BYTES: usize = 64;

#[derive(Default)]
pub struct Fingerprinter {
    /// Some packets have no position of their own, so each is placed by counting from the last that had.
    place: Option<(u64, usize)>,
    /// An edit list can play the same bytes twice, and then only the timestamp differs.
    includes_stamp: bool,
}

impl Fingerprinter {
    pub fn new(container: &str) -> Self {
        Self { place: None, includes_stamp: container == "mov" }
    }

    /// Call after a seek.
    pub fn lose_place(&mut self) {
        self.place = None;
    }

    /// The last position that a packet had.
    pub fn position(&self) -> Option<u64> {
        self.place.map(|(position, _)| position)
    }

    /// Packets must come in order.
    pub fn of(&mut self, packet: &Packet) -> u64 {
        self.place = match packet.position().filter(|&position| Some(position) != self.position()) {
            Some(position) => Some((position, 0)),
            None => self.place.map(|(position, count)| (position, count + 1)),
        };
        let (data, mut hasher) = (packet.data(), DefaultHasher::new());
        let sampled = data.len().min(SAMPLED_BYTES);
        let stamp = packet.decoding_stamp().filter(|_| self.includes_stamp);
        (self.place, stamp, data.len(), &data[..sampled], &data[data.len() - sampled..]).hash(&mut hasher);
        hasher.finish()
    }
}
