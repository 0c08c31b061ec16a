//! Turns the frames that will be read next, in whatever order, into a request that decodes each GOP once.

use super::{Limits, Request};
use crate::media::timeline::Timeline;

/// A reader looks this many frames ahead at first. That is enough to ride out one slow keyframe.
pub const LEAST_DEPTH: usize = 8;
const LONG_GOP: usize = 256;
const KEPT_NEIGHBOURS: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct Lookahead {
    pub(super) limits: Limits,
    /// How many frames to request, if the cache holds them and the decoders can use them.
    pub(super) depth: usize,
}

impl Lookahead {
    /// A plan looks at no more than this many frames, unless they run backward through a long GOP.
    pub fn reach(self) -> usize {
        self.depth.saturating_mul(2).max(LONG_GOP).min(self.limits.frames)
    }

    /// The first of `frames` must be on the timeline. The request ends at the first that is not.
    pub fn plan(self, timeline: &Timeline, frames: impl Iterator<Item = usize>) -> Request {
        let available = timeline.available();
        let mut frames = frames.peekable();
        let first = *frames.peek().expect("a frame is being read");
        // A caller that slides a window over the frames goes back a little, which must not cost a GOP.
        let keep = first.saturating_sub(KEPT_NEIGHBOURS)..first.saturating_add(KEPT_NEIGHBOURS + 1);
        let mut request = Request { position: first, keep, ..Request::default() };
        if !available.contains(&first) {
            // It has left a pipe, and its decoder will say so.
            request.push(first);
            return request;
        }
        let (capacity, depth) = (self.limits.frames, self.depth.min(self.useful_depth(timeline, first)));
        let (mut taken, mut visit) = (0, Vec::new());
        while let Some(start) = frames.next_if(|frame| taken < depth && available.contains(frame)) {
            let block = Request::block_of(start, timeline, capacity);
            visit.clear();
            visit.push(start);
            // A frame that lies behind an earlier one cannot be left for later, or the GOP would be decoded again.
            while let Some(frame) = frames.next_if(|frame| {
                let is_due = taken + visit.len() < depth || visit.last().is_some_and(|last| frame < last);
                is_due && block.contains(frame)
            }) {
                visit.push(frame);
            }
            taken += visit.len();
            visit.sort_unstable();
            visit.dedup();
            if request.len() + visit.len() > capacity {
                break;
            }
            visit.iter().for_each(|&frame| request.push(frame));
        }
        request.frontier = request.spans.last().map(|span| span.end);
        request
    }

    /// Each decoder needs a GOP of its own, and one more to go on with.
    fn useful_depth(self, timeline: &Timeline, frame: usize) -> usize {
        let Limits { frames, parallel_decoders, shortest_run, .. } = self.limits;
        let run = timeline.group_of(frame).len().max(shortest_run);
        let for_decoders = if parallel_decoders > 1 { (parallel_decoders + 1) * run } else { 0 };
        for_decoders.max(LEAST_DEPTH).min(frames)
    }
}
