//! Decoded frames by number.

use std::collections::BTreeMap;

use super::Request;
use crate::source::Decoded;

#[derive(Default)]
pub struct Cache {
    frames: BTreeMap<usize, Decoded>,
    bytes: usize,
}

impl Cache {
    pub fn get(&self, number: usize) -> Option<&Decoded> {
        self.frames.get(&number)
    }

    pub fn has(&self, number: usize) -> bool {
        self.frames.contains_key(&number)
    }

    /// The numbers come in ascending order.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.frames.keys().copied()
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn insert(&mut self, number: usize, decoded: Decoded) {
        self.bytes += decoded.frame.bytes();
        self.bytes -= self.frames.insert(number, decoded).map_or(0, |old| old.frame.bytes());
    }

    /// Takes out the frames that `request` has no use for, or no room for within `capacity` frames.
    pub(super) fn evict(&mut self, request: &Request, capacity: usize) -> Vec<Decoded> {
        let unwanted = request.surplus(self.numbers(), capacity);
        let evicted: Vec<_> = unwanted.iter().filter_map(|number| self.frames.remove(number)).collect();
        self.bytes -= evicted.iter().map(|decoded| decoded.frame.bytes()).sum::<usize>();
        evicted
    }
}
