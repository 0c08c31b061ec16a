//! Statics that a forked child does not inherit.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A child has none of its parent's threads, so it would wait for ever for their locks or their work. It gets a new
/// value instead, and the old one is never touched again.
pub struct ProcessLocal<T>(AtomicPtr<(u32, T)>);

impl<T: Default + Send + Sync + 'static> ProcessLocal<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> &'static T {
        let process = std::process::id();
        loop {
            let known = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null or a leaked box.
            if let Some((_, value)) = unsafe { known.as_ref() }.filter(|(owner, _)| *owner == process) {
                return value;
            }
            // Of two threads that race here, one leaks an empty value.
            let new = Box::into_raw(Box::new((process, T::default())));
            self.0.compare_exchange(known, new, Ordering::AcqRel, Ordering::Acquire).ok();
        }
    }
}
