//! Decoded frames by number, within a budget of bytes.

use std::collections::BTreeMap;

use crate::player::playback::Request;
use crate::source::Decoded;

/// A picture, its two neighbours and the next to come: the least that playing needs, whatever the budget.
const FEWEST_FRAMES: usize = 4;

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

    /// Takes out the frames that `want` has no use or no room for.
    pub fn evict(&mut self, want: &Request) -> Vec<Decoded> {
        let unwanted = want.surplus(self.frames.keys().copied(), self.capacity());
        let evicted: Vec<_> = unwanted.iter().filter_map(|number| self.frames.remove(number)).collect();
        self.bytes -= evicted.iter().map(|decoded| decoded.frame.bytes()).sum::<usize>();
        evicted
    }
}
