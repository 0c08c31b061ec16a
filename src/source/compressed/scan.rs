//! Numbers a stream's pictures, in the background, by reading its packets.
//!
//! Headers predict which packets give pictures and in what order. Where they leave doubt, a real decoder is run
//! from the entry point before to the entry point after, and its word counts.

use std::sync::Arc;
use std::time::Duration;

use super::Stream;
use super::bitstream::{self, Order, Prediction, Rules, Yield};
use super::feed::{Admit, Fed, Feed};
use super::index::{Entry, Fingerprinter, PacketFacts};
use super::stamps::FrameClock;
use crate::error::{Error, Result};
use crate::sys::ffmpeg::{Demuxer, Engine, Packet};
use crate::time::Time;

/// No codec shows a picture before more than this many that were coded earlier (H.264 and HEVC, annex A).
const MAX_REORDER: usize = 16;

/// A packet that has given no picture this many packets later never will.
const MAX_DELAY: usize = 256;

/// A packet whose picture has no number yet.
struct Pending {
    ordinal: usize,
    order: Option<Order>,
    stamp: Option<Time>,
    duration: Option<Duration>,
    is_hidden: bool,
    entry: Option<Entry>,
}

/// A stretch that is being decoded for real.
struct Doubt {
    feed: Feed,
    last_ordinal: usize,
}

pub struct Scan {
    stream: Arc<Stream>,
    demuxer: Demuxer,
    rules: Box<dyn Rules>,
    fingerprinter: Fingerprinter,
    clock: FrameClock,
    pending: Vec<Pending>,
    doubt: Option<Doubt>,
    /// No picture is expected before this: the last one numbered, or the first entry point.
    floor: Option<Order>,
    has_seen_key: bool,
    packets: usize,
    frames: usize,
}

impl Scan {
    pub fn new(stream: Arc<Stream>, mut demuxer: Demuxer) -> Self {
        demuxer.select(stream.track.index);
        let rate = stream.timeline.lock().rate();
        Self {
            rules: bitstream::rules_for(&stream.track),
            fingerprinter: Fingerprinter::new(&demuxer.container()),
            clock: FrameClock::new(rate, demuxer.stamps_may_jump()),
            stream,
            demuxer,
            pending: Vec::new(),
            doubt: None,
            floor: None,
            has_seen_key: false,
            packets: 0,
            frames: 0,
        }
    }

    /// Scans to the end, or until nobody else holds the stream.
    pub fn run(mut self) -> Result<()> {
        while let Some(packet) = self.demuxer.read()? {
            if Arc::strong_count(&self.stream) == 1 {
                return Ok(());
            }
            self.add(&packet)?;
            self.settle(self.packets, MAX_REORDER)?;
        }
        self.stream.check_length()?;
        self.settle(usize::MAX, 0)?;
        let has_lost_packets = self.demuxer.packets_listed().is_some_and(|listed| listed > self.packets);
        if self.frames > 0 && (self.demuxer.take_damage() || has_lost_packets) {
            let cause = format!("it is damaged or cut short, so there may be frames missing; {} are left", self.frames);
            log::warn!("{}", Error::input(&self.stream.path, cause));
        }
        Ok(())
    }

    fn add(&mut self, packet: &Packet) -> Result<()> {
        let ordinal = self.packets;
        self.packets += 1;
        let Prediction { yields, start, is_disposable, is_doubtful } = self.rules.predict(packet, ordinal);
        let place = Entry {
            ordinal,
            fingerprint: self.fingerprinter.of(packet),
            position: self.fingerprinter.position(),
            stamp: packet.presentation_stamp().or(packet.decoding_stamp()),
            ..Entry::default()
        };
        self.has_seen_key |= start.is_some() || packet.is_key();
        let mut index = self.stream.index.lock();
        let is_damaged = self.demuxer.take_damage() || packet.is_corrupt() || !self.has_seen_key;
        index.packets.push(PacketFacts { frame: None, is_disposable: is_disposable && !is_damaged, is_damaged });
        if ordinal == 0 {
            // A straight decode starts here, keyframe or not.
            index.add_entry(place.clone());
        }
        drop(index);

        let order = if let Yield::Picture(order) = yields { Some(order) } else { None };
        let is_misplaced = order.is_some_and(|order| {
            Some(order) <= self.floor || self.pending.iter().any(|other| other.order == Some(order))
        });
        if is_doubtful || is_misplaced || packet.is_corrupt() || (ordinal == 0 && start.is_none()) {
            self.raise_doubt(ordinal)?;
        }
        if ordinal == 0 {
            self.floor = order;
        }

        let unit = self.stream.track.time_base;
        let duration = packet.duration().map(|ticks| Time::from_ticks(ticks, unit).since(Time::ZERO));
        match yields {
            Yield::Picture(_) | Yield::Unknown => self.pending.push(Pending {
                ordinal,
                order,
                stamp: self.stamp_of(packet).map(|ticks| Time::from_ticks(ticks, unit)),
                duration,
                is_hidden: packet.is_hidden(),
                entry: start.map(|start| Entry { start, ..place }),
            }),
            Yield::SecondField => {
                if let Some(first) = self.pending.iter_mut().find(|first| first.ordinal + 1 == ordinal) {
                    first.duration = first.duration.zip(duration).map(|(first, second)| first + second);
                }
            }
            Yield::Nothing => {}
        }
        Ok(())
    }

    fn stamp_of(&self, packet: &Packet) -> Option<i64> {
        match &*self.stream.container {
            // It has only a slot for each packet, in coding order. `number` sorts them.
            "avi" | "asf" => packet.decoding_stamp(),
            _ if self.demuxer.lacks_stamps() => None,
            _ => packet.presentation_stamp(),
        }
    }

    fn raise_doubt(&mut self, last_ordinal: usize) -> Result<()> {
        let feed = match self.doubt.take() {
            Some(doubt) => doubt.feed,
            None => {
                log::debug!("packet {last_ordinal} is doubtful: decoding to count the pictures");
                // Frame threads would hold the first picture back.
                let threads = if self.frames == 0 { 1 } else { crate::source::default_threads() };
                let mut feed = Feed::open(&self.stream.path, &self.stream.track, Engine::Software { threads })?;
                feed.restart(&self.stream.index, self.frames.saturating_sub(1))?;
                feed
            }
        };
        self.doubt = Some(Doubt { feed, last_ordinal });
        Ok(())
    }

    /// Numbers every picture whose place is sure, given the packets before `limit` and that `held_back` of the
    /// predicted pictures may yet be overtaken.
    fn settle(&mut self, limit: usize, held_back: usize) -> Result<()> {
        while let Some(doubt) = &mut self.doubt {
            let ordinal = match doubt.feed.next(|next| if next < limit { Admit::Decode } else { Admit::Pause })? {
                Fed::Picture { ordinal, .. } => ordinal,
                Fed::Paused | Fed::End => return Ok(()),
            };
            let is_past_doubt = ordinal > doubt.last_ordinal;
            self.pending.retain(|other| other.ordinal + MAX_DELAY > ordinal);
            let Some(at) = self.pending.iter().position(|other| other.ordinal == ordinal) else { continue };
            let is_entry = self.pending[at].entry.is_some();
            self.number(at);
            if is_entry && is_past_doubt {
                // What should have come out before it never will.
                self.pending.retain(|other| other.ordinal > ordinal && other.order > self.floor);
                self.doubt = None;
            }
        }
        while self.pending.len() > held_back {
            let first = (0..self.pending.len()).min_by_key(|&at| self.pending[at].order);
            self.number(first.expect("some are pending"));
        }
        Ok(())
    }

    /// Makes a pending picture the next frame.
    fn number(&mut self, at: usize) {
        let mut picture = self.pending.swap_remove(at);
        self.floor = picture.order.or(self.floor);
        let mut index = self.stream.index.lock();
        if let Some(entry) = picture.entry.take() {
            index.add_entry(Entry { frame: self.frames, ..entry });
        }
        if picture.is_hidden {
            return;
        }

        // Some containers hand out timestamps in coding order, so the earliest one left is this picture's.
        // Before the first frame, an earlier stamp may well belong to a picture that will never come out.
        let may_lend =
            |other: &&mut Pending| !other.is_hidden && other.stamp.is_some_and(|stamp| self.clock.could_follow(stamp));
        if let Some(earliest) = self.pending.iter_mut().filter(may_lend).min_by_key(|other| other.stamp)
            && earliest.stamp < picture.stamp
            && self.frames > 0
        {
            std::mem::swap(&mut earliest.stamp, &mut picture.stamp);
        }
        let shown = self.clock.next(picture.stamp, picture.duration);
        if let Some(offset) =
            self.clock.offset().filter(|&offset| Some(offset) != index.stamp_offsets.last().map(|last| last.1))
        {
            index.stamp_offsets.push((self.frames, offset));
        }
        index.packets[picture.ordinal].frame = Some(self.frames as u32);
        let is_keyframe = index.entries.last().is_some_and(|entry| entry.frame == self.frames);
        drop(index);
        self.stream.timeline.update(|timeline| timeline.push(shown, is_keyframe));
        self.frames += 1;
    }
}
