//! Measuring pictures and explaining what is wrong with them.

#[cfg(feature = "player")]
pub mod alignment;
#[cfg(feature = "player")]
pub mod coding;
#[cfg(feature = "player")]
pub mod compare;
pub mod diagnose;
pub mod metrics;
#[cfg(feature = "video")]
pub mod pairing;
#[cfg(feature = "player")]
pub mod perceptual;
mod planes;
pub mod plot;
mod scale;
pub mod scopes;
pub mod values;
pub mod verify;
