//! Reads a stream from a keyframe that the container's index lists, long before the scan would get there.
//!
//! An excerpt is a stream of its own, with its own scan. Its times and pictures are the file's. Its frame numbers are
//! estimates, until the scan of the whole file arrives and either confirms them or shows that it must be read again.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::index::Index;
use super::scan::Scanner;
use super::{ScanThread, VideoStream};
use crate::base::Watched;
use crate::media::time::Time;
use crate::media::timeline::Timeline;
use crate::sys::ffmpeg::{Demuxer, Probing};

/// These containers have an index, and timestamps that hold from start to end.
const INDEXED: [&str; 2] = ["matroska", "mov"];
/// Scanning this many bytes takes about as long as opening an excerpt, and gives exact numbers.
const BYTES_WORTH_SKIPPING: f64 = 32e6;
/// An index can lead to a keyframe that is decoded before the wanted time but shown after it. Then these are tried.
const LEADS: [Duration; 3] = [Duration::ZERO, Duration::from_millis(500), Duration::from_secs(3)];

impl VideoStream {
    /// Whether the scan has many bytes to read before it gets to `time`.
    pub fn is_far_from(&self, time: Time) -> bool {
        let timeline = self.timeline.lock();
        let end = timeline.estimated_end();
        time.min(end).since(timeline.end()).as_secs_f64() / end.seconds() * self.length as f64 > BYTES_WORTH_SKIPPING
    }

    pub fn limit_scan(&self, limit: Option<Time>) {
        if *self.scan_limit.lock() != limit {
            self.scan_limit.update(|present| *present = limit);
        }
    }

    /// An excerpt that starts no later than `time`. It is `None` if the index gets no nearer than the scan has.
    pub fn excerpt(&self, time: Time) -> Option<(Arc<Self>, ScanThread)> {
        if !INDEXED.contains(&&*self.container) || self.grid.is_some() {
            return None;
        }
        let time = time.min(self.timeline.lock().estimated_end());
        for lead in LEADS {
            let (excerpt, scan) = self.excerpt_from_keyframe_before(time - lead)?;
            let timeline = excerpt.timeline.lock();
            if timeline.time_of(timeline.available().start) <= time {
                drop(timeline);
                return Some((excerpt, scan));
            }
        }
        None
    }

    fn excerpt_from_keyframe_before(&self, time: Time) -> Option<(Arc<Self>, ScanThread)> {
        let (rate, scanned, end) = {
            let timeline = self.timeline.lock();
            (timeline.rate(), timeline.end(), timeline.estimated_end())
        };
        let stamp_offset = self.index.lock().stamp_offsets.last()?.1;
        let ticks = |time: Time| time.offset(stamp_offset).to_ticks(self.track.time_base);

        let mut demuxer = Demuxer::open(&self.path, Probing::IfNeeded).ok()?;
        demuxer.select(self.track.index);
        let first = demuxer.read().ok()??;
        // Without an index, a seek would read all the way there. A first one, to the start, only loads the index.
        demuxer.seek_to_stamp(ticks(Time::ZERO));
        let origin = ticks(time);
        if demuxer.indexed_stamp(origin)? <= ticks(scanned) || !demuxer.seek_to_stamp(origin) {
            return None;
        }
        let mut index = Index::default();
        index.origin = Some(origin);
        let excerpt = Arc::new(Self {
            path: self.path.clone(),
            container: self.container.clone(),
            track: self.track.clone(),
            tracks: self.tracks.clone(),
            chapters: Vec::new(),
            timeline: Arc::new(Watched::new(Timeline::listed(rate, Some(end)))),
            nvdec_refusal: self.nvdec_refusal.clone(),
            warning: OnceLock::new(),
            grid: None,
            index: Arc::new(Watched::new(index)),
            scan_failure: Watched::default(),
            scan_limit: Watched::new(Some(time)),
            ..*self
        });
        let scan = excerpt.start_scan(move |stream| Scanner::new(stream, demuxer).for_excerpt(&first, stamp_offset));
        Some((excerpt, scan.inspect_err(|error| log::debug!("{error}")).ok()?))
    }

    /// Whether this excerpt starts with the frame, at the time and in the state that the scan of `whole` has found.
    /// It is `None` until that scan has got there.
    pub fn agrees_with(&self, whole: &Self) -> Option<bool> {
        let start = |stream: &Self, frame: usize| {
            let time = stream.timeline.lock().time_of(frame);
            let index = stream.index.lock();
            let entry = &index.entries[index.entry_for(frame)];
            (time, entry.frame, entry.position, entry.start.clone(), index.section_of(entry.ordinal).cloned())
        };
        let first = self.timeline.lock().available().start;
        let own = start(self, first);
        let is_reached = whole.timeline.lock().covers(own.0);
        is_reached.then(|| start(whole, first) == own)
    }
}
