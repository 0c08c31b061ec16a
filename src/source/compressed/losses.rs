//! Attributes the data losses that a demuxer reports to individual packets.

use std::ops::Range;

use super::bitstream::Start;
use super::damage::Damage;
use crate::sys::ffmpeg::{Demuxer, Loss, Packet};

/// The data loss at one packet.
#[derive(Clone, Copy, Default)]
pub struct PacketLoss {
    is_incomplete: bool,
    follows_gap: bool,
    /// The packet may be damaged, but only decoding it can tell.
    is_suspect: bool,
}

impl PacketLoss {
    /// Adds the loss to `damage`. Returns whether the packet is damaged or suspect.
    pub fn record(self, ordinal: usize, damage: &mut Damage) -> bool {
        if self.is_incomplete {
            damage.packets.insert(ordinal);
        }
        if self.follows_gap {
            damage.gaps.insert(ordinal);
        }
        self.is_incomplete || self.follows_gap || self.is_suspect
    }
}

pub struct Losses {
    /// These losses are in packets that have not been read yet.
    ahead: Vec<Loss>,
    has_skipped: bool,
    /// The demuxer skipped damage while it probed, somewhere among the packets that it read ahead.
    has_unplaced_gap: bool,
    /// The range in which the next packet's DTS lies if no packet is missing.
    next_stamps: Option<Range<i64>>,
}

impl Losses {
    /// `demuxer` must not have returned a packet yet.
    pub fn new(demuxer: &mut Demuxer) -> Self {
        let has_skipped = demuxer.take_damage();
        Self { ahead: Vec::new(), has_skipped, has_unplaced_gap: has_skipped, next_stamps: None }
    }

    /// Call this for each packet as soon as it is read. `position` is the offset of the last packet that had one.
    pub fn note(
        &mut self,
        demuxer: &mut Demuxer,
        packet: &Packet,
        position: Option<u64>,
        start: Option<&Start>,
    ) -> PacketLoss {
        let has_skipped = demuxer.take_damage();
        let mut loss = PacketLoss { follows_gap: has_skipped, ..PacketLoss::default() };
        let stamp = packet.decoding_stamp();
        let is_on_time = stamp.zip(self.next_stamps.take()).map(|(stamp, expected)| expected.contains(&stamp));
        if is_on_time == Some(false) {
            loss.follows_gap |= std::mem::take(&mut self.has_unplaced_gap);
        }
        self.next_stamps = stamp
            .zip(packet.duration())
            .map(|(stamp, ticks)| stamp..stamp.saturating_add(ticks).saturating_add(ticks / 2 + 1));
        match position {
            _ if !packet.is_corrupt() => {}
            // FFmpeg flags a packet at every join of two transport streams, and we cannot inspect the listed files.
            _ if demuxer.joins_files() => loss.is_suspect = true,
            Some(position) => self.ahead.push(demuxer.locate_loss(position)),
            None => loss.is_incomplete = true,
        }
        let is_reached = |&mut (Loss::Within(at) | Loss::Before(at)): &mut Loss| Some(at) <= position;
        for reached in self.ahead.extract_if(.., is_reached) {
            match reached {
                Loss::Within(_) => loss.is_incomplete = true,
                // After a clean join of files or segments, the next one starts a closed GOP or continues the
                // timestamps.
                Loss::Before(_) if is_on_time == Some(true) || start.is_some_and(|start| !start.is_open) => {
                    loss.is_suspect = true
                }
                Loss::Before(_) => loss.follows_gap = true,
            }
        }
        self.has_skipped |= has_skipped || (loss.follows_gap && start.is_none());
        loss
    }

    /// Whether the demuxer has dropped any packets. Call it at the end, with the number of `packets` read.
    pub fn has_lost_frames(&self, demuxer: &mut Demuxer, packets: usize) -> bool {
        self.has_skipped
            || demuxer.take_damage()
            || demuxer.has_given_up()
            || demuxer.packets_listed().is_some_and(|listed| listed > packets)
    }
}
