//! What the scan has learnt about a stream's packets. A packet is known by its ordinal: its count from the first.

use std::sync::Arc;

use super::bitstream::{Signalling, Start};
use super::damage::Damage;
use crate::media::time::Time;
use crate::sys::ffmpeg::{Packet, SideData};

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
    /// No other picture refers to it.
    pub is_disposable: bool,
    /// It is coded after the last entry point and shown before it, so it may refer to pictures before that.
    pub is_leading: bool,
}

/// The state that earlier packets have left for a run of packets.
#[derive(Clone, Default, PartialEq)]
pub struct Section {
    pub signalling: Signalling,
    /// The latest of each of [`SideData::ALL`], once the container has sent it.
    pub side_data: [Option<Arc<[u8]>>; 2],
}

impl Section {
    /// Gives `packet` the side data that a decoder needs to get here from `known`, and no other.
    pub fn attach(&self, packet: &mut Packet, known: &Self) {
        let pairs = SideData::ALL.into_iter().zip(self.side_data.iter().zip(&known.side_data));
        let new = pairs.filter_map(|(kind, (own, known))| Some((kind, own.as_deref().filter(|_| own != known)?)));
        packet.replace_side_data(&new.collect::<Vec<_>>());
    }

    /// Whether a decoder that has been in `other` holds no state that would be wrong here.
    fn shares_state_with(&self, other: &Self) -> bool {
        self.signalling.sequence == other.signalling.sequence && self.side_data == other.side_data
    }
}

#[derive(Default)]
pub struct Index {
    pub packets: Vec<PacketFacts>,
    /// The packet of each frame.
    pub ordinals: Vec<u32>,
    /// By frame. The first is at frame 0.
    pub entries: Vec<Entry>,
    /// Each with the ordinal that it holds from.
    sections: Vec<(usize, Arc<Section>)>,
    /// The first and the last packet of each gradual refresh.
    pub refreshes: Vec<[usize; 2]>,
    /// What the demuxer and the scan have noticed.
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
        // With no frame between them, the earlier one is of no use.
        self.entries.pop_if(|last| last.frame == entry.frame);
        self.entries.push(entry);
    }

    /// Nothing is known yet of a packet beyond the scan.
    pub fn facts_of(&self, ordinal: usize) -> PacketFacts {
        self.packets.get(ordinal).copied().unwrap_or_default()
    }

    pub fn ordinal_of(&self, frame: usize) -> usize {
        self.ordinals[frame] as usize
    }

    /// Which entry `frame` is decoded from.
    pub fn entry_for(&self, frame: usize) -> usize {
        let shown_before = self.entries.partition_point(|entry| entry.frame <= frame);
        let Some(own) = self.ordinals.get(frame).map(|&own| own as usize) else {
            return shown_before.saturating_sub(1);
        };
        // Where open GOPs were joined out of order, a frame can be shown after an entry point that it is coded before,
        // or that it leads.
        let serves = |entry: &Entry| {
            entry.ordinal == own || (entry.ordinal + 1..=own).any(|ordinal| !self.facts_of(ordinal).is_leading)
        };
        self.entries[..shown_before].iter().rposition(serves).unwrap_or(0)
    }

    /// Whether `frame` is wrong: the scan's damage, or what a decoder has `found`, is in it or in a picture that it may
    /// be predicted from. That is any reference picture since its entry point, or since the last complete refresh.
    pub fn is_damaged(&self, frame: usize, found: &Damage) -> bool {
        let (own, entry_number) = (self.ordinal_of(frame), self.entry_for(frame));
        let (entry, next) = (&self.entries[entry_number], self.entries.get(entry_number + 1));
        let refresh = self.refreshes[..self.refreshes.partition_point(|&[_, last]| last <= own)].last();
        let since = refresh.map_or(0, |&[first, _]| first).max(entry.ordinal).min(own);
        let is_reference = |ordinal: usize| {
            let facts = self.facts_of(ordinal);
            // What follows an entry point in both orders never refers to the pictures that lead it.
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

    /// `None` beyond the scan.
    pub fn section_of(&self, ordinal: usize) -> Option<&Arc<Section>> {
        (ordinal < self.packets.len()).then(|| &self.sections[self.section_number(ordinal)].1)
    }

    /// Whether the packets from `first` to `last` all leave the same state in a decoder, as far as is known.
    pub fn share_state(&self, first: usize, last: usize) -> bool {
        if last >= self.packets.len() {
            return false;
        }
        let sections = &self.sections[self.section_number(first)..=self.section_number(last)];
        sections.iter().all(|(_, section)| section.shares_state_with(&sections[0].1))
    }

    /// The container's timestamp for `time`, which is during `frame`.
    pub fn stamp_at(&self, frame: usize, time: Time) -> Time {
        let later = self.stamp_offsets.partition_point(|&(from, _)| from <= frame);
        time.offset(self.stamp_offsets.get(later.saturating_sub(1)).map_or(0, |&(_, offset)| offset))
    }
}
