//! Selects the video stream of a container.

use std::path::Path;

use crate::base::{Error, Result};
use crate::media::format::Size;
use crate::sys::ffmpeg::{Decoder, Track, TrackKind};

/// Returns the `wanted` stream. Otherwise it prefers video to thumbnails, and then the default stream to the others.
pub fn choose_track<'a>(path: &Path, tracks: &'a [Track], wanted: Option<usize>) -> Result<&'a Track> {
    let has = |kind| tracks.iter().any(|track| track.kind == kind);
    let mut videos = tracks.iter().filter(|track| track.kind == TrackKind::Video);
    let chosen = match wanted {
        Some(index) => tracks.get(index).filter(|track| matches!(track.kind, TrackKind::Video | TrackKind::CoverArt)),
        None => videos.clone().min_by_key(|track| (track.is_thumbnail, !track.is_default)),
    };
    let Some(track) = chosen else {
        let cause = match (wanted, videos.next()) {
            (Some(index), Some(first)) => {
                let choices = videos.fold(first.index.to_string(), |list, track| format!("{list}, {}", track.index));
                format!("stream {index} is not video; give --stream one of: {choices}")
            }
            _ if has(TrackKind::CoverArt) => "it has no video, only sound and cover art; use an audio player".into(),
            _ if has(TrackKind::Audio) => "it has no video, only sound; use an audio player".into(),
            _ => "it has no video stream; if it is raw, give --size and --format".into(),
        };
        return Err(Error::input(path, cause));
    };
    if !Decoder::exists_for(track) {
        let (codec, version) = (&track.codec, crate::sys::ffmpeg::version());
        return Err(Error::input(
            path,
            format!("FFmpeg {version} has no decoder for its {codec} video; a newer FFmpeg may"),
        ));
    }
    if let [width @ (1..), height @ (1..)] = track.video.sides {
        Size::new(width, height).map_err(|error| Error::input(path, error))?;
    }
    Ok(track)
}
