//! Records the damaged packets of a stream, and finds the frames to which the damage propagates.

use std::collections::BTreeSet;

/// Sets of packet ordinals.
#[derive(Default)]
pub struct Damage {
    /// These packets are incomplete or failed to decode.
    pub packets: BTreeSet<usize>,
    /// A reference picture is missing just before each of these packets.
    pub gaps: BTreeSet<usize>,
}

impl Damage {
    /// Whether damage propagates to the picture of packet `own`, which depends on nothing before packet `since`.
    /// `is_reference` tells whether that picture can depend on a packet between the two.
    pub fn reaches(&self, since: usize, own: usize, is_reference: impl Fn(usize) -> bool) -> bool {
        self.gaps.range(since..=own).any(|&gap| gap > since)
            || self.packets.range(since..=own).any(|&packet| packet == own || is_reference(packet))
    }
}
