//! Runs background work at a lower priority than playback.

use std::thread;

use crate::source::default_threads;
use crate::sys::process::lower_thread_priority;

/// Runs `work` at low priority, as do the decoders that it starts and its parallel loops.
///
/// The thread is not joined: a diagnosis cannot be interrupted, and the window must not wait for one that is outdated.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    thread::spawn(|| {
        lower_thread_priority();
        // In the global pool, its loops would delay the converter's.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(default_threads()).build();
        pool.expect("threads can be started").install(work);
    });
}
