//! The tracks as mpv lists them. Those of each type count from 1.

use serde_json::{Value, json};

use crate::player::Snapshot;
use crate::player::subtitles::SubtitleTrack;
use crate::source::Source;
use crate::sys::ffmpeg::{Track, TrackKind};

pub fn id_of(source: &Source, track: &Track) -> usize {
    source.tracks()[..=track.index].iter().filter(|other| other.kind == track.kind).count()
}

fn describe(track: &Track, kind: &str, id: usize, is_selected: bool) -> Value {
    let mut facts = json!({
        "id": id, "type": kind, "selected": is_selected, "external": false, "codec": track.codec, "ff-index": track.index,
        "default": track.is_default, "forced": track.is_forced, "title": track.title, "lang": track.language,
    });
    facts.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
    facts
}

pub fn list(snapshot: &Snapshot<'_>) -> Value {
    let source = snapshot.engine.source();
    let heard = snapshot.engine.audio_track().map(|(track, _)| track);
    let of_kind = |kind: TrackKind, selected: Option<&Track>| {
        let selected = selected.map(|track| track.index);
        let tracks = source.tracks().iter().filter(move |track| track.kind == kind);
        tracks.map(move |track| describe(track, &kind.to_string(), id_of(source, track), Some(track.index) == selected))
    };
    let subtitles = snapshot.subtitles.tracks().iter().enumerate().map(|(place, track)| {
        let is_selected = snapshot.subtitles.selected() == Some(place);
        match track {
            SubtitleTrack::Embedded(track) => describe(track, "sub", place + 1, is_selected),
            SubtitleTrack::File(path) => json!({
                "id": place + 1, "type": "sub", "selected": is_selected, "external": true, "default": false,
                "forced": track.traits().is_forced, "title": track.label(), "external-filename": path.to_string_lossy(),
            }),
        }
    });
    of_kind(TrackKind::Video, source.track()).chain(of_kind(TrackKind::Audio, heard)).chain(subtitles).collect()
}
