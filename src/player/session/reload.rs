//! Reading an input again when it changes on disk, for people who edit a kernel and look again.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Session;
use crate::base::{Error, Result};
use crate::player::Screen;
use crate::player::compare::Comparison;
use crate::player::engine::Tick;
use crate::player::playback::Goal;
use crate::source::{FileState, Source, SourceOptions};

/// Polling works on network shares too, where no notification would come. A file must also stay as it is for this long.
const LOOK_EVERY: Duration = Duration::from_millis(250);

struct Watch {
    path: PathBuf,
    seen: Option<FileState>,
    /// The last version that was read, or that would not open.
    tried: Option<FileState>,
}

impl Watch {
    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), seen: None, tried: None }
    }

    /// The file opened anew, if there is a new version and its writer has gone quiet.
    fn look(&mut self, old: &Source, options: &SourceOptions) -> Option<Result<Source>> {
        let file_state = FileState::of(&self.path);
        let is_quiet = std::mem::replace(&mut self.seen, file_state) == file_state;
        let length = file_state.filter(|file_state| is_quiet && file_state.length > 0)?.length;
        if file_state == old.file_state() || std::mem::replace(&mut self.tried, file_state) == file_state {
            return None;
        }
        // Output that has gone wrong must be shown wrong, not guessed into another layout.
        let is_as_long = old.file_state().is_some_and(|opened| opened.length == length);
        let raw = old.raw().filter(|_| is_as_long && old.is_headerless()).map_or(&options.raw, |raw| &raw.options);
        Some(Source::open(&self.path, &SourceOptions { raw: raw.clone(), ..options.clone() }))
    }
}

#[derive(Default)]
pub struct Reloader {
    /// A and then the inputs that it is compared with each have one, if they are files.
    watches: Vec<Option<Watch>>,
    next_look: Option<Instant>,
    /// A file was rewritten under its decoders. The last picture stays until it can be read again.
    is_stalled: bool,
    /// The frame to go back to, in case the last version was too short to have it.
    kept_frame: usize,
}

impl Session {
    fn inputs(&self) -> impl Iterator<Item = (&Source, &SourceOptions)> {
        let others =
            self.comparison.iter().flat_map(Comparison::inputs).map(|input| (&input.source, &input.against.source));
        [(self.engine.source(), &self.settings.source)].into_iter().chain(others)
    }

    fn has_any_input_changed(&self) -> bool {
        self.inputs().any(|(source, _)| source.has_changed())
    }

    /// Reads inputs that have changed again, and then moves on to `now`.
    pub(super) fn update_and_reload(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        let mut reloader = std::mem::take(&mut self.reloader);
        let tick = reloader.update(now, self, screen);
        self.reloader = reloader;
        tick
    }
}

impl Reloader {
    fn update(&mut self, now: Instant, session: &mut Session, screen: &mut Screen) -> Result<Tick> {
        self.watches.resize_with(session.inputs().count(), || None);
        for (watch, (source, _)) in self.watches.iter_mut().zip(session.inputs()) {
            let path = source.is_file().then(|| source.path());
            if watch.as_ref().map(|watch| &*watch.path) != path {
                *watch = path.map(Watch::new);
                self.is_stalled = false;
                self.kept_frame = 0;
                self.next_look = Some(now + LOOK_EVERY);
            }
        }
        if self.next_look.is_some_and(|due| due <= now) {
            self.next_look = self.watches.iter().any(Option::is_some).then(|| now + LOOK_EVERY);
            self.reload_what_changed(session);
        }
        // The user may have opened the new version first.
        self.is_stalled = self.is_stalled && session.has_any_input_changed();
        let tick = match if self.is_stalled { Ok(Tick::default()) } else { session.advance_or_retreat(now, screen) } {
            Err(error @ (Error::Input { .. } | Error::Io { .. })) if session.has_any_input_changed() => {
                self.is_stalled = true;
                if let Some(sound) = session.engine.sound() {
                    sound.stop();
                }
                session.warn(format!("{error}; waiting for it to be written"));
                Tick::default()
            }
            tick => tick?,
        };
        Ok(Tick { deadline: tick.deadline.into_iter().chain(self.next_look).min(), ..tick })
    }

    fn reload_what_changed(&mut self, session: &mut Session) {
        let look = |(watch, (source, options)): (&mut Option<Watch>, _)| watch.as_mut()?.look(source, options);
        let opened: Vec<_> = self.watches.iter_mut().zip(session.inputs()).map(look).collect();
        let warn =
            |opened: Option<Result<_>>| opened?.map_err(|error| session.warn(format!("not reloaded: {error}"))).ok();
        let mut opened: Vec<_> = opened.into_iter().map(warn).collect();
        let names: Vec<_> = opened.iter().flatten().map(Source::name).collect();
        if names.is_empty() {
            return;
        }
        let a = opened.remove(0);
        for (index, source) in opened.into_iter().enumerate().filter_map(|(index, source)| Some((index, source?))) {
            session.note_opening_warnings(&source);
            session.comparison.as_mut().expect("it has this input").replace_source(index, source);
        }
        let old = session.engine.source().whole().clone();
        let length = old.timeline().len();
        if let Some(frame) = session.engine.playhead().filter(|frame| frame + 1 < length || self.kept_frame < length) {
            self.kept_frame = frame;
        }
        session.replace_source(&a.unwrap_or(old), Goal::Frame(self.kept_frame));
        self.is_stalled = false;
        log::info!("reloaded {}", names.join(" and "));
        session.say(format!("Reloaded {}", names.join(" and ")));
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// A Y4M file of this many frames.
    fn clip(frames: usize) -> Vec<u8> {
        [b"YUV4MPEG2 W2 H2 F25:1\n".to_vec(), b"FRAME\n123456".repeat(frames)].concat()
    }

    #[test]
    fn a_change_between_opening_and_watching_is_reloaded_once() {
        let (folder, options) = (tempfile::tempdir().unwrap(), SourceOptions::default());
        let path = folder.path().join("a.y4m");
        fs::write(&path, clip(3)).unwrap();
        let old = Source::open(&path, &options).unwrap();
        assert!(!old.has_changed());
        fs::write(&path, clip(5)).unwrap();
        assert!(old.has_changed());

        let mut watch = Watch::new(&path);
        assert!(watch.look(&old, &options).is_none(), "the writer may not have finished");
        let new = watch.look(&old, &options).unwrap().unwrap();
        assert_eq!(new.frame_count().unwrap(), 5);
        assert!(!new.has_changed() && watch.look(&new, &options).is_none());
    }

    #[test]
    fn a_version_that_was_opened_by_other_means_is_not_reloaded() {
        let (folder, options) = (tempfile::tempdir().unwrap(), SourceOptions::default());
        let path = folder.path().join("a.y4m");
        let mut watch = Watch::new(&path);
        for frames in [3, 5] {
            fs::write(&path, clip(frames)).unwrap();
            let source = Source::open(&path, &options).unwrap();
            assert!((0..3).all(|_| watch.look(&source, &options).is_none()));
        }
    }
}
