//! A container's chapters.

use super::{Demuxer, metadata};
use crate::media::time::{Ratio, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chapter {
    pub title: Option<String>,
    pub time: Time,
}

impl Demuxer {
    /// The chapters in the container's order, with its timestamps.
    pub fn chapters(&self) -> Vec<Chapter> {
        let chapter = |index: usize| {
            // SAFETY: the index is within the context's chapters, whose metadata is null or a dictionary.
            let (raw, title) = unsafe {
                let raw = &**self.raw().chapters.add(index);
                (raw, metadata(raw.metadata, c"title"))
            };
            let time = Time::from_ticks(raw.start, Ratio::new(raw.time_base.num, raw.time_base.den)?);
            Some(Chapter { title: title.filter(|title| !title.is_empty()), time })
        };
        (0..self.raw().nb_chapters as usize).filter_map(chapter).collect()
    }
}
