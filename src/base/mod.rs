//! Small tools that know nothing of video.

mod error;
mod ordered;
#[cfg(test)]
pub mod polling;
mod pool;
mod thread;
mod watched;

pub use error::{Error, Result};
pub(crate) use error::{GPU_MEMORY_FULL, printable};
pub use ordered::process_in_order;
pub use pool::{Pool, Pooled};
pub use thread::{OwnedPool, OwnedThread, catch_panic};
pub use watched::Watched;
