//! Work that must give way to playing.

use std::sync::Arc;
use std::thread;

use crate::base::Result;
use crate::source::{Decoding, default_threads};
use crate::sys::cuda::{Context, Stream};
use crate::sys::lower_thread_priority;

/// Runs `work` at low priority, as do the decoders that it starts and its parallel loops.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    thread::spawn(|| {
        lower_thread_priority();
        // In the global pool its loops would queue in front of the converter's.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(default_threads()).build();
        pool.expect("threads can be started").install(work);
    });
}

/// The GPU that holds the frames, if one does.
#[derive(Clone)]
pub struct Device(Option<Arc<Context>>);

impl Device {
    pub fn of(decoding: &Decoding) -> Self {
        Self(decoding.gpu.as_ref().filter(|_| decoding.keeps_on_device).map(|(context, _)| context.clone()))
    }

    /// A queue of its own, so that waiting for a result holds no picture up.
    pub fn stream(&self) -> Result<Option<Stream>> {
        self.0.as_ref().map(Stream::new).transpose()
    }
}
