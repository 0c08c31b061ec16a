//! The places that the user has asked to have remembered.
//!
//! Each video has a file of its own, which is replaced whole, so two players cannot undo each other's writes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::base::{Error, Result};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub seconds: f64,
    /// These are the container's indices.
    pub video_stream: Option<usize>,
    pub audio_stream: Option<usize>,
    /// The video had subtitles, and none was shown.
    pub subtitles_off: bool,
    pub subtitle_stream: Option<usize>,
    pub subtitle_file: Option<String>,
    pub volume: f64,
    pub muted: bool,
    pub audio_delay: f64,
    pub subtitle_delay: f64,
}

/// The version is read alone first, because a newer file may have other fields.
#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    /// It is only for whoever looks into the folder.
    video: Option<String>,
    #[serde(flatten)]
    place: T,
}

#[derive(Deserialize)]
struct Anything {}

pub struct Places {
    folder: Option<PathBuf>,
}

impl Places {
    pub fn of_user() -> Self {
        Self { folder: dirs::state_dir().map(|folder| folder.join("lumaplay/places")) }
    }

    /// It is named after the video's real path, so any way of naming the video finds it.
    fn file_for(&self, video: &Path) -> Option<PathBuf> {
        let digest = Sha1::digest(video.canonicalize().ok()?.as_os_str().as_encoded_bytes());
        Some(self.folder.as_ref()?.join(format!("{digest:x}.json")))
    }

    /// Which of `videos` was remembered last.
    pub fn latest_of(&self, videos: &[PathBuf]) -> Option<usize> {
        self.folder.as_ref().filter(|folder| folder.is_dir())?;
        let stored_at =
            |(index, video): (usize, &PathBuf)| Some((self.file_for(video)?.metadata().ok()?.modified().ok()?, index));
        videos.iter().enumerate().filter_map(stored_at).max().map(|(_, index)| index)
    }

    pub fn recall(&self, video: &Path) -> Result<Option<Place>> {
        let Some(file) = self.file_for(video) else { return Ok(None) };
        let json = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::io(&file))?,
        };
        require_known_version(&file, &json)?;
        let stored: Stored<Place> = serde_json::from_slice(&json)
            .map_err(|error| Error::input(&file, format!("the remembered place is damaged ({error})")))?;
        Ok(Some(stored.place))
    }

    pub fn remember(&self, video: &Path, place: &Place) -> Result<()> {
        let nowhere =
            || Error::input(video, "its place cannot be remembered: it has moved, or there is no home folder");
        let (file, folder) = self.file_for(video).zip(self.folder.as_ref()).ok_or_else(nowhere)?;
        require_known_version(&file, &fs::read(&file).unwrap_or_default())?;
        let write = || {
            let video = Some(video.canonicalize()?.to_string_lossy().into_owned());
            fs::create_dir_all(folder)?;
            let mut staged = tempfile::NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(&mut staged, &Stored { version: FORMAT_VERSION, video, place })?;
            staged.as_file().sync_all()?;
            staged.persist(&file).map(drop).map_err(io::Error::from)
        };
        write().map_err(Error::io(&file))
    }

    /// Forgets `place`, unless another player has since remembered another.
    pub fn forget(&self, video: &Path, place: &Place) {
        let is_unchanged = self.recall(video).is_ok_and(|stored| stored.as_ref() == Some(place));
        if let Some(file) = self.file_for(video).filter(|_| is_unchanged) {
            fs::remove_file(file).ok();
        }
    }
}

fn require_known_version(file: &Path, json: &[u8]) -> Result<()> {
    match serde_json::from_slice::<Stored<Anything>>(json) {
        Ok(stored) if stored.version > FORMAT_VERSION => Err(Error::input(file, "a newer lumaplay wrote this place")),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const VERSION_1: &str = r#"{"version": 1, "video": "/films/a.mkv", "seconds": 12.5, "video_stream": 0,
        "audio_stream": 2, "subtitles_off": false, "subtitle_stream": null, "subtitle_file": "/films/a.srt", "volume": 40.0, "muted": false,
        "audio_delay": 0.0, "subtitle_delay": -0.5}"#;

    fn store_with(json: &str) -> (tempfile::TempDir, Places, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let (places, video) = (Places { folder: Some(folder.path().into()) }, folder.path().join("a.mkv"));
        fs::write(&video, "").unwrap();
        fs::write(places.file_for(&video).unwrap(), json).unwrap();
        (folder, places, video)
    }

    #[test]
    fn version_1_is_read_and_only_that_place_is_forgotten() {
        let (_folder, places, video) = store_with(VERSION_1);
        let old = places.recall(&video).unwrap().unwrap();
        assert_eq!((old.seconds, old.audio_stream, old.volume, old.subtitle_delay), (12.5, Some(2), 40.0, -0.5));
        let new = Place { seconds: 99.0, ..old.clone() };
        places.remember(&video, &new).unwrap();
        places.forget(&video, &old);
        assert_eq!(places.recall(&video).unwrap().as_ref(), Some(&new));
        places.forget(&video, &new);
        assert_eq!(places.recall(&video).unwrap(), None);
    }

    #[test]
    fn a_newer_place_is_left_alone_and_a_damaged_one_is_replaced() {
        let (_folder, places, video) = store_with(VERSION_1);
        let (place, file) = (places.recall(&video).unwrap().unwrap(), places.file_for(&video).unwrap());
        fs::write(&file, r#"{"version": 2}"#).unwrap();
        assert!(places.recall(&video).unwrap_err().to_string().contains("newer lumaplay"));
        assert!(places.remember(&video, &place).is_err());
        fs::write(&file, &VERSION_1[..50]).unwrap();
        assert!(places.recall(&video).unwrap_err().to_string().contains("damaged"));
        places.remember(&video, &place).unwrap();
        assert_eq!(places.recall(&video).unwrap(), Some(place));
    }

    #[test]
    fn players_that_write_at_once_never_leave_half_a_place() {
        let (_folder, places, video) = store_with(VERSION_1);
        let place = places.recall(&video).unwrap().unwrap();
        thread::scope(|scope| {
            for value in [1.0, 22.0, 33.25] {
                let (places, video, place) =
                    (&places, &video, Place { seconds: value, volume: value, ..place.clone() });
                scope.spawn(move || {
                    for _ in 0..20 {
                        places.remember(video, &place).unwrap();
                        let found = places.recall(video).unwrap().unwrap();
                        assert_eq!(found.seconds, found.volume);
                    }
                });
            }
        });
    }
}
