//! The decoder and converter in use, which change when the GPU becomes ready or fails.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

use crate::base::{Error, Result};
use crate::decode::route::{Choices, Setup};
use crate::player::engine::Wake;
use crate::source::Nvdec;
use crate::sys::cuda::{self, Waiting};

/// CUDA and OpenGL take turns at one lock in the driver. This lets OpenGL, and so the first picture, go first.
const HEAD_START: Duration = Duration::from_millis(60);

pub struct Processors {
    pub setup: Setup,
    choices: Choices,
    starting: Option<Receiver<Result<Setup>>>,
}

impl Processors {
    /// Starts CUDA on another thread, as that takes a few hundred milliseconds. Until then the CPU stands in.
    pub fn start(choices: Choices, wake: Wake) -> Result<Self> {
        if !choices.may_use_gpu() || cuda::driver_version().is_err() {
            return Ok(Self { setup: choices.set_up(Waiting::Sleep)?, choices, starting: None });
        }
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            if !choices.needs_gpu() {
                thread::sleep(HEAD_START);
            }
            sender.send(choices.set_up(Waiting::Sleep)).ok();
            wake();
        });
        let mut stand_in = choices.on_cpu(None);
        stand_in.decoding.is_for_one_frame = true;
        Ok(Self { setup: stand_in, choices, starting: Some(receiver) })
    }

    /// The GPU's answer is still to come.
    pub fn is_starting(&self) -> bool {
        self.starting.is_some()
    }

    /// Whether pictures may be made now: not by a stand-in for a GPU that was asked for by name.
    pub fn may_work(&self) -> bool {
        !(self.is_starting() && self.choices.needs_gpu())
    }

    /// Takes the GPU's answer if it has come, and says so.
    pub fn poll(&mut self) -> Result<bool> {
        self.setup = match self.starting.as_ref().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => return Ok(false),
            Some(answer) => {
                answer.map_err(|_| Error::Gpu("CUDA crashed while starting; try --backend cpu".into()))??
            }
        };
        self.starting = None;
        Ok(true)
    }

    /// Leaves the GPU after `error`, or gives the error back if that would not help or is not allowed.
    pub fn fall_back(&mut self, error: Error) -> Result<()> {
        match error {
            Error::Gpu(reason) if self.setup.decoding.gpu.is_some() && !self.choices.needs_gpu() => {
                self.setup = self.choices.on_cpu(Some(reason));
                Ok(())
            }
            error => Err(error),
        }
    }

    /// Whether NVDEC is now on; `None` without a GPU.
    pub fn toggle_nvdec(&mut self) -> Option<bool> {
        let decoding = &mut self.setup.decoding;
        decoding.gpu.as_ref()?;
        decoding.nvdec = if decoding.nvdec == Nvdec::Off { Nvdec::IfAble } else { Nvdec::Off };
        Some(decoding.nvdec != Nvdec::Off)
    }
}
