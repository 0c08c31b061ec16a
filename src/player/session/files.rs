//! Going from one input to another.

use std::path::{Path, PathBuf};

use super::{EndReason, Note, PlayerEvent, Session};
use crate::base::{Error, Result};
use crate::player::Reply;
use crate::player::compare::Comparison;
use crate::player::engine::Engine;
use crate::player::playback::{Goal, Input, Player};
use crate::player::playlist::{Playlist, is_stream};
use crate::player::render::Viewport;
use crate::player::subtitles::{SubtitleChoice, is_subtitle_file};
use crate::source::{Source, SourceOptions};

type PlaylistStep = fn(&mut Playlist, bool, &SourceOptions, &mut dyn FnMut(Error)) -> Result<Option<Source>>;

impl Session {
    /// Only the files of the command line are counted, each once.
    pub(super) fn note_skipped(&mut self, errors: Vec<Error>) {
        let failed = self.given_files.extract_if(|file| self.playlist.failed().contains(file));
        self.statistics.summary.files_skipped += failed.count() as u64;
        for error in errors {
            self.warn(error);
        }
    }

    /// Call it whenever the list changes, since `--loop` repeats either the list or its only file.
    pub(super) fn apply_loop_option(&mut self) {
        if self.options.loops {
            self.handle(Input::LoopFile(self.playlist.len() == 1));
        }
    }

    pub(super) fn prepare_engine(&mut self, audio_track: Option<usize>) {
        if self.settings.plays_sound && !self.options.is_untimed {
            self.engine.open_sound(audio_track);
            self.apply_volume();
        }
        self.engine.delay_sound(self.settings.audio_delay);
        self.note_opening_warnings(&self.engine.source().clone());
        let (chapters, warning) = self.engine.source().whole().chapters();
        self.chapters = chapters;
        if let Some(warning) = warning {
            self.warn_once(warning);
        }
    }

    /// Call it once for each file that begins.
    pub(super) fn prepare_file(&mut self) {
        let has_given_subtitles = !self.options.subtitles.files.is_empty();
        self.open_subtitles();
        if let Err(error) = self.resume() {
            self.warn(format!("not resumed: {error}"));
        }
        if !has_given_subtitles {
            self.resume_subtitles();
        }
    }

    /// Tells what was guessed about a raw file, and what is odd about it.
    pub(super) fn note_opening_warnings(&mut self, source: &Source) {
        source.log_opening_warnings();
        self.notes.extend(source.guess().map(|text| Note { text, is_warning: false }));
        self.notes.extend(source.opening_warnings().map(|text| Note { text: text.clone(), is_warning: true }));
    }

    /// Plays `source` in place of the present one, at the same speed.
    fn switch_to(&mut self, source: &Source, start: Goal, is_paused: bool, audio_track: Option<usize>) {
        let old = self.engine.player();
        let loops_file = old.loops_file();
        let player = Player::new(start, old.speed(), is_paused, self.options.is_untimed || source.is_live());
        self.statistics.carry_over(old);
        self.sought = None;
        self.loop_times = [None; 2];
        // What had to be shed for the last file says nothing about this one.
        self.device.stop_shedding();
        let old = std::mem::replace(&mut self.engine, Engine::new(source, player, &self.device, self.wake.clone()));
        self.dispose_of(old.into_readers());
        self.handle(Input::LoopFile(loops_file));
        self.prepare_engine(audio_track);
        if let Some(comparison) = &mut self.comparison {
            comparison.attach_to(source, self.options.rotates);
        }
        self.restart_decoding();
    }

    /// Plays another reading of the same file. The tracks that were picked stay.
    pub(super) fn replace_source(&mut self, source: &Source, start: Goal) {
        let audio_track = self.engine.sound().and_then(|sound| sound.track()).or(self.options.audio_track);
        self.switch_to(source, start, self.engine.player().is_paused(), audio_track);
        self.show_subtitles(self.subtitles.selected());
    }

    /// Reads the present file anew with `options`, from `start`.
    pub(super) fn reopen(&mut self, options: SourceOptions, start: Goal) -> Result<()> {
        let source = Source::open(self.engine.source().path(), &options)?;
        self.settings.source = options;
        self.replace_source(&source, start);
        Ok(())
    }

    pub(super) fn note_end(&mut self, reason: EndReason) {
        if !self.engine.player().has_ended() {
            self.events.push(PlayerEvent::FileEnded(reason));
        }
    }

    pub(super) fn begin_file(&mut self, source: &Source) {
        self.note_end(EndReason::Replaced);
        let player = self.engine.player();
        let beginning = if player.speed() < 0.0 { Goal::LAST } else { Goal::Frame(0) };
        // Files that are compared in turn with one B are looked at in the same place.
        let kept = self.engine.playhead().filter(|_| self.comparison.is_some() && !player.has_ended());
        let start = kept.map_or(beginning, Goal::Frame);
        self.comparison.iter_mut().for_each(Comparison::forget_offsets);
        self.settings.source = SourceOptions { color: self.settings.source.color, ..self.options.source.clone() };
        let is_paused = player.is_paused() && !player.has_ended();
        // What was set right for one file is wrong for the next.
        self.settings.audio_delay = self.options.audio_delay.unwrap_or(0.0);
        self.settings.subtitle_delay = self.options.subtitle_delay.unwrap_or(0.0);
        self.switch_to(source, start, is_paused, self.sound_for(source));
        self.events.push(PlayerEvent::FileLoaded);
        match self.playlist.len() {
            1 => self.say(source.name()),
            len => self.say(format!("{} ({} of {len})", source.name(), self.playlist.position() + 1)),
        }
        self.prepare_file();
    }

    /// Goes to the next or the previous file, and says whether there was one that opens.
    pub(super) fn step_file(&mut self, is_forward: bool, step: PlaylistStep) -> bool {
        let mut skipped = Vec::new();
        let source = step(&mut self.playlist, is_forward, &self.options.source, &mut |error| skipped.push(error));
        let source = source.map_err(|error| skipped.push(error)).ok().flatten();
        self.note_skipped(skipped);
        if source.is_some() && is_forward {
            self.forget_place();
        }
        source.map(|source| self.begin_file(&source)).is_some()
    }

    /// Replaces the playlist. What the command line said about its own files no longer holds.
    pub(super) fn open(&mut self, files: Vec<PathBuf>) -> Result<Reply> {
        files.iter().try_for_each(|file| refuse_pipe(file))?;
        let (subtitles, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_subtitle_file(file));
        if files.is_empty() {
            return subtitles.into_iter().try_fold(None, |_, file| self.add_subtitles(file));
        }
        let mut skipped = Vec::new();
        let first_of = |files: &[_]| {
            (self.options.resumes && subtitles.is_empty()).then(|| self.places.latest_of(files)).flatten()
        };
        let opened =
            Playlist::open(files, self.options.loops, &SourceOptions::default(), first_of, |error| skipped.push(error));
        for error in skipped {
            self.warn(error);
        }
        let (playlist, source) = opened?;
        self.playlist = playlist;
        self.options.source = SourceOptions::default();
        self.options.audio_track = None;
        self.chosen_sound = None;
        self.chosen_subtitles = None;
        self.settings.source = SourceOptions::default();
        self.settings.viewport = Viewport::default();
        if self.options.subtitles.choice != SubtitleChoice::Off || !subtitles.is_empty() {
            self.options.subtitles.choice = SubtitleChoice::Auto;
        }
        self.options.subtitles.files = subtitles;
        self.begin_file(&source);
        self.apply_loop_option();
        Ok(None)
    }
}

pub(super) fn refuse_pipe(path: &Path) -> Result<()> {
    if is_stream(path) {
        return Err(Error::input(path, "a pipe or a live input can only be named on the command line"));
    }
    Ok(())
}
