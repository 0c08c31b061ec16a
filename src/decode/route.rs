//! Choosing what decodes and what converts. A choice made by name fails rather than falls back.

use crate::base::{Error, Result};
use crate::frame::DeviceFrames;
use crate::process::convert::Converter;
use crate::source::{Decoding, Nvdec, default_threads};
use crate::sys::cuda::{Context, Waiting};

/// What decodes compressed video.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum DecoderChoice {
    /// NVDEC where it can, FFmpeg's software decoder elsewhere.
    #[default]
    Auto,
    /// NVDEC, or an error.
    Nvdec,
    /// FFmpeg's software decoder.
    Software,
}

/// What converts YUV to RGB. Both give the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// CUDA if there is an NVIDIA GPU, otherwise the CPU.
    #[default]
    Auto,
    /// CUDA, or an error.
    Cuda,
    /// The CPU.
    Cpu,
}

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    pub decoder: DecoderChoice,
    pub backend: Backend,
    pub gpu: Option<u32>,
    pub threads: Option<usize>,
}

/// What the machine gave.
pub struct Setup {
    pub converter: Converter,
    pub decoding: Decoding,
    /// Why the CPU does work that was meant for the GPU.
    pub fallback: Option<String>,
}

impl Choices {
    pub fn may_use_gpu(&self) -> bool {
        self.backend != Backend::Cpu || self.decoder == DecoderChoice::Nvdec
    }

    pub fn needs_gpu(&self) -> bool {
        self.backend == Backend::Cuda
            || self.decoder == DecoderChoice::Nvdec
            || (self.gpu.is_some() && self.may_use_gpu())
    }

    /// Starts CUDA if it may be used, which takes a few hundred milliseconds.
    pub fn set_up(&self, waiting: Waiting) -> Result<Setup> {
        if !self.may_use_gpu() {
            return Ok(self.on_cpu(None));
        }
        match self.on_gpu(waiting) {
            Err(Error::Gpu(reason)) if !self.needs_gpu() => Ok(self.on_cpu(Some(reason))),
            result => result,
        }
    }

    pub fn on_cpu(&self, fallback: Option<String>) -> Setup {
        let decoding = Decoding::on_cpu(self.threads.unwrap_or_else(default_threads));
        Setup { converter: Converter::cpu(), decoding, fallback }
    }

    fn on_gpu(&self, waiting: Waiting) -> Result<Setup> {
        let context = Context::open(self.gpu.unwrap_or(0), waiting)?;
        log::debug!("CUDA has started");
        let mut setup = self.on_cpu(None);
        if self.backend != Backend::Cpu {
            setup.converter = Converter::cuda(&context)?;
            setup.decoding.keeps_on_device = true;
        }
        setup.decoding.gpu = Some((context, DeviceFrames::default()));
        setup.decoding.nvdec = match self.decoder {
            DecoderChoice::Auto => Nvdec::IfAble,
            DecoderChoice::Nvdec => Nvdec::Required,
            DecoderChoice::Software => Nvdec::Off,
        };
        Ok(setup)
    }
}
