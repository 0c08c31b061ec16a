//! The channel that carries a running program's pictures to `live:NAME`.
//!
//! A reader listens on a socket. A writer connects, and sends it a ring of slots in shared memory, and then each slot's
//! buffer: shared memory for a picture on the host, and shared GPU memory for one on the GPU. From there on, the two
//! meet only in the slots' atomic states, so neither can hold the other up, and either may die at any moment.

mod description;
mod link;
#[cfg(feature = "video")]
mod receiver;
mod ring;
mod sender;
#[cfg(all(test, feature = "video"))]
mod tests;
mod viewer;

use std::path::Path;

#[cfg(feature = "video")]
pub use receiver::{Receiver, Taken, take_newest};
pub use sender::with_readers;
pub use viewer::set_viewer_program;

use crate::base::{Error, Result};

/// This many readers can have one name at once.
const MOST_READERS: usize = 4;
/// A socket's address has 107 bytes, and holds the name.
const LONGEST_NAME: usize = 80;
/// It changes with the protocol, so that programs of two releases do not meet.
const PROTOCOL: u32 = 2;

/// The name in an input of the form `live:NAME`. A file that happens to be called so comes first.
pub fn name_in(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("live:").filter(|_| !path.exists())
}

fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(Error::Invalid(format!("a live picture's name must be one line of 1 to {LONGEST_NAME} bytes")));
    }
    Ok(())
}

fn socket_name(name: &str, reader: usize) -> String {
    format!("{PROTOCOL}:{reader}:{name}")
}
