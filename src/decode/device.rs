//! The choice between the GPU and the CPU, and the retreat from one to the other.

use std::sync::Arc;

use super::budget::{self, Demand, LAST_SHEDDING_STEP, Supply};
use super::gpu::Gpu;
use super::{Backend, Choices, DecoderChoice, FrameList, Limits, Remaining};
use crate::base::{Error, Result};
use crate::frame::DeviceFrames;
use crate::process::convert::Converter;
use crate::source::{DecoderKind, Decoding, Nvdec, Reader, Source, SpareDecoders, default_threads};
use crate::sys::cuda::{Context, Stream, Waiting};

/// What decodes and converts. Readers and converters are made from it, and must be made anew after it retreats.
#[derive(Clone)]
pub struct Device {
    choices: Choices,
    gpu: Option<Arc<dyn Gpu>>,
    nvdec: Nvdec,
    shedding_step: u32,
    is_for_one_frame: bool,
    is_for_coding: bool,
    ends_with_process: bool,
    fallback: Option<String>,
    /// What earlier inputs have left for the next to use.
    spares: Option<(SpareDecoders, DeviceFrames)>,
}

impl Device {
    /// Starts CUDA if it may be used, which takes a few hundred milliseconds.
    pub fn open(choices: Choices, waiting: Waiting) -> Result<Self> {
        Self::open_with(choices, |ordinal| Context::open(ordinal, waiting))
    }

    /// Like [`Self::open`], with the context that `start` gives for a GPU's number.
    pub fn open_with(choices: Choices, start: impl FnOnce(u32) -> Result<Arc<Context>>) -> Result<Self> {
        if !choices.may_use_gpu() {
            return Ok(Self::on_cpu(choices));
        }
        match start(choices.gpu.unwrap_or(0)) {
            Ok(context) => {
                log::debug!("CUDA has started");
                Ok(Self::on_gpu(choices, Arc::new(context)))
            }
            Err(Error::Gpu(reason)) if !choices.needs_gpu() => {
                Ok(Self { fallback: Some(reason), ..Self::on_cpu(choices) })
            }
            Err(error) => Err(error),
        }
    }

    pub fn on_cpu(choices: Choices) -> Self {
        Self {
            choices,
            gpu: None,
            nvdec: Nvdec::Off,
            shedding_step: 0,
            is_for_one_frame: false,
            is_for_coding: false,
            ends_with_process: false,
            fallback: None,
            spares: None,
        }
    }

    /// The CPU, set for the shortest wait for a single frame rather than for throughput.
    pub fn for_one_frame(choices: Choices) -> Self {
        Self { is_for_one_frame: true, ..Self::on_cpu(choices) }
    }

    /// The CPU, set to report how each frame was coded. A decoder then has one thread, so several must share the GOPs.
    pub fn for_coding(choices: Choices) -> Self {
        Self { is_for_coding: true, ..Self::on_cpu(choices) }
    }

    pub(super) fn on_gpu(choices: Choices, gpu: Arc<dyn Gpu>) -> Self {
        let nvdec = match choices.decoder {
            DecoderChoice::Auto => Nvdec::IfAble,
            DecoderChoice::Nvdec => Nvdec::Required,
            DecoderChoice::Software => Nvdec::Off,
        };
        Self { gpu: Some(gpu), nvdec, ..Self::on_cpu(choices) }
    }

    /// For a single input, whose readers then reuse these decoders and this memory.
    pub fn with_spares(self, decoders: SpareDecoders, frames: DeviceFrames) -> Self {
        Self { spares: Some((decoders, frames)), ..self }
    }

    /// For a command that ends its process once its job is done.
    pub fn ending_with_process(self) -> Self {
        Self { ends_with_process: true, ..self }
    }

    /// Lets go of the readers of a finished job. NVDEC takes half a second to shut down in order, so a process that is
    /// about to end leaves that to the kernel.
    pub fn release(&self, readers: impl Sized) {
        if self.ends_with_process {
            std::mem::forget(readers);
        }
    }

    /// The same device with this many decoders for each input.
    pub fn with_decoders(&self, decoders: usize) -> Self {
        Self { choices: Choices { decoders: Some(decoders), ..self.choices }, ..self.clone() }
    }

    /// Why the CPU does work that was meant for the GPU.
    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_deref()
    }

    pub fn threads(&self) -> usize {
        self.choices.threads.unwrap_or_else(default_threads)
    }

    /// The GPU's context, whether it decodes, converts or does both.
    pub fn context(&self) -> Option<&Arc<Context>> {
        self.gpu.as_ref()?.context()
    }

    /// The GPU, if it converts and so holds the decoded frames.
    fn converting_gpu(&self) -> Option<&dyn Gpu> {
        self.gpu.as_deref().filter(|_| self.choices.backend != Backend::Cpu)
    }

    pub fn converts_on_gpu(&self) -> bool {
        self.converting_gpu().is_some()
    }

    /// `cuda` or `cpu`.
    pub fn converter_name(&self) -> &'static str {
        if self.converts_on_gpu() { "cuda" } else { "cpu" }
    }

    pub fn converter(&self) -> Result<Converter> {
        self.converting_gpu().map_or_else(|| Ok(Converter::cpu()), Gpu::converter)
    }

    /// A new queue for work on frames in GPU memory, if that is where they are.
    pub fn stream(&self) -> Result<Option<Stream>> {
        self.converting_gpu().and_then(Gpu::context).map(Stream::new).transpose()
    }

    /// Returns whether NVDEC is now on, or `None` without a GPU.
    pub fn toggle_nvdec(&mut self) -> Option<bool> {
        self.gpu.as_ref()?;
        self.nvdec = if self.nvdec == Nvdec::Off { Nvdec::IfAble } else { Nvdec::Off };
        Some(self.nvdec != Nvdec::Off)
    }

    /// The settings that all the decoders of one input share.
    pub(super) fn decoding(&self, source: &Source, inputs: usize, is_for_playing: bool) -> Decoding {
        // Of several inputs, NVDEC is required only for those that are compressed.
        let is_exempt = inputs > 1 && source.track().is_none();
        let (spares, frames) = self.spares.clone().unzip();
        Decoding {
            gpu: self.context().map(|context| (context.clone(), frames.unwrap_or_default())),
            spares,
            nvdec: if is_exempt { Nvdec::Off } else { self.nvdec },
            keeps_on_device: self.converts_on_gpu(),
            threads: self.threads(),
            is_for_one_frame: self.is_for_one_frame,
            is_for_coding: self.is_for_coding,
            is_for_playing,
        }
    }

    pub(super) fn decoder(&self, source: &Source, decoding: &Decoding) -> Result<Box<dyn Reader>> {
        self.gpu.as_ref().map_or_else(|| source.reader(decoding), |gpu| gpu.decoder(source, decoding))
    }

    /// `cached_bytes` are the input's own frames, which count as free.
    pub(super) fn limits(&self, demand: Demand, cached_bytes: usize) -> Result<Limits> {
        let nvdec = self.gpu.as_ref().filter(|_| demand.decoder == DecoderKind::Nvdec);
        let supply = Supply {
            threads: self.threads(),
            nvdec_engines: nvdec.map_or(1, |gpu| gpu.nvdec_engines()),
            free_gpu_bytes: self.converting_gpu().map(Gpu::free_bytes).transpose()?.map(|free| free + cached_bytes),
            shedding_step: self.shedding_step,
        };
        Ok(budget::limits(&self.choices, demand, supply))
    }

    /// After a lack of GPU memory, gives later readers less cache and fewer decoders. Any other error is given back,
    /// as is this one once there is nothing left to shed.
    pub fn shed(&mut self, error: Error) -> Result<()> {
        if self.gpu.is_none() || !error.is_gpu_memory_full() || self.shedding_step == LAST_SHEDDING_STEP {
            return Err(error);
        }
        log::debug!("shedding cache and decoders: {error}");
        self.shedding_step += 1;
        if let Some((decoders, frames)) = self.spares.take() {
            decoders.clear();
            frames.trim(0);
        }
        Ok(())
    }

    /// Lets later readers have all that they can use again.
    pub fn stop_shedding(&mut self) {
        self.shedding_step = 0;
    }

    /// Takes the smallest step that may get past `error`: it sheds memory, then gives up NVDEC, and then the GPU.
    /// Returns what to tell the user if the route has changed. An error that is not the GPU's is given back, as is
    /// one on a route that was asked for by name.
    pub fn retreat(&mut self, error: Error, frame: usize) -> Result<Option<String>> {
        let is_memory_full = error.is_gpu_memory_full();
        let reason = match self.shed(error) {
            Ok(()) => return Ok(None),
            Err(Error::Gpu(reason)) if self.gpu.is_some() => reason,
            Err(error) => return Err(error),
        };
        let successor = if is_memory_full && self.nvdec == Nvdec::IfAble {
            self.nvdec = Nvdec::Off;
            self.stop_shedding();
            "the software decoder"
        } else if self.choices.needs_gpu() {
            return Err(Error::Gpu(reason));
        } else {
            *self = Self::on_cpu(self.choices);
            "the CPU"
        };
        let notice = format!("{successor} takes over at frame {frame}: {reason}");
        self.fallback = Some(reason);
        Ok(Some(notice))
    }

    /// Runs `attempt` until it succeeds, and retreats after each failure that allows it. An attempt makes its own
    /// readers, and moves its second argument past each frame that it is done with.
    pub fn run<'a>(
        &mut self,
        list: &'a FrameList,
        mut attempt: impl FnMut(&Self, &mut Remaining<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut remaining = list.start();
        while let Err(error) = attempt(self, &mut remaining) {
            if let Some(notice) = self.retreat(error, remaining.upcoming().next().unwrap_or(list.highest()))? {
                log::warn!("{notice}");
            }
        }
        Ok(())
    }
}
