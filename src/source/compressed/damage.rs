//! Where a stream is damaged, and which frames that reaches.

use std::collections::BTreeSet;

/// Packets, by their ordinals.
#[derive(Default)]
pub struct Damage {
    /// These are incomplete, or would not decode.
    pub packets: BTreeSet<usize>,
    /// A picture that others refer to is missing just before each of these.
    pub gaps: BTreeSet<usize>,
}

impl Damage {
    /// Whether it reaches the picture of packet `own`, which depends on nothing before packet `since`.
    /// `is_reference` says whether that picture can depend on a packet between the two.
    pub fn reaches(&self, since: usize, own: usize, is_reference: impl Fn(usize) -> bool) -> bool {
        self.gaps.range(since..=own).any(|&gap| gap > since)
            || self.packets.range(since..=own).any(|&packet| packet == own || is_reference(packet))
    }
}
