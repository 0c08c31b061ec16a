//! The properties that a client can read, observe and set. Their names are mpv's wherever it has one.

use std::time::Instant;

use serde_json::{Value, json};
use strum::VariantNames;

use super::protocol::{Failure, number};
use super::tracks;
use crate::media::time::Time;
use crate::player::{Change, Command, Goal, SPEEDS, Snapshot};
use crate::sys::ffmpeg::{Chapter, TrackKind};

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Property {
    AgainstFrameNumber,
    AgainstPath,
    #[strum(serialize = "audio", to_string = "aid")]
    Aid,
    AudioDelay,
    Chapter,
    ChapterList,
    Chapters,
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
    #[strum(serialize = "sub", to_string = "sid")]
    Sid,
    Speed,
    SubDelay,
    SubText,
    TimePos,
    TrackList,
    Volume,
    Width,
}

impl Property {
    /// `None` while the value is not known.
    pub fn get(self, snapshot: &Snapshot<'_>) -> Option<Value> {
        let (player, source) = (snapshot.engine.player(), snapshot.engine.source());
        let size = snapshot.engine.showing().map(|showing| showing.frame.size());
        let (chapter, whole) = (snapshot.chapter(), source.whole().timeline());
        let (duration, count) = (whole.estimated_end().seconds(), whole.estimated_len());
        drop(whole);
        let timeline = source.timeline();
        let frame = player.playhead(&timeline);
        // As in mpv, the position is that of the frame, and during a seek that of its goal.
        let seconds =
            frame.map_or(player.position(Instant::now(), &timeline), |frame| timeline.time_of(frame)).seconds();
        let describe = |chapter: &Chapter| json!({ "title": chapter.title, "time": chapter.time.seconds() });
        // mpv has false for no track.
        let id = |id: Option<usize>| id.map_or(false.into(), Value::from);
        Some(match self {
            Self::AgainstFrameNumber => snapshot.engine.showing()?.partner()?.number.into(),
            Self::AgainstPath => snapshot.comparison?.b().source.path().to_string_lossy().into(),
            Self::Aid => id(snapshot.engine.audio_track().map(|(track, _)| tracks::id_of(source, track))),
            Self::AudioDelay => snapshot.settings.audio_delay.into(),
            Self::Chapter if snapshot.chapters.is_empty() => return None,
            Self::Chapter => chapter.map_or(-1, |number| number as i64).into(),
            Self::ChapterList => snapshot.chapters.iter().map(describe).collect(),
            Self::Chapters => snapshot.chapters.len().into(),
            Self::Sid => id(snapshot.subtitles.selected().map(|place| place + 1)),
            Self::SubDelay => snapshot.settings.subtitle_delay.into(),
            Self::SubText => snapshot.subtitles.text()?.into(),
            Self::TrackList => tracks::list(snapshot),
            Self::ContainerFps => timeline.rate().value().into(),
            Self::Duration => duration.into(),
            Self::EofReached => player.has_ended().into(),
            Self::EstimatedFrameCount => count.into(),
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

    pub fn set(self, value: &Value, snapshot: &Snapshot<'_>) -> Result<Command, Failure> {
        let number_if = |is_allowed: fn(&f64) -> bool| number(value).filter(is_allowed).ok_or(Failure::Format);
        let index = || number_if(|&index| index >= 0.0 && index.fract() == 0.0).map(|index| index as usize);
        let flag = || match value.as_str() {
            Some("yes") => Ok(Change::To(true)),
            Some("no") => Ok(Change::To(false)),
            _ => value.as_bool().map(Change::To).ok_or(Failure::Format),
        };
        let place = || match value == "no" || value == false {
            true => Ok(None),
            false => index()?.checked_sub(1).map(Some).ok_or(Failure::Format),
        };
        Ok(match self {
            Self::Aid => {
                let mut sounds = snapshot.engine.source().tracks_of(TrackKind::Audio);
                let index = place()?.map(|place| sounds.nth(place).map(|track| track.index).ok_or(Failure::Format));
                Command::AudioTrack(Change::To(index.transpose()?))
            }
            Self::AudioDelay => Command::AudioDelay(Change::To(number_if(|_| true)?)),
            Self::Chapter => Command::Chapter(Change::To(index()?)),
            Self::Sid => Command::Subtitles(Change::To(place()?)),
            Self::SubDelay => Command::SubtitleDelay(Change::To(number_if(|_| true)?)),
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
            Self::Aid => Command::AudioTrack(step(is_upward)),
            Self::Chapter => Command::Chapter(step(is_upward)),
            Self::Sid => Command::Subtitles(step(is_upward)),
            Self::Mute => Command::Mute(Change::TOGGLE),
            Self::Pause => Command::Pause(Change::TOGGLE),
            Self::PlaylistPos => Command::PlayFile(step(is_upward)),
            Self::Speed => Command::Speed(step(is_upward)),
            Self::Volume => Command::Volume(step(is_upward)),
            _ => return Err(Failure::Command),
        })
    }
}
