//! The audio thread, which opens the file and the device and keeps the ring buffer full.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU32;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rtrb::{Producer, RingBuffer};

use super::aligner::SampleAligner;
use super::callback::AudioCallback;
use super::clock::OutputClock;
use super::device::AudioDevice;
use super::reader::AudioReader;
use super::tempo::Tempo;
use super::timestamps::StartPoint;
use crate::base::Error;
use crate::media::time::{Ratio, Time};
use crate::player::playback::AudioClock;
use crate::sys::ffmpeg::audio::{OutputFormat, SampleFrame};
use crate::sys::ffmpeg::{Demuxer, Probing, Track, TrackKind};

/// The ring buffer holds one second of audio, which is decoded in this many blocks.
const BLOCKS_IN_RING: usize = 50;

/// This many blocks are buffered before the device starts.
const FIRST_BLOCKS: usize = 8;

/// The ring buffer is refilled at this interval.
pub const REFILL: Duration = Duration::from_millis(100);

/// A device that plays nothing for this many refills is abandoned. Bluetooth devices can need two seconds to wake.
const MAX_IDLE_REFILLS: u32 = 40;

pub enum AudioCommand {
    Play(StartPoint, Arc<OutputClock>),
    Stop,
}

#[derive(Default)]
pub struct AudioInfo {
    pub tracks: Vec<Track>,
    pub track: Option<usize>,
    pub note: Option<String>,
    /// How the device last played.
    pub output: Option<OutputFormat>,
}

/// The state that the worker shares with its `Sound`. The lock is never held across slow work.
#[derive(Default)]
pub struct SharedAudioInfo(Mutex<AudioInfo>);

impl SharedAudioInfo {
    pub fn lock(&self) -> MutexGuard<'_, AudioInfo> {
        self.0.lock().expect("no holder panics")
    }

    pub fn note(&self, note: String) {
        self.lock().note = Some(note);
    }

    /// Selects a track. Until the worker has listed the tracks, any index is accepted.
    pub fn choose(&self, index: usize) {
        let mut info = self.lock();
        if info.tracks.is_empty() || info.tracks.iter().any(|track| track.index == index) {
            info.track = Some(index);
        } else {
            let known: Vec<_> = info.tracks.iter().map(|track| track.index.to_string()).collect();
            info.note = Some(format!("stream {index} is not sound; choose from {}", known.join(", ")));
        }
    }

    fn list(&self, tracks: Vec<Track>) {
        let default = tracks.iter().find(|track| track.is_default).or(tracks.first()).map(|track| track.index);
        let mut info = self.lock();
        let wanted = std::mem::replace(&mut info.track, default).filter(|_| default.is_some());
        info.tracks = tracks;
        drop(info);
        if let Some(index) = wanted {
            self.choose(index);
        }
    }

    fn chosen(&self) -> Option<Track> {
        let info = self.lock();
        info.tracks.iter().find(|track| Some(track.index) == info.track).cloned()
    }
}

/// The worker's handles to the channel and state that it shares with its `Sound`.
pub struct WorkerLink {
    pub commands: Receiver<AudioCommand>,
    pub info: Arc<SharedAudioInfo>,
    pub gain: Arc<AtomicU32>,
}

/// The decoding chain, ring buffer and clock for one `play`.
struct AudioPipeline {
    source: Tempo,
    ring: Producer<SampleFrame>,
    clock: Arc<OutputClock>,
    rate: Ratio,
    written: i64,
    is_complete: bool,
    idle_refills: u32,
}

impl AudioPipeline {
    fn fill(&mut self, blocks: usize) -> Result<(), String> {
        let block = self.ring.buffer().capacity() / BLOCKS_IN_RING;
        for _ in 0..blocks.min(self.ring.slots() / block) {
            if self.is_complete || self.clock.is_stopped() {
                break;
            }
            let samples = self.source.read(block).map_err(reason)?;
            self.ring.push_entire_slice(&samples).expect("there is room for the block");
            self.written += samples.len() as i64;
            if samples.len() < block {
                self.is_complete = true;
                self.clock.set_length(Time::from_ticks(self.written, self.rate.inverse()));
            }
        }
        Ok(())
    }
}

pub struct AudioWorker<D> {
    path: PathBuf,
    link: WorkerLink,
    device: D,
    /// While nothing plays, this holds the open file and whether it is still unread.
    idle_demuxer: Option<(Demuxer, bool)>,
    pipeline: Option<AudioPipeline>,
    /// The last error is remembered so that each seek does not report it again.
    last_error: Option<String>,
}

impl<D: AudioDevice> AudioWorker<D> {
    /// Returns `None` if the file has no audio. An unreadable file is reported by the code that opens its video.
    pub fn open(path: &Path, link: WorkerLink, device: D) -> Option<Self> {
        // A pipe is not opened, because reading it would take bytes from the video reader.
        let demuxer = path.is_file().then(|| Demuxer::open(path, Probing::Always).ok()).flatten();
        let mut tracks = demuxer.as_ref().map(Demuxer::tracks).unwrap_or_default();
        tracks.retain(|track| track.kind == TrackKind::Audio);
        link.info.list(tracks);
        link.info.chosen()?;
        Some(Self {
            path: path.to_owned(),
            link,
            device,
            idle_demuxer: Some((demuxer?, true)),
            pipeline: None,
            last_error: None,
        })
    }

    /// Runs until the `Sound` is dropped.
    pub fn run(mut self) {
        loop {
            let command = match self.pipeline {
                Some(_) => self.link.commands.recv_timeout(REFILL),
                None => self.link.commands.recv().map_err(RecvTimeoutError::from),
            };
            if matches!(command, Err(RecvTimeoutError::Disconnected)) {
                return;
            }
            self.step(Instant::now(), command.ok());
        }
    }

    /// Executes only the newest of `first` and the queued commands, and refills the ring buffer.
    pub fn step(&mut self, now: Instant, first: Option<AudioCommand>) {
        let command = self.link.commands.try_iter().last().or(first);
        if command.is_some() {
            self.stop();
        }
        let outcome = match command {
            Some(AudioCommand::Play(point, clock)) => self.start(point, clock),
            _ => self.refill(now),
        };
        if let Err(reason) = outcome {
            if self.last_error.as_ref() != Some(&reason) {
                self.link.info.note(format!("no sound: {reason}"));
            }
            self.last_error = Some(reason);
            self.stop();
        }
    }

    fn start(&mut self, point: StartPoint, clock: Arc<OutputClock>) -> Result<(), String> {
        let Some(track) = self.link.info.chosen() else { return Ok(()) };
        let format @ OutputFormat { rate, .. } = self.device.prepare(track.channels_and_rate().0)?;
        self.link.info.lock().output = Some(format);
        let (demuxer, is_unread) = match self.idle_demuxer.take() {
            Some(idle_demuxer) => idle_demuxer,
            None => (Demuxer::open(&self.path, Probing::Always).map_err(reason)?, true),
        };
        let reader = AudioReader::new(demuxer, is_unread, track, point).map_err(reason)?;
        let source = Tempo::new(SampleAligner::new(reader, point.time, format), clock.speed(), format);
        let (ring, consumer) = RingBuffer::new((rate.numerator() as usize).max(BLOCKS_IN_RING));
        let callback = AudioCallback::new(consumer, clock.clone(), rate, self.link.gain.clone());
        let pipeline = self.pipeline.insert(AudioPipeline {
            source,
            ring,
            clock,
            rate,
            written: 0,
            is_complete: false,
            idle_refills: 0,
        });
        pipeline.fill(FIRST_BLOCKS)?;
        if pipeline.written == 0 || pipeline.clock.is_stopped() {
            self.stop();
            return Ok(());
        }
        self.device.start(callback)?;
        pipeline.fill(BLOCKS_IN_RING)
    }

    fn refill(&mut self, now: Instant) -> Result<(), String> {
        let Some(pipeline) = &mut self.pipeline else { return Ok(()) };
        self.device.check()?;
        if pipeline.clock.has_ended(now) {
            self.stop();
            return Ok(());
        }
        if let AudioClock::Heard(_) = pipeline.clock.status(now) {
            pipeline.idle_refills = 0;
            self.last_error = None;
        }
        pipeline.idle_refills += 1;
        if pipeline.idle_refills > MAX_IDLE_REFILLS {
            return Err("the sound device does not respond; pause and resume to try it again".into());
        }
        pipeline.fill(BLOCKS_IN_RING)
    }

    fn stop(&mut self) {
        self.device.stop();
        if let Some(pipeline) = self.pipeline.take() {
            self.idle_demuxer = Some((pipeline.source.into_aligner().into_reader().into_demuxer(), false));
        }
    }
}

/// Formats an error without the file's name, which the user already sees.
fn reason(error: Error) -> String {
    match error {
        Error::Input { cause, .. } => cause,
        other => other.to_string(),
    }
}
