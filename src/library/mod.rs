//! The entry points for other programs.

mod device;

pub use device::*;
