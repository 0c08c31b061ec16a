//! Small tools that know nothing of video.

mod error;
mod pool;
mod watched;

pub(crate) use error::printable;
pub use error::{Error, Result};
pub use pool::{Pool, Pooled};
pub use watched::Watched;
