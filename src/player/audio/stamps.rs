//! From a container's timestamps to the video's clock, across wraps and splices.

use std::path::Path;
use std::time::Duration;

use crate::base::Result;
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::{Demuxer, LONGEST_GAP, Packet, Probing, Track};

/// MPEG transport and program streams count this many ticks a second, in 33 bits.
const MPEG_RATE: u32 = 90_000;
const MPEG_WRAP: i64 = 1 << 33;

/// Sound that goes back by less than this is only an overlap.
const LONGEST_OVERLAP: Duration = Duration::from_millis(100);

/// How far the sound of a moment can lie from its picture in a file: in time, and in bytes at Blu-ray's bit rate.
pub const LONGEST_SKEW: Duration = Duration::from_secs(2);
const SKEW_BYTES: u64 = 8 << 20;

/// Where to start playing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cue {
    /// On the video's clock.
    pub time: Time,
    /// The container's timestamp for the same moment.
    pub stamp: Time,
    /// The position in the file of the video's keyframe at or before it, for containers whose timestamps jump.
    pub byte: Option<u64>,
}

/// Reads the timestamps of one unspliced stretch of a file.
#[derive(Clone, Copy)]
pub struct Ruler {
    pub unit: Ratio,
    pub is_mpeg: bool,
    /// A timestamp, and the same moment on the video's clock.
    mark: (i64, Time),
}

impl Ruler {
    pub fn new(demuxer: &Demuxer, track: &Track, cue: Cue) -> Self {
        let unit = track.time_base;
        let is_mpeg = demuxer.stamps_may_jump() && Ratio::new(1, MPEG_RATE) == Some(unit);
        let stamp = cue.stamp.to_ticks(unit);
        let rounding = Time::from_ticks(stamp, unit).nanos().saturating_sub(cue.stamp.nanos());
        Self { unit, is_mpeg, mark: (stamp, cue.time.offset(rounding)) }
    }

    pub fn time(&self, stamp: i64) -> Time {
        let mut ticks = stamp.saturating_sub(self.mark.0);
        if self.is_mpeg {
            ticks = ticks.saturating_add(MPEG_WRAP / 2).rem_euclid(MPEG_WRAP) - MPEG_WRAP / 2;
        }
        self.mark.1.offset(Time::from_ticks(ticks, self.unit).nanos())
    }

    /// When a packet starts and ends.
    pub fn span(&self, packet: &Packet) -> Option<Span> {
        let stamp = packet.presentation_stamp().or(packet.decoding_stamp())?;
        Some(Span { start: self.time(stamp), end: self.time(stamp.saturating_add(packet.duration().unwrap_or(0))) })
    }

    /// Only the first audio frame of a PES packet has a timestamp. FFmpeg makes the others' up from the sample rate
    /// that the stream started with, which is wrong once that has changed.
    pub fn is_stamped(&self, packet: &Packet) -> bool {
        !self.is_mpeg || packet.position().is_some()
    }

    /// From the last real timestamp to the end of `packet`, given the same for the packet before.
    pub fn extend(&self, last: Option<Span>, packet: &Packet) -> Option<Span> {
        match (last, self.span(packet)) {
            (Some(last), Some(span)) if !self.is_stamped(packet) => Some(Span { start: last.start, ..span }),
            (_, span) => span.or(last),
        }
    }

    /// Moves every later time by `nanos`.
    pub fn shift(&mut self, nanos: i64) {
        self.mark.1 = self.mark.1.offset(nanos);
    }

    /// Moves the mark up to `packet`, as a wrap is told from a jump by which reading is nearer.
    pub fn follow(&mut self, packet: &Packet) {
        // Whole seconds, which are whole nanoseconds too, so that no rounding adds up.
        if let Some(span) = self.span(packet).filter(|_| self.is_mpeg) {
            let seconds = span.start.since(self.mark.1).as_secs();
            self.mark =
                (self.mark.0 + seconds as i64 * i64::from(MPEG_RATE), self.mark.1 + Duration::from_secs(seconds));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    /// Whether sound at `next` cannot simply follow this.
    pub fn jumps_to(self, next: Time) -> bool {
        next < self.start - LONGEST_OVERLAP || next > self.end + LONGEST_GAP
    }
}

/// The sound's timestamps went from `from` to `to`, somewhere between two bytes of the file.
pub struct Jump {
    pub from: Time,
    pub to: Time,
    pub bytes: [u64; 2],
}

impl Jump {
    /// The shift, in nanoseconds, that leaves no gap in the sound.
    pub fn seamless(&self) -> i64 {
        self.from.nanos().saturating_sub(self.to.nanos())
    }

    /// The shift that keeps the sound with the picture. The two seldom end together before a splice, so closing
    /// the sound's own gap would leave them a little further apart each time.
    pub fn shift_with_picture(&self, path: &Path, video: usize, ruler: &Ruler) -> Result<i64> {
        let stretches = self.stretches_nearby(path, video, ruler)?;
        let distance = |a: Time, b: Time| a.since(b).max(b.since(a));
        let splices = stretches.windows(2).map(|pair| (pair[0].0.end, pair[1].0.start, pair[1].1));
        let same_splice = splices
            .filter(|&(from, to, _)| distance(from, self.from).max(distance(to, self.to)) <= LONGEST_SKEW)
            .min_by_key(|&(.., byte)| byte.abs_diff(self.bytes[1]));
        if let Some((from, to, _)) = same_splice {
            return Ok(from.nanos() - to.nanos());
        }
        // Otherwise the sound paused. The stretch where it resumes comes after every splice since it stopped.
        let index_at = |byte| stretches.partition_point(|&(_, first)| first <= byte).saturating_sub(1);
        let [before, after] = self.bytes.map(index_at);
        Ok(match stretches.get(after) {
            Some((span, _)) if (span.start - LONGEST_SKEW..span.end + LONGEST_SKEW).contains(&self.to) => {
                stretches[before..=after].windows(2).map(|pair| pair[0].0.end.nanos() - pair[1].0.start.nanos()).sum()
            }
            _ => self.seamless(),
        })
    }

    /// The picture's unspliced stretches around the jump, each with its first byte.
    fn stretches_nearby(&self, path: &Path, video: usize, ruler: &Ruler) -> Result<Vec<(Span, u64)>> {
        let mut demuxer = Demuxer::open(path, Probing::Always)?;
        demuxer.select(video);
        let mut byte = self.bytes[0].saturating_sub(SKEW_BYTES);
        demuxer.seek_to_byte(byte);
        let (mut stretches, mut last, mut holds_back) = (Vec::<(Span, u64)>::new(), None, false);
        while let Some(packet) = demuxer.read()?
            && byte <= self.bytes[1] + SKEW_BYTES
        {
            byte = packet.position().unwrap_or(byte);
            // Pictures are stored out of order, so only the decoding stamps show a splice.
            let Some(decoded) = packet.decoding_stamp().map(|stamp| ruler.time(stamp)) else { continue };
            let Some(mut shown) = ruler.span(&packet) else { continue };
            // A picture that has no stamp for showing it is held back, until after the last one decoded.
            holds_back |= packet.presentation_stamp().is_none();
            if holds_back {
                shown.end = shown.end.max(decoded + 2 * shown.end.since(shown.start));
            }
            let follows = last.replace(decoded).is_some_and(|last| (last..=last + LONGEST_GAP).contains(&decoded));
            match stretches.last_mut().filter(|_| follows) {
                Some((span, _)) => *span = Span { start: span.start.min(shown.start), end: span.end.max(shown.end) },
                None => stretches.push((shown, byte)),
            }
        }
        Ok(stretches)
    }
}
