//! Remembering the place in a file when the user asks, and going back to it.

use std::path::PathBuf;

use super::Session;
use crate::base::Result;
use crate::media::time::Time;
use crate::player::Change;
use crate::player::places::Place;
use crate::player::playback::{Goal, Input};
use crate::player::subtitles::{SubtitleChoice, SubtitleTrack};

impl Session {
    /// An input that cannot be opened again has no place.
    pub(super) fn remember_place(&self) -> Result<()> {
        let source = self.engine.source();
        if source.file_state().is_none() || Some(source.path()) == self.options.demo.as_deref() {
            return Ok(());
        }
        let subtitles = self.subtitles.selected().map(|place| &self.subtitles.tracks()[place]);
        let frame_time = self.engine.playhead().map(|frame| source.timeline().time_of(frame));
        let place = Place {
            seconds: frame_time.unwrap_or_else(|| self.engine.position()).seconds(),
            video_stream: source.track().map(|track| track.index),
            audio_stream: self.engine.audio_track().map(|(track, _)| track.index),
            subtitles_off: subtitles.is_none() && !self.subtitles.tracks().is_empty(),
            subtitle_stream: subtitles.and_then(SubtitleTrack::embedded).map(|track| track.index),
            subtitle_file: subtitles.and_then(|track| Some(track.file()?.canonicalize().ok()?.to_str()?.to_owned())),
            volume: self.settings.volume,
            muted: self.settings.is_muted,
            audio_delay: self.settings.audio_delay,
            subtitle_delay: self.settings.subtitle_delay,
        };
        self.places.remember(source.path(), &place)
    }

    /// What the command line says wins over what was remembered.
    pub(super) fn resume(&mut self) -> Result<()> {
        self.resumed = None;
        let may_resume = self.options.resumes && self.engine.player().speed() > 0.0;
        let recalled = may_resume.then(|| self.places.recall(self.engine.source().path())).transpose()?;
        let Some(place) = recalled.flatten() else { return Ok(()) };
        let time = Time::from_seconds(place.seconds.max(0.0));
        self.resumed = Some(place.clone());
        self.handle(Input::Seek(Goal::Time(time)));
        self.say(format!("Resumed at {time}"));

        if !self.options.is_volume_given {
            self.set_volume(place.volume, place.muted);
        }
        if self.options.audio_delay.is_none() {
            self.change_audio_delay(Change::To(place.audio_delay));
        }
        if self.options.subtitle_delay.is_none() {
            self.change_subtitle_delay(Change::To(place.subtitle_delay));
        }
        let is_other = |&index: &usize| self.engine.source().track().is_some_and(|track| track.index != index);
        if let Some(index) = place.video_stream.filter(is_other).filter(|_| self.settings.source.stream.is_none()) {
            self.use_video_stream(index, time)?;
        }
        if let Some(index) =
            place.audio_stream.filter(|_| self.options.audio_track.is_none() && self.engine.sound().is_some())
        {
            self.change_audio_track(Change::To(Some(index)))?;
        }
        Ok(())
    }

    pub(super) fn resume_subtitles(&mut self) {
        let Some(place) = self.resumed.clone().filter(|_| self.options.subtitles.choice == SubtitleChoice::Auto) else {
            return;
        };
        let is_remembered =
            |track: &SubtitleTrack| track.embedded().is_some_and(|it| Some(it.index) == place.subtitle_stream);
        let embedded = self.subtitles.tracks().iter().position(is_remembered);
        if let Some(file) = place.subtitle_file.map(PathBuf::from).filter(|file| file.is_file()) {
            self.add_subtitles(file).ok();
        } else if embedded.is_some() || place.subtitles_off {
            self.change_subtitles(Change::To(embedded)).ok();
        }
    }

    /// A file that has been watched to its end, or left for the next, starts at its beginning next time.
    pub(super) fn forget_place(&mut self) {
        if let Some(place) = self.resumed.take_if(|_| self.engine.player().speed() > 0.0) {
            self.places.forget(self.engine.source().path(), &place);
        }
    }
}
