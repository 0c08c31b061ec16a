//! Keeps the audio in step with the player.

use std::ops::RangeInclusive;
use std::time::Instant;

use crate::player::audio::{Cue, Sound, Status};
use crate::player::playback::{AudioClock, Segment};
use crate::source::Source;

/// Outside these speeds, speech is unintelligible even with pitch correction.
const AUDIBLE_SPEEDS: RangeInclusive<f64> = 0.5..=2.0;

pub struct Soundtrack {
    pub sound: Sound,
    /// The run that is playing, and its delay in nanoseconds.
    following: Option<(Segment, i64)>,
}

impl Soundtrack {
    /// Returns `None` for a source without audio.
    pub fn open(source: &Source, track: Option<usize>) -> Option<Self> {
        let usual = source.usual_audio_track()?.index;
        Some(Self { sound: Sound::open(source.path(), Some(track.unwrap_or(usual))), following: None })
    }

    pub fn audio_clock(&self, now: Instant) -> AudioClock {
        match self.sound.status(now) {
            Status::Silent => AudioClock::Silent,
            Status::Starting => AudioClock::Starting,
            Status::Heard(time) => AudioClock::Heard(time.offset(self.following.map_or(0, |(_, delay)| delay))),
        }
    }

    /// Starts the sound for a new run, `delay` nanoseconds behind the picture, and stops it when there is none.
    pub fn follow(&mut self, run: Option<Segment>, delay: i64, source: &Source) {
        let wanted = run.map(|run| (run, delay));
        if std::mem::replace(&mut self.following, wanted) == wanted {
            return;
        }
        let audible = run.filter(|run| AUDIBLE_SPEEDS.contains(&run.speed)).and_then(|run| {
            let time = run.from.offset(-delay);
            source.locate(time).map(|(stamp, byte)| (Cue { time, stamp, byte }, run.speed))
        });
        match audible {
            Some((cue, speed)) => self.sound.play(cue, speed),
            None => self.sound.stop(),
        }
    }
}
