//! Keeps the audio in step with the player.

use std::ops::RangeInclusive;
use std::time::Instant;

use crate::player::audio::{Cue, Sound, Status};
use crate::player::playback::{AudioClock, Segment};
use crate::source::Source;
use crate::sys::ffmpeg::TrackKind;

/// Outside these speeds, speech is unintelligible even with pitch correction.
const AUDIBLE_SPEEDS: RangeInclusive<f64> = 0.5..=2.0;

pub struct Soundtrack {
    pub sound: Sound,
    following: Option<Segment>,
}

impl Soundtrack {
    /// Returns `None` for a source without audio.
    pub fn open(source: &Source, track: Option<usize>) -> Option<Self> {
        let has_sound = source.tracks().iter().any(|track| track.kind == TrackKind::Audio);
        has_sound.then(|| Self { sound: Sound::open(source.path(), track), following: None })
    }

    pub fn audio_clock(&self, now: Instant) -> AudioClock {
        match self.sound.status(now) {
            Status::Silent => AudioClock::Silent,
            Status::Starting => AudioClock::Starting,
            Status::Heard(time) => AudioClock::Heard(time),
        }
    }

    /// Starts the sound for a new run, and stops it when there is none.
    pub fn follow(&mut self, run: Option<Segment>, source: &Source) {
        if std::mem::replace(&mut self.following, run) == run {
            return;
        }
        match run
            .filter(|run| AUDIBLE_SPEEDS.contains(&run.speed))
            .and_then(|run| Some((run, source.locate(run.from)?)))
        {
            Some((run, (stamp, byte))) => self.sound.play(Cue { time: run.from, stamp, byte }, run.speed),
            None => self.sound.stop(),
        }
    }
}
