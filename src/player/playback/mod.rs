//! Decides which frame to show when, and which to decode. This module reads no clock and starts no thread.

mod clock;
mod player;
mod prefetch;
#[cfg(test)]
mod tests;

pub use player::{AudioClock, Goal, Input, LONGEST_WAIT_FOR_SOUND, Player, SPEEDS, Segment, Shown};
pub use prefetch::{Capacity, request_partners};
