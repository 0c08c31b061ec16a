//! One track's decoded samples from a cue on, timed on the video's clock.

use std::collections::VecDeque;
use std::time::Duration;

use super::stamps::{Cue, Jump, LONGEST_SKEW, Ruler, Span};
use crate::base::{Error, Result};
use crate::media::time::Time;
use crate::sys::ffmpeg::audio::{Decoder, Samples};
use crate::sys::ffmpeg::{Demuxer, Packet, Probing, Track, TrackKind};

/// Decoding starts this long before the cue, which fills MP3's bit reservoir and settles Opus and AAC.
const PRE_ROLL: Duration = Duration::from_millis(500);

/// How far to go back, in turn, until the pre-roll is found. If it never is, the cue is in a hole.
const LEAD_TIMES: [Duration; 2] = [PRE_ROLL, Duration::from_secs(5)];
const LEAD_BYTES: [u64; 3] = [1 << 18, 1 << 21, 1 << 24];

/// Sound found beside a keyframe is doubted if it is further than this before the cue, and so are as many
/// packets after it: it may be the tail of what came before a splice.
const LONGEST_GOP: Duration = Duration::from_secs(30);
const MOST_DOUBTED: usize = 100;

pub struct Reader {
    demuxer: Demuxer,
    track: Track,
    video: Option<Track>,
    decoder: Decoder,
    ruler: Ruler,
    /// Packets that end before this are not decoded.
    skip_until: Time,
    /// Packets read while seeking.
    queue: VecDeque<Packet>,
    last_span: Option<Span>,
    last_byte: u64,
    is_finished: bool,
}

impl Reader {
    /// `is_unread` says that the demuxer is still at the start of its file.
    pub fn new(mut demuxer: Demuxer, is_unread: bool, track: Track, cue: Cue) -> Result<Self> {
        demuxer.select(track.index);
        let mut reader = Self {
            decoder: open_decoder(&demuxer, &track)?,
            ruler: Ruler::new(&demuxer, &track, cue),
            video: demuxer.tracks().into_iter().find(|track| track.kind == TrackKind::Video),
            demuxer,
            track,
            skip_until: cue.time - PRE_ROLL,
            queue: VecDeque::new(),
            last_span: None,
            last_byte: 0,
            is_finished: false,
        };
        match cue.byte.filter(|_| reader.ruler.is_mpeg) {
            Some(byte) => reader.seek_by_byte(byte, cue.time)?,
            // Seeking to the start can miss sound that comes before the first picture.
            None if reader.skip_until <= Time::ZERO && is_unread => {}
            None if reader.skip_until <= Time::ZERO => reader.rewind()?,
            None => reader.seek_by_stamp(cue)?,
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

    fn seek_by_stamp(&mut self, cue: Cue) -> Result<()> {
        for lead in LEAD_TIMES {
            self.queue.clear();
            // Many containers index only the video.
            let guide = self.video.as_ref().unwrap_or(&self.track);
            self.demuxer.select(guide.index);
            let has_moved = lead < cue.time.since(Time::ZERO)
                && self.demuxer.seek_to_stamp((cue.stamp - lead).to_ticks(guide.time_base));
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

    /// One timestamp can occur many times in a spliced file; the right one is beside the keyframe.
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

    /// Queues the unspliced stretch that reaches the keyframe. True if it starts with a splice.
    fn read_up_to(&mut self, keyframe: u64, time: Time) -> Result<bool> {
        self.queue.clear();
        let (mut last, mut met_splice, mut doubted) = (None::<Span>, false, 0);
        while doubted < MOST_DOUBTED
            && let Some(packet) = self.demuxer.read()?
        {
            let is_past = doubted > 0 || packet.position() >= Some(keyframe);
            let span = self.ruler.span(&packet);
            if last.zip(span).is_some_and(|(last, span)| last.jumps_to(span.start)) {
                self.queue.clear();
                met_splice = true;
            }
            last = self.ruler.extend(last, &packet);
            if last.is_some() {
                self.queue.push_back(packet);
            }
            if is_past && span.is_some_and(|span| (time - LONGEST_GOP..time + LONGEST_SKEW).contains(&span.start)) {
                break;
            }
            doubted += usize::from(is_past);
        }
        Ok(met_splice)
    }

    fn has_pre_roll(&self) -> bool {
        let first = self.queue.front().and_then(|packet| self.ruler.span(packet));
        first.is_some_and(|span| span.start <= self.skip_until)
    }

    /// `None` at the end. Damaged packets are left out.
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
        // A packet whose length is not given may be long enough to reach the cue, and so may a PES packet.
        let margin = if packet.duration().is_some() && !self.ruler.is_mpeg { Duration::ZERO } else { LONGEST_SKEW };
        if span.is_some_and(|span| span.end + margin < self.skip_until) {
            return Ok(());
        }
        let time = span.filter(|_| self.ruler.is_stamped(&packet)).map(|span| span.start);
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

    /// A packet's place on the video's clock, once any splice before it is closed.
    fn locate(&mut self, packet: &Packet) -> Result<Option<Span>> {
        let byte = packet.position().unwrap_or(self.last_byte);
        if let Some((last, span)) = self.last_span.zip(self.ruler.span(packet))
            && self.demuxer.stamps_may_jump()
            && last.jumps_to(span.start)
        {
            let jump = Jump { from: last.end, to: span.start, bytes: [self.last_byte.min(byte), byte] };
            self.ruler.shift(match self.video.as_ref().filter(|_| self.ruler.is_mpeg) {
                Some(video) => jump.shift_with_picture(self.demuxer.path(), video.index, &self.ruler)?,
                None => jump.seamless(),
            });
        }
        self.ruler.follow(packet);
        (self.last_span, self.last_byte) = (self.ruler.extend(self.last_span, packet), byte);
        Ok(self.ruler.span(packet))
    }
}

fn open_decoder(demuxer: &Demuxer, track: &Track) -> Result<Decoder> {
    let missing = || format!("this FFmpeg cannot decode '{}' sound; install a fuller build of it", track.codec);
    Decoder::open(track).ok_or_else(|| Error::input(demuxer.path(), missing()))
}
