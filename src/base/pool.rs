//! Reuse of frame-sized buffers, which are slow to get from the system and slower from the GPU driver.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

/// The cache grows and shrinks with every GOP, so a buffer is freed only after it has been idle this long.
const LONGEST_IDLE: Duration = Duration::from_secs(10);

struct Spare<T> {
    bytes: usize,
    /// Each buffer is stored with the time of its return, oldest first.
    buffers: VecDeque<(Instant, T)>,
}

/// Buffers of the size last asked for, never more than were once in use together. Clones share them.
pub struct Pool<T>(Arc<Mutex<Spare<T>>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Spare { bytes: 0, buffers: VecDeque::new() })))
    }
}

impl<T> Clone for Pool<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Pool<T> {
    /// Returns a spare buffer of `bytes` with its old content, or a new one from `allocate`.
    pub fn take<E>(&self, bytes: usize, allocate: impl FnOnce() -> Result<T, E>) -> Result<Pooled<T>, E> {
        let mut spare = self.0.lock().expect("no holder panics");
        if spare.bytes != bytes {
            *spare = Spare { bytes, buffers: VecDeque::new() };
        }
        let reused = spare.buffers.pop_back();
        let is_idle = spare.buffers.front().is_some_and(|(since, _)| since.elapsed() > LONGEST_IDLE);
        let idle = if is_idle { spare.buffers.pop_front() } else { None };
        drop((spare, idle));
        let buffer = reused.map_or_else(allocate, |(_, buffer)| Ok(buffer))?;
        Ok(Pooled { buffer: Some(buffer), bytes, home: Arc::downgrade(&self.0) })
    }

    /// Frees the spare buffers beyond a total of `bytes`.
    pub fn trim(&self, bytes: usize) {
        let mut spare = self.0.lock().expect("no holder panics");
        let kept = bytes / spare.bytes.max(1);
        spare.buffers.truncate(kept);
    }
}

/// A buffer that goes back to its pool when dropped.
pub struct Pooled<T> {
    buffer: Option<T>,
    bytes: usize,
    home: Weak<Mutex<Spare<T>>>,
}

impl<T> Deref for Pooled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.buffer.as_ref().expect("present until dropped")
    }
}

impl<T> DerefMut for Pooled<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.buffer.as_mut().expect("present until dropped")
    }
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Pooled<T> {
    fn as_ref(&self) -> &[u8] {
        (**self).as_ref()
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let Ok(mut spare) = home.lock()
            && spare.bytes == self.bytes
        {
            spare.buffers.extend(self.buffer.take().map(|buffer| (Instant::now(), buffer)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_comes_back_only_at_its_own_size() {
        let pool = Pool::default();
        drop(pool.take(4, || Ok::<_, ()>("first")));
        assert_eq!(*pool.take(4, || Ok::<_, ()>("second")).unwrap(), "first");
        assert_eq!(*pool.take(8, || Ok::<_, ()>("third")).unwrap(), "third");
    }
}
