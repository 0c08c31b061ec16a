//! The recent pictures of a running program. One is taken from it only when it is demanded, so that it is the newest.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::{Error, OwnedThread, Result, Watched, catch_panic};
use crate::frame::Frame;
use crate::live::{Receiver, Taken, take_newest};
use crate::media::timeline::Timeline;
use crate::sys::ipc::{Waker, wait_for_any};

/// This many bytes of frames are kept for stepping back, but never fewer or more frames than these.
const KEPT_BYTES: usize = 512 << 20;
const KEPT_FRAMES: std::ops::RangeInclusive<usize> = 4..=1000;
/// Nothing rings when the writer's GPU has finished a picture, so that is looked for this often.
const COMPLETION_POLL: Duration = Duration::from_millis(1);
/// Waking another process costs the writer more than the rest of its call, so for this long after a picture the next
/// one is polled for, and no doorbell is asked for.
const STEADY_GAP: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Recent {
    /// Each entry has a frame for every name, all of one call.
    frames: VecDeque<Vec<Frame>>,
    first: usize,
    bytes: usize,
    skipped: u64,
    demanded: usize,
    /// The writer has gone, and left nothing more.
    has_ended: bool,
    is_closed: bool,
    failure: Option<Error>,
}

impl Recent {
    fn len(&self) -> usize {
        self.first + self.frames.len()
    }
}

/// One name, or two that are read in step.
pub struct Live {
    pub paths: Vec<PathBuf>,
    pub timelines: Vec<Arc<Watched<Timeline>>>,
    recent: Arc<Watched<Recent>>,
    waker: Arc<Waker>,
    _thread: OwnedThread,
}

impl Live {
    pub fn listen(names: &[&str]) -> Result<Self> {
        let mut receivers = names.iter().map(|name| Receiver::listen(name)).collect::<Result<Vec<_>>>()?;
        let paths: Vec<PathBuf> = names.iter().map(|name| format!("live:{name}").into()).collect();
        let timelines: Vec<_> = names.iter().map(|_| Arc::new(Watched::new(Timeline::live()))).collect();
        let (recent, waker) =
            (Arc::new(Watched::<Recent>::default()), Arc::new(Waker::new().map_err(Error::io(&paths[0]))?));
        let shared = (recent.clone(), timelines.clone(), waker.clone());
        let thread = OwnedThread::spawn("live", move |_| {
            let (recent, timelines, waker) = shared;
            let failure = catch_panic(|| take_on_demand(&mut receivers, &recent, &timelines, &waker)).err();
            recent.update(|recent| recent.failure = failure);
        })?;
        Ok(Self { paths, timelines, recent, waker, _thread: thread })
    }

    pub fn demand(&self, frame: usize) {
        let mut recent = self.recent.lock();
        if frame > recent.demanded {
            recent.demanded = frame;
            self.waker.wake();
        }
    }

    /// Waits for the frame, or until the writer has gone. With `awaits_restart`, it waits for the next writer too.
    pub fn has_frame(&self, frame: usize, awaits_restart: bool) -> Result<bool> {
        self.demand(frame);
        let is_known =
            |recent: &Recent| frame < recent.len() || recent.failure.is_some() || (recent.has_ended && !awaits_restart);
        let exists = frame < self.recent.wait_until(is_known).len();
        if exists { Ok(true) } else { self.failure().map_or(Ok(false), Err) }
    }

    pub fn has_stopped(&self) -> bool {
        let recent = self.recent.lock();
        recent.has_ended || recent.failure.is_some()
    }

    pub fn frame(&self, name: usize, number: usize) -> Result<Frame> {
        let recent = self.recent.lock();
        let kept = number.checked_sub(recent.first).and_then(|at| recent.frames.get(at));
        let is_gone =
            || Error::input(&self.paths[name], format!("frame {number} is no longer kept; ask for frames in order"));
        kept.map(|frames| frames[name].clone()).ok_or_else(is_gone)
    }

    pub fn newest(&self, name: usize) -> Option<Frame> {
        self.recent.lock().frames.back().map(|frames| frames[name].clone())
    }

    /// How many calls gave no frame, because a newer one came first.
    pub fn skipped(&self) -> u64 {
        self.recent.lock().skipped
    }

    pub fn failure(&self) -> Option<Error> {
        self.recent.lock().failure.as_ref().map(Error::duplicate)
    }

    /// The place of the second name, if that is `path`.
    pub fn partner(&self, path: &Path) -> Option<usize> {
        (self.paths.get(1)? == path).then_some(1)
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.recent.lock().is_closed = true;
        self.waker.wake();
    }
}

fn take_on_demand(
    receivers: &mut [Receiver],
    recent: &Watched<Recent>,
    timelines: &[Arc<Watched<Timeline>>],
    waker: &Waker,
) -> Result<()> {
    let mut last_taken: Option<Instant> = None;
    loop {
        waker.reset();
        let is_demanded = match &*recent.lock() {
            Recent { is_closed: true, .. } => return Ok(()),
            recent => recent.len() <= recent.demanded,
        };
        receivers.iter_mut().try_for_each(Receiver::receive)?;
        let is_steady = last_taken.is_some_and(|last| last.elapsed() < STEADY_GAP);
        if is_demanded && !is_steady {
            receivers.iter().for_each(Receiver::ask_for_doorbell);
        }
        if is_demanded && let Some(taken) = take_newest(receivers)? {
            keep(taken, recent, timelines);
            last_taken = Some(Instant::now());
            continue;
        }
        let is_spent = |receiver: &Receiver| receiver.is_deserted() && receiver.waiting().is_empty();
        let has_ended = is_demanded && (receivers.iter().all(Receiver::is_deserted) || receivers.iter().any(is_spent));
        recent.update(|recent| recent.has_ended = has_ended);
        let may_complete = receivers.iter().all(|receiver| !receiver.waiting().is_empty());
        let polls = is_demanded && !has_ended && (is_steady || may_complete);
        let handles = receivers.iter().flat_map(Receiver::handles).chain([waker.handle()]);
        wait_for_any(handles, polls.then_some(COMPLETION_POLL));
    }
}

fn keep(taken: Vec<Taken>, recent: &Watched<Recent>, timelines: &[Arc<Watched<Timeline>>]) {
    let bytes_of = |frames: &Vec<Frame>| frames.iter().map(Frame::bytes).sum::<usize>();
    let Taken { call, skipped, .. } = taken[0];
    let frames = taken.into_iter().map(|taken| taken.frame).collect();
    recent.update(|recent| {
        recent.bytes += bytes_of(&frames);
        recent.frames.push_back(frames);
        while recent.frames.len() > *if recent.bytes > KEPT_BYTES { KEPT_FRAMES.start() } else { KEPT_FRAMES.end() } {
            recent.bytes -= recent.frames.pop_front().as_ref().map_or(0, bytes_of);
            recent.first += 1;
        }
        recent.skipped += skipped;
        recent.has_ended = false;
        // Whoever finds a frame on the first timeline will find its partner on the second.
        for timeline in timelines.iter().rev() {
            timeline.update(|timeline| {
                timeline.push_call(call);
                timeline.forget_before(recent.first);
            });
        }
    });
}
