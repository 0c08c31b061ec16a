//! The thread that opens the file and the device, and keeps the ring full.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU32;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rtrb::{Producer, RingBuffer};

use super::clock::{Clock, Status};
use super::device::Device;
use super::feed::Feed;
use super::placer::Placer;
use super::reader::Reader;
use super::stamps::Cue;
use super::tempo::Tempo;
use crate::base::Error;
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::audio::Stereo;
use crate::sys::ffmpeg::{Demuxer, Probing, Track, TrackKind};

/// The ring holds a second of sound, which is made in this many blocks.
const BLOCKS_IN_RING: usize = 50;

/// Blocks that are made before the device starts.
const FIRST_BLOCKS: usize = 8;

/// How often the ring is topped up.
pub const REFILL: Duration = Duration::from_millis(100);

/// A device that takes nothing for this many refills is given up. Bluetooth can need two seconds to wake.
const MOST_IDLE_REFILLS: u32 = 40;

pub enum Command {
    Play(Cue, Arc<Clock>),
    Stop,
}

#[derive(Default)]
pub struct Facts {
    pub tracks: Vec<Track>,
    pub track: Option<usize>,
    pub note: Option<String>,
}

/// What the worker has found out. The lock is never held while anything slow is done.
#[derive(Default)]
pub struct Report(Mutex<Facts>);

impl Report {
    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.0.lock().expect("no holder panics")
    }

    pub fn note(&self, note: String) {
        self.facts().note = Some(note);
    }

    /// Until the tracks are known, any index is taken on trust.
    pub fn choose(&self, index: usize) {
        let mut facts = self.facts();
        if facts.tracks.is_empty() || facts.tracks.iter().any(|track| track.index == index) {
            facts.track = Some(index);
        } else {
            let known: Vec<_> = facts.tracks.iter().map(|track| track.index.to_string()).collect();
            facts.note = Some(format!("stream {index} is not sound; choose from {}", known.join(", ")));
        }
    }

    fn list(&self, tracks: Vec<Track>, wanted: Option<usize>) {
        let default = tracks.iter().find(|track| track.is_default).or(tracks.first()).map(|track| track.index);
        let mut facts = self.facts();
        let wanted = std::mem::replace(&mut facts.track, default).or(wanted).filter(|_| default.is_some());
        facts.tracks = tracks;
        drop(facts);
        if let Some(index) = wanted {
            self.choose(index);
        }
    }

    fn chosen(&self) -> Option<Track> {
        let facts = self.facts();
        facts.tracks.iter().find(|track| Some(track.index) == facts.track).cloned()
    }
}

/// The worker's ends of what it shares with its `Sound`.
pub struct Link {
    pub commands: Receiver<Command>,
    pub report: Arc<Report>,
    pub gain: Arc<AtomicU32>,
}

/// The sound from one `play`.
struct Run {
    source: Tempo,
    ring: Producer<Stereo>,
    clock: Arc<Clock>,
    rate: Ratio,
    written: i64,
    is_complete: bool,
    idle_refills: u32,
}

impl Run {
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

pub struct Worker<D> {
    path: PathBuf,
    link: Link,
    device: D,
    /// Between runs: the open file, and whether it is still unread.
    spare: Option<(Demuxer, bool)>,
    run: Option<Run>,
    /// Why the last run failed, so that each seek does not say it again.
    trouble: Option<String>,
}

impl<D: Device> Worker<D> {
    /// `None` if there is no sound. Whoever opens the picture reports a file that cannot be read.
    pub fn open(path: &Path, track: Option<usize>, link: Link, device: D) -> Option<Self> {
        // Reading a pipe would take its bytes from the picture.
        let demuxer = path.is_file().then(|| Demuxer::open(path, Probing::Always).ok()).flatten();
        let mut tracks = demuxer.as_ref().map(Demuxer::tracks).unwrap_or_default();
        tracks.retain(|track| track.kind == TrackKind::Audio);
        link.report.list(tracks, track);
        link.report.chosen()?;
        Some(Self { path: path.to_owned(), link, device, spare: Some((demuxer?, true)), run: None, trouble: None })
    }

    /// Works until the `Sound` is dropped.
    pub fn run(mut self) {
        loop {
            let command = match self.run {
                Some(_) => self.link.commands.recv_timeout(REFILL),
                None => self.link.commands.recv().map_err(RecvTimeoutError::from),
            };
            if matches!(command, Err(RecvTimeoutError::Disconnected)) {
                return;
            }
            self.step(Instant::now(), command.ok());
        }
    }

    /// Obeys the newest of `first` and the commands that wait, and tops the ring up.
    pub fn step(&mut self, now: Instant, first: Option<Command>) {
        let command = self.link.commands.try_iter().last().or(first);
        if command.is_some() {
            self.stop();
        }
        let outcome = match command {
            Some(Command::Play(cue, clock)) => self.start(cue, clock),
            _ => self.refill(now),
        };
        if let Err(reason) = outcome {
            if self.trouble.as_ref() != Some(&reason) {
                self.link.report.note(format!("no sound: {reason}"));
            }
            self.trouble = Some(reason);
            self.stop();
        }
    }

    fn start(&mut self, cue: Cue, clock: Arc<Clock>) -> Result<(), String> {
        let Some(track) = self.link.report.chosen() else { return Ok(()) };
        let rate = self.device.rate()?;
        let (demuxer, is_unread) = match self.spare.take() {
            Some(spare) => spare,
            None => (Demuxer::open(&self.path, Probing::Always).map_err(reason)?, true),
        };
        let reader = Reader::new(demuxer, is_unread, track, cue).map_err(reason)?;
        let source = Tempo::new(Placer::new(reader, cue.time, rate), clock.speed(), rate);
        let (ring, consumer) = RingBuffer::new((rate.numerator() as usize).max(BLOCKS_IN_RING));
        let feed = Feed::new(consumer, clock.clone(), rate, self.link.gain.clone());
        let run = self.run.insert(Run { source, ring, clock, rate, written: 0, is_complete: false, idle_refills: 0 });
        run.fill(FIRST_BLOCKS)?;
        if run.written == 0 || run.clock.is_stopped() {
            self.stop();
            return Ok(());
        }
        self.device.start(feed)?;
        run.fill(BLOCKS_IN_RING)
    }

    fn refill(&mut self, now: Instant) -> Result<(), String> {
        let Some(run) = &mut self.run else { return Ok(()) };
        self.device.check()?;
        if run.clock.has_ended(now) {
            self.stop();
            return Ok(());
        }
        if let Status::Heard(_) = run.clock.status(now) {
            (run.idle_refills, self.trouble) = (0, None);
        }
        run.idle_refills += 1;
        if run.idle_refills > MOST_IDLE_REFILLS {
            return Err("the sound device does not respond; pause and resume to try it again".into());
        }
        run.fill(BLOCKS_IN_RING)
    }

    fn stop(&mut self) {
        self.device.stop();
        if let Some(run) = self.run.take() {
            self.spare = Some((run.source.into_placer().into_reader().into_demuxer(), false));
        }
    }
}

/// The error without the file's name, which the user has before them.
fn reason(error: Error) -> String {
    match error {
        Error::Input { cause, .. } => cause,
        other => other.to_string(),
    }
}
