//! Maps a container's audio timestamps to the video's clock, across wraparounds and splices.

use std::path::Path;
use std::time::Duration;

use crate::base::Result;
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::{Demuxer, LONGEST_GAP, Packet, Probing, Track};

/// MPEG transport and program streams use a 90 kHz clock that wraps at 33 bits.
const MPEG_RATE: u32 = 90_000;
const MPEG_WRAP: i64 = 1 << 33;

/// A timestamp that goes back by less than this is an overlap, not a discontinuity.
const LONGEST_OVERLAP: Duration = Duration::from_millis(100);

/// These limits bound how far audio is muxed from its video: in time, and in bytes at Blu-ray's bit rate.
pub const LONGEST_SKEW: Duration = Duration::from_secs(2);
const SKEW_BYTES: u64 = 8 << 20;

/// The position at which playback starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StartPoint {
    /// The position on the video's clock.
    pub time: Time,
    /// The container's timestamp for the same moment.
    pub stamp: Time,
    /// The byte offset of the video keyframe at or before `time`. Containers whose timestamps jump need it.
    pub byte: Option<u64>,
}

/// Maps the timestamps of one continuous segment of a file to the video's clock.
#[derive(Clone, Copy)]
pub struct TimestampMap {
    pub unit: Ratio,
    pub is_mpeg: bool,
    /// A timestamp, and the same moment on the video's clock.
    anchor: (i64, Time),
}

impl TimestampMap {
    pub fn new(demuxer: &Demuxer, track: &Track, point: StartPoint) -> Self {
        let unit = track.time_base;
        let is_mpeg = demuxer.stamps_may_jump() && Ratio::new(1, MPEG_RATE) == Some(unit);
        let stamp = point.stamp.to_ticks(unit);
        let rounding = Time::from_ticks(stamp, unit).nanos().saturating_sub(point.stamp.nanos());
        Self { unit, is_mpeg, anchor: (stamp, point.time.offset(rounding)) }
    }

    pub fn time(&self, stamp: i64) -> Time {
        let mut ticks = stamp.saturating_sub(self.anchor.0);
        if self.is_mpeg {
            ticks = ticks.saturating_add(MPEG_WRAP / 2).rem_euclid(MPEG_WRAP) - MPEG_WRAP / 2;
        }
        self.anchor.1.offset(Time::from_ticks(ticks, self.unit).nanos())
    }

    /// Returns the start and end of a packet on the video's clock.
    pub fn span(&self, packet: &Packet) -> Option<Span> {
        let stamp = packet.presentation_stamp().or(packet.decoding_stamp())?;
        Some(Span { start: self.time(stamp), end: self.time(stamp.saturating_add(packet.duration().unwrap_or(0))) })
    }

    /// Only the first audio frame of a PES packet has a real timestamp. FFmpeg extrapolates the others from the
    /// stream's initial sample rate, which is wrong once the rate has changed.
    pub fn is_stamped(&self, packet: &Packet) -> bool {
        !self.is_mpeg || packet.position().is_some()
    }

    /// Returns the span from the last real timestamp to the end of `packet`. `last` is the previous packet's result.
    pub fn extend(&self, last: Option<Span>, packet: &Packet) -> Option<Span> {
        match (last, self.span(packet)) {
            (Some(last), Some(span)) if !self.is_stamped(packet) => Some(Span { start: last.start, ..span }),
            (_, span) => span.or(last),
        }
    }

    /// Moves every later time by `nanos`.
    pub fn shift(&mut self, nanos: i64) {
        self.anchor.1 = self.anchor.1.offset(nanos);
    }

    /// Moves the anchor up to `packet`, because unwrapping picks the reading of a timestamp nearest to the anchor.
    pub fn advance_anchor(&mut self, packet: &Packet) {
        // Whole seconds are exact in both ticks and nanoseconds, so no rounding error accumulates.
        if let Some(span) = self.span(packet).filter(|_| self.is_mpeg) {
            let seconds = span.start.since(self.anchor.1).as_secs();
            self.anchor =
                (self.anchor.0 + seconds as i64 * i64::from(MPEG_RATE), self.anchor.1 + Duration::from_secs(seconds));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    /// Whether a packet that starts at `next` is discontinuous with this span.
    pub fn jumps_to(self, next: Time) -> bool {
        next < self.start - LONGEST_OVERLAP || next > self.end + LONGEST_GAP
    }
}

/// A jump of the audio timestamps from `from` to `to`, somewhere between two byte offsets of the file.
pub struct Discontinuity {
    pub from: Time,
    pub to: Time,
    pub bytes: [u64; 2],
}

impl Discontinuity {
    /// Returns the shift in nanoseconds that leaves no gap in the audio.
    pub fn seamless(&self) -> i64 {
        self.from.nanos().saturating_sub(self.to.nanos())
    }

    /// Returns the shift that keeps the audio in sync with the video. The two seldom end together before a splice, so
    /// closing the audio's own gap would add a sync error at every splice.
    pub fn shift_with_video(&self, path: &Path, video: usize, timestamps: &TimestampMap) -> Result<i64> {
        let segments = self.segments_nearby(path, video, timestamps)?;
        let distance = |a: Time, b: Time| a.since(b).max(b.since(a));
        let splices = segments.windows(2).map(|pair| (pair[0].0.end, pair[1].0.start, pair[1].1));
        let same_splice = splices
            .filter(|&(from, to, _)| distance(from, self.from).max(distance(to, self.to)) <= LONGEST_SKEW)
            .min_by_key(|&(.., byte)| byte.abs_diff(self.bytes[1]));
        if let Some((from, to, _)) = same_splice {
            return Ok(from.nanos() - to.nanos());
        }
        // No video splice matches, so the audio paused. It is shifted by every video splice during the pause.
        let index_at = |byte| segments.partition_point(|&(_, first)| first <= byte).saturating_sub(1);
        let [before, after] = self.bytes.map(index_at);
        Ok(match segments.get(after) {
            Some((span, _)) if (span.start - LONGEST_SKEW..span.end + LONGEST_SKEW).contains(&self.to) => {
                segments[before..=after].windows(2).map(|pair| pair[0].0.end.nanos() - pair[1].0.start.nanos()).sum()
            }
            _ => self.seamless(),
        })
    }

    /// Returns the video's continuous segments around the jump, each with its first byte offset.
    fn segments_nearby(&self, path: &Path, video: usize, timestamps: &TimestampMap) -> Result<Vec<(Span, u64)>> {
        let mut demuxer = Demuxer::open(path, Probing::Always)?;
        demuxer.select(video);
        let mut byte = self.bytes[0].saturating_sub(SKEW_BYTES);
        demuxer.seek_to_byte(byte);
        let mut segments = Vec::<(Span, u64)>::new();
        let mut last = None;
        let mut is_reordered = false;
        while let Some(packet) = demuxer.read()?
            && byte <= self.bytes[1] + SKEW_BYTES
        {
            byte = packet.position().unwrap_or(byte);
            // Pictures are stored out of display order, so only the DTS reveals a splice.
            let Some(decoded) = packet.decoding_stamp().map(|stamp| timestamps.time(stamp)) else { continue };
            let Some(mut shown) = timestamps.span(&packet) else { continue };
            // A picture without a PTS is delayed by reordering, and is shown after the last picture is decoded.
            is_reordered |= packet.presentation_stamp().is_none();
            if is_reordered {
                shown.end = shown.end.max(decoded + 2 * shown.end.since(shown.start));
            }
            let follows = last.replace(decoded).is_some_and(|last| (last..=last + LONGEST_GAP).contains(&decoded));
            match segments.last_mut().filter(|_| follows) {
                Some((span, _)) => *span = Span { start: span.start.min(shown.start), end: span.end.max(shown.end) },
                None => segments.push((shown, byte)),
            }
        }
        Ok(segments)
    }
}
