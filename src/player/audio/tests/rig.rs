//! A simulated device on virtual time, and files made by FFmpeg to play on it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::media::time::{Ratio, Time};
use crate::player::audio::callback::AudioCallback;
use crate::player::audio::device::AudioDevice;
use crate::player::audio::worker::{AudioWorker, REFILL};
use crate::player::audio::{Sound, StartPoint};
use crate::player::playback::AudioClock;
use crate::sys::ffmpeg::audio::OutputFormat;
use crate::sys::ffmpeg::{self, Demuxer, Probing, TrackKind};
use crate::sys::programs::{ffmpeg, output_of};

pub const RATE: u32 = 48_000;
const CALLBACK_RATE: u32 = 40;

/// Four seconds at 25 frames a second.
pub const PICTURE: &str = "-f lavfi -i testsrc2=s=64x48:r=25:d=4";
/// 40 ms of 1 kHz at the start of each second.
pub const BEEPS: &str = r"-f lavfi -i aevalsrc=if(lt(mod(t\,1)\,0.04)\,0.8*sin(6283*t)\,0):s=48000:d=4";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        ffmpeg::watch_log(false);
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs `ffmpeg ARGUMENTS NAME` in the folder.
    pub fn make(&self, name: &str, arguments: &str) -> PathBuf {
        output_of(ffmpeg().current_dir(self.0.path()).args(arguments.split_whitespace()).arg(name));
        self.path(name)
    }

    pub fn join(&self, name: &str, parts: &[&Path]) -> PathBuf {
        let bytes: Vec<u8> = parts.iter().flat_map(|part| std::fs::read(part).unwrap()).collect();
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

/// Returns the point that the player would use for a position in a file without splices.
pub fn point(path: &Path, seconds: f64) -> StartPoint {
    let mut demuxer = Demuxer::open(path, Probing::Always).unwrap();
    let time = Time::from_seconds(seconds);
    let Some(video) = demuxer.tracks().into_iter().find(|track| track.kind == TrackKind::Video) else {
        return StartPoint { time, stamp: time, byte: None };
    };
    demuxer.select(video.index);
    let mut pictures = Vec::new();
    while let Some(packet) = demuxer.read().unwrap() {
        if let Some(stamp) = packet.presentation_stamp().or(packet.decoding_stamp()).filter(|_| !packet.is_hidden()) {
            pictures.push((Time::from_ticks(stamp, video.time_base), packet.position().filter(|_| packet.is_key())));
        }
    }
    let stamp = pictures.iter().min().unwrap().0.offset(time.nanos());
    StartPoint {
        time,
        stamp,
        byte: pictures.iter().filter(|picture| picture.0 <= stamp).filter_map(|picture| picture.1).max(),
    }
}

#[derive(Default)]
pub struct DeviceState {
    pub callback: Option<AudioCallback>,
    pub is_unplugged: bool,
    pub starts: usize,
}

struct Simulated(Rc<RefCell<DeviceState>>, u32);

impl AudioDevice for Simulated {
    fn prepare(&mut self, _: usize) -> Result<OutputFormat, String> {
        self.check().map(|()| OutputFormat { rate: Ratio::new(self.1, 1).unwrap(), channels: 2 })
    }

    fn start(&mut self, callback: AudioCallback) -> Result<(), String> {
        let mut device = self.0.borrow_mut();
        device.callback = Some(callback);
        device.starts += 1;
        Ok(())
    }

    fn check(&mut self) -> Result<(), String> {
        if self.0.borrow().is_unplugged { Err("unplugged".into()) } else { Ok(()) }
    }

    fn stop(&mut self) {
        self.0.borrow_mut().callback = None;
    }
}

pub struct AudioRig {
    pub sound: Sound,
    pub device: Rc<RefCell<DeviceState>>,
    pub now: Instant,
    pub latency: Duration,
    /// The latency that the device reports is wrong by up to this, either way.
    pub jitter: Duration,
    /// The device's clock rate relative to the system clock.
    pub crystal: f64,
    pub is_device_stuck: bool,
    pub is_worker_stuck: bool,
    /// The samples that the device received since the last `play`.
    pub samples: Vec<[f32; 2]>,
    /// The clock's reading in seconds at the onset of each beep since the last `play`.
    pub beeps: Vec<f64>,
    /// The clock's status at each callback since the last `play`.
    pub statuses: Vec<AudioClock>,
    path: PathBuf,
    rate: u32,
    worker: Option<AudioWorker<Simulated>>,
    next_refill: Instant,
    queued_beeps: Vec<Instant>,
    quiet_samples: u32,
    random: fastrand::Rng,
}

impl AudioRig {
    pub fn new(path: &Path) -> Self {
        Self::with(path, None, RATE)
    }

    pub fn with(path: &Path, track: Option<usize>, rate: u32) -> Self {
        let (sound, link) = Sound::linked(track);
        let device = Rc::<RefCell<DeviceState>>::default();
        let now = Instant::now();
        Self {
            worker: AudioWorker::open(path, link, Simulated(device.clone(), rate)),
            sound,
            device,
            now,
            latency: Duration::from_millis(60),
            jitter: Duration::ZERO,
            crystal: 1.0,
            is_device_stuck: false,
            is_worker_stuck: false,
            samples: Vec::new(),
            beeps: Vec::new(),
            statuses: Vec::new(),
            path: path.to_owned(),
            rate,
            next_refill: now,
            queued_beeps: Vec::new(),
            quiet_samples: 0,
            random: fastrand::Rng::with_seed(1),
        }
    }

    pub fn play(&mut self, seconds: f64, speed: f64) -> &mut Self {
        self.play_from(point(&self.path, seconds), speed)
    }

    pub fn play_from(&mut self, point: StartPoint, speed: f64) -> &mut Self {
        self.sound.play_at(self.now, point, speed);
        self.samples.clear();
        self.beeps.clear();
        self.statuses.clear();
        self.queued_beeps.clear();
        self.next_refill = self.now;
        self.quiet_samples = self.rate;
        self
    }

    pub fn status(&self) -> AudioClock {
        self.sound.status(self.now)
    }

    pub fn run(&mut self, seconds: f64) -> &mut Self {
        for _ in 0..(seconds * f64::from(CALLBACK_RATE)).round() as usize {
            if let Some(worker) = self.worker.as_mut().filter(|_| self.now >= self.next_refill && !self.is_worker_stuck)
            {
                worker.step(self.now, None);
                self.next_refill = self.now + REFILL;
            }
            if !self.is_device_stuck {
                self.run_callback();
            }
            self.statuses.push(self.status());
            self.now += Duration::from_secs_f64(1.0 / f64::from(CALLBACK_RATE) / self.crystal);
            for instant in self.queued_beeps.extract_if(.., |instant| *instant < self.now) {
                let AudioClock::Heard(time) = self.sound.status(instant) else { panic!("a beep was not heard") };
                self.beeps.push(time.seconds());
            }
        }
        self
    }

    fn run_callback(&mut self) {
        let mut device = self.device.borrow_mut();
        let Some(callback) = &mut device.callback else { return };
        let heard_at = self.now + self.latency;
        let reported = heard_at - self.jitter + self.jitter.mul_f64(2.0 * self.random.f64());
        for (index, sample) in callback.next((self.rate / CALLBACK_RATE) as usize, self.now, reported).enumerate() {
            let is_loud = sample[0].abs() > 0.15;
            if is_loud && self.quiet_samples > self.rate / 5 {
                self.queued_beeps.push(heard_at + Duration::from_secs(index as u64) / self.rate);
            }
            self.quiet_samples = if is_loud { 0 } else { self.quiet_samples + 1 };
            self.samples.push([sample[0], sample[1]]);
        }
    }

    #[track_caller]
    pub fn expect_beeps(&self, expected: &[f64], tolerance: f64) {
        let is_near = self.beeps.iter().zip(expected).all(|(heard, due)| (heard - due).abs() <= tolerance);
        let (name, heard) = (self.path.file_name(), &self.beeps);
        assert!(is_near && heard.len() == expected.len(), "{name:?}: heard {heard:.4?}, not {expected:?}");
    }

    /// The left channel between two times since the last `play`.
    pub fn left(&self, from: f64, to: f64) -> Vec<f32> {
        let [from, to] = [from, to].map(|seconds| (seconds * f64::from(self.rate)).round() as usize);
        self.samples[from..to].iter().map(|sample| sample[0]).collect()
    }
}

pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

/// Measures the frequency of a tone sampled at `RATE` by counting zero crossings.
pub fn pitch(samples: &[f32]) -> f64 {
    let crossings = samples.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    crossings as f64 * f64::from(RATE) / samples.len() as f64
}
