//! Seeks and decodes one audio track, and timestamps its samples on the video's clock.

use std::collections::VecDeque;
use std::time::Duration;

use super::timestamps::{Discontinuity, LONGEST_SKEW, Span, StartPoint, TimestampMap};
use crate::base::{Error, Result};
use crate::media::time::Time;
use crate::sys::ffmpeg::audio::{AudioDecoder, Samples};
use crate::sys::ffmpeg::{Demuxer, Packet, Probing, Track, TrackKind};

/// Decoding starts this long before the point, to fill MP3's bit reservoir and let the Opus and AAC decoders converge.
const PRE_ROLL: Duration = Duration::from_millis(500);

/// Seeks back off by these amounts in turn until they find the pre-roll. If none does, the point is in a gap.
const LEAD_TIMES: [Duration; 2] = [PRE_ROLL, Duration::from_secs(5)];
const LEAD_BYTES: [u64; 3] = [1 << 18, 1 << 21, 1 << 24];

/// Audio after a keyframe that is timed further than this before the point may be the tail of the segment before a
/// splice. A seek reads on through at most `MAX_SUSPECT_PACKETS` such packets.
const LONGEST_GOP: Duration = Duration::from_secs(30);
const MAX_SUSPECT_PACKETS: usize = 100;

pub struct AudioReader {
    demuxer: Demuxer,
    track: Track,
    video: Option<Track>,
    decoder: AudioDecoder,
    timestamps: TimestampMap,
    /// Packets that end before this are not decoded.
    skip_until: Time,
    /// The packets that were read during the seek are decoded first.
    queue: VecDeque<Packet>,
    last_span: Option<Span>,
    last_byte: u64,
    is_finished: bool,
}

impl AudioReader {
    /// `is_unread` means that the demuxer is still at the start of its file.
    pub fn new(mut demuxer: Demuxer, is_unread: bool, track: Track, point: StartPoint) -> Result<Self> {
        demuxer.select(track.index);
        let mut reader = Self {
            decoder: open_decoder(&demuxer, &track)?,
            timestamps: TimestampMap::new(&demuxer, &track, point),
            video: demuxer.tracks().into_iter().find(|track| track.kind == TrackKind::Video),
            demuxer,
            track,
            skip_until: point.time - PRE_ROLL,
            queue: VecDeque::new(),
            last_span: None,
            last_byte: 0,
            is_finished: false,
        };
        match point.byte.filter(|_| reader.timestamps.is_mpeg) {
            Some(byte) => reader.seek_by_byte(byte, point.time)?,
            // A seek to the start can miss audio that precedes the first picture, so the file is read from its
            // beginning.
            None if reader.skip_until <= Time::ZERO && is_unread => {}
            None if reader.skip_until <= Time::ZERO => reader.rewind()?,
            None => reader.seek_by_stamp(point)?,
        }
        Ok(reader)
    }

    pub fn into_demuxer(self) -> Demuxer {
        self.demuxer
    }

    fn rewind(&mut self) -> Result<()> {
        self.demuxer = Demuxer::open(self.demuxer.path(), Probing::Always)?;
        self.demuxer.select(self.track.index);
        Ok(())
    }

    fn seek_by_stamp(&mut self, point: StartPoint) -> Result<()> {
        for lead in LEAD_TIMES {
            self.queue.clear();
            // Many containers index only the video.
            let indexed_track = self.video.as_ref().unwrap_or(&self.track);
            self.demuxer.select(indexed_track.index);
            let has_moved = lead < point.time.since(Time::ZERO)
                && self.demuxer.seek_to_stamp((point.stamp - lead).to_ticks(indexed_track.time_base));
            self.demuxer.select(self.track.index);
            if !has_moved {
                return self.rewind();
            }
            self.queue.extend(self.demuxer.read()?);
            if self.has_pre_roll() {
                break;
            }
        }
        Ok(())
    }

    /// Seeks by byte position, because a timestamp can recur in a spliced file. The right one is near the keyframe.
    fn seek_by_byte(&mut self, keyframe: u64, time: Time) -> Result<()> {
        for lead in LEAD_BYTES {
            if !self.demuxer.seek_to_byte(keyframe.saturating_sub(lead)) {
                self.rewind()?;
            }
            let met_splice = self.read_up_to(keyframe, time)?;
            if met_splice || lead >= keyframe || self.has_pre_roll() {
                break;
            }
        }
        Ok(())
    }

    /// Queues the packets of the continuous segment that reaches the keyframe. Returns whether it starts at a splice.
    fn read_up_to(&mut self, keyframe: u64, time: Time) -> Result<bool> {
        self.queue.clear();
        let mut last = None::<Span>;
        let mut met_splice = false;
        let mut suspect_packets = 0;
        while suspect_packets < MAX_SUSPECT_PACKETS
            && let Some(packet) = self.demuxer.read()?
        {
            let is_past = suspect_packets > 0 || packet.position() >= Some(keyframe);
            let span = self.timestamps.span(&packet);
            if last.zip(span).is_some_and(|(last, span)| last.jumps_to(span.start)) {
                self.queue.clear();
                met_splice = true;
            }
            last = self.timestamps.extend(last, &packet);
            if last.is_some() {
                self.queue.push_back(packet);
            }
            if is_past && span.is_some_and(|span| (time - LONGEST_GOP..time + LONGEST_SKEW).contains(&span.start)) {
                break;
            }
            suspect_packets += usize::from(is_past);
        }
        Ok(met_splice)
    }

    fn has_pre_roll(&self) -> bool {
        let first = self.queue.front().and_then(|packet| self.timestamps.span(packet));
        first.is_some_and(|span| span.start <= self.skip_until)
    }

    /// Returns the next decoded samples, or `None` at the end. Damaged packets are skipped.
    pub fn next(&mut self) -> Result<Option<Samples>> {
        loop {
            if let Some(samples) = self.decoder.receive() {
                return Ok(Some(samples));
            }
            if self.is_finished {
                return Ok(None);
            }
            match self.queue.pop_front().map_or_else(|| self.demuxer.read(), |packet| Ok(Some(packet)))? {
                Some(packet) => self.decode(packet)?,
                None => {
                    self.decoder.finish();
                    self.is_finished = true;
                }
            }
        }
    }

    fn decode(&mut self, packet: Packet) -> Result<()> {
        let span = self.locate(&packet)?;
        // A packet of unknown duration may be long enough to reach the point, and so may a PES packet.
        let margin =
            if packet.duration().is_some() && !self.timestamps.is_mpeg { Duration::ZERO } else { LONGEST_SKEW };
        if span.is_some_and(|span| span.end + margin < self.skip_until) {
            return Ok(());
        }
        let time = span.filter(|_| self.timestamps.is_stamped(&packet)).map(|span| span.start);
        if !self.decoder.send(packet, time)
            // A broadcast can change its codec from one programme to the next.
            && let Some(track) = self.demuxer.tracks().into_iter().nth(self.track.index)
            && track.codec != self.track.codec
        {
            self.decoder = open_decoder(&self.demuxer, &track)?;
            self.track = track;
        }
        Ok(())
    }

    /// Returns a packet's span on the video's clock, after compensating for any discontinuity before it.
    fn locate(&mut self, packet: &Packet) -> Result<Option<Span>> {
        let byte = packet.position().unwrap_or(self.last_byte);
        if let Some((last, span)) = self.last_span.zip(self.timestamps.span(packet))
            && self.demuxer.stamps_may_jump()
            && last.jumps_to(span.start)
        {
            let jump = Discontinuity { from: last.end, to: span.start, bytes: [self.last_byte.min(byte), byte] };
            self.timestamps.shift(match self.video.as_ref().filter(|_| self.timestamps.is_mpeg) {
                Some(video) => jump.shift_with_video(self.demuxer.path(), video.index, &self.timestamps)?,
                None => jump.seamless(),
            });
        }
        self.timestamps.advance_anchor(packet);
        self.last_span = self.timestamps.extend(self.last_span, packet);
        self.last_byte = byte;
        Ok(self.timestamps.span(packet))
    }
}

fn open_decoder(demuxer: &Demuxer, track: &Track) -> Result<AudioDecoder> {
    let missing = || format!("this FFmpeg cannot decode '{}' sound; install a fuller build of it", track.codec);
    AudioDecoder::open(track).ok_or_else(|| Error::input(demuxer.path(), missing()))
}
