//! Sound is judged by the samples that a device is given, and by when it plays them.

mod control;
mod formats;
mod rig;
mod sync;
mod system;
