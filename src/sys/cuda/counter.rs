//! The small buffer in which kernels count or sum.

use std::sync::Arc;

use bytemuck::Pod;

use super::{Context, DeviceBuffer, Module, Stream};
use crate::base::Result;

/// Kernels that add into one small buffer. They are loaded on first use, and again for another context.
#[derive(Default)]
pub struct Counter(Option<(Arc<Context>, Module, DeviceBuffer)>);

impl Counter {
    /// Loads the kernels of `ptx` and makes a buffer of `bytes`, unless `context` has them already.
    pub fn load(&mut self, context: &Arc<Context>, ptx: &str, bytes: usize) -> Result<(&Module, &mut DeviceBuffer)> {
        let (_, module, buffer) = match self.0.take().filter(|(owner, ..)| Arc::ptr_eq(owner, context)) {
            Some(loaded) => self.0.insert(loaded),
            None => self.0.insert((context.clone(), Module::load(context, ptx)?, DeviceBuffer::new(context, bytes)?)),
        };
        if buffer.len() < bytes {
            *buffer = DeviceBuffer::new(context, bytes)?;
        }
        Ok((module, buffer))
    }

    /// Zeroes the buffer, lets `queue` launch kernels with its address, and waits for it to be read into `result`.
    pub fn count<T: Pod>(
        &mut self,
        stream: &Stream,
        ptx: &str,
        result: &mut [T],
        queue: impl FnOnce(&Module, u64) -> Result<()>,
    ) -> Result<()> {
        let (module, buffer) = self.load(stream.context(), ptx, size_of_val(result))?;
        stream.fill(buffer, 0)?;
        queue(module, buffer.address())?;
        stream.read(buffer, result)
    }
}
