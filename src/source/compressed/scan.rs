//! Numbers a stream's pictures, in the background, by reading its packets.
//!
//! Headers predict which packets give pictures and in what order. Where they leave doubt, a real decoder is run from
//! the entry point before to the entry point after, and its output decides.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::VideoStream;
use super::bitstream::{self, Order, Prediction, Rules, Yield};
use super::feed::{self, Admit, Feed, FeedOutput};
use super::fingerprint::Fingerprinter;
use super::index::{Entry, PacketFacts, Section};
use super::losses::Losses;
use super::stamps::FrameClock;
use crate::base::{Error, Result};
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::{DecoderMode, Demuxer, MAX_REORDER, Packet, Picture, SideData};

/// A packet that has given no picture this many packets later never will.
const MAX_DELAY: usize = 256;

/// A scan that has a limit stays this many frames past it, so that playing always has frames to fetch.
const FRAMES_PAST_LIMIT: usize = 48;

/// A packet whose picture has no number yet.
struct Pending {
    ordinal: usize,
    order: Option<Order>,
    stamp: Option<Time>,
    duration: Option<Duration>,
    is_hidden: bool,
    entry: Option<Entry>,
    /// The packet and its side data are kept until it has been verified as an entry point.
    unproven: Option<Packet>,
}

/// A range of packets that is decoded to count its pictures.
struct CountingDecode {
    feed: Feed,
    last_ordinal: usize,
}

pub struct Scanner {
    stream: Arc<VideoStream>,
    demuxer: Demuxer,
    rules: Box<dyn Rules>,
    fingerprinter: Fingerprinter,
    clock: FrameClock,
    pending: Vec<Pending>,
    doubt: Option<CountingDecode>,
    /// No picture is expected before this: the last one numbered, or the first entry point.
    floor: Option<Order>,
    /// This is the output order of the last entry point's picture.
    entry_order: Option<Order>,
    entries_seen: usize,
    /// This is the first packet that the headers or the container call a keyframe, or that decodes as one.
    first_key: Option<usize>,
    section: Section,
    losses: Losses,
    /// The pictures after a gap that have not come out. Newer decoders drop those that lack a reference.
    awaited: BTreeSet<usize>,
    has_seen_fields: bool,
    packets: usize,
    frames: usize,
    first_frame: usize,
    /// For an excerpt, the container's timestamps run this many nanoseconds ahead of the whole file's times.
    excerpt_offset: Option<i64>,
}

impl Scanner {
    pub fn new(stream: Arc<VideoStream>, mut demuxer: Demuxer) -> Self {
        demuxer.select(stream.track.index);
        let rate = stream.timeline.lock().rate();
        Self {
            rules: bitstream::rules_for(&stream.track),
            fingerprinter: Fingerprinter::new(&demuxer.container()),
            clock: FrameClock::new(rate, demuxer.stamps_may_jump()),
            losses: Losses::new(&mut demuxer),
            stream,
            demuxer,
            awaited: BTreeSet::new(),
            pending: Vec::new(),
            doubt: None,
            floor: None,
            entry_order: None,
            entries_seen: 0,
            first_key: None,
            section: Section::default(),
            has_seen_fields: false,
            packets: 0,
            frames: 0,
            first_frame: 0,
            excerpt_offset: None,
        }
    }

    /// Scans from wherever the demuxer has been moved to. The file's `first` packet often has headers that no other has.
    pub fn for_excerpt(mut self, first: &Packet, stamp_offset: i64) -> Self {
        self.note_side_data(first);
        self.rules.predict(first, 0);
        Self { excerpt_offset: Some(stamp_offset), ..self }
    }

    /// Scans to the end, or until `should_stop` is set.
    pub fn run(mut self, should_stop: &AtomicBool) -> Result<()> {
        while let Some(packet) = self.demuxer.read()? {
            if should_stop.load(Ordering::Relaxed) {
                return Ok(());
            }
            self.add(&packet)?;
            self.settle(self.packets, MAX_REORDER)?;
            let reached = self.stream.timeline.lock().time_of(self.frames.saturating_sub(FRAMES_PAST_LIMIT));
            drop(self.stream.scan_limit.wait_until(|limit| limit.is_none_or(|limit| reached <= limit)));
        }
        self.stream.check_length()?;
        self.settle(usize::MAX, 0)?;
        let has_lost_frames = !self.awaited.is_empty() || self.losses.has_lost_frames(&mut self.demuxer, self.packets);
        if self.frames > 0 && has_lost_frames && self.excerpt_offset.is_none() {
            let cause = format!("it is damaged or cut short, so there may be frames missing; {} are left", self.frames);
            log::warn!("{}", Error::input(&self.stream.path, &cause));
            self.stream.warning.get_or_init(|| cause);
        }
        Ok(())
    }

    /// Brings the section up to date with the side data of the next packet.
    fn note_side_data(&mut self, packet: &Packet) {
        for (kind, latest) in SideData::ALL.into_iter().zip(&mut self.section.side_data) {
            let is_extradata = kind == SideData::NewExtradata;
            let known = latest.as_deref().or(is_extradata.then(|| self.stream.track.extradata()));
            if let Some(new) = packet.side_data(kind).filter(|&new| Some(new) != known) {
                *latest = Some(new.into());
                if is_extradata {
                    self.rules.replace_extradata(new);
                }
            }
        }
    }

    fn add(&mut self, packet: &Packet) -> Result<()> {
        let ordinal = self.packets;
        self.packets += 1;
        self.note_side_data(packet);
        let Prediction { yields, start, is_disposable, is_doubtful, is_damaged, refreshed_since } =
            self.rules.predict(packet, ordinal);
        self.section.signalling = self.rules.signalling();
        let place = Entry {
            ordinal,
            fingerprint: self.fingerprinter.of(packet),
            position: self.fingerprinter.position(),
            stamp: packet.presentation_stamp().or(packet.decoding_stamp()),
            ..Entry::default()
        };
        let order = if let Yield::Picture(order) = yields { Some(order) } else { None };
        if ordinal == 0 && self.excerpt_offset.is_some() && start.as_ref().is_none_or(|start| start.needs_proof) {
            return Err(Error::input(&self.stream.path, "its index leads to no entry point"));
        }
        if start.is_some() {
            self.entry_order = order;
            self.entries_seen += 1;
        }
        if start.is_some() || packet.is_key() {
            self.first_key.get_or_insert(ordinal);
        }

        let mut index = self.stream.index.lock();
        let is_leading = match yields {
            Yield::SecondField => index.facts_of(ordinal - 1).is_leading,
            _ => order.is_some() && order < self.entry_order,
        };
        let (bytes, is_frameless) = (packet.data().len() as u32, matches!(yields, Yield::SecondField | Yield::Nothing));
        index.add_packet(PacketFacts { frame: None, bytes, is_frameless, is_disposable, is_leading }, &self.section);
        if is_damaged {
            index.damage.packets.insert(ordinal);
        }
        index.refreshes.extend(refreshed_since.map(|first| [first, ordinal]));
        if ordinal == 0 {
            // A straight decode starts here, keyframe or not.
            index.add_entry(place.clone());
        }
        drop(index);
        let loss = self.losses.note(&mut self.demuxer, packet, place.position, start.as_ref());
        let has_loss = loss.record(ordinal, &mut self.stream.index.lock().damage);

        // The leading pictures of an excerpt's first entry point belong to the GOP before it.
        if self.excerpt_offset.is_some() && is_leading && self.entries_seen == 1 {
            return Ok(());
        }

        let is_misplaced = order.is_some_and(|order| {
            Some(order) <= self.floor || self.pending.iter().any(|other| other.order == Some(order))
        });
        if is_misplaced && start.as_ref().is_some_and(|start| start.is_open) {
            // The GOP before it is not the one that its leading pictures refer to, and HEVC's decoder does not say so.
            self.stream.index.lock().damage.gaps.insert(ordinal);
        }
        if order.is_some() && !packet.is_hidden() && !self.stream.index.lock().damage.gaps.is_empty() {
            self.awaited.insert(ordinal);
        }
        if is_doubtful || is_misplaced || is_damaged || has_loss || (ordinal == 0 && start.is_none()) {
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
                unproven: start.as_ref().filter(|start| start.needs_proof && ordinal > 0).map(|_| {
                    let mut copy = packet.share();
                    self.section.attach(&mut copy, &Section::default());
                    copy
                }),
                entry: start.map(|start| Entry { start, ..place }),
            }),
            Yield::SecondField => {
                if let Some(first) = self.pending.iter_mut().find(|first| first.ordinal + 1 == ordinal) {
                    first.duration = first.duration.zip(duration).map(|(first, second)| first + second);
                    let frame_duration = first.duration;
                    self.correct_rate(frame_duration);
                }
            }
            Yield::Nothing => {}
        }
        Ok(())
    }

    /// Where each field has a packet of its own, a container counts fields as frames.
    fn correct_rate(&mut self, frame_duration: Option<Duration>) {
        /// Matroska rounds durations to the millisecond.
        const TOLERANCE: f64 = 0.15;
        let Some(duration) = frame_duration.filter(|_| !self.has_seen_fields) else { return };
        self.has_seen_fields = true;
        let video = &self.stream.track.video;
        let halved = video.base_rate.and_then(|rate| Ratio::new(rate.numerator(), 2 * u64::from(rate.denominator())));
        let fits = |rate: &Ratio| (rate.value() * duration.as_secs_f64() - 1.0).abs() < TOLERANCE;
        let measured = Ratio::from_rate(1.0 / duration.as_secs_f64());
        if let Some(rate) = [halved, video.rate, video.base_rate, measured].into_iter().flatten().find(fits) {
            self.clock.set_rate(rate);
            self.stream.timeline.update(|timeline| timeline.set_rate(rate));
        }
    }

    fn stamp_of(&self, packet: &Packet) -> Option<i64> {
        match &*self.stream.container {
            // These containers stamp packets only in coding order. `number` sorts the stamps.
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
                let VideoStream { path, track, index, .. } = &*self.stream;
                let mut feed = Feed::open(path, track, index.clone(), DecoderMode::Software { threads }, None)?;
                let entry = index.lock().entry_for(self.frames.saturating_sub(1));
                feed.restart(entry)?;
                feed
            }
        };
        self.doubt = Some(CountingDecode { feed, last_ordinal });
        Ok(())
    }

    /// Numbers every picture whose place is sure, given the packets before `limit` and that `held_back` of the
    /// predicted pictures may yet be overtaken.
    fn settle(&mut self, limit: usize, held_back: usize) -> Result<()> {
        while let Some(doubt) = &mut self.doubt {
            let (ordinal, picture) =
                match doubt.feed.next(|next| if next < limit { Admit::Decode } else { Admit::Pause })? {
                    FeedOutput::Picture { ordinal, picture } => (ordinal, picture),
                    FeedOutput::Paused | FeedOutput::End => return Ok(()),
                };
            // Readers get the same decoder errors, and can better tell which of them the entry point caused.
            doubt.feed.decoder.take_complaints();
            let is_past_doubt = ordinal > doubt.last_ordinal;
            self.pending.retain(|other| other.ordinal + MAX_DELAY > ordinal);
            let Some(at) = self.pending.iter().position(|other| other.ordinal == ordinal) else { continue };
            self.check_references(ordinal, &picture);
            self.prove_entry(at, picture)?;
            let is_entry = self.pending[at].entry.is_some();
            self.number(at);
            if is_entry && is_past_doubt {
                // Pictures that should have been output before this one never will be.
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

    /// A picture that is predicted before there has been a keyframe lacks its references.
    fn check_references(&mut self, ordinal: usize, picture: &Picture) {
        if self.first_key.is_none_or(|first| ordinal < first) {
            if picture.is_predicted() {
                self.stream.index.lock().damage.packets.insert(ordinal);
            } else {
                self.first_key = Some(ordinal);
            }
        }
    }

    /// Keeps a pending picture's entry point only if starting there gives `straight`, as the straight decode did.
    fn prove_entry(&mut self, at: usize, straight: Picture) -> Result<()> {
        let pending = &mut self.pending[at];
        if let Some((packet, entry)) = pending.unproven.take().zip(pending.entry.as_ref()) {
            let alone = feed::decode_alone(&self.stream.track, &entry.start, packet)?;
            if !alone.is_some_and(|(alone, _)| alone.has_the_samples_of(straight)) {
                pending.entry = None;
            }
        }
        Ok(())
    }

    /// Makes a pending picture the next frame.
    fn number(&mut self, at: usize) {
        let mut picture = self.pending.swap_remove(at);
        self.awaited.remove(&picture.ordinal);
        self.floor = picture.order.or(self.floor);
        if let Some((stamp, offset)) = picture.stamp.zip(self.excerpt_offset).filter(|_| self.frames == 0) {
            self.skip_to(stamp, stamp.offset(-offset).max(Time::ZERO));
        }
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
            && self.frames > self.first_frame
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
        index.ordinals.push(picture.ordinal as u32);
        let is_keyframe = index.entries.last().is_some_and(|entry| entry.frame == self.frames);
        drop(index);
        self.stream.timeline.update(|timeline| timeline.push(shown, is_keyframe));
        self.frames += 1;
    }

    /// Gives an excerpt's first frame its time, and the number that it would have at a constant rate.
    fn skip_to(&mut self, stamp: Time, time: Time) {
        let mut timeline = self.stream.timeline.lock();
        self.first_frame = (time.to_ticks(timeline.rate().inverse()) as usize).min(timeline.estimated_len());
        self.frames = self.first_frame;
        self.clock.begin_at(stamp, time);
        timeline.skip_estimated(self.frames, time);
        drop(timeline);
        let mut index = self.stream.index.lock();
        index.ordinals.resize(self.frames, 0);
        index.entries[0].frame = self.frames;
    }
}
