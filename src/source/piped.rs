//! Gives random access to a pipe, within a bounded window of recent frames.

use std::collections::VecDeque;
use std::io::PipeWriter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::raw::RawPipe;
use crate::base::{Error, OwnedThread, Result, Watched, catch_panic};
use crate::frame::{Frame, FrameInfo};
use crate::media::timeline::Timeline;

/// This many bytes of frames are kept behind the furthest frame requested, for stepping back.
const KEPT_BYTES: usize = 512 << 20;
/// Besides its samples, a frame costs a slot in a queue that grows by doubling, and two allocations.
const BYTES_PER_FRAME: usize = 2 * size_of::<Frame>() + 512;
/// This many frames are read before they are requested. After that the writer blocks.
const READ_AHEAD: usize = 4;

#[derive(Default)]
struct Recent {
    frames: VecDeque<Frame>,
    first: usize,
    demanded: usize,
    is_closed: bool,
    failure: Option<Error>,
}

pub struct Piped {
    name: PathBuf,
    recent: Arc<Watched<Recent>>,
    /// It is dropped before the thread is joined, and so ends a read that waits for the writer.
    _interrupter: PipeWriter,
    _reader: OwnedThread,
}

impl Piped {
    pub fn start(
        name: &Path,
        mut pipe: RawPipe,
        interrupter: PipeWriter,
        timeline: Arc<Watched<Timeline>>,
    ) -> Result<Self> {
        let recent = Arc::new(Watched::<Recent>::default());
        let shared = recent.clone();
        let reader = OwnedThread::spawn("pipe", move |_| {
            let failure = catch_panic(|| read_all(&mut pipe, &shared, &timeline)).err();
            shared.lock().failure = failure;
            timeline.update(Timeline::complete);
        })?;
        Ok(Self { name: name.to_owned(), recent, _interrupter: interrupter, _reader: reader })
    }

    /// Lets reading go on until `frame` is there.
    pub fn demand(&self, frame: usize) {
        self.recent.update(|recent| recent.demanded = recent.demanded.max(frame));
    }

    pub fn frame(&self, number: usize) -> Result<Frame> {
        self.demand(number);
        let recent = self.recent.lock();
        let kept = number.checked_sub(recent.first).and_then(|at| recent.frames.get(at));
        kept.cloned().ok_or_else(|| {
            Error::input(
                &self.name,
                format!("frame {number} has left the pipe; ask for frames in order, or use a file"),
            )
        })
    }

    pub fn failure(&self) -> Option<Error> {
        self.recent.lock().failure.as_ref().map(Error::duplicate)
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        self.recent.update(|recent| recent.is_closed = true);
    }
}

fn read_all(pipe: &mut RawPipe, recent: &Watched<Recent>, timeline: &Watched<Timeline>) -> Result<()> {
    let layout = pipe.description().layout;
    let info = FrameInfo { user_layout: Some(layout), ..pipe.description().info };
    let kept = (KEPT_BYTES / (layout.frame_bytes() + BYTES_PER_FRAME)).max(4) + READ_AHEAD;
    let has_room = |recent: &Recent| recent.first + recent.frames.len() <= recent.demanded.saturating_add(READ_AHEAD);
    while !recent.wait_until(|recent| recent.is_closed || has_room(recent)).is_closed {
        let mut bytes = vec![0; layout.frame_bytes()];
        if !pipe.read_next(&mut bytes)? {
            break;
        }
        let frame = Frame::from_bytes(layout, bytes, info)?;
        let first = recent.update(|recent| {
            recent.frames.push_back(frame);
            if recent.frames.len() > kept {
                recent.frames.pop_front();
                recent.first += 1;
            }
            recent.first
        });
        timeline.update(|timeline| {
            timeline.extend(1);
            timeline.forget_before(first);
        });
    }
    Ok(())
}
