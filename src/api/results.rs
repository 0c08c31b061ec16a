//! Reuses the GPU memory of tensors that their users have dropped.
//!
//! A framework drops a tensor as soon as its last kernel is queued, on a stream that we may not know. So dropped memory
//! is used again only after the whole context has been waited for, which is done once for several buffers.

use std::sync::{Arc, Weak};

use crate::base::{Result, Watched};
use crate::sys::cuda::{Context, DeviceBuffer};

/// The context is waited for once this many buffers, or bytes, have been dropped.
const BUFFERS_PER_WAIT: usize = 16;
const BYTES_PER_WAIT: usize = 256 << 20;
/// Once this many bytes have been dropped, further buffers are freed.
const MOST_DROPPED_BYTES: usize = 1 << 30;

#[derive(Default)]
struct Spare {
    dropped: Vec<DeviceBuffer>,
    idle: Vec<DeviceBuffer>,
}

impl Spare {
    fn dropped_bytes(&self) -> usize {
        self.dropped.iter().map(DeviceBuffer::len).sum()
    }

    fn take_idle(&mut self, bytes: usize) -> Option<DeviceBuffer> {
        Some(self.idle.swap_remove(self.idle.iter().position(|buffer| buffer.len() == bytes)?))
    }
}

/// All its buffers belong to one context. Clones share them.
#[derive(Clone, Default)]
pub struct ResultPool(Arc<Watched<Spare>>);

impl ResultPool {
    pub fn take(&self, context: &Arc<Context>, bytes: usize) -> Result<ResultBuffer> {
        let mut spare = self.0.lock();
        let mut reused = spare.take_idle(bytes);
        if reused.is_none() && (spare.dropped.len() >= BUFFERS_PER_WAIT || spare.dropped_bytes() >= BYTES_PER_WAIT) {
            let dropped = std::mem::take(&mut spare.dropped);
            drop(spare);
            context.synchronize()?;
            spare = self.0.lock();
            spare.idle = dropped;
            reused = spare.take_idle(bytes);
        }
        drop(spare);
        let buffer = reused.map_or_else(|| DeviceBuffer::new(context, bytes), Ok).or_else(|_| {
            *self.0.lock() = Spare::default();
            DeviceBuffer::new(context, bytes)
        })?;
        Ok(ResultBuffer { buffer: Some(buffer), home: Arc::downgrade(&self.0) })
    }
}

pub struct ResultBuffer {
    buffer: Option<DeviceBuffer>,
    home: Weak<Watched<Spare>>,
}

impl ResultBuffer {
    pub fn get(&self) -> &DeviceBuffer {
        self.buffer.as_ref().expect("it is there until it is dropped")
    }
}

impl Drop for ResultBuffer {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            let mut spare = home.lock();
            if spare.dropped_bytes() < MOST_DROPPED_BYTES {
                spare.dropped.extend(self.buffer.take());
            }
        }
    }
}
