//! The options that choose what decodes and what converts.

use super::input::one_of;
use crate::base::{Error, Result};
use crate::decode::extract::Pipeline;
use crate::decode::route::{Backend, Choices, DecoderChoice, Setup};
use crate::source::Source;
use crate::sys::cuda::Waiting;

#[derive(Clone, Debug, clap::Args)]
pub struct RouteArguments {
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
}

impl RouteArguments {
    /// Also sizes the process's thread pool, so call it once.
    pub fn choices(&self) -> Result<Choices> {
        let threads = self.threads.map(usize::from);
        if let Some(threads) = threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
            pool.map_err(|error| Error::Invalid(format!("could not start {threads} threads ({error})")))?;
        }
        let (decoder, backend) = (self.decoder.unwrap_or_default(), self.backend.unwrap_or_default());
        Ok(Choices { decoder, backend, gpu: self.gpu, threads })
    }

    /// Starts the GPU, or logs why the CPU stands in.
    pub fn set_up(&self) -> Result<Setup> {
        set_up(self.choices()?)
    }

    /// Like [`Self::set_up`], for work that the CPU can also take over halfway.
    pub fn pipeline(&self, source: Source) -> Result<Pipeline> {
        let choices = self.choices()?;
        Pipeline::new(source, choices, set_up(choices)?)
    }
}

fn set_up(choices: Choices) -> Result<Setup> {
    let setup = choices.set_up(Waiting::Sleep)?;
    if let Some(reason) = &setup.fallback {
        log::info!("using the CPU: {reason}");
    }
    Ok(setup)
}
