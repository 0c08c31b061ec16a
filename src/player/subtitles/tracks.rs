//! A video's subtitle tracks, in it and beside it, and the one to show by default.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::base::printable;
use crate::player::track_traits::{TrackTraits, is_same_language};
use crate::source::Source;
use crate::sys::ffmpeg::{Track, TrackKind};

const TEXT_EXTENSIONS: [&str; 4] = ["ass", "ssa", "srt", "vtt"];
/// These are Blu-ray's subtitles, and the index of DVD's.
const BITMAP_EXTENSIONS: [&str; 2] = ["sup", "idx"];
const FOLDERS: [&str; 2] = ["subs", "subtitles"];

#[derive(Clone)]
pub enum SubtitleTrack {
    Embedded(Box<Track>),
    File(PathBuf),
}

impl SubtitleTrack {
    pub fn label(&self) -> String {
        match self {
            Self::Embedded(track) => track.label() + if track.is_forced { ", forced" } else { "" },
            Self::File(path) => printable(&path.file_name().unwrap_or_default().to_string_lossy()),
        }
    }

    pub fn traits(&self) -> TrackTraits {
        match self {
            Self::Embedded(track) => TrackTraits::of(track),
            Self::File(path) => traits_in_name(path),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn embedded(&self) -> Option<&Track> {
        if let Self::Embedded(track) = self { Some(track) } else { None }
    }
}

/// Reads names such as `film.en.srt` and `film.pt-BR.forced.srt`.
fn traits_in_name(path: &Path) -> TrackTraits {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut tags: Vec<_> = stem.split('.').skip(1).collect();
    let is_forced = tags.pop_if(|tag| *tag == "forced").is_some();
    let title = tags.pop_if(|tag| ["sdh", "cc"].contains(tag)).map(str::to_owned);
    let language = tags.pop().filter(|tag| tag.chars().all(|c| c.is_alphabetic() || c == '-')).map(str::to_owned);
    TrackTraits { language, title, is_forced }
}

/// The value of `--sid`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SubtitleChoice {
    #[default]
    Auto,
    Off,
    /// The place in the list, from 0. Users count from 1.
    Place(usize),
}

impl FromStr for SubtitleChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "no" | "0" => Ok(Self::Off),
            id => id
                .parse::<usize>()
                .ok()
                .and_then(|id| id.checked_sub(1))
                .map(Self::Place)
                .ok_or("write a number from 1, auto or no"),
        }
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub fn is_subtitle_file(path: &Path) -> bool {
    has_extension(path, &TEXT_EXTENSIONS) || has_bitmaps(path)
}

pub fn has_bitmaps(path: &Path) -> bool {
    has_extension(path, &BITMAP_EXTENSIONS)
}

pub fn list(source: &Source, files: &[PathBuf]) -> Vec<SubtitleTrack> {
    let embedded = source.tracks_of(TrackKind::Subtitle);
    let mut tracks = embedded.map(|track| SubtitleTrack::Embedded(Box::new(track.clone()))).collect();
    let beside = if source.is_file() { files_beside(source.path()) } else { Vec::new() };
    for file in files.iter().cloned().chain(beside) {
        add(&mut tracks, file);
    }
    tracks
}

pub fn add(tracks: &mut Vec<SubtitleTrack>, file: PathBuf) -> usize {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let known = tracks.iter().position(|track| track.file().is_some_and(|known| real(known) == real(&file)));
    known.unwrap_or_else(|| {
        tracks.push(SubtitleTrack::File(file));
        tracks.len() - 1
    })
}

/// For `film.mkv`, these are `film.srt`, then such as `film.en.srt`, and last the forced ones, which have only a few lines.
/// `film.2.srt` is another video's. They may also lie in a folder such as `Subs`.
fn files_beside(video: &Path) -> Vec<PathBuf> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let (folder, own) = (video.parent().unwrap_or(Path::new("")), stem(video));
    let belongs = |path: &PathBuf| {
        let is_a_tag =
            |rest: &str| rest.strip_prefix('.').is_some_and(|tag| tag.starts_with(|c: char| !c.is_numeric()));
        is_subtitle_file(path) && stem(path).strip_prefix(&own).is_some_and(|rest| rest.is_empty() || is_a_tag(rest))
    };
    let entries = |folder: &Path| -> Vec<PathBuf> {
        let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| folder.join(entry.file_name())).collect()
    };
    let beside = entries(folder);
    let inner = beside.iter().filter(|path| FOLDERS.contains(&&*stem(path))).flat_map(|path| entries(path));
    let mut files: Vec<_> =
        beside.iter().cloned().chain(inner).filter(|path| belongs(path) && path.is_file()).collect();
    files.sort_by_cached_key(|file| (traits_in_name(file).is_forced, stem(file), file.clone()));
    files
}

/// A file comes first, then the default track, and then a forced one, if possible in the `language` of the sound. Files up
/// to the place that has `failed` are passed over.
pub fn usual(tracks: &[SubtitleTrack], language: Option<&str>, failed: Option<usize>) -> Option<usize> {
    let find = |suits: &dyn Fn(&Track) -> bool| tracks.iter().position(|track| track.embedded().is_some_and(suits));
    ((0..tracks.len()).find(|&place| tracks[place].file().is_some() && Some(place) > failed))
        .or_else(|| find(&|track| track.is_default))
        .or_else(|| find(&|track| track.is_forced && is_same_language(track.language.as_deref(), language)))
        .or_else(|| find(&|track| track.is_forced))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_beside_a_video_are_those_with_its_name() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("Subs")).unwrap();
        let own = ["第1集.SRT", "Subs/第1集.de.srt", "第1集.zh-CN.ass", "第1集.en.forced.vtt"];
        for name in own.iter().chain(&["第1集.mkv", "第1集.5.srt", "第1集 extra.srt", "._第1集.srt", "第1集.txt"])
        {
            fs::write(folder.path().join(name), "").unwrap();
        }
        assert_eq!(files_beside(&folder.path().join("第1集.mkv")), own.map(|name| folder.path().join(name)));
    }
}
