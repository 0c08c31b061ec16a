//! A value that one thread grows and others wait on.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A holder that panics does not poison it, so that its panic can still be reported through it as an error.
#[derive(Default)]
pub struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(value), changed: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the value and wakes those who wait.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// Returns whether the value became ready in time.
    pub fn wait_within(&self, timeout: Duration, is_ready: impl Fn(&T) -> bool) -> bool {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |value| !is_ready(value));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    pub fn wait_until(&self, is_ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        self.changed.wait_while(self.lock(), |value| !is_ready(value)).unwrap_or_else(PoisonError::into_inner)
    }
}
