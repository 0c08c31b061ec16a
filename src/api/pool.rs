//! What one video leaves for the next.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::results::ResultPool;
use crate::base::{Result, Watched};
use crate::decode::{Choices, Device};
use crate::frame::DeviceFrames;
use crate::process::convert::Converter;
use crate::source::SpareDecoders;
use crate::sys::cuda::{Context, Waiting};

/// A closed video leaves this much memory for frames at most.
const KEPT_FRAME_BYTES: usize = 128 << 20;

/// Keeps the GPU's context, decoders, kernels and memory from one [`Video`](super::Video) to the next, which makes
/// opening many short clips several times quicker. Clones share it, also among threads, and the last frees it all.
///
/// An NVDEC decoder is reused for H.264, HEVC and VP9 of the same size and parameter sets. About 2 GiB of them are kept.
#[derive(Clone, Default)]
pub struct DecoderPool(Arc<Watched<HashMap<u32, Arc<PooledGpu>>>>);

struct PooledGpu {
    context: Arc<Context>,
    decoders: SpareDecoders,
    results: ResultPool,
    idle: Watched<Vec<(Option<Converter>, DeviceFrames)>>,
}

/// One video's share of a pool. It goes back when it is dropped.
pub(super) struct Lease {
    gpu: Arc<PooledGpu>,
    pub converter: Option<Converter>,
    frames: DeviceFrames,
}

impl DecoderPool {
    /// There is no lease if the CPU does all the work.
    pub(super) fn open_device(&self, choices: Choices) -> Result<(Device, Option<Lease>)> {
        let mut leased = None;
        let device = Device::open_with(choices, |ordinal| Ok(leased.insert(self.gpu(ordinal)?).context.clone()))?;
        let Some(gpu) = leased else { return Ok((device, None)) };
        let (converter, frames) = gpu.idle.lock().pop().unwrap_or_default();
        Ok((device.with_spares(gpu.decoders.clone(), frames.clone()), Some(Lease { gpu, converter, frames })))
    }

    fn gpu(&self, ordinal: u32) -> Result<Arc<PooledGpu>> {
        let mut gpus = self.0.lock();
        if let Some(gpu) = gpus.get(&ordinal) {
            return Ok(gpu.clone());
        }
        let (context, (decoders, results, idle)) = (Context::open(ordinal, Waiting::Unchanged)?, Default::default());
        Ok(gpus.entry(ordinal).or_insert(Arc::new(PooledGpu { context, decoders, results, idle })).clone())
    }
}

impl Lease {
    pub fn results(&self) -> ResultPool {
        self.gpu.results.clone()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.frames.trim(KEPT_FRAME_BYTES);
        self.gpu.idle.lock().push((self.converter.take(), self.frames.clone()));
    }
}

impl fmt::Debug for DecoderPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DecoderPool")
    }
}
