//! Ties the damage that a demuxer reports to the packets that it is in.

use std::ops::Range;

use super::bitstream::Start;
use super::damage::Damage;
use crate::sys::ffmpeg::{Demuxer, Loss, Packet};

/// What is wrong at one packet.
#[derive(Clone, Copy, Default)]
pub struct PacketLoss {
    is_incomplete: bool,
    follows_gap: bool,
    /// Only a decoder can tell whether anything is.
    is_suspect: bool,
}

impl PacketLoss {
    /// Says whether there is any trouble.
    pub fn record(self, ordinal: usize, damage: &mut Damage) -> bool {
        damage.packets.extend(self.is_incomplete.then_some(ordinal));
        damage.gaps.extend(self.follows_gap.then_some(ordinal));
        self.is_incomplete || self.follows_gap || self.is_suspect
    }
}

pub struct Losses {
    /// Losses in packets that are still to come.
    ahead: Vec<Loss>,
    has_skipped: bool,
    /// The demuxer skipped damage while it probed, somewhere among the packets that it read ahead.
    has_unplaced_gap: bool,
    /// The decoding timestamps that the next packet can have if it follows straight on.
    next_stamps: Option<Range<i64>>,
}

impl Losses {
    /// `demuxer` has yet to give a packet.
    pub fn new(demuxer: &mut Demuxer) -> Self {
        let has_skipped = demuxer.take_damage();
        Self { ahead: Vec::new(), has_skipped, has_unplaced_gap: has_skipped, next_stamps: None }
    }

    /// Call for each packet, as soon as it is read. `position` is the last that any packet had.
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
            // FFmpeg flags a packet wherever two transport streams meet, and here their bytes are out of our reach.
            _ if demuxer.joins_files() => loss.is_suspect = true,
            Some(position) => self.ahead.push(demuxer.locate_loss(position)),
            None => loss.is_incomplete = true,
        }
        let is_reached = |&mut (Loss::Within(at) | Loss::Before(at)): &mut Loss| Some(at) <= position;
        for reached in self.ahead.extract_if(.., is_reached) {
            match reached {
                Loss::Within(_) => loss.is_incomplete = true,
                // Where files or segments were joined, the next starts a closed GOP or follows on in time.
                Loss::Before(_) if is_on_time == Some(true) || start.is_some_and(|start| !start.is_open) => {
                    loss.is_suspect = true
                }
                Loss::Before(_) => loss.follows_gap = true,
            }
        }
        self.has_skipped |= has_skipped || (loss.follows_gap && start.is_none());
        loss
    }

    /// Call at the end, after this many `packets`. Whether the demuxer has left some out.
    pub fn has_lost_frames(&self, demuxer: &mut Demuxer, packets: usize) -> bool {
        self.has_skipped
            || demuxer.take_damage()
            || demuxer.has_given_up()
            || demuxer.packets_listed().is_some_and(|listed| listed > packets)
    }
}
