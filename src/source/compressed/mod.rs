//! Whatever FFmpeg can demux and decode.
//!
//! A scan numbers the pictures and ties each to its packet. Packets go into a decoder labelled with their ordinal
//! in place of a timestamp, so every picture that comes out says which frame it is, wherever decoding started.

mod bitstream;
mod cursor;
mod feed;
mod index;
mod picture;
mod reader;
mod scan;
mod stamps;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread;

use self::index::Index;
use self::reader::CompressedReader;
use self::scan::Scan;
use super::{Decoding, Reader};
use crate::error::{Error, Result};
use crate::format::Size;
use crate::sys::ffmpeg::{Decoder, Demuxer, Track, TrackKind};
use crate::time::{Ratio, Time};
use crate::timeline::Timeline;
use crate::watched::Watched;

/// One video stream of a file, shared by its scan and its readers.
pub struct Stream {
    path: PathBuf,
    /// The file's bytes when it was opened.
    length: u64,
    pub container: String,
    pub track: Track,
    /// Every stream of the file.
    pub tracks: Vec<Track>,
    pub timeline: Arc<Watched<Timeline>>,
    /// Why NVDEC is not used, once it has said no.
    pub nvdec_refusal: OnceLock<String>,
    index: Watched<Index>,
    scan_failure: Watched<Option<Error>>,
}

impl Stream {
    /// Starts the scan, and returns as soon as it has found the first picture.
    pub fn open(demuxer: Demuxer, wanted: Option<usize>) -> Result<Arc<Self>> {
        let (path, tracks) = (demuxer.path().to_owned(), demuxer.tracks());
        let track = choose_track(&path, &tracks, wanted)?.clone();
        let rate = track.video.rate.unwrap_or(Ratio::DEFAULT_RATE);
        let timeline = Arc::new(Watched::new(Timeline::listed(rate, track.duration.or(demuxer.duration()))));
        let (nvdec_refusal, index, scan_failure) = Default::default();
        let container = demuxer.container();
        let length = path.metadata().map_err(Error::io(&path))?.len();
        let stream =
            Arc::new(Self { path, length, container, track, tracks, timeline, nvdec_refusal, index, scan_failure });

        let (scan, weak, timeline) =
            (Scan::new(stream.clone(), demuxer), Arc::downgrade(&stream), stream.timeline.clone());
        thread::spawn(move || {
            if let (Err(error), Some(stream)) = (scan.run(), weak.upgrade()) {
                *stream.scan_failure.lock() = Some(error);
            }
            timeline.update(Timeline::complete);
        });
        if stream.timeline.wait_until(|timeline| timeline.len() > 0 || timeline.is_complete()).len() == 0 {
            let cause =
                format!("no picture of its {} video can be decoded; it is damaged or cut short", stream.track.codec);
            return Err(stream.take_scan_failure().unwrap_or_else(|| Error::input(&stream.path, cause)));
        }
        Ok(stream)
    }

    pub fn reader(self: &Arc<Self>, decoding: Decoding) -> Result<Box<dyn Reader>> {
        Ok(Box::new(CompressedReader::new(self.clone(), decoding)?))
    }

    /// To a demuxer, a file that has shrunk just seems to end early.
    fn check_length(&self) -> Result<()> {
        match self.path.metadata().is_ok_and(|file| file.len() < self.length) {
            true => Err(Error::input(&self.path, "the file has shrunk since it was opened; open it again")),
            false => Ok(()),
        }
    }

    /// Why the timeline ended before the file did.
    pub fn take_scan_failure(&self) -> Option<Error> {
        self.scan_failure.lock().take()
    }

    /// For a moment during `frame`: the container's timestamp, and the byte of the keyframe before it.
    pub fn locate(&self, frame: usize, time: Time) -> (Time, Option<u64>) {
        let index = self.index.lock();
        (index.stamp_at(frame, time), index.entries[index.entry_for(frame)].position)
    }
}

fn choose_track<'a>(path: &Path, tracks: &'a [Track], wanted: Option<usize>) -> Result<&'a Track> {
    let has = |kind| tracks.iter().any(|track| track.kind == kind);
    let mut videos = tracks.iter().filter(|track| track.kind == TrackKind::Video);
    let chosen = match wanted {
        Some(index) => tracks.get(index).filter(|track| matches!(track.kind, TrackKind::Video | TrackKind::CoverArt)),
        None => videos.clone().next(),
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
