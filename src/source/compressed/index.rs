//! What the scan has learnt about a stream's packets. A packet is known by its ordinal: its count from the first.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::bitstream::Start;
use crate::sys::ffmpeg::Packet;
use crate::time::Time;

/// Bytes from each end of a packet that go into its fingerprint.
const SAMPLED_BYTES: usize = 64;

/// Recognises a packet when it is read again after a seek, which may land anywhere.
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

/// A packet that decoding can start from.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub ordinal: usize,
    /// The first frame that decodes rightly from here.
    pub frame: usize,
    pub fingerprint: u64,
    pub position: Option<u64>,
    pub stamp: Option<i64>,
    pub start: Start,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PacketFacts {
    /// The frame that it gives; `None` if it gives none, or the scan has yet to number it.
    pub frame: Option<u32>,
    pub is_disposable: bool,
    /// Cut short, or decoded without the pictures that it refers to.
    pub is_damaged: bool,
}

#[derive(Default)]
pub struct Index {
    pub packets: Vec<PacketFacts>,
    /// By frame. The first is at frame 0.
    pub entries: Vec<Entry>,
    /// From each of these frames on, the container's timestamps run this many nanoseconds ahead of our clock.
    pub stamp_offsets: Vec<(usize, i64)>,
}

impl Index {
    pub fn add_entry(&mut self, entry: Entry) {
        // With no frame between them, the earlier one is of no use.
        self.entries.pop_if(|last| last.frame == entry.frame);
        self.entries.push(entry);
    }

    /// Which entry `frame` is decoded from.
    pub fn entry_for(&self, frame: usize) -> usize {
        self.entries.partition_point(|entry| entry.frame <= frame).saturating_sub(1)
    }

    /// The container's timestamp for `time`, which is during `frame`.
    pub fn stamp_at(&self, frame: usize, time: Time) -> Time {
        let later = self.stamp_offsets.partition_point(|&(from, _)| from <= frame);
        time.offset(self.stamp_offsets.get(later.saturating_sub(1)).map_or(0, |&(_, offset)| offset))
    }
}
