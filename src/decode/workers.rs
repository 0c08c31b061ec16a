//! The decoder threads of one reader, and the state that they share with it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::budget::Demand;
use super::schedule::Schedule;
use super::{Cache, Device, Limits, Request};
use crate::base::{Error, OwnedThread, Result, Watched, catch_panic};
use crate::source::{Decoded, DecoderKind, Decoding, Reader, Source};

/// Tells a thread that waits for other events too that there is something new. It is called from other threads.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// The fields are dropped in this order, so the thread finds its channel closed before it is joined.
pub struct Worker {
    jobs: Sender<usize>,
    should_abandon: Arc<AtomicBool>,
    _thread: OwnedThread,
}

/// Whoever holds both takes this lock before the source's timeline.
pub struct Shared {
    pub source: Source,
    pub state: Watched<ReaderState>,
    device: Device,
    decoding: Decoding,
    inputs: usize,
    /// The player has one, and no other reader does.
    wake: Option<Wake>,
    this: Weak<Self>,
}

pub struct ReaderState {
    pub request: Request,
    pub cache: Cache,
    pub limits: Limits,
    /// The first frame that could not be fetched. No more are begun while this is set.
    pub failure: Option<(usize, Error)>,
    /// How long the last frame took to fetch.
    pub decode_time: Duration,
    /// Each is started when the schedule first has work for it.
    pub workers: Vec<Worker>,
    /// What `limits` was worked out for.
    demand: Option<Demand>,
    schedule: Schedule,
}

impl Shared {
    pub fn new(source: Source, device: &Device, inputs: usize, wake: Option<Wake>) -> Arc<Self> {
        let limits = Limits::AT_FIRST;
        let state = Watched::new(ReaderState {
            request: Request::default(),
            cache: Cache::default(),
            limits,
            failure: None,
            decode_time: Duration::ZERO,
            workers: Vec::new(),
            demand: None,
            schedule: Schedule::new(limits.decoders, limits.shortest_run),
        });
        let decoding = device.decoding(&source, inputs, wake.is_some());
        Arc::new_cyclic(|this| Self {
            source,
            state,
            device: device.clone(),
            decoding,
            inputs,
            wake,
            this: this.clone(),
        })
    }

    /// Gives idle decoders the frames that the request lacks, and tells busy ones if theirs is no longer needed.
    pub fn dispatch(&self, state: &mut ReaderState) {
        let ReaderState { request, cache, limits, failure, workers, schedule, .. } = state;
        let timeline = self.source.timeline();
        // The request was made to fit, but the frames may have grown since.
        let has_room = cache.len() < limits.frames || !request.next().is_none_or(|frame| cache.has(frame));
        let jobs = match failure.is_none() && has_room {
            true => schedule.assign(request, &timeline, &|frame| cache.has(frame)),
            false => Vec::new(),
        };
        for (index, worker) in workers.iter().enumerate() {
            worker.should_abandon.store(schedule.should_abandon(index, request, &timeline), Ordering::Relaxed);
        }
        drop(timeline);
        for (index, frame) in jobs {
            match self.start_workers(workers, index + 1) {
                Ok(()) => workers[index].jobs.send(frame).expect("a worker outlives its channel"),
                Err(error) => {
                    schedule.end(index, false);
                    failure.get_or_insert((frame, error));
                }
            }
        }
    }

    /// Stops the workers, and waits for them.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.request = Request::default();
        let workers = std::mem::take(&mut state.workers);
        drop(state);
        // All are told before any is joined, so that they free their decoders side by side.
        let tell = |worker: Worker| {
            worker.should_abandon.store(true, Ordering::Relaxed);
            worker._thread
        };
        drop(workers.into_iter().map(tell).collect::<Vec<_>>());
    }

    fn start_workers(&self, workers: &mut Vec<Worker>, count: usize) -> Result<()> {
        while workers.len() < count {
            let (jobs, inbox) = mpsc::channel();
            let should_abandon = Arc::<AtomicBool>::default();
            let this = self.this.upgrade().expect("the caller holds it");
            let (index, flag) = (workers.len(), should_abandon.clone());
            let thread = OwnedThread::spawn("decode", move |_| this.work(index, &inbox, &flag))?;
            workers.push(Worker { jobs, should_abandon, _thread: thread });
        }
        Ok(())
    }

    fn work(&self, index: usize, inbox: &Receiver<usize>, should_abandon: &AtomicBool) {
        let mut decoder = None;
        let mut last_frame = None;
        for frame in inbox {
            let started = Instant::now();
            let has_sought = last_frame.replace(frame).is_none_or(|last| last + 1 != frame);
            let fetched = catch_panic(|| {
                let decoded = self.fetch(&mut decoder, frame, has_sought, should_abandon)?;
                decoded.as_ref().map_or(Ok(()), |decoded| self.fit_limits(decoded)).map(|()| decoded)
            });
            self.state.update(|state| {
                state.decode_time = started.elapsed();
                state.schedule.end(index, matches!(fetched, Ok(Some(_))));
                match fetched {
                    Ok(Some(decoded)) => state.cache.insert(frame, decoded),
                    Ok(None) => {}
                    Err(error) => drop(state.failure.get_or_insert((frame, error))),
                }
                self.dispatch(state);
            });
            if let Some(wake) = &self.wake {
                wake();
            }
        }
        drop(decoder);
        if self.decoding.is_for_playing {
            crate::sys::process::release_free_memory();
        }
    }

    fn fetch(
        &self,
        slot: &mut Option<Box<dyn Reader>>,
        frame: usize,
        has_sought: bool,
        should_abandon: &AtomicBool,
    ) -> Result<Option<Decoded>> {
        // After an error a decoder is in no known state, so it is put back only on success.
        let mut decoder = slot.take().map_or_else(|| self.device.decoder(&self.source, &self.decoding), Ok)?;
        let fetched = decoder.read(frame, &|| should_abandon.load(Ordering::Relaxed));
        // A demuxer opens the path again to start or to seek, and would then read whatever has taken the name.
        let may_have_reopened = has_sought && self.source.track().is_some() && !self.decoding.is_for_playing;
        if let Some(original) = self.source.original().filter(|_| may_have_reopened) {
            original.check_path()?;
        }
        *slot = fetched.is_ok().then_some(decoder);
        fetched
    }

    /// Works the limits out again if the frame has another size or decoder than the last.
    fn fit_limits(&self, decoded: &Decoded) -> Result<()> {
        let demand = Demand {
            // Numbered pictures are as independent as raw frames, and are decoded side by side like them.
            decoder: if self.source.is_sequence() { DecoderKind::Raw } else { decoded.decoder },
            frame_bytes: decoded.frame.bytes(),
            is_for_playing: self.decoding.is_for_playing,
            inputs: self.inputs,
        };
        let mut state = self.state.lock();
        if state.demand != Some(demand) {
            let limits = self.device.limits(demand, state.cache.bytes())?;
            log::debug!("{}: {limits:?}", self.source.name());
            state.demand = Some(demand);
            state.limits = limits;
            state.schedule.resize(limits.decoders, limits.shortest_run);
        }
        Ok(())
    }
}
