//! Measuring pictures and explaining what is wrong with them.

#[cfg(feature = "video")]
pub mod compare;
pub mod diagnose;
pub mod metrics;
#[cfg(feature = "video")]
pub mod pairing;
mod planes;
pub mod scopes;
pub mod values;
pub mod verify;
