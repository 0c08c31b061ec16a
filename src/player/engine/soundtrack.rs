//! Keeps the audio in step with the player.

use std::ops::RangeInclusive;
use std::time::Instant;

use crate::player::audio::{Sound, StartPoint};
use crate::player::playback::{AudioClock, Segment};
use crate::source::Source;

/// Outside these speeds, speech is unintelligible even with pitch correction.
const AUDIBLE_SPEEDS: RangeInclusive<f64> = 0.5..=2.0;

pub struct Soundtrack {
    pub sound: Sound,
    /// The segment that is playing, and its delay in nanoseconds.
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
            AudioClock::Heard(time) => AudioClock::Heard(time.offset(self.following.map_or(0, |(_, delay)| delay))),
            unheard => unheard,
        }
    }

    /// Starts the sound for a new segment, `delay` nanoseconds behind the picture, and stops it when there is none.
    pub fn follow(&mut self, segment: Option<Segment>, delay: i64, source: &Source) {
        let wanted = segment.map(|segment| (segment, delay));
        if std::mem::replace(&mut self.following, wanted) == wanted {
            return;
        }
        let audible = segment.filter(|segment| AUDIBLE_SPEEDS.contains(&segment.speed)).and_then(|segment| {
            let time = segment.from.offset(-delay);
            source.locate(time).map(|(stamp, byte)| (StartPoint { time, stamp, byte }, segment.speed))
        });
        match audible {
            Some((point, speed)) => self.sound.play(point, speed),
            None => self.sound.stop(),
        }
    }
}
