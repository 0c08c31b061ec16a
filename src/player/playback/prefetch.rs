//! Chooses the frames to keep in the cache, from the playhead's position and direction.

use std::ops::Range;

use crate::decode::{Limits, Request};
use crate::media::timeline::Timeline;

/// This many frames are decoded ahead at normal speed, which covers one slow keyframe.
pub(super) const AHEAD: usize = 8;
/// This many frames are fetched behind a paused playhead, so that a second of back steps needs no decoding.
const BEHIND: usize = 32;

/// The limits of the decoders and the cache.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// How many frames fit in the cache.
    pub frames: usize,
    /// How many decoders can work at once without slowing each other.
    pub decoders: usize,
    /// The fewest frames that are worth starting another decoder for.
    pub shortest_run: usize,
    /// A picture is made from the frames on both sides of it too, as when deinterlacing.
    pub needs_neighbours: bool,
    /// Decoders that are late may go straight to the last keyframe that the clock has passed.
    pub may_skip_to_keyframe: bool,
}

impl Capacity {
    pub fn new(limits: Limits, needs_neighbours: bool) -> Self {
        let Limits { frames, parallel_decoders: decoders, shortest_run, .. } = limits;
        Self { frames, decoders, shortest_run, needs_neighbours, may_skip_to_keyframe: true }
    }
}

/// Returns the frames that another input must fetch to have the `partner` of every frame of `request`.
pub fn request_partners(
    request: &Request,
    timeline: &Timeline,
    capacity: Capacity,
    partner: &dyn Fn(usize) -> Option<usize>,
) -> Request {
    let mut partners: Vec<usize> = request.spans.iter().cloned().flatten().filter_map(partner).collect();
    let Some(&first) = partners.first() else { return Request::default() };
    let mut builder = RequestBuilder::new(timeline, capacity, request.next().and_then(partner).unwrap_or(first));
    // The other input has different keyframes, so in reverse it needs blocks of its own.
    if let Some(from) = request.needed_first.and_then(partner) {
        partners.sort_unstable();
        builder.backward_from(from, (from + 1).saturating_sub(partners[0]));
    }
    let mut own = builder.finish();
    for frame in partners {
        own.push(frame);
    }
    own.frontier = request.frontier.and_then(|end| partner(end - 1)).map(|last| last + 1);
    own
}

/// Builds a [`Request`], most urgent part first, and leaves out what does not exist or fit.
pub(super) struct RequestBuilder<'a> {
    timeline: &'a Timeline,
    capacity: Capacity,
    request: Request,
}

impl<'a> RequestBuilder<'a> {
    pub fn new(timeline: &'a Timeline, capacity: Capacity, playhead: usize) -> Self {
        let keep = playhead.saturating_sub(BEHIND + AHEAD)..playhead + BEHIND + AHEAD;
        Self { timeline, capacity, request: Request { keep, position: playhead, ..Request::default() } }
    }

    pub fn finish(self) -> Request {
        self.request
    }

    /// Keeps no more than the playhead's neighbours, for when nobody will step back.
    pub fn keep_little(&mut self, playhead: usize) {
        self.request.keep = playhead.saturating_sub(1)..playhead + 2;
    }

    fn left(&self) -> usize {
        self.capacity.frames.saturating_sub(self.request.len())
    }

    /// Requests as much of the start of `frames` as fits.
    pub fn add(&mut self, frames: Range<usize>) {
        let available = self.timeline.available();
        let start = frames.start.max(available.start);
        let span = start..frames.end.min(available.end).min(start.saturating_add(self.left()));
        if !span.is_empty() {
            self.request.spans.push(span);
        }
    }

    /// Requests the frames that forward playback will reach next.
    pub fn ahead(&mut self, frames: Range<usize>) {
        self.add(frames);
        self.request.frontier = self.request.spans.last().map(|span| span.end);
    }

    /// Returns the frame to prefetch up to, so that every decoder has a GOP to work on.
    pub fn reach_for_all_decoders(&self, frame: usize) -> usize {
        let mut end = frame;
        for _ in 0..if self.capacity.decoders > 1 { self.capacity.decoders + 1 } else { 0 } {
            let next = (end + self.capacity.shortest_run).min(self.timeline.len() - 1);
            end = self.timeline.group_of(next).end;
        }
        end.max(frame + 2 * AHEAD)
    }

    /// Requests a few frames before `frame`.
    pub fn just_behind(&mut self, frame: usize) {
        self.add(frame.saturating_sub(BEHIND.min(self.left()))..frame);
    }

    /// Requests whole blocks backward from `frame`: its own, the one before, and more until they hold `at_least`
    /// frames. Decoding only goes forward, so a block is fetched at once and then used from its end.
    pub fn backward_from(&mut self, frame: usize, at_least: usize) {
        self.request.needed_first = Some(frame);
        let mut end = frame + 1;
        for blocks in 0.. {
            if end <= self.timeline.available().start || (blocks >= 2 && frame + 1 - end >= at_least) {
                break;
            }
            let block = Request::block_of(end - 1, self.timeline, self.capacity.frames).start..end;
            if block.len() > self.left() {
                break;
            }
            end = block.start;
            self.add(block);
        }
    }
}
