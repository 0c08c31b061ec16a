//! Going from chapter to chapter.

use std::time::Duration;

use super::Session;
use crate::base::{Error, Result};
use crate::player::playback::{Goal, Input};
use crate::player::{Change, Reply};

/// From further into a chapter than this, going back leads to its own start.
const REPLAY_AFTER: Duration = Duration::from_secs(5);

impl Session {
    pub(super) fn go_to_chapter(&mut self, change: Change<usize>) -> Result<Reply> {
        let (count, present) = (self.chapters.len(), self.snapshot().chapter());
        let is_well_in = |&at: &usize| self.engine.position().since(self.chapters[at].time) > REPLAY_AFTER;
        let number = match change {
            Change::To(number) if number >= count => {
                return Err(Error::Invalid(format!("there is no chapter {number}")));
            }
            Change::To(number) => number,
            _ if count == 0 => return Ok(Some("This file has no chapters".into())),
            Change::Next => present.map_or(0, |at| at + 1),
            Change::Previous => present.filter(is_well_in).unwrap_or(present.unwrap_or(0).saturating_sub(1)),
        };
        let Some(chapter) = self.chapters.get(number).cloned() else {
            return Ok(Some("This is the last chapter".into()));
        };
        self.handle(Input::Seek(Goal::Time(chapter.time)));
        let title = chapter.title.map(|title| format!(": {title}")).unwrap_or_default();
        Ok(Some(format!("Chapter {} of {count}{title}", number + 1)))
    }
}
