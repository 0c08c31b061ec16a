//! The audio tests check which samples a device receives, and when it plays them.

mod control;
mod formats;
mod rig;
mod sync;
mod system;
