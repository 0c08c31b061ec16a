//! A file's sound, and the clock that says which part of it is being heard.
//!
//! ```text
//! reader -> placer -> tempo -> ring -> feed -> device
//! \______ the worker's thread _____/   \_ callback _/
//! ```
//!
//! Each `play` starts this chain afresh and makes one unbroken run of samples, holes filled, so a count of
//! samples is a position in the video. The feed tells the clock when the device will play them.

mod clock;
mod device;
mod feed;
mod placer;
mod reader;
mod stamps;
mod tempo;
#[cfg(test)]
mod tests;
mod worker;

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Instant;

use clock::Clock;
pub use clock::Status;
use device::SystemDevice;
pub use stamps::Cue;
use worker::{Command, Link, Report, Worker};

/// The sound of one file. No method waits for the file or the device, and neither does dropping it.
pub struct Sound {
    commands: Sender<Command>,
    report: Arc<Report>,
    /// The bits of an `f32`.
    gain: Arc<AtomicU32>,
    /// The worker lets go of it when the sound ends, for whatever reason.
    clock: Weak<Clock>,
}

impl Sound {
    /// `track` is the container's index; `None` is the default track.
    pub fn open(path: &Path, track: Option<usize>) -> Self {
        let (sound, link) = Self::linked();
        let path = path.to_owned();
        let work = move || Worker::open(&path, track, link, SystemDevice::default()).map(Worker::run);
        if let Err(error) = thread::Builder::new().name("sound".into()).spawn(work) {
            sound.report.note(format!("no sound: its thread could not start ({error})"));
        }
        sound
    }

    fn linked() -> (Self, Link) {
        let (commands, receiver) = mpsc::channel();
        let (report, gain) = (Arc::<Report>::default(), Arc::new(AtomicU32::new(1f32.to_bits())));
        let link = Link { commands: receiver, report: report.clone(), gain: gain.clone() };
        (Self { commands, report, gain, clock: Weak::new() }, link)
    }

    /// Plays from `from` at 0.5 to 2 times the normal speed, in place of whatever was playing.
    pub fn play(&mut self, from: Cue, speed: f64) {
        self.play_at(Instant::now(), from, speed);
    }

    fn play_at(&mut self, now: Instant, from: Cue, speed: f64) {
        debug_assert!((0.5..=2.0).contains(&speed));
        let clock = Arc::new(Clock::new(now, from.time, speed));
        self.cut_off();
        self.clock = Arc::downgrade(&clock);
        self.send(Command::Play(from, clock));
    }

    /// Falls silent at once, and closes the device.
    pub fn stop(&mut self) {
        if self.cut_off() {
            self.send(Command::Stop);
        }
    }

    /// False if nothing was playing.
    fn cut_off(&mut self) -> bool {
        std::mem::take(&mut self.clock).upgrade().map(|clock| clock.stop()).is_some()
    }

    /// `gain` multiplies the samples, and is from 0 to 1.
    pub fn set_volume(&mut self, gain: f32) {
        self.gain.store(gain.clamp(0.0, 1.0).to_bits(), Ordering::Relaxed);
    }

    pub fn status(&self, now: Instant) -> Status {
        self.clock.upgrade().map_or(Status::Silent, |clock| clock.status(now))
    }

    /// The container's index of the chosen track.
    pub fn track(&self) -> Option<usize> {
        self.report.facts().track
    }

    /// Stops, and chooses the track for the next `play`.
    pub fn select(&mut self, track: usize) {
        self.stop();
        self.report.choose(track);
    }

    /// A line for the user about why there is no sound.
    pub fn take_note(&mut self) -> Option<String> {
        self.report.facts().note.take()
    }

    fn send(&self, command: Command) {
        // The worker has gone if the file has no sound.
        self.commands.send(command).ok();
    }
}

impl Drop for Sound {
    fn drop(&mut self) {
        // The worker ends when it finds the channel closed.
        self.cut_off();
    }
}
