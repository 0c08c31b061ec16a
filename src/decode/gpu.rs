//! What a [`Device`](super::Device) needs of a GPU. Tests put a simulated one in its place.

use std::sync::Arc;

use crate::base::Result;
use crate::process::convert::Converter;
use crate::source::{Decoding, Reader, Source};
use crate::sys::cuda::{Context, Nvcuvid, NvdecCodec};

pub trait Gpu: Send + Sync {
    /// A simulated GPU has no context, and keeps its frames in host memory.
    fn context(&self) -> Option<&Arc<Context>>;

    fn free_bytes(&self) -> Result<usize>;

    fn nvdec_engines(&self) -> usize;

    fn converter(&self) -> Result<Converter>;

    fn decoder(&self, source: &Source, decoding: &Decoding) -> Result<Box<dyn Reader>>;
}

impl Gpu for Arc<Context> {
    fn context(&self) -> Option<&Arc<Context>> {
        Some(self)
    }

    fn free_bytes(&self) -> Result<usize> {
        self.free_memory()
    }

    fn nvdec_engines(&self) -> usize {
        let ability = || Nvcuvid::load().ok().and_then(|nvcuvid| nvcuvid.ability(self, NvdecCodec::H264, 1, 8));
        *self.nvdec_engines.get_or_init(|| ability().map_or(1, |ability| ability.engines))
    }

    fn converter(&self) -> Result<Converter> {
        Converter::cuda(self)
    }

    fn decoder(&self, source: &Source, decoding: &Decoding) -> Result<Box<dyn Reader>> {
        source.reader(decoding)
    }
}
