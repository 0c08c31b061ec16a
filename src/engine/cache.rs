//! Decoded frames by number, within a budget of bytes.

use std::collections::BTreeMap;

use crate::playback::Want;
use crate::source::Decoded;

/// A picture, its two neighbours and the next to come: the least that playing needs, whatever the budget.
const FEWEST_FRAMES: usize = 4;
/// Frames let go in one pass while there is room to spare. Freeing GPU memory is slow, and new frames soon reuse it.
const TRIMMED_AT_ONCE: usize = 4;

pub struct Cache {
    frames: BTreeMap<usize, Decoded>,
    bytes: usize,
    budget: usize,
    /// Of the frame that came last, as the size can change along a stream.
    frame_bytes: Option<usize>,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { frames: BTreeMap::new(), bytes: 0, budget, frame_bytes: None }
    }

    pub fn get(&self, number: usize) -> Option<&Decoded> {
        self.frames.get(&number)
    }

    pub fn has(&self, number: usize) -> bool {
        self.frames.contains_key(&number)
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// How many frames fit.
    pub fn capacity(&self) -> usize {
        self.frame_bytes.map_or(0, |bytes| self.budget / bytes).max(FEWEST_FRAMES)
    }

    pub fn insert(&mut self, number: usize, decoded: Decoded) {
        self.bytes += *self.frame_bytes.insert(decoded.frame.bytes());
        self.bytes -= self.frames.insert(number, decoded).map_or(0, |old| old.frame.bytes());
    }

    /// Takes out frames that `want` has no use for, furthest first, and enough to leave room for those it lacks.
    pub fn evict(&mut self, want: &Want) -> Vec<Decoded> {
        let mut spare: Vec<usize> = self.frames.keys().copied().filter(|&number| !want.contains(number)).collect();
        let playhead = want.keep.start.midpoint(want.keep.end);
        spare.sort_by_key(|number| std::cmp::Reverse(number.abs_diff(playhead)));
        let excess = (spare.len() + want.len()).saturating_sub(self.capacity());
        let stale = spare.iter().take(TRIMMED_AT_ONCE).take_while(|number| !want.keep.contains(number)).count();
        let evicted: Vec<_> =
            spare.iter().take(excess.max(stale)).filter_map(|number| self.frames.remove(number)).collect();
        self.bytes -= evicted.iter().map(|decoded| decoded.frame.bytes()).sum::<usize>();
        evicted
    }
}
