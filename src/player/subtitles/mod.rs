//! Subtitles: which tracks there are, and what the chosen one shows with a frame.
//!
//! What is shown depends on the frame's time alone, so seeking, stepping and reverse need nothing of their own.

mod cues;
mod loader;
mod sprites;
mod text_file;
mod tracks;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

pub use text_file::Codepage;
pub use tracks::{SubtitleChoice, SubtitleTrack, is_subtitle_file};

use self::cues::Drawn;
use self::loader::Loader;
use super::render::Sprite;
use crate::decode::Wake;
use crate::media::time::Time;
use crate::source::Source;
use crate::sys::ass::Page;

#[derive(Clone, Debug, Default)]
pub struct SubtitleOptions {
    /// They belong to the first video.
    pub files: Vec<PathBuf>,
    pub choice: SubtitleChoice,
    pub codepage: Option<Codepage>,
}

#[derive(Default)]
pub struct Subtitles {
    tracks: Vec<SubtitleTrack>,
    /// The place in `tracks` of the one that is shown, and its reader.
    shown: Option<(usize, Loader)>,
    /// The time of the frame on screen on that track's clock, with the delay taken off.
    now: Option<Time>,
    drawn: RefCell<Option<Drawn>>,
}

impl Subtitles {
    /// Lists the video's tracks, then `files`, and then the files beside it. None is shown yet.
    pub fn of(source: &Source, files: &[PathBuf]) -> Self {
        Self { tracks: tracks::list(source, files), ..Self::default() }
    }

    pub fn tracks(&self) -> &[SubtitleTrack] {
        &self.tracks
    }

    pub fn selected(&self) -> Option<usize> {
        self.shown.as_ref().map(|(place, _)| *place)
    }

    /// The place of the track to show if the user does not say, or in place of one that has failed.
    /// `language` is that of the sound.
    pub fn usual(&self, language: Option<&str>) -> Option<usize> {
        tracks::usual(&self.tracks, language, self.selected())
    }

    /// Whether the chosen track is a file that could not be read.
    pub fn has_failed(&self) -> bool {
        self.shown.as_ref().is_some_and(|(place, loader)| self.tracks[*place].file().is_some() && loader.has_failed())
    }

    /// Lists a file unless it is listed, and returns its place.
    pub fn add(&mut self, file: PathBuf) -> usize {
        tracks::add(&mut self.tracks, file)
    }

    pub fn select(&mut self, place: Option<usize>, source: &Source, codepage: Option<Codepage>, wake: &Wake) {
        let start = |place: usize| (place, Loader::start(self.tracks[place].clone(), source, codepage, wake.clone()));
        self.shown = place.map(start);
        self.now = None;
        self.drawn.take();
    }

    /// Has the lines around `time` read. Returns whether what is shown may have changed.
    pub fn follow(&mut self, source: &Source, time: Time, is_backward: bool) -> bool {
        let Some((place, loader)) = &self.shown else { return false };
        let now = match self.tracks[*place] {
            SubtitleTrack::Embedded(_) => source.locate(time).map_or(time, |(stamp, _)| stamp),
            SubtitleTrack::File(_) => time,
        };
        loader.follow(now, is_backward) | (self.now.replace(now) != Some(now))
    }

    pub fn take_warning(&mut self) -> Option<String> {
        self.shown.as_ref()?.1.take_warning()
    }

    /// Whether every line of the frame on screen has been read.
    pub fn is_ready(&self) -> bool {
        self.shown.as_ref().is_none_or(|(_, loader)| self.now.is_some_and(|now| loader.has_read(now)))
    }

    /// The words on screen, without their styles. It is `None` if no track is shown.
    pub fn text(&self) -> Option<String> {
        let (_, loader) = self.shown.as_ref()?;
        Some(self.now.map(|now| loader.with_cues(|cues| cues.text_at(now))).unwrap_or_default())
    }

    /// The same sprites are returned for as long as they look the same.
    pub fn sprites(&self, page: Page) -> Option<Rc<[Sprite]>> {
        let ((_, loader), now) = self.shown.as_ref().zip(self.now)?;
        let mut drawn = self.drawn.borrow_mut();
        *drawn = loader.with_cues(|cues| cues.draw(now, page, drawn.take()));
        drawn.as_ref().map(|drawn| drawn.sprites.clone()).filter(|sprites| !sprites.is_empty())
    }
}
