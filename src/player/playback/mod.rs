//! What to show when, what to decode for it, and which decoder does so. It reads no clock and starts no thread.

mod clock;
mod player;
mod schedule;
#[cfg(test)]
mod tests;
mod want;

pub use player::{AudioClock, Goal, Input, Player, SPEEDS, Segment, Shown};
pub use schedule::Schedule;
pub use want::{Capacity, Request};
