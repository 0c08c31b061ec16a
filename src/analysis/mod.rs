//! Measuring pictures and explaining what is wrong with them.

pub mod compare;
pub mod diagnose;
pub mod metrics;
pub mod pairing;
mod planes;
pub mod scopes;
pub mod verify;
