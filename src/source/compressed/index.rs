//! The packet index that the scan builds. A packet is identified by its ordinal: its number in file order, from 0.

use std::sync::Arc;

use super::bitstream::{Signalling, Start};
use super::damage::Damage;
use crate::media::time::Time;
use crate::sys::ffmpeg::{Packet, SideData};

/// An entry point: a packet at which decoding can start.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub ordinal: usize,
    /// The first frame that decodes correctly from this packet.
    pub frame: usize,
    pub fingerprint: u64,
    pub position: Option<u64>,
    pub stamp: Option<i64>,
    pub start: Start,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PacketFacts {
    /// The packet's frame number, or `None` if it outputs no frame or the scan has not numbered it yet.
    pub frame: Option<u32>,
    pub bytes: u32,
    /// Its headers say that it gives no picture of its own.
    pub is_frameless: bool,
    /// No other picture refers to this one.
    pub is_disposable: bool,
    /// A leading picture follows the last entry point in decoding order but precedes it in display order, so it may
    /// refer to pictures before that entry point.
    pub is_leading: bool,
}

/// The decoder state that earlier packets have established for a range of packets.
#[derive(Clone, Default, PartialEq)]
pub struct Section {
    pub signalling: Signalling,
    /// The latest side data of each kind in [`SideData::ALL`], once the container has sent any.
    pub side_data: [Option<Arc<[u8]>>; 2],
}

impl Section {
    /// Replaces the side data of `packet` with exactly what a decoder needs to get from `known` to this section.
    pub fn attach(&self, packet: &mut Packet, known: &Self) {
        let pairs = SideData::ALL.into_iter().zip(self.side_data.iter().zip(&known.side_data));
        let new = pairs.filter_map(|(kind, (own, known))| Some((kind, own.as_deref().filter(|_| own != known)?)));
        packet.replace_side_data(&new.collect::<Vec<_>>());
    }

    /// Whether the state that a decoder keeps from `other` is also valid in this section.
    fn shares_state_with(&self, other: &Self) -> bool {
        self.signalling.sequence == other.signalling.sequence && self.side_data == other.side_data
    }
}

#[derive(Default)]
pub struct Index {
    /// For an excerpt, a seek to this timestamp leads to packet 0.
    pub origin: Option<i64>,
    pub packets: Vec<PacketFacts>,
    /// The packet ordinal of each frame.
    pub ordinals: Vec<u32>,
    /// The entry points are sorted by frame, and the first is at the first frame.
    pub entries: Vec<Entry>,
    /// Each section is paired with the ordinal of its first packet.
    sections: Vec<(usize, Arc<Section>)>,
    /// The first and the last packet of each gradual decoding refresh.
    pub refreshes: Vec<[usize; 2]>,
    /// The damage that the demuxer and the scan have detected.
    pub damage: Damage,
    /// From each of these frames on, the container's timestamps run this many nanoseconds ahead of our clock.
    pub stamp_offsets: Vec<(usize, i64)>,
}

impl Index {
    pub fn add_packet(&mut self, facts: PacketFacts, section: &Section) {
        if self.sections.last().is_none_or(|(_, last)| **last != *section) {
            self.sections.push((self.packets.len(), Arc::new(section.clone())));
        }
        self.packets.push(facts);
    }

    pub fn add_entry(&mut self, entry: Entry) {
        // An earlier entry point with the same first frame is redundant.
        self.entries.pop_if(|last| last.frame == entry.frame);
        self.entries.push(entry);
    }

    /// Returns the default for a packet that the scan has not reached.
    pub fn facts_of(&self, ordinal: usize) -> PacketFacts {
        self.packets.get(ordinal).copied().unwrap_or_default()
    }

    pub fn ordinal_of(&self, frame: usize) -> usize {
        self.ordinals[frame] as usize
    }

    /// A frame's bytes include the packets after its own that give no frame, such as its second field.
    pub fn bytes_of(&self, frame: usize) -> u32 {
        let own = self.ordinal_of(frame);
        let rest = self.packets[own + 1..].iter().take_while(|packet| packet.is_frameless);
        rest.fold(self.packets[own].bytes, |sum, packet| sum.saturating_add(packet.bytes))
    }

    /// Returns the index in `entries` of the entry point from which `frame` is decoded.
    pub fn entry_for(&self, frame: usize) -> usize {
        let shown_before = self.entries.partition_point(|entry| entry.frame <= frame);
        let Some(own) = self.ordinals.get(frame).map(|&own| own as usize) else {
            return shown_before.saturating_sub(1);
        };
        // Where open GOPs were joined out of order, a frame can be displayed after an entry point although it is coded
        // before that entry point or is one of its leading pictures.
        let serves = |entry: &Entry| {
            entry.ordinal == own || (entry.ordinal + 1..=own).any(|ordinal| !self.facts_of(ordinal).is_leading)
        };
        self.entries[..shown_before].iter().rposition(serves).unwrap_or(0)
    }

    /// Whether damage from the scan, or damage that a decoder `found`, affects `frame` or a picture that it may be
    /// predicted from. That is any reference picture since its entry point, or since the last complete refresh.
    pub fn is_damaged(&self, frame: usize, found: &Damage) -> bool {
        let (own, entry_number) = (self.ordinal_of(frame), self.entry_for(frame));
        let (entry, next) = (&self.entries[entry_number], self.entries.get(entry_number + 1));
        let refresh = self.refreshes[..self.refreshes.partition_point(|&[_, last]| last <= own)].last();
        let since = refresh.map_or(0, |&[first, _]| first).max(entry.ordinal).min(own);
        let is_reference = |ordinal: usize| {
            let facts = self.facts_of(ordinal);
            // Trailing pictures never refer to the leading pictures of their entry point.
            let leads_entry = match facts.frame {
                Some(number) => (number as usize) < entry.frame,
                None => facts.is_leading && next.is_none_or(|next| ordinal < next.ordinal),
            };
            let notices_losses = self.section_of(ordinal).is_some_and(|it| it.signalling.notices_lost_references);
            !(leads_entry || (facts.is_disposable && notices_losses))
        };
        [&self.damage, found].iter().any(|damage| damage.reaches(since, own, is_reference))
    }

    fn section_number(&self, ordinal: usize) -> usize {
        self.sections.partition_point(|&(from, _)| from <= ordinal) - 1
    }

    /// Returns `None` for a packet that the scan has not reached.
    pub fn section_of(&self, ordinal: usize) -> Option<&Arc<Section>> {
        (ordinal < self.packets.len()).then(|| &self.sections[self.section_number(ordinal)].1)
    }

    /// Whether the packets from `first` to `last` are known to leave the same state in a decoder.
    pub fn share_state(&self, first: usize, last: usize) -> bool {
        if last >= self.packets.len() {
            return false;
        }
        let sections = &self.sections[self.section_number(first)..=self.section_number(last)];
        sections.iter().all(|(_, section)| section.shares_state_with(&sections[0].1))
    }

    /// Returns the container's timestamp for `time`, which must fall within `frame`.
    pub fn stamp_at(&self, frame: usize, time: Time) -> Time {
        let later = self.stamp_offsets.partition_point(|&(from, _)| from <= frame);
        time.offset(self.stamp_offsets.get(later.saturating_sub(1)).map_or(0, |&(_, offset)| offset))
    }
}
