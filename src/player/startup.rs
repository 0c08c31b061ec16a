//! Starts CUDA on another thread, which takes a few hundred milliseconds. Until then the CPU stands in.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crate::base::Result;
use crate::decode::{Choices, Device, Wake};
use crate::process::convert::Converter;
use crate::sys::cuda::{self, Waiting};

/// CUDA and OpenGL take turns at one lock in the driver. So CUDA waits for the first picture, up to this long.
const LONGEST_HEAD_START: Duration = Duration::from_millis(120);

pub struct Startup {
    outcome: Receiver<Result<(Device, Converter)>>,
    first_picture: Sender<()>,
}

impl Startup {
    /// Returns the device to begin with, and the start of a better one if the machine may have it.
    pub fn begin(choices: Choices, wake: Wake) -> Result<(Device, Option<Self>)> {
        if !choices.may_use_gpu() || cuda::driver_version().is_err() {
            return Ok((Device::open(choices, Waiting::Sleep)?, None));
        }
        let ((sender, outcome), (first_picture, drawn)) = (mpsc::channel(), mpsc::channel());
        // The driver cannot be interrupted, so a player that quits meanwhile does not wait for this thread.
        thread::spawn(move || {
            if !choices.needs_gpu() {
                drawn.recv_timeout(LONGEST_HEAD_START).ok();
            }
            sender.send(open(choices)).ok();
            wake();
        });
        Ok((Device::for_one_frame(choices), Some(Self { outcome, first_picture })))
    }

    pub fn note_picture_drawn(&self) {
        self.first_picture.send(()).ok();
    }

    /// Takes the outcome, if it has come.
    pub fn poll(&self) -> Result<Option<(Device, Converter)>> {
        self.outcome.try_recv().ok().transpose()
    }
}

fn open(choices: Choices) -> Result<(Device, Converter)> {
    let mut device = Device::open(choices, Waiting::Sleep)?;
    loop {
        match device.converter() {
            Ok(converter) => return Ok((device, converter)),
            Err(error) => drop(device.retreat(error, 0)?),
        }
    }
}
