//! Audio playback, and the audio clock that the video follows.
//!
//! ```text
//! reader -> aligner -> tempo -> ring -> callback -> device
//! \_______ worker thread ______/        \_ device thread _/
//! ```
//!
//! Each `play` rebuilds this chain. It produces a continuous stream of samples with gaps filled by silence, so a sample
//! count is a position in the video. The callback tells the clock when the device will play those samples.

mod aligner;
mod callback;
mod clock;
mod device;
mod reader;
mod tempo;
#[cfg(test)]
mod tests;
mod timestamps;
mod worker;

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Instant;

use clock::OutputClock;
use device::SystemDevice;
pub use timestamps::StartPoint;
use worker::{AudioCommand, AudioWorker, SharedAudioInfo, WorkerLink};

use super::playback::AudioClock;
use crate::sys::ffmpeg::audio::OutputFormat;

/// Plays the audio of one file. No method blocks on the file or the device, and neither does dropping it.
pub struct Sound {
    commands: Sender<AudioCommand>,
    info: Arc<SharedAudioInfo>,
    /// The gain is stored as the bits of an `f32`.
    gain: Arc<AtomicU32>,
    /// The worker drops the clock when playback ends for any reason.
    clock: Weak<OutputClock>,
}

impl Sound {
    /// `track` is a stream index in the container. `None` selects the default track.
    pub fn open(path: &Path, track: Option<usize>) -> Self {
        let (sound, link) = Self::linked(track);
        let path = path.to_owned();
        let work = move || AudioWorker::open(&path, link, SystemDevice::default()).map(AudioWorker::run);
        if let Err(error) = thread::Builder::new().name("sound".into()).spawn(work) {
            sound.info.note(format!("no sound: its thread could not start ({error})"));
        }
        sound
    }

    fn linked(track: Option<usize>) -> (Self, WorkerLink) {
        let (commands, receiver) = mpsc::channel();
        let info = Arc::<SharedAudioInfo>::default();
        info.lock().track = track;
        let gain = Arc::new(AtomicU32::new(1f32.to_bits()));
        let link = WorkerLink { commands: receiver, info: info.clone(), gain: gain.clone() };
        (Self { commands, info, gain, clock: Weak::new() }, link)
    }

    /// Plays from `from` at 0.5 to 2 times normal speed, replacing any playback in progress.
    pub fn play(&mut self, from: StartPoint, speed: f64) {
        self.play_at(Instant::now(), from, speed);
    }

    fn play_at(&mut self, now: Instant, from: StartPoint, speed: f64) {
        debug_assert!((0.5..=2.0).contains(&speed));
        let clock = Arc::new(OutputClock::new(now, from.time, speed));
        self.stop_clock();
        self.clock = Arc::downgrade(&clock);
        self.send(AudioCommand::Play(from, clock));
    }

    /// Silences the output at once and closes the device.
    pub fn stop(&mut self) {
        if self.stop_clock() {
            self.send(AudioCommand::Stop);
        }
    }

    /// Stops the current clock, which mutes the callback. Returns false if nothing was playing.
    fn stop_clock(&mut self) -> bool {
        let Some(clock) = std::mem::take(&mut self.clock).upgrade() else { return false };
        clock.stop();
        true
    }

    /// Sets the linear gain, from 0 to 1.
    pub fn set_volume(&mut self, gain: f32) {
        self.gain.store(gain.clamp(0.0, 1.0).to_bits(), Ordering::Relaxed);
    }

    pub fn status(&self, now: Instant) -> AudioClock {
        self.clock.upgrade().map_or(AudioClock::Silent, |clock| clock.status(now))
    }

    /// Returns the stream index of the selected track.
    pub fn track(&self) -> Option<usize> {
        self.info.lock().track
    }

    /// It is `None` until something has played.
    pub fn output(&self) -> Option<OutputFormat> {
        self.info.lock().output
    }

    /// Stops playback and selects the track for the next `play`.
    pub fn select(&mut self, track: usize) {
        self.stop();
        self.info.choose(track);
    }

    /// Takes the pending message for the user, such as why there is no sound.
    pub fn take_note(&mut self) -> Option<String> {
        self.info.lock().note.take()
    }

    fn send(&self, command: AudioCommand) {
        // Sending fails if the file has no audio, because the worker has then exited.
        self.commands.send(command).ok();
    }
}

impl Drop for Sound {
    fn drop(&mut self) {
        // The worker ends when it finds the channel closed.
        self.stop_clock();
    }
}
