//! Runs the player's steps against real readers and a loudspeaker.

mod showing;
mod soundtrack;
mod step;

use std::iter;
use std::time::{Duration, Instant};

pub use showing::Showing;
use soundtrack::Soundtrack;
use step::{InputState, Step, Transport};

use super::audio::Sound;
use super::playback::{AudioClock, Goal, Input, Player, Shown};
use crate::analysis::pairing::Pairing;
use crate::base::Result;
use crate::decode::{Device, FrameReader, Wake};
use crate::media::time::Time;
use crate::process::deinterlace::Deinterlace;
use crate::source::Source;
use crate::sys::ffmpeg::Track;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tick {
    /// [`Engine::showing`] is a new picture.
    pub has_changed: bool,
    /// When to tick again, unless woken sooner.
    pub deadline: Option<Instant>,
}

/// How the first input's decoders are doing.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub decoders: usize,
    pub decode_time: Duration,
    pub cached_frames: usize,
    pub cached_bytes: usize,
}

struct EngineInput {
    reader: FrameReader,
    pairing: Option<Pairing>,
}

pub struct Engine {
    transport: Transport,
    /// The first has the playhead and the sound. A frame of it is shown only together with its partners in the others.
    inputs: Vec<EngineInput>,
    wake: Wake,
    soundtrack: Option<Soundtrack>,
    /// In nanoseconds, how much later the sound comes.
    audio_delay: i64,
    showing: Option<Showing>,
    is_ahead: bool,
}

impl Engine {
    pub fn new(source: &Source, player: Player, device: &Device, wake: Wake) -> Self {
        let reader = FrameReader::for_playing(1, source, device, wake.clone());
        let inputs = vec![EngineInput { reader, pairing: None }];
        Self {
            transport: Transport::new(player),
            inputs,
            wake,
            soundtrack: None,
            audio_delay: 0,
            showing: None,
            is_ahead: false,
        }
    }

    /// Goes on from the same frame with new decoders and empty caches, and with `others` beside the first input.
    /// Returns the old readers, which are slow to drop.
    pub fn restart(&mut self, now: Instant, device: &Device, others: Vec<(Source, Pairing)>) -> Vec<FrameReader> {
        let count = 1 + others.len();
        let first = (self.source().clone(), None);
        let sources = iter::once(first).chain(others.into_iter().map(|(source, pairing)| (source, Some(pairing))));
        let start = |(source, pairing)| EngineInput {
            reader: FrameReader::for_playing(count, &source, device, self.wake.clone()),
            pairing,
        };
        let old = std::mem::replace(&mut self.inputs, sources.map(start).collect());
        self.refetch(now);
        old.into_iter().map(|input| input.reader).collect()
    }

    /// Goes on at `goal` in another part of the same file, with no other input. Returns the old readers.
    pub fn move_to(&mut self, now: Instant, source: &Source, device: &Device, goal: Goal) -> Vec<FrameReader> {
        self.handle(now, Input::Seek(goal));
        let reader = FrameReader::for_playing(1, source, device, self.wake.clone());
        let old = std::mem::replace(&mut self.inputs, vec![EngineInput { reader, pairing: None }]);
        old.into_iter().map(|input| input.reader).collect()
    }

    /// Stops the sound at once, and returns the readers, which are slow to drop.
    pub fn into_readers(self) -> Vec<FrameReader> {
        self.inputs.into_iter().map(|input| input.reader).collect()
    }

    pub fn set_pairing(&mut self, now: Instant, input: usize, pairing: Pairing) {
        self.inputs[input].pairing = Some(pairing);
        self.refetch(now);
    }

    fn refetch(&mut self, now: Instant) {
        self.transport.player.refetch(now, &self.inputs[0].reader.source().timeline());
    }

    /// Whether the decoders have nothing left to do for now.
    pub fn is_ahead(&self) -> bool {
        self.is_ahead
    }

    /// Whether it is paused on a field that will be deinterlaced again once the frames beside it are decoded.
    pub fn awaits_neighbours(&self) -> bool {
        self.player().is_paused() && !self.is_ahead && self.showing.as_ref().is_some_and(Showing::lacks_a_neighbour)
    }

    /// Plays the file's sound too, if it has any. `track` is the container's index.
    pub fn open_sound(&mut self, track: Option<usize>) {
        self.soundtrack = Soundtrack::open(self.source(), track);
    }

    pub fn close_sound(&mut self) {
        self.soundtrack = None;
    }

    pub fn delay_sound(&mut self, seconds: f64) {
        self.audio_delay = Time::from_seconds(seconds).nanos();
    }

    /// The track that is heard, and how many channels the device was last given.
    pub fn audio_track(&self) -> Option<(&Track, Option<usize>)> {
        let sound = &self.soundtrack.as_ref()?.sound;
        Some((self.source().tracks().get(sound.track()?)?, sound.output().map(|output| output.channels)))
    }

    /// The time of the playhead, or of the seek that is under way.
    pub fn position(&self) -> Time {
        self.player().position(Instant::now(), &self.source().timeline())
    }

    pub fn sound(&mut self) -> Option<&mut Sound> {
        self.soundtrack.as_mut().map(|soundtrack| &mut soundtrack.sound)
    }

    pub fn source(&self) -> &Source {
        self.inputs[0].reader.source()
    }

    pub fn player(&self) -> &Player {
        &self.transport.player
    }

    /// The frame that the playhead is on or is headed for. It is `None` while the scan has yet to get there.
    pub fn playhead(&self) -> Option<usize> {
        self.player().playhead(&self.source().timeline())
    }

    /// `None` until the first frame is decoded.
    pub fn showing(&self) -> Option<&Showing> {
        self.showing.as_ref()
    }

    pub fn load(&self) -> Load {
        let reader = &self.inputs[0].reader;
        let (cached_frames, cached_bytes) = reader.with_cache(|cache| (cache.len(), cache.bytes()));
        Load { decoders: reader.decoders_started(), decode_time: reader.decode_time(), cached_frames, cached_bytes }
    }

    pub fn handle(&mut self, now: Instant, input: Input) {
        self.transport.player.handle(now, input, &self.inputs[0].reader.source().timeline());
    }

    /// Forgets every decoded frame, so that the next seek can be timed cold.
    pub fn empty_cache(&self) {
        self.inputs[0].reader.empty_cache();
    }

    /// Moves the playhead on to `now`, and the decoders with it. It never waits for a frame.
    /// With `is_held`, seeks land, but nothing plays or is fetched ahead.
    pub fn tick(&mut self, now: Instant, deinterlace: Deinterlace, is_held: bool) -> Result<Tick> {
        if let Some(failure) = self.inputs.iter().find_map(|input| input.reader.take_failure()) {
            return Err(failure);
        }
        self.transport.is_held = is_held;
        let Step { orders, shown, is_ahead, deadline } = self.step(now);
        self.is_ahead = is_ahead;
        // The frames are taken before the new requests can evict them.
        let gathered = shown.and_then(|shown| self.gather(&shown, deinterlace));
        let fresh = gathered.filter(|new| self.showing.as_ref().is_none_or(|old| new.improves_on(old)));
        let has_changed = fresh.is_some();
        if let Some(mut fresh) = fresh {
            self.look_ahead(&mut fresh);
            self.showing = Some(fresh);
        }
        for (input, orders) in self.inputs.iter().zip(orders) {
            if let Some(request) = orders.request {
                input.reader.request(request);
            }
            if let Some(frame) = orders.demand {
                input.reader.source().demand(frame);
            }
        }
        if let Some(soundtrack) = &mut self.soundtrack {
            soundtrack.follow(self.transport.player.segment(), self.audio_delay, self.inputs[0].reader.source());
        }
        // A new picture may let the player go further at once.
        Ok(Tick { has_changed, deadline: if has_changed { Some(now) } else { deadline } })
    }

    fn step(&mut self, now: Instant) -> Step {
        let audio = self.soundtrack.as_ref().map_or(AudioClock::Silent, |soundtrack| soundtrack.audio_clock(now));
        let shows_fields = self.showing.as_ref().is_some_and(|showing| showing.field.is_some());
        // A decoder takes its reader's lock before the timeline, so the readers are asked first.
        let readers = self.inputs.iter().map(|input| &input.reader);
        let caches: Vec<_> = readers
            .clone()
            .map(|reader| (reader.limits(), reader.with_cache(|cache| cache.numbers().collect())))
            .collect();
        let timelines: Vec<_> = readers.map(|reader| reader.source().timeline()).collect();
        let states: Vec<_> = (self.inputs.iter().zip(&timelines).zip(caches))
            .map(|((input, timeline), (limits, cached))| InputState {
                timeline,
                cached,
                limits,
                pairing: input.pairing.as_ref(),
            })
            .collect();
        self.transport.step(now, &states, audio, shows_fields)
    }

    fn gather(&self, shown: &[Option<Shown>], deinterlace: Deinterlace) -> Option<Showing> {
        // Often only one input is marked as interlaced, and making it whole would show as a difference.
        let is_compared = self.inputs.len() > 1;
        let deinterlace = if is_compared && deinterlace == Deinterlace::Auto { Deinterlace::Off } else { deinterlace };
        let mut pictures = (self.inputs.iter().zip(shown)).map(|(input, &shown)| {
            let time = input.reader.source().timeline().time_of(shown?.frame);
            input.reader.with_cache(|cache| Showing::gather(shown?, time, cache, deinterlace))
        });
        let mut first = pictures.next()??;
        first.partners = pictures.collect();
        Some(first)
    }

    fn look_ahead(&self, showing: &mut Showing) {
        if self.player().is_paused() {
            return;
        }
        let direction = self.player().speed().signum() as isize;
        self.inputs[0].reader.with_cache(|cache| showing.look_ahead(cache, direction));
        for (input, partner) in self.inputs[1..].iter().zip(&mut showing.partners) {
            if let Some(partner) = partner {
                input.reader.with_cache(|cache| partner.look_ahead(cache, direction));
            }
        }
    }
}
