//! Reads any file that FFmpeg can demux and decode.
//!
//! A scan numbers the pictures and ties each to its packet. Packets go into a decoder labelled with their ordinal in
//! place of a timestamp, so every picture that comes out says which frame it is, wherever decoding started.

mod bitstream;
mod cursor;
mod damage;
#[cfg(feature = "player")]
mod excerpt;
mod feed;
mod fingerprint;
mod heif;
mod index;
mod losses;
mod picture;
mod reader;
mod run;
mod scan;
mod spares;
mod stamps;
mod tiles;
mod track_choice;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use spares::SpareDecoders;

use self::bitstream::Signalling;
use self::index::Index;
use self::reader::CompressedReader;
use self::scan::Scanner;
use self::tiles::TileReader;
use self::track_choice::choose_track;
use super::{Decoding, Reader};
use crate::base::{Error, OwnedThread, Result, Watched, catch_panic};
use crate::media::color::ColorTags;
use crate::media::format::Orientation;
use crate::media::time::{Ratio, Time};
use crate::media::timeline::Timeline;
use crate::sys::ffmpeg::{Chapter, Demuxer, Probing, TileGrid, Track};

/// One video stream of a file, shared by its scan and its readers.
pub struct VideoStream {
    path: PathBuf,
    /// This was the file's length in bytes when it was opened.
    length: u64,
    pub container: String,
    pub track: Track,
    /// These are all of the file's streams, of any kind.
    pub tracks: Arc<[Track]>,
    /// They have the container's timestamps.
    chapters: Vec<Chapter>,
    pub timeline: Arc<Watched<Timeline>>,
    /// The reason is set once NVDEC has refused the stream.
    pub nvdec_refusal: OnceLock<String>,
    /// This warning is about the file as a whole. The scan sets it before the timeline is complete.
    pub warning: OnceLock<String>,
    /// The input joins several files, and the container's header describes only the first.
    joins_files: bool,
    /// The grid is set for a tiled picture. `track` is then the first tile, with the whole picture's size and
    /// orientation.
    grid: Option<TileGrid>,
    index: Arc<Watched<Index>>,
    scan_failure: Watched<Option<Error>>,
    /// While this is set, the scan waits a little past that time.
    scan_limit: Watched<Option<Time>>,
}

/// Dropping it ends the scan.
pub struct ScanThread {
    stream: Arc<VideoStream>,
    _thread: OwnedThread,
}

impl Drop for ScanThread {
    fn drop(&mut self) {
        self.stream.scan_limit.update(|limit| *limit = None);
    }
}

impl VideoStream {
    /// Starts the scan, and returns as soon as it has found the first picture.
    pub fn open(path: &Path, wanted: Option<usize>) -> Result<(Arc<Self>, ScanThread)> {
        heif::require_support(path)?;
        let demuxer = Demuxer::open(path, Probing::IfNeeded)?;
        let (path, tracks) = (path.to_owned(), demuxer.tracks());
        let grid = demuxer.tile_grid().filter(|_| wanted.is_none());
        let mut track = choose_track(&path, &tracks, grid.as_ref().map(|grid| grid.tiles[0].track).or(wanted))?.clone();
        if let Some(grid) = &grid {
            track.video.sides = grid.sides;
            track.video.orientation = grid.orientation;
        }
        track.video.orientation = heif::unexported_orientation(&path)?.unwrap_or(track.video.orientation);
        let rate = track.video.rate.unwrap_or(Ratio::DEFAULT_RATE);
        let timeline = Arc::new(Watched::new(Timeline::listed(rate, track.duration.or(demuxer.duration()))));
        let stream = Arc::new(Self {
            length: path.metadata().map_err(Error::io(&path))?.len(),
            path,
            container: demuxer.container(),
            track,
            tracks: tracks.into(),
            chapters: demuxer.chapters(),
            timeline,
            nvdec_refusal: OnceLock::new(),
            warning: OnceLock::new(),
            joins_files: demuxer.joins_files(),
            grid,
            index: Arc::default(),
            scan_failure: Watched::default(),
            scan_limit: Watched::default(),
        });
        let scan = stream.start_scan(move |stream| Scanner::new(stream, demuxer))?;
        Ok((stream, scan))
    }

    fn start_scan(self: &Arc<Self>, scanner: impl FnOnce(Arc<Self>) -> Scanner + Send + 'static) -> Result<ScanThread> {
        let scanned = self.clone();
        let thread = OwnedThread::spawn("scan", move |should_stop| {
            let failure = catch_panic(|| scanner(scanned.clone()).run(should_stop)).err();
            *scanned.scan_failure.lock() = failure;
            scanned.timeline.update(Timeline::complete);
        })?;
        let has_no_frame = |timeline: &Timeline| timeline.available().is_empty();
        if has_no_frame(&self.timeline.wait_until(|timeline| !has_no_frame(timeline) || timeline.is_complete())) {
            let cause =
                format!("no picture of its {} video can be decoded; it is damaged or cut short", self.track.codec);
            return Err(self.scan_failure().unwrap_or_else(|| Error::input(&self.path, cause)));
        }
        Ok(ScanThread { stream: self.clone(), _thread: thread })
    }

    /// The chapters in order, on the timeline's clock, and a warning if some lie past the end and are left out.
    pub fn chapters(&self) -> (Vec<Chapter>, Option<String>) {
        let (first_stamp, end) = (self.locate(0, Time::ZERO).0, self.timeline.lock().estimated_end());
        let on_timeline = |chapter: &Chapter| {
            let time = Time::ZERO + chapter.time.since(first_stamp);
            (time < end).then(|| Chapter { time, ..chapter.clone() })
        };
        let mut chapters: Vec<_> = self.chapters.iter().filter_map(on_timeline).collect();
        chapters.sort_by_key(|chapter| chapter.time);
        let lost = self.chapters.len() - chapters.len();
        (chapters, (lost > 0).then(|| format!("{lost} of its chapters start after its end, and are left out")))
    }

    pub fn reader(self: &Arc<Self>, decoding: Decoding) -> Result<Box<dyn Reader>> {
        Ok(match self.grid {
            Some(_) => Box::new(TileReader::new(self.clone(), &decoding)?),
            None => Box::new(CompressedReader::new(self.clone(), decoding)?),
        })
    }

    pub fn coded_bytes(&self, frames: Range<usize>) -> Vec<u32> {
        let index = self.index.lock();
        frames.map(|frame| index.bytes_of(frame)).collect()
    }

    fn signalling_of(&self, frame: usize) -> Signalling {
        let index = self.index.lock();
        index.section_of(index.ordinal_of(frame)).expect("a frame's packet has been scanned").signalling
    }

    /// The container's colour tags, for pictures with this signalling.
    fn container_tags(&self, signalling: &Signalling) -> ColorTags {
        let is_about_another_file = self.joins_files && signalling.stated != self.signalling_of(0).stated;
        if is_about_another_file { ColorTags::default() } else { self.track.video.tags }
    }

    /// Returns the orientation of the first frame.
    pub fn orientation(&self) -> Orientation {
        self.signalling_of(0).orientation.unwrap_or(self.track.video.orientation)
    }

    /// Fails if the file has shrunk, which a demuxer cannot tell from an early end.
    fn check_length(&self) -> Result<()> {
        match self.path.metadata().is_ok_and(|file| file.len() < self.length) {
            true => Err(Error::input(&self.path, "the file has shrunk since it was opened; open it again")),
            false => Ok(()),
        }
    }

    /// The error that ended the timeline before the end of the file.
    pub fn scan_failure(&self) -> Option<Error> {
        self.scan_failure.lock().as_ref().map(Error::duplicate)
    }

    /// Returns the container's timestamp for `time` within `frame`, and the byte offset of the preceding keyframe.
    pub fn locate(&self, frame: usize, time: Time) -> (Time, Option<u64>) {
        let index = self.index.lock();
        (index.stamp_at(frame, time), index.entries[index.entry_for(frame)].position)
    }
}
