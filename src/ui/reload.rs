//! Reading an input again when it changes on disk, for people who edit a kernel and look again.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::screen::Screen;
use super::session::Session;
use crate::base::{Error, Result};
use crate::player::engine::Tick;
use crate::player::playback::Goal;
use crate::source::{Source, SourceOptions, Stamp};

/// Asking works on network shares too, where nothing would tell. A file must also stay as it is for this long.
const LOOK_EVERY: Duration = Duration::from_millis(250);

struct Watch {
    path: PathBuf,
    seen: Option<Stamp>,
    /// The last version that was read, or that would not open.
    tried: Option<Stamp>,
}

impl Watch {
    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), seen: None, tried: None }
    }

    /// The file opened anew, if there is a new version and its writer has gone quiet.
    fn look(&mut self, old: &Source, options: &SourceOptions) -> Option<Result<Source>> {
        let stamp = Stamp::of(&self.path);
        let is_quiet = std::mem::replace(&mut self.seen, stamp) == stamp;
        let length = stamp.filter(|stamp| is_quiet && stamp.length > 0)?.length;
        if stamp == old.stamp() || std::mem::replace(&mut self.tried, stamp) == stamp {
            return None;
        }
        // Output that has gone wrong must be shown wrong, not guessed into another layout.
        let is_as_long = old.stamp().is_some_and(|opened| opened.length == length);
        let raw = old.raw().filter(|raw| is_as_long && !raw.has_header).map_or(&options.raw, |raw| &raw.options);
        Some(Source::open(&self.path, &SourceOptions { raw: raw.clone(), ..options.clone() }))
    }
}

fn inputs(session: &Session) -> [Option<(&Source, &SourceOptions)>; 2] {
    [
        Some((session.engine.source(), &session.options.source)),
        session.comparison.as_ref().map(|comparison| (&comparison.source, &comparison.against.source)),
    ]
}

fn has_any_changed(session: &Session) -> bool {
    inputs(session).into_iter().flatten().any(|(source, _)| source.has_changed())
}

#[derive(Default)]
pub struct Reloader {
    /// For A and B, where they are files.
    watches: [Option<Watch>; 2],
    next_look: Option<Instant>,
    /// A file was rewritten under its decoders. The last picture stays until it can be read again.
    is_stalled: bool,
    /// The frame to go back to, in case the last version was too short to have it.
    kept_frame: usize,
}

impl Reloader {
    /// [`Session::update`], with inputs that have changed read again first.
    pub fn update(&mut self, now: Instant, session: &mut Session, screen: &mut Screen) -> Result<Tick> {
        for (watch, input) in self.watches.iter_mut().zip(inputs(session)) {
            let path = input.and_then(|(source, _)| source.is_file().then(|| source.path()));
            if watch.as_ref().map(|watch| &*watch.path) != path {
                (*watch, self.is_stalled, self.kept_frame) = (path.map(Watch::new), false, 0);
                self.next_look = Some(now + LOOK_EVERY);
            }
        }
        if self.next_look.is_some_and(|due| due <= now) {
            self.next_look = self.watches.iter().any(Option::is_some).then(|| now + LOOK_EVERY);
            self.reload_what_changed(session)?;
        }
        // The user may have opened the new version first.
        self.is_stalled = self.is_stalled && has_any_changed(session);
        let idle = Tick { has_changed: false, deadline: None };
        let tick = match if self.is_stalled { Ok(idle) } else { session.update(now, screen) } {
            Err(error @ (Error::Input { .. } | Error::Io { .. })) if has_any_changed(session) => {
                self.is_stalled = true;
                session.engine.sound().into_iter().for_each(|sound| sound.stop());
                session.warn(format!("{error}; waiting for it to be written"));
                idle
            }
            tick => tick?,
        };
        Ok(Tick { deadline: tick.deadline.into_iter().chain(self.next_look).min(), ..tick })
    }

    fn reload_what_changed(&mut self, session: &mut Session) -> Result<()> {
        let opened = [0, 1].map(|side| {
            let (watch, (source, options)) = self.watches[side].as_mut().zip(inputs(session)[side])?;
            watch.look(source, options)
        });
        let [a, b] = opened.map(|opened| opened?.map_err(|error| session.warn(format!("not reloaded: {error}"))).ok());
        let names: Vec<_> = a.iter().chain(&b).map(Source::name).collect();
        if names.is_empty() {
            return Ok(());
        }
        if let Some(b) = b {
            session.mention_doubts(&b);
            session.comparison.iter_mut().for_each(|comparison| comparison.source = b.clone());
        }
        let (old, player) = (session.engine.source().clone(), session.engine.player());
        let (playhead, length) = {
            let timeline = old.timeline();
            (player.playhead(&timeline), timeline.len())
        };
        if let Some(frame) = playhead.filter(|frame| frame + 1 < length || self.kept_frame < length) {
            self.kept_frame = frame;
        }
        session.switch_to(a.unwrap_or(old), Some(Goal::Frame(self.kept_frame)), player.is_paused())?;
        self.is_stalled = false;
        log::info!("reloaded {}", names.join(" and "));
        session.say(format!("Reloaded {}", names.join(" and ")));
        Ok(())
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
