//! Going from one input to another.

use std::path::{Path, PathBuf};

use super::{EndReason, Note, PlayerEvent, Session};
use crate::base::{Error, Result};
use crate::live;
use crate::player::compare::{Against, Comparison};
use crate::player::engine::Engine;
use crate::player::playback::{Goal, Input, Player};
use crate::player::playlist::Playlist;
use crate::player::render::Viewport;
use crate::source::{Source, SourceOptions};
use crate::sys::files::is_named_pipe;

impl Session {
    pub(super) fn note_skipped(&mut self, errors: Vec<Error>) {
        self.statistics.summary.files_skipped += errors.len() as u64;
        for error in errors {
            self.warn(error);
        }
    }

    pub(super) fn prepare_engine(&mut self, loops_file: bool, audio_track: Option<usize>) {
        self.handle(Input::LoopFile(loops_file));
        if self.options.plays_sound && !self.options.is_untimed {
            self.engine.open_sound(audio_track);
            self.apply_volume();
        }
        self.mention_doubts(&self.engine.source().clone());
    }

    /// Tells what was guessed about a raw file, and what is odd about it.
    pub(super) fn mention_doubts(&mut self, source: &Source) {
        source.log_doubts();
        self.notes.extend(source.guess().map(|text| Note { text, is_warning: false }));
        self.notes.extend(source.doubts().map(|text| Note { text: text.clone(), is_warning: true }));
    }

    /// Plays `source` in place of the present one, at the same speed.
    fn switch_to(&mut self, source: &Source, start: Goal, is_paused: bool, audio_track: Option<usize>) {
        let old = self.engine.player();
        let loops_file = old.loops_file();
        let player = Player::new(start, old.speed(), is_paused, self.options.is_untimed || source.is_live());
        self.statistics.carry_over(old);
        // What had to be shed for the last file says nothing about this one.
        self.device.stop_shedding();
        let old = std::mem::replace(&mut self.engine, Engine::new(source, player, &self.device, self.wake.clone()));
        self.dispose_of(old.into_readers());
        self.prepare_engine(loops_file, audio_track);
        if let Some(comparison) = &mut self.comparison {
            comparison.attach_to(source, self.options.rotates);
        }
        self.restart_decoding();
    }

    /// Plays another reading of the same file. The audio track that was picked stays.
    pub(super) fn replace_source(&mut self, source: &Source, start: Goal) {
        let audio_track = self.engine.sound().and_then(|sound| sound.track()).or(self.options.audio_track);
        self.switch_to(source, start, self.engine.player().is_paused(), audio_track);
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
        let start = if player.speed() < 0.0 { Goal::LAST } else { Goal::Frame(0) };
        self.settings.source = SourceOptions { color: self.settings.source.color, ..self.options.source.clone() };
        self.switch_to(source, start, player.is_paused() && !player.has_ended(), self.options.audio_track);
        self.events.push(PlayerEvent::FileLoaded);
        match self.playlist.len() {
            1 => self.say(source.name()),
            len => self.say(format!("{} ({} of {len})", source.name(), self.playlist.position() + 1)),
        }
    }

    /// Goes to the next or the previous file, and says whether there was one that opens.
    pub(super) fn step_file(&mut self, is_forward: bool) -> bool {
        let mut skipped = Vec::new();
        let source = self.playlist.step(is_forward, &self.options.source, |error| skipped.push(error));
        let source = source.map_err(|error| skipped.push(error)).ok().flatten();
        self.note_skipped(skipped);
        source.map(|source| self.begin_file(&source)).is_some()
    }

    /// Replaces the playlist. What the command line said about its own files no longer holds.
    pub(super) fn open(&mut self, files: Vec<PathBuf>) -> Result<()> {
        files.iter().try_for_each(|file| refuse_pipe(file))?;
        let mut skipped = Vec::new();
        let opened = Playlist::open(files, self.options.loops, &SourceOptions::default(), |error| skipped.push(error));
        for error in skipped {
            self.warn(error);
        }
        let (playlist, source) = opened?;
        self.playlist = playlist;
        self.options.source = SourceOptions::default();
        self.options.audio_track = None;
        self.settings.source = SourceOptions::default();
        self.settings.viewport = Viewport::default();
        self.begin_file(&source);
        Ok(())
    }

    /// Opens B and plays against it from here on, in place of any earlier B.
    pub(super) fn compare_with(&mut self, against: Against) -> Result<()> {
        let comparison = Comparison::open(against, &self.engine, &self.settings.source, self.options.rotates)?;
        self.mention_doubts(&comparison.source);
        self.comparison = Some(comparison);
        self.restart_decoding();
        Ok(())
    }
}

/// Opening a pipe waits for its writer, and a running player would stand still for as long.
pub(super) fn refuse_pipe(path: &Path) -> Result<()> {
    if path == Path::new("-") || path.metadata().is_ok_and(|file| is_named_pipe(&file)) {
        return Err(Error::input(path, "a pipe can only be named on the command line"));
    } else if live::name_in(path).is_some() {
        return Err(Error::input(path, "a live input can only be named on the command line"));
    }
    Ok(())
}
