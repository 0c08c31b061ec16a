//! Which frames should be in a reader's cache.

use std::ops::Range;

use crate::media::timeline::Timeline;

/// How many frames one pass lets go while there is room to spare. Freeing them can be slow, and holds up a picture.
const TRIMMED_AT_ONCE: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The most urgent comes first. Together they fit in the cache.
    pub spans: Vec<Range<usize>>,
    /// A decoder that stands here will be needed as soon as the request moves on, so it should stay.
    pub frontier: Option<usize>,
    /// These frames are worth keeping if they are there already and there is room.
    pub keep: Range<usize>,
    /// This frame is needed first, if that is not the start of the first span. Going backward, it is the span's last.
    pub needed_first: Option<usize>,
    /// Of the frames that are not requested, those furthest from here are evicted first.
    pub position: usize,
}

impl Request {
    pub fn contains(&self, frame: usize) -> bool {
        self.spans.iter().any(|span| span.contains(&frame))
    }

    pub fn len(&self) -> usize {
        self.spans.iter().map(Range::len).sum()
    }

    /// The frame that is needed first.
    pub fn next(&self) -> Option<usize> {
        self.needed_first.or(self.spans.first().map(|span| span.start))
    }

    /// Adds `frame` as the least urgent, unless it is requested already.
    pub fn push(&mut self, frame: usize) {
        if self.contains(frame) {
            return;
        }
        match self.spans.last_mut().filter(|span| span.end == frame) {
            Some(span) => span.end += 1,
            None => self.spans.push(frame..frame + 1),
        }
    }

    /// Adds `frame` as the most urgent, unless it is requested already.
    pub fn prioritize(&mut self, frame: usize) {
        if !self.contains(frame) {
            self.spans.insert(0, frame..frame + 1);
        }
    }

    /// The `cached` frames to let go, furthest first: those of no use, and enough to leave room for those missing.
    pub fn surplus(&self, cached: impl Iterator<Item = usize>, capacity: usize) -> Vec<usize> {
        let mut spare: Vec<usize> = cached.filter(|&number| !self.contains(number)).collect();
        spare.sort_by_key(|number| std::cmp::Reverse(number.abs_diff(self.position)));
        let excess = (spare.len() + self.len()).saturating_sub(capacity);
        let stale = spare.iter().take(TRIMMED_AT_ONCE).take_while(|number| !self.keep.contains(number)).count();
        spare.truncate(excess.max(stale));
        spare
    }

    /// Decoding only goes forward, so frames that are needed in another order are requested a block at a time.
    /// A block is a GOP, cut into parts if two would not fit in a cache of `capacity` frames.
    pub fn block_of(frame: usize, timeline: &Timeline, capacity: usize) -> Range<usize> {
        let (gop, longest) = (timeline.group_of(frame), (capacity / 2).max(1));
        let start = frame - (frame - gop.start) % longest;
        start..gop.end.min(start + longest)
    }
}
