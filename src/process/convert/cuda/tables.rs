//! Tables that kernels read. None is ever overwritten, so that any stream can use them.

use std::collections::VecDeque;
use std::sync::Arc;

use bytemuck::Pod;

use crate::base::Result;
use crate::sys::cuda::{Context, DeviceBuffer, Stream};

/// Beyond this many, the oldest is freed, which waits for the GPU.
const MOST_TABLES: usize = 64;

pub struct TableCache<Key>(VecDeque<(Key, DeviceBuffer)>);

impl<Key: PartialEq + Clone> TableCache<Key> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn address(&self, key: &Key) -> Option<u64> {
        self.0.iter().rfind(|(known, _)| known == key).map(|(_, buffer)| buffer.address())
    }

    /// Returns the table's address. A new one is written at once, and waits for no other stream.
    pub fn prepare<T: Pod>(&mut self, context: &Arc<Context>, key: &Key, make: impl FnOnce() -> Vec<T>) -> Result<u64> {
        if let Some(address) = self.address(key) {
            return Ok(address);
        }
        let (entries, stream) = (make(), Stream::new(context)?);
        let buffer = DeviceBuffer::new(context, size_of_val(&entries[..]))?;
        stream.write(&entries, &buffer)?;
        stream.synchronize()?;
        if self.0.len() == MOST_TABLES {
            self.0.pop_front();
        }
        let address = buffer.address();
        self.0.push_back((key.clone(), buffer));
        Ok(address)
    }
}
