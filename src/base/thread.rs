//! Threads that end with their owner, and whose panics become errors.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use super::{Error, Result};

/// Dropping this raises the flag that the thread was given, and joins the thread.
pub struct OwnedThread {
    handle: Option<JoinHandle<()>>,
    should_stop: Arc<AtomicBool>,
}

impl OwnedThread {
    pub fn spawn(name: &str, work: impl FnOnce(&AtomicBool) + Send + 'static) -> Result<Self> {
        let should_stop = Arc::<AtomicBool>::default();
        let flag = should_stop.clone();
        let handle = thread::Builder::new().name(name.into()).spawn(move || work(&flag)).map_err(|_| no_thread())?;
        Ok(Self { handle: Some(handle), should_stop })
    }

    pub fn is_finished(&self) -> bool {
        self.handle.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for OwnedThread {
    fn drop(&mut self) {
        self.should_stop.store(true, Ordering::Relaxed);
        if let Some(handle) = self.handle.take() {
            handle.join().ok();
        }
    }
}

fn no_thread() -> Error {
    Error::Invalid("out of memory or threads; raise the limit, or lower --threads".into())
}

/// Runs `work`, and turns a panic into an error. Whatever `work` was changing must not be used again.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("a thread panicked").into()))
    })
}

/// A rayon pool whose threads are joined on drop. Those of rayon's global pool would last as long as the process.
pub struct OwnedPool {
    /// The pool is dropped first, which tells its threads to end.
    pool: rayon::ThreadPool,
    _threads: Vec<OwnedThread>,
}

impl OwnedPool {
    /// A size of zero gives a thread for each core.
    pub fn new(size: usize) -> Result<Self> {
        let mut threads = Vec::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(size).spawn_handler(|thread| {
            threads.push(OwnedThread::spawn("convert", |_| thread.run()).map_err(std::io::Error::other)?);
            Ok(())
        });
        let pool = builder.build().map_err(|_| no_thread())?;
        Ok(Self { pool, _threads: threads })
    }

    /// Runs `work` with its parallel loops on this pool.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        catch_panic(|| self.pool.install(work))
    }
}
