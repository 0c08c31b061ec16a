//! Choosing the video, the sound and the subtitles, and their delays.

use std::path::PathBuf;

use super::Session;
use crate::base::{Error, Result};
use crate::media::time::Time;
use crate::player::playback::{Goal, Input};
use crate::player::subtitles::{SubtitleChoice, SubtitleTrack, Subtitles};
use crate::player::track_traits::{ChosenTrack, TrackTraits};
use crate::player::{Change, Reply};
use crate::source::{Source, SourceOptions};
use crate::sys::ffmpeg::{Track, TrackKind};

const DELAY_STEP: f64 = 0.1;
/// In seconds, either way.
pub const LONGEST_DELAY: f64 = 3600.0;

fn changed_delay(change: Change<f64>, present: f64) -> f64 {
    let delay = match change {
        Change::To(delay) => delay,
        Change::Next => present + DELAY_STEP,
        Change::Previous => present - DELAY_STEP,
    };
    // Adding zero takes the sign off a negative zero.
    (delay.clamp(-LONGEST_DELAY, LONGEST_DELAY) * 1000.0).round() / 1000.0 + 0.0
}

impl Session {
    /// The index of the sound to begin `source` with, unless that is its usual one.
    pub(super) fn sound_for(&self, source: &Source) -> Option<usize> {
        let Some(chosen) = &self.chosen_sound else { return self.options.audio_track };
        let place = chosen.find_among(source.tracks_of(TrackKind::Audio).map(TrackTraits::of))?;
        source.tracks_of(TrackKind::Audio).nth(place).map(|track| track.index)
    }

    /// The track of this kind after or before `current`, wrapping round. It is `None` if there is no other.
    fn track_beside(&self, kind: TrackKind, current: Option<usize>, is_forward: bool) -> Option<Track> {
        let mut tracks = self.engine.source().tracks_of(kind);
        let beside = match is_forward {
            true => tracks.clone().find(|track| Some(track.index) > current).or(tracks.next()),
            false => tracks.clone().rfind(|track| Some(track.index) < current).or(tracks.next_back()),
        };
        beside.filter(|track| Some(track.index) != current).cloned()
    }

    pub(super) fn next_video_stream(&mut self) -> Result<Reply> {
        let current = self.engine.source().track().map(|track| track.index);
        let Some(track) = self.track_beside(TrackKind::Video, current, true) else {
            return Ok(Some("There is no other video stream".into()));
        };
        self.use_video_stream(track.index, self.engine.position())?;
        Ok(Some(format!("Stream {}: {track}", track.index)))
    }

    pub(super) fn use_video_stream(&mut self, index: usize, time: Time) -> Result<()> {
        self.reopen(SourceOptions { stream: Some(index), ..self.settings.source.clone() }, Goal::Time(time))
    }

    pub(super) fn change_audio_track(&mut self, change: Change<Option<usize>>) -> Result<Reply> {
        let current = self.engine.audio_track().map(|(track, _)| track.index);
        let track = match change {
            Change::To(None) => {
                self.settings.plays_sound = false;
                self.engine.close_sound();
                return Ok(Some("Sound: off".into()));
            }
            Change::To(Some(index)) => {
                let track = self.engine.source().tracks().get(index).filter(|track| track.kind == TrackKind::Audio);
                track.cloned().ok_or_else(|| Error::Invalid(format!("stream {index} is not sound")))?
            }
            step => match self.track_beside(TrackKind::Audio, current, step == Change::Next) {
                Some(track) => track,
                None => return Ok(Some("There is no other audio track".into())),
            },
        };
        let place =
            self.engine.source().tracks_of(TrackKind::Audio).take_while(|other| other.index < track.index).count();
        self.settings.plays_sound = true;
        self.chosen_sound = Some(ChosenTrack { traits: TrackTraits::of(&track), place });
        match self.engine.sound() {
            Some(sound) => sound.select(track.index),
            None => self.engine.open_sound(Some(track.index)),
        }
        self.apply_volume();
        // Setting the speed starts a new segment, and with it the new track.
        self.handle(Input::SetSpeed(self.engine.player().speed()));
        Ok(Some(format!("Sound: {}", track.label())))
    }

    pub(super) fn change_audio_delay(&mut self, change: Change<f64>) -> Reply {
        self.settings.audio_delay = changed_delay(change, self.settings.audio_delay);
        self.engine.delay_sound(self.settings.audio_delay);
        self.handle(Input::SetSpeed(self.engine.player().speed()));
        Some(format!("Audio delay: {:+.0} ms", 1000.0 * self.settings.audio_delay))
    }

    pub(super) fn change_subtitle_delay(&mut self, change: Change<f64>) -> Reply {
        self.settings.subtitle_delay = changed_delay(change, self.settings.subtitle_delay);
        self.follow_subtitles();
        Some(format!("Subtitle delay: {:+.0} ms", 1000.0 * self.settings.subtitle_delay))
    }

    fn usual_subtitles(&self) -> Option<usize> {
        let heard = self.engine.audio_track().map(|(track, _)| track).or(self.engine.source().usual_audio_track());
        self.subtitles.usual(heard.and_then(|track| track.language.as_deref()))
    }

    /// Lists the present file's subtitles, and shows those that were asked for, or else the usual ones.
    pub(super) fn open_subtitles(&mut self) {
        let files = std::mem::take(&mut self.options.subtitles.files);
        self.subtitles = Subtitles::of(self.engine.source(), &files);
        let (usual, count) = (self.usual_subtitles(), self.subtitles.tracks().len());
        let traits = self.subtitles.tracks().iter().map(SubtitleTrack::traits);
        let likest = self.chosen_subtitles.as_ref().map(|chosen| chosen.find_among(traits));
        let place = match self.options.subtitles.choice {
            _ if likest.is_some() => likest.flatten().or(usual),
            SubtitleChoice::Place(place) if place < count => Some(place),
            SubtitleChoice::Place(place) => {
                self.warn_once(format!("there is no subtitle track {}; it has {count}", place + 1));
                usual
            }
            SubtitleChoice::Auto => usual,
            SubtitleChoice::Off => None,
        };
        self.show_subtitles(place);
    }

    pub(super) fn show_subtitles(&mut self, place: Option<usize>) -> Reply {
        self.subtitles.select(place, self.engine.source(), self.options.subtitles.codepage, &self.wake);
        self.follow_subtitles();
        self.has_news = true;
        let tracks = self.subtitles.tracks();
        Some(place.map_or("Subtitles: off".into(), |at| {
            format!("Subtitles {} of {}: {}", at + 1, tracks.len(), tracks[at].label())
        }))
    }

    /// The choice holds for the files that follow, as the episodes of a series mostly have the same tracks.
    pub(super) fn change_subtitles(&mut self, change: Change<Option<usize>>) -> Result<Reply> {
        let (count, present) = (self.subtitles.tracks().len(), self.subtitles.selected());
        let place = match change {
            Change::To(Some(place)) if place >= count => {
                return Err(Error::Invalid(format!("there is no subtitle track {}", place + 1)));
            }
            Change::To(place) => place,
            _ if count == 0 => return Ok(Some("This file has no subtitles".into())),
            Change::Next => Some(present.map_or(0, |at| at + 1)).filter(|&at| at < count),
            Change::Previous => present.unwrap_or(count).checked_sub(1),
        };
        self.options.subtitles.choice = place.map_or(SubtitleChoice::Off, SubtitleChoice::Place);
        Ok(self.choose_subtitles(place))
    }

    fn choose_subtitles(&mut self, place: Option<usize>) -> Reply {
        self.chosen_subtitles =
            place.map(|place| ChosenTrack { traits: self.subtitles.tracks()[place].traits(), place });
        self.show_subtitles(place)
    }

    pub(super) fn add_subtitles(&mut self, file: PathBuf) -> Result<Reply> {
        file.metadata().map_err(Error::io(&file))?;
        let place = self.subtitles.add(file);
        Ok(self.choose_subtitles(Some(place)))
    }

    pub(super) fn follow_subtitles(&mut self) {
        if let Some(showing) = self.engine.showing() {
            let time = showing.time.offset(-Time::from_seconds(self.settings.subtitle_delay).nanos());
            self.has_news |= self.subtitles.follow(self.engine.source(), time, self.engine.player().speed() < 0.0);
        }
        if let Some(warning) = self.subtitles.take_warning() {
            self.warn(warning);
        }
        if self.subtitles.has_failed() && self.options.subtitles.choice == SubtitleChoice::Auto {
            self.show_subtitles(self.usual_subtitles());
        }
    }
}
