//! The options that choose what decodes and what converts.

use bytesize::ByteSize;

use super::input::one_of;
use crate::base::{Error, Result};
use crate::decode::{Backend, Choices, DecoderChoice, Device};
use crate::sys::cuda::Waiting;

#[derive(Clone, Debug, clap::Args)]
pub struct DeviceArguments {
    /// What decodes; one asked for by name fails rather than falls back [default: auto]
    #[arg(long, value_name = "NAME", value_parser = one_of::<DecoderChoice>(), help_heading = "Route")]
    pub decoder: Option<DecoderChoice>,
    /// What converts to RGB [default: auto]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Backend>(), help_heading = "Route")]
    pub backend: Option<Backend>,
    /// Which NVIDIA GPU, from 0
    #[arg(long, value_name = "N", help_heading = "Route")]
    pub gpu: Option<u32>,
    /// Threads for the software decoder, and for the CPU converter [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), help_heading = "Route")]
    pub threads: Option<u16>,
    /// Decoders at work at once [default: one for each NVDEC engine]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..), help_heading = "Route")]
    pub decoders: Option<u8>,
    /// The most memory for an input's decoded frames, such as 512MiB [default: a quarter of the GPU's; 1GiB on the CPU]
    #[arg(long, value_name = "SIZE", help_heading = "Route")]
    pub cache: Option<ByteSize>,
}

impl DeviceArguments {
    /// Also sizes the process's thread pool, so call it once.
    pub fn choices(&self) -> Result<Choices> {
        let threads = self.threads.map(usize::from);
        if let Some(threads) = threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
            pool.map_err(|error| Error::Invalid(format!("could not start {threads} threads ({error})")))?;
        }
        Ok(Choices {
            decoder: self.decoder.unwrap_or_default(),
            backend: self.backend.unwrap_or_default(),
            gpu: self.gpu,
            threads,
            decoders: self.decoders.map(usize::from),
            cache_bytes: self.cache.map(|size| size.as_u64() as usize),
        })
    }

    /// Opens a device that the command keeps until the process exits.
    pub fn open_device(&self) -> Result<Device> {
        Ok(open_device(self.choices()?)?.ending_with_process())
    }
}

/// Starts the GPU, or logs why the CPU is used instead.
pub fn open_device(choices: Choices) -> Result<Device> {
    let device = Device::open(choices, Waiting::Sleep)?;
    if let Some(reason) = device.fallback() {
        log::info!("using the CPU: {reason}");
    }
    Ok(device)
}
