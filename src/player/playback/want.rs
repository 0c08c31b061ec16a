//! Which frames should be in the cache, given where the playhead is and where it is going.

use std::ops::Range;

use crate::media::timeline::Timeline;

/// Frames decoded ahead at normal speed: enough to ride out one slow keyframe.
pub(super) const AHEAD: usize = 8;
/// Frames fetched behind a paused playhead, so that a second of held steps back needs no decoding.
const BEHIND: usize = 32;
/// Frames let go in one pass while there is room to spare. Freeing GPU memory is slow, and new frames soon reuse it.
const TRIMMED_AT_ONCE: usize = 4;

/// What the decoders and the cache allow.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// Frames that fit in the cache.
    pub frames: usize,
    /// Decoders that can work at once without slowing each other.
    pub decoders: usize,
    /// The fewest frames that are worth starting another decoder for.
    pub shortest_run: usize,
    /// A picture is made from the frames on both sides of it too, as when deinterlacing.
    pub needs_neighbours: bool,
    /// Decoders that are late may go straight to the last keyframe that the clock has passed.
    pub may_skip_to_keyframe: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The most urgent first. Together they fit in the cache.
    pub spans: Vec<Range<usize>>,
    /// A decoder that stands here will be needed as soon as the playhead moves, so it should stay.
    pub frontier: Option<usize>,
    /// Frames worth keeping if they are there already and there is room.
    pub keep: Range<usize>,
    /// Going backward, the frame that comes first. It is the last of the first span.
    pub backward_from: Option<usize>,
    playhead: usize,
}

impl Request {
    pub fn contains(&self, frame: usize) -> bool {
        self.spans.iter().any(|span| span.contains(&frame))
    }

    /// The `cached` frames to let go, furthest first: those of no use, and enough to leave room for those missing.
    pub fn surplus(&self, cached: impl Iterator<Item = usize>, capacity: usize) -> Vec<usize> {
        let mut spare: Vec<usize> = cached.filter(|&number| !self.contains(number)).collect();
        spare.sort_by_key(|number| std::cmp::Reverse(number.abs_diff(self.playhead)));
        let excess = (spare.len() + self.len()).saturating_sub(capacity);
        let stale = spare.iter().take(TRIMMED_AT_ONCE).take_while(|number| !self.keep.contains(number)).count();
        spare.truncate(excess.max(stale));
        spare
    }

    pub fn len(&self) -> usize {
        self.spans.iter().map(Range::len).sum()
    }

    /// The frame that will be shown first.
    pub fn next(&self) -> Option<usize> {
        self.backward_from.or(self.spans.first().map(|span| span.start))
    }

    /// Puts `frame` before all else, unless it is wanted anyway.
    pub fn prioritize(&mut self, frame: usize) {
        if !self.contains(frame) {
            self.spans.insert(0, frame..frame + 1);
        }
    }

    /// What a second input with this `timeline` must fetch to have the `partner` of every wanted frame.
    pub fn of_partners(&self, timeline: &Timeline, room: Capacity, partner: &dyn Fn(usize) -> Option<usize>) -> Self {
        let mut partners: Vec<usize> = self.spans.iter().cloned().flatten().filter_map(partner).collect();
        let Some(&first) = partners.first() else { return Self::default() };
        let mut builder = RequestBuilder::new(timeline, room, self.next().and_then(partner).unwrap_or(first));
        // Its keyframes lie elsewhere, so it needs blocks of its own.
        if let Some(from) = self.backward_from.and_then(partner) {
            partners.sort_unstable();
            builder.backward_from(from, (from + 1).saturating_sub(partners[0]));
        }
        let mut want = builder.finish();
        for frame in partners {
            if !want.contains(frame) {
                match want.spans.last_mut().filter(|span| span.end == frame) {
                    Some(span) => span.end += 1,
                    None => want.spans.push(frame..frame + 1),
                }
            }
        }
        want.frontier = self.frontier.and_then(|end| partner(end - 1)).map(|last| last + 1);
        want
    }
}

/// Builds a [`Request`], most urgent part first, and leaves out what does not exist or fit.
pub(super) struct RequestBuilder<'a> {
    timeline: &'a Timeline,
    room: Capacity,
    want: Request,
}

impl<'a> RequestBuilder<'a> {
    pub fn new(timeline: &'a Timeline, room: Capacity, playhead: usize) -> Self {
        let keep = playhead.saturating_sub(BEHIND + AHEAD)..playhead + BEHIND + AHEAD;
        Self { timeline, room, want: Request { keep, playhead, ..Request::default() } }
    }

    pub fn finish(self) -> Request {
        self.want
    }

    /// Keeps no more than the playhead's neighbours, for when nobody will step back.
    pub fn keep_little(&mut self, playhead: usize) {
        self.want.keep = playhead.saturating_sub(1)..playhead + 2;
    }

    fn left(&self) -> usize {
        self.room.frames.saturating_sub(self.want.len())
    }

    /// As much of the start of `frames` as fits.
    pub fn add(&mut self, frames: Range<usize>) {
        let available = self.timeline.available();
        let start = frames.start.max(available.start);
        let span = start..frames.end.min(available.end).min(start.saturating_add(self.left()));
        self.want.spans.extend((!span.is_empty()).then_some(span));
    }

    /// The frames that the playhead will reach next going forward.
    pub fn ahead(&mut self, frames: Range<usize>) {
        self.add(frames);
        self.want.frontier = self.want.spans.last().map(|span| span.end);
    }

    /// How far ahead of `frame` to want so that every decoder has a group of pictures to work on.
    pub fn reach_for_all_decoders(&self, frame: usize) -> usize {
        let mut end = frame;
        for _ in 0..if self.room.decoders > 1 { self.room.decoders + 1 } else { 0 } {
            let next = (end + self.room.shortest_run).min(self.timeline.len() - 1);
            end = self.timeline.group_of(next).end;
        }
        end.max(frame + 2 * AHEAD)
    }

    /// A few frames before `frame`.
    pub fn just_behind(&mut self, frame: usize) {
        self.add(frame.saturating_sub(BEHIND.min(self.left()))..frame);
    }

    /// From `frame` backward, in whole blocks: its own, the one before, and more until they hold `at_least` frames.
    /// Decoding only goes forward, so a block is fetched at once and then used from its end.
    pub fn backward_from(&mut self, frame: usize, at_least: usize) {
        self.want.backward_from = Some(frame);
        let mut end = frame + 1;
        for blocks in 0.. {
            if end <= self.timeline.available().start || (blocks >= 2 && frame + 1 - end >= at_least) {
                break;
            }
            let block = self.block_start(end - 1)..end;
            if block.len() > self.left() {
                break;
            }
            end = block.start;
            self.add(block);
        }
    }

    /// A block is a group of pictures, cut into parts if two would not fit in the cache.
    fn block_start(&self, frame: usize) -> usize {
        let (keyframe, longest) = (self.timeline.group_of(frame).start, (self.room.frames / 2).max(1));
        frame - (frame - keyframe) % longest
    }
}
