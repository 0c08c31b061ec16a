//! Recognises, in the next episode, the track that the user chose in the last.

use crate::sys::ffmpeg::Track;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrackTraits {
    pub language: Option<String>,
    pub title: Option<String>,
    pub is_forced: bool,
}

impl TrackTraits {
    pub fn of(track: &Track) -> Self {
        Self { language: track.language.clone(), title: track.title.clone(), is_forced: track.is_forced }
    }
}

/// A track that the user chose, and its place among those of its kind.
pub struct ChosenTrack {
    pub traits: TrackTraits,
    pub place: usize,
}

impl ChosenTrack {
    /// Returns the place of the likest of `tracks`. It must have the same language, or with none the same title or place.
    pub fn find_among(&self, tracks: impl Iterator<Item = TrackTraits>) -> Option<usize> {
        let likeness = |(place, other): (usize, TrackTraits)| {
            let has_title = other.title.is_some() && other.title == self.traits.title;
            let is_known = other.language.is_some() || has_title || place == self.place;
            let rank = (other.is_forced == self.traits.is_forced, has_title, place == self.place);
            (other.language == self.traits.language && is_known).then_some((rank, std::cmp::Reverse(place)))
        };
        tracks.enumerate().filter_map(likeness).max().map(|(_, place)| place.0)
    }
}
