//! A pool of decoder threads that fill one cache with whatever is wanted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::cache::Cache;
use super::limits::Limits;
use crate::base::{Error, Result};
use crate::player::playback::{Capacity, Request, Schedule};
use crate::source::{Decoded, DecoderKind, Decoding, Reader, Source};

/// Tells the thread that owns the engine that there is something new. It is called from other threads.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

struct Worker {
    jobs: Sender<usize>,
    should_abandon: Arc<AtomicBool>,
}

/// The pool's state. Workers hold it weakly, and end when it goes.
pub struct Pool {
    source: Source,
    decoding: Decoding,
    limits: Limits,
    wake: Wake,
    this: Weak<Mutex<Pool>>,
    schedule: Schedule,
    /// Started when first needed, in the order of their seats.
    workers: Vec<Worker>,
    want: Request,
    cache: Cache,
    failure: Option<Error>,
    last_decoder: Option<DecoderKind>,
    decode_time: Duration,
}

pub struct Decoders(Arc<Mutex<Pool>>);

impl Decoders {
    pub fn new(source: Source, decoding: Decoding, limits: Limits, wake: Wake) -> Self {
        Self(Arc::new_cyclic(|this| {
            Mutex::new(Pool {
                schedule: Schedule::new(limits.seats, limits.shortest_run),
                cache: Cache::new(limits.cache_bytes),
                this: this.clone(),
                source,
                decoding: Decoding { is_for_playing: true, ..decoding },
                limits,
                wake,
                workers: Vec::new(),
                want: Request::default(),
                failure: None,
                last_decoder: None,
                decode_time: Duration::ZERO,
            })
        }))
    }

    /// Take this before the source's timeline, as the workers do.
    pub fn lock(&self) -> MutexGuard<'_, Pool> {
        self.0.lock().expect("no holder panics")
    }
}

impl Pool {
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub fn empty_cache(&mut self) {
        self.cache = Cache::new(self.limits.cache_bytes);
    }

    pub fn room(&self, needs_neighbours: bool) -> Capacity {
        let decoders = self.limits.decoders_for(self.last_decoder);
        let (frames, shortest_run) = (self.cache.capacity(), self.limits.shortest_run);
        Capacity { frames, decoders, shortest_run, needs_neighbours, may_skip_to_keyframe: true }
    }

    pub fn decoders_started(&self) -> usize {
        self.workers.len()
    }

    /// How long the last frame took to fetch.
    pub fn decode_time(&self) -> Duration {
        self.decode_time
    }

    pub fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    /// Sets the decoders to work on `want`. Drop the evicted frames after the lock, as that can be slow.
    #[must_use]
    pub fn pursue(&mut self, want: Request) -> Vec<Decoded> {
        self.want = want;
        self.dispatch();
        self.cache.evict(&self.want)
    }

    fn dispatch(&mut self) {
        let timeline = self.source.timeline();
        let jobs = self.schedule.assign(&self.want, &timeline, &|frame| self.cache.has(frame));
        for (seat, worker) in self.workers.iter().enumerate() {
            worker.should_abandon.store(self.schedule.should_abandon(seat, &self.want, &timeline), Ordering::Relaxed);
        }
        drop(timeline);
        for (seat, frame) in jobs {
            while self.workers.len() <= seat {
                self.start_worker();
            }
            // A worker that failed has gone, and its failure ends this pool.
            self.workers[seat].jobs.send(frame).ok();
        }
    }

    fn start_worker(&mut self) {
        let (jobs, inbox) = mpsc::channel();
        let should_abandon = Arc::<AtomicBool>::default();
        let (source, decoding, pool, wake) =
            (self.source.clone(), self.decoding.clone(), self.this.clone(), self.wake.clone());
        let (seat, flag) = (self.workers.len(), should_abandon.clone());
        thread::spawn(move || {
            let result = source.reader(&decoding).and_then(|reader| work(reader, seat, &inbox, &flag, &pool, &wake));
            if let (Err(error), Some(pool)) = (result, pool.upgrade()) {
                pool.lock().expect("no holder panics").failure.get_or_insert(error);
                wake();
            }
            crate::sys::release_free_memory();
        });
        self.workers.push(Worker { jobs, should_abandon });
    }

    fn finish(&mut self, seat: usize, frame: usize, decoded: Option<Decoded>, time: Duration) {
        self.schedule.end(seat, decoded.is_some());
        if let Some(decoded) = decoded {
            (self.last_decoder, self.decode_time) = (Some(decoded.decoder), time);
            self.cache.insert(frame, decoded);
        }
        self.dispatch();
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.workers.iter().for_each(|worker| worker.should_abandon.store(true, Ordering::Relaxed));
    }
}

fn work(
    mut reader: Box<dyn Reader>,
    seat: usize,
    inbox: &Receiver<usize>,
    should_abandon: &AtomicBool,
    pool: &Weak<Mutex<Pool>>,
    wake: &Wake,
) -> Result<()> {
    for frame in inbox {
        let started = Instant::now();
        let decoded = reader.read(frame, &|| should_abandon.load(Ordering::Relaxed))?;
        let Some(pool) = pool.upgrade() else { break };
        pool.lock().expect("no holder panics").finish(seat, frame, decoded, started.elapsed());
        wake();
    }
    Ok(())
}
