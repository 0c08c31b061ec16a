//! The one way to a source's frames, under the player, the commands and the library.

use std::iter;
use std::sync::Arc;
use std::time::Duration;

use super::lookahead::{LEAST_DEPTH, Lookahead};
use super::workers::Shared;
use super::{Cache, Device, Limits, Request, Wake};
use crate::base::{Error, Result};
use crate::frame::Frame;
use crate::process::deinterlace::{Deinterlace, Deinterlacer, Field, NEIGHBOURS};
use crate::source::{Decoded, Source};
use crate::sys::cuda::Stream;

/// Fetches frames on decoder threads into a cache of bounded size. Dropping it joins the threads.
///
/// [`read`](Self::read) waits for a frame, and is told which will follow. The player waits for none: it states a
/// [`request`](Self::request), and looks into the cache when it is woken.
pub struct FrameReader {
    shared: Arc<Shared>,
    /// How far to look ahead. It doubles whenever the caller has to wait, so that a slow caller costs no memory and
    /// no more decoders. It is 1 until a first frame has set the limits.
    depth: usize,
    /// Looking ahead has met an error, which must not be reported before its own frame is read.
    has_failed_ahead: bool,
}

/// A frame, and its neighbours if it is to be deinterlaced.
pub struct FrameWindow {
    pub current: Decoded,
    neighbours: Option<[Option<Frame>; 3]>,
}

impl FrameWindow {
    /// The frame itself, or its first field made whole. `stream` is for frames on the GPU.
    pub fn picture(&self, deinterlacer: &mut Deinterlacer, stream: Option<&Stream>) -> Result<Frame> {
        let Some(neighbours) = &self.neighbours else { return Ok(self.current.frame.clone()) };
        deinterlacer.field(stream, &self.current.frame, neighbours, Field::First)
    }
}

impl FrameReader {
    pub fn new(source: &Source, device: &Device) -> Self {
        Self::one_of(1, source, device)
    }

    /// One of this many readers that share the device's engines and memory.
    pub fn one_of(inputs: usize, source: &Source, device: &Device) -> Self {
        if let Some(original) = source.original() {
            original.watch();
        }
        Self::with(Shared::new(source.clone(), device, inputs, None))
    }

    /// `wake` is called whenever a decoder has fetched its frame, given it up or failed.
    pub fn for_playing(inputs: usize, source: &Source, device: &Device, wake: Wake) -> Self {
        Self::with(Shared::new(source.clone(), device, inputs, Some(wake)))
    }

    fn with(shared: Arc<Shared>) -> Self {
        Self { shared, depth: 1, has_failed_ahead: false }
    }

    pub fn source(&self) -> &Source {
        &self.shared.source
    }

    /// Waits for frame `number`, and for the scan to get there. `upcoming` are the frames that will be read after it.
    pub fn read(&mut self, number: usize, upcoming: impl Iterator<Item = usize>) -> Result<Decoded> {
        self.prefetch(number, iter::once(number).chain(upcoming))?;
        self.wait_for(number)
    }

    /// Frame `number`, when no other is known to follow.
    pub fn frame(&mut self, number: usize) -> Result<Frame> {
        Ok(self.read(number, iter::empty())?.frame)
    }

    /// Like [`Self::read`], with the neighbours that `mode` needs.
    pub fn read_window(
        &mut self,
        number: usize,
        upcoming: impl Iterator<Item = usize>,
        mode: Deinterlace,
    ) -> Result<FrameWindow> {
        if mode == Deinterlace::Off {
            return Ok(FrameWindow { current: self.read(number, upcoming)?, neighbours: None });
        }
        let timeline = self.source().timeline();
        let end = if timeline.is_complete() { timeline.len() } else { usize::MAX };
        drop(timeline);
        let window = |frame: usize| frame.saturating_sub(1)..frame.saturating_add(3).min(end);
        // Each neighbour is named once where frames are read in turn, so that they still count as being in order.
        let later = upcoming.take_while(|&frame| frame < end).scan(number, |last, frame| {
            Some(match std::mem::replace(last, frame) {
                last if frame.checked_sub(1) == Some(last) => window(last).end..window(frame).end,
                last if last.checked_sub(1) == Some(frame) => frame.saturating_sub(1)..frame,
                _ => window(frame),
            })
        });
        self.prefetch(number, window(number).chain(later.flatten()))?;
        let previous = number.checked_sub(1).map(|number| self.wait_for(number)).transpose()?;
        let current = self.wait_for(number)?;
        if !mode.applies_to(&current.frame) {
            return Ok(FrameWindow { current, neighbours: None });
        }
        let mut neighbours = [previous.map(|decoded| decoded.frame), None, None];
        for (neighbour, step) in neighbours.iter_mut().zip(NEIGHBOURS).skip(1) {
            // If the input breaks off here, the error belongs to the frame that is missing.
            if self.source().has_frame(number + step as usize).unwrap_or(false) {
                *neighbour = Some(self.wait_for(number + step as usize)?.frame);
            }
        }
        Ok(FrameWindow { current, neighbours: Some(neighbours) })
    }

    fn prefetch(&self, number: usize, frames: impl Iterator<Item = usize>) -> Result<()> {
        self.source().require_frame(number).or_else(|error| self.require_unchanged().and(Err(error)))?;
        let lookahead = self.lookahead();
        let request = lookahead.plan(&self.source().timeline(), frames);
        self.request(request);
        Ok(())
    }

    /// For a caller that must set several readers going before it waits for any.
    pub fn lookahead(&self) -> Lookahead {
        let depth = if self.has_failed_ahead { 1 } else { self.depth };
        Lookahead { limits: self.limits(), depth }
    }

    /// Sets the decoders to work on `request` in place of the last one. The caller must not hold the timeline.
    pub fn request(&self, request: Request) {
        let mut state = self.shared.state.lock();
        let capacity = state.limits.frames;
        let evicted = state.cache.evict(&request, capacity);
        state.request = request;
        self.shared.dispatch(&mut state);
        // Freeing frames can be slow, so the decoders do not wait for it.
        drop(state);
        drop(evicted);
    }

    /// Waits for a frame that is on the timeline.
    pub fn wait_for(&mut self, number: usize) -> Result<Decoded> {
        let mut has_waited = false;
        let fetched = loop {
            let mut state = self.shared.state.lock();
            if let Some(decoded) = state.cache.get(number) {
                break Ok(decoded.clone());
            }
            match state.failure.take() {
                Some((frame, error)) if frame == number || error.is_gpu_memory_full() => {
                    self.has_failed_ahead = false;
                    break Err(error);
                }
                Some(_) => self.has_failed_ahead = true,
                None => {}
            }
            if self.has_failed_ahead || !state.request.contains(number) {
                state.request = Request { position: number, ..Request::default() };
                state.request.push(number);
            }
            state.request.needed_first = Some(number);
            self.shared.dispatch(&mut state);
            drop(state);
            has_waited = true;
            drop(self.shared.state.wait_until(|state| state.cache.has(number) || state.failure.is_some()));
        };
        self.depth = self.depth.saturating_mul(if has_waited { 2 } else { 1 }).max(LEAST_DEPTH);
        // This comes after the read, so that it covers the frame, and before the read's error, which it may explain.
        self.require_unchanged()?;
        fetched
    }

    fn require_unchanged(&self) -> Result<()> {
        self.source().original().map_or(Ok(()), |original| original.check_after_frame())
    }

    pub fn limits(&self) -> Limits {
        self.shared.state.lock().limits
    }

    /// The decoders wait while `look` runs.
    pub fn with_cache<T>(&self, look: impl FnOnce(&Cache) -> T) -> T {
        look(&self.shared.state.lock().cache)
    }

    /// Forgets every frame and the request, so that the next one can be timed cold.
    pub fn empty_cache(&self) {
        let mut state = self.shared.state.lock();
        state.request = Request::default();
        state.cache = Cache::default();
    }

    /// For the player, to which any frame that cannot be fetched is an error at once.
    pub fn take_failure(&self) -> Option<Error> {
        let failure = self.shared.state.lock().failure.take();
        failure.map(|(_, error)| error).or_else(|| self.source().failure())
    }

    pub fn decoders_started(&self) -> usize {
        self.shared.state.lock().workers.len()
    }

    /// How long the last frame took to fetch.
    pub fn decode_time(&self) -> Duration {
        self.shared.state.lock().decode_time
    }
}

impl Drop for FrameReader {
    fn drop(&mut self) {
        self.shared.close();
    }
}
