//! Recognises, in the next episode, the track that the user chose in the last.

use rust_iso639::{ALL_1, LanguageCode};

use crate::sys::ffmpeg::Track;

/// Subtitle files go by these names, which the crate's table lacks.
const COMMON_NAMES: [(&str, &str); 4] = [("ro", "Romanian"), ("km", "Khmer"), ("fa", "Farsi"), ("sl", "Slovene")];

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

/// Whether two tags name one language. Matroska has ISO 639-2/B (`ger`), MP4 has 639-2/T (`deu`), and a file's name has
/// any of them, 639-1 with or without a region (`de-AT`), or the English name. No tag is like no tag.
pub fn is_same_language(a: Option<&str>, b: Option<&str>) -> bool {
    let code = |tag: &str| {
        let primary = tag.split('-').next().unwrap_or(tag).to_lowercase();
        let has_it = |it: &&LanguageCode| {
            [it.code, it.code_2b, it.code_2t]
                .into_iter()
                .chain(it.name.split(", "))
                .chain(COMMON_NAMES.into_iter().filter(|(code, _)| *code == it.code).map(|(_, name)| name))
                .any(|known| known.eq_ignore_ascii_case(&primary))
        };
        ALL_1.iter().find(has_it).map_or(primary.clone(), |it| it.code.into())
    };
    a.map(code) == b.map(code)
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
            let has_tag = other.language == self.traits.language;
            let rank = (other.is_forced == self.traits.is_forced, has_tag, has_title, place == self.place);
            (is_same_language(other.language.as_deref(), self.traits.language.as_deref()) && is_known)
                .then_some((rank, std::cmp::Reverse(place)))
        };
        tracks.enumerate().filter_map(likeness).max().map(|(_, place)| place.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_is_found_by_any_of_its_codes_and_its_own_region_comes_first() {
        let traits = |tag: &str| TrackTraits { language: Some(tag.into()), ..TrackTraits::default() };
        let find = |chosen, tags: [&str; 3]| {
            ChosenTrack { traits: traits(chosen), place: 0 }.find_among(tags.into_iter().map(traits))
        };
        for tag in ["ger", "deu", "de", "de-at", "german"] {
            assert_eq!(find("ger", ["eng", tag, "dut"]), Some(1), "{tag}");
        }
        for (name, code) in [("spanish", "spa"), ("romanian", "rum"), ("khmer", "khm"), ("farsi", "per")] {
            assert_eq!(find(name, ["eng", code, "dut"]), Some(1), "{name}");
        }
        assert_eq!(find("pt-br", ["pt", "por", "pt-br"]), Some(2));
        assert_eq!(find("chs", ["cht", "eng", "und"]), None);
    }
}
