//! Plays the later part of a long file before its scan has got there. `compressed/excerpt.rs` says how.

use std::sync::Arc;
use std::time::Duration;

use super::{Source, SourceKind};
use crate::media::time::Time;

impl Source {
    /// The file that this is an excerpt of, or else this input itself.
    pub fn whole(&self) -> &Self {
        self.whole.as_deref().unwrap_or(self)
    }

    pub fn is_excerpt(&self) -> bool {
        self.whole.is_some()
    }

    /// Whether the frame at `time` can be read, now or after a short wait for the scan.
    pub fn is_near(&self, time: Time) -> bool {
        let timeline = self.timeline();
        let has_begun = !self.is_excerpt() || time >= timeline.time_of(timeline.available().start);
        drop(timeline);
        has_begun && !self.stream().is_some_and(|stream| stream.is_far_from(time))
    }

    /// Waits for the scan to get to `time`, for `timeout` at most. Returns whether it has.
    pub fn reaches_within(&self, time: Time, timeout: Duration) -> bool {
        self.timeline.wait_within(timeout, |timeline| timeline.covers(time))
    }

    /// The file from the last keyframe up to `time`, if its container has an index that helps.
    pub fn excerpt(&self, time: Time) -> Option<Self> {
        let whole = self.whole();
        let (stream, scan) = whole.stream()?.excerpt(time)?;
        Some(Self {
            timeline: stream.timeline.clone(),
            kind: SourceKind::Compressed(stream),
            _scan: Some(Arc::new(scan)),
            whole: Some(Arc::new(whole.clone())),
            ..whole.clone()
        })
    }

    /// Makes the scan wait a little past `limit`, which leaves the disk to playing. `None` lets it go on.
    pub fn limit_scan(&self, limit: Option<Time>) {
        if let Some(stream) = self.stream() {
            stream.limit_scan(limit);
        }
    }

    /// Confirms an excerpt's frame numbers if the scan of the whole file has shown them right. Returns whether it has
    /// shown the numbers, or the pictures, to be wrong.
    pub fn is_refuted(&self) -> bool {
        let unconfirmed = self.stream().zip(self.whole().stream()).filter(|_| self.timeline().has_estimated_numbers());
        let agrees = unconfirmed.and_then(|(excerpt, whole)| excerpt.agrees_with(whole));
        if agrees == Some(true) {
            self.timeline().confirm_numbers();
        }
        agrees == Some(false)
    }
}
