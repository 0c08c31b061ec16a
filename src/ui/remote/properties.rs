//! The properties that a client can read, observe and set. Their names are mpv's.

use std::time::Instant;

use serde_json::Value;
use strum::VariantNames;

use super::protocol::{Failure, number};
use crate::media::time::Time;
use crate::player::{Change, Command, Goal, SPEEDS, Snapshot};

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Property {
    ContainerFps,
    Duration,
    EofReached,
    EstimatedFrameCount,
    EstimatedFrameNumber,
    Filename,
    Height,
    Mute,
    Path,
    Pause,
    PercentPos,
    PlaybackTime,
    PlaylistCount,
    PlaylistPos,
    #[strum(serialize = "property-list")]
    Names,
    Seeking,
    Speed,
    TimePos,
    Volume,
    Width,
}

impl Property {
    /// `None` while the value is not known.
    pub fn get(self, snapshot: &Snapshot<'_>) -> Option<Value> {
        let (player, source) = (snapshot.engine.player(), snapshot.engine.source());
        let size = snapshot.engine.showing().map(|showing| showing.frame.size());
        let timeline = source.timeline();
        let frame = player.playhead(&timeline);
        // As in mpv, the position is that of the frame, and during a seek that of its goal.
        let seconds =
            frame.map_or(player.position(Instant::now(), &timeline), |frame| timeline.time_of(frame)).seconds();
        let duration = timeline.estimated_end().seconds();
        Some(match self {
            Self::ContainerFps => timeline.rate().value().into(),
            Self::Duration => duration.into(),
            Self::EofReached => player.has_ended().into(),
            Self::EstimatedFrameCount => timeline.estimated_len().into(),
            Self::EstimatedFrameNumber => frame.unwrap_or((seconds * timeline.rate().value()) as usize).into(),
            Self::Filename => source.path().file_name().unwrap_or_default().to_string_lossy().into(),
            Self::Height => size?.height().into(),
            Self::Mute => snapshot.settings.is_muted.into(),
            Self::Path => source.path().to_string_lossy().into(),
            Self::Pause => player.is_paused().into(),
            Self::PercentPos => (100.0 * seconds / duration).into(),
            Self::PlaylistCount => snapshot.playlist.len().into(),
            Self::PlaylistPos => snapshot.playlist.position().into(),
            Self::Names => Self::VARIANTS.iter().copied().chain(["command-list"]).collect(),
            Self::Seeking => (!snapshot.is_settled).into(),
            Self::Speed => player.speed().into(),
            Self::TimePos | Self::PlaybackTime => seconds.into(),
            Self::Volume => snapshot.settings.volume.into(),
            Self::Width => size?.width().into(),
        })
    }

    pub fn set(self, value: &Value) -> Result<Command, Failure> {
        let number_if = |is_allowed: fn(&f64) -> bool| number(value).filter(is_allowed).ok_or(Failure::Format);
        let index = || number_if(|&index| index >= 0.0 && index.fract() == 0.0).map(|index| index as usize);
        let flag = || match value.as_str() {
            Some("yes") => Ok(Change::To(true)),
            Some("no") => Ok(Change::To(false)),
            _ => value.as_bool().map(Change::To).ok_or(Failure::Format),
        };
        Ok(match self {
            Self::EstimatedFrameNumber => Command::Seek(Goal::Frame(index()?)),
            Self::Mute => Command::Mute(flag()?),
            Self::Pause => Command::Pause(flag()?),
            Self::PlaylistPos => Command::PlayFile(Change::To(index()?)),
            Self::Speed => Command::Speed(Change::To(number_if(|speed| SPEEDS.contains(&speed.abs()))?)),
            Self::TimePos | Self::PlaybackTime => {
                Command::Seek(Goal::Time(Time::from_seconds(number_if(|_| true)?.max(0.0))))
            }
            Self::Volume => Command::Volume(Change::To(number_if(|_| true)?)),
            _ => return Err(Failure::ReadOnly),
        })
    }

    pub fn cycle(self, is_upward: bool) -> Result<Command, Failure> {
        fn step<T>(is_upward: bool) -> Change<T> {
            if is_upward { Change::Next } else { Change::Previous }
        }
        Ok(match self {
            Self::Mute => Command::Mute(Change::TOGGLE),
            Self::Pause => Command::Pause(Change::TOGGLE),
            Self::PlaylistPos => Command::PlayFile(step(is_upward)),
            Self::Speed => Command::Speed(step(is_upward)),
            Self::Volume => Command::Volume(step(is_upward)),
            _ => return Err(Failure::Command),
        })
    }
}
