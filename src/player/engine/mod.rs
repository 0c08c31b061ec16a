//! A player, its decoders, their cache and its sound: playing one source, with no window.

mod cache;
mod decoders;
mod limits;
mod second;
mod showing;
mod soundtrack;

use std::time::{Duration, Instant};

use decoders::Decoders;
pub use decoders::Wake;
pub use limits::Budget;
use second::Second;
pub use showing::Showing;
use soundtrack::Soundtrack;

use crate::analysis::pairing::Pairing;
use crate::base::Result;
use crate::decode::extract::Deinterlace;
use crate::player::audio::Sound;
use crate::player::playback::{AudioClock, Goal, Input, Player};
use crate::source::{Decoding, Source};

/// The scan does not wake the engine, so while it is waited for it is looked at this often.
const SCAN_POLL: Duration = Duration::from_millis(4);
/// Frames asked of a pipe beyond those known, while a seek waits for it.
const PIPE_STRIDE: usize = 8;

/// What a tick found.
#[derive(Clone, Copy, Debug)]
pub struct Tick {
    /// [`Engine::showing`] is a new picture.
    pub has_changed: bool,
    /// When to tick again, unless woken sooner.
    pub deadline: Option<Instant>,
}

/// How the decoders are doing.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub decoders: usize,
    pub decode_time: Duration,
    pub cached_frames: usize,
    pub cached_bytes: usize,
}

pub struct Engine {
    source: Source,
    player: Player,
    decoders: Decoders,
    second: Option<Second>,
    /// The last tick found every wanted frame decoded.
    is_ahead: bool,
    budget: Budget,
    wake: Wake,
    soundtrack: Option<Soundtrack>,
    showing: Option<Showing>,
    pub deinterlace: Deinterlace,
    /// While set, seeks land, but nothing plays or is fetched ahead.
    pub is_held: bool,
}

impl Engine {
    pub fn new(source: Source, player: Player, decoding: &Decoding, budget: Budget, wake: Wake) -> Result<Self> {
        let decoders = Decoders::new(source.clone(), decoding.clone(), budget.limits(&source, decoding)?, wake.clone());
        let (second, is_ahead, soundtrack, showing, deinterlace, is_held) = Default::default();
        Ok(Self { source, player, decoders, second, is_ahead, budget, wake, soundtrack, showing, deinterlace, is_held })
    }

    /// From now on a frame is shown only together with its partner in `second`, or with `None` by itself.
    pub fn set_second(&mut self, now: Instant, second: Option<(Source, Pairing)>, decoding: &Decoding) -> Result<()> {
        let start = |(source, pairing)| Second::new(source, pairing, decoding, self.budget, self.wake.clone());
        self.second = second.map(start).transpose()?;
        self.player.refetch(now, &self.source.timeline());
        Ok(())
    }

    pub fn set_pairing(&mut self, now: Instant, pairing: Pairing) {
        self.second.iter_mut().for_each(|second| second.pairing = pairing);
        self.player.refetch(now, &self.source.timeline());
    }

    /// Whether the decoders have nothing left to do for now.
    pub fn is_ahead(&self) -> bool {
        self.is_ahead
    }

    /// Plays the file's sound too, if it has any. `track` is the container's index.
    pub fn open_sound(&mut self, track: Option<usize>) {
        self.soundtrack = Soundtrack::open(&self.source, track);
    }

    pub fn sound(&mut self) -> Option<&mut Sound> {
        self.soundtrack.as_mut().map(|soundtrack| &mut soundtrack.sound)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn player(&self) -> &Player {
        &self.player
    }

    /// `None` until the first frame is decoded.
    pub fn showing(&self) -> Option<&Showing> {
        self.showing.as_ref()
    }

    pub fn load(&self) -> Load {
        let pool = self.decoders.lock();
        let (decoders, decode_time) = (pool.decoders_started(), pool.decode_time());
        Load { decoders, decode_time, cached_frames: pool.cache().len(), cached_bytes: pool.cache().bytes() }
    }

    pub fn handle(&mut self, now: Instant, input: Input) {
        self.player.handle(now, input, &self.source.timeline());
    }

    /// Forgets every decoded frame, so that the next seek can be timed cold.
    pub fn empty_cache(&mut self) {
        self.decoders.lock().empty_cache();
    }

    /// Goes on from the same frame with other decoders and an empty cache.
    pub fn set_decoding(&mut self, now: Instant, decoding: &Decoding) -> Result<()> {
        let limits = self.budget.limits(&self.source, decoding)?;
        self.decoders = Decoders::new(self.source.clone(), decoding.clone(), limits, self.wake.clone());
        let second = self.second.take().map(|second| (second.source, second.pairing));
        self.set_second(now, second, decoding)
    }

    /// Moves the playhead on to `now`, and the decoders with it. It never waits for one.
    pub fn tick(&mut self, now: Instant) -> Result<Tick> {
        let audio_clock = self.soundtrack.as_ref().map_or(AudioClock::Silent, |soundtrack| soundtrack.audio_clock(now));
        let shows_fields = self.showing.as_ref().is_some_and(|showing| showing.field.is_some());
        let mut pool = self.decoders.lock();
        if let Some(failure) = pool.take_failure().or_else(|| self.source.take_failure()) {
            return Err(failure);
        }

        let (mut room, timeline, was_seeking, was_shown) =
            (pool.room(shows_fields), self.source.timeline(), self.player.goal().is_some(), self.player.shown());
        let mut follower = self.second.as_mut().map(|second| second.lock(&timeline)).transpose()?;
        let mut deinterlace = self.deinterlace;
        if let Some(follower) = &follower {
            room = follower.narrow(room, was_shown, timeline.frame_at(self.player.position(now, &timeline)));
            // Often only one of the two is marked as interlaced, and making it whole would show as a difference.
            deinterlace = if deinterlace == Deinterlace::Auto { Deinterlace::Off } else { deinterlace };
        }
        let has = |frame| pool.cache().has(frame) && follower.as_ref().is_none_or(|follower| follower.has(frame));
        if was_seeking || !self.is_held {
            self.player.tick(now, &timeline, room, &has, audio_clock);
        }
        let mut want = self.player.want(now, &timeline, room);
        self.is_ahead = want.spans.iter().cloned().flatten().all(has);
        let gathered = self.player.shown().and_then(|shown| {
            let first = Showing::gather(shown, pool.cache(), deinterlace)?;
            match &follower {
                Some(follower) => follower.complete(first, shown, deinterlace),
                None => Some(first),
            }
        });
        let mut fresh = gathered.filter(|new| self.showing.as_ref().is_none_or(|old| new.improves_on(old)));
        if let Some(fresh) = fresh.as_mut().filter(|_| !self.player.is_paused()) {
            let direction = self.player.speed().signum() as isize;
            fresh.look_ahead(pool.cache(), direction);
            follower.iter().for_each(|follower| follower.look_ahead(fresh, direction));
        }
        let is_beyond_scan = self.player.playhead(&timeline).is_none();
        let followed = follower.take_if(|_| !is_beyond_scan).map_or_else(Default::default, |mut follower| {
            let has_moved_on = self.player.shown().map(|shown| shown.frame) != was_shown.map(|shown| shown.frame);
            follower.hold(&mut want, has_moved_on, &|frame| pool.cache().has(frame));
            follower.pursue(&want, shows_fields)
        });
        drop(follower);
        let is_starting = !self.player.is_paused() && self.player.run().is_none();
        let awaits_scan = (!timeline.is_complete() && (is_beyond_scan || is_starting))
            || (followed.scanned.is_some() && (self.player.goal().is_some() || is_starting));
        // A new picture or a change of course may let the player go further at once.
        let deadline = match fresh.is_some() || was_seeking != self.player.goal().is_some() {
            true => Some(now),
            false if awaits_scan => Some(now + SCAN_POLL),
            false => self.player.deadline(now, &timeline, shows_fields),
        };
        let known = timeline.len();
        drop(timeline);
        // With nowhere to go yet, what is cached may still be shown on the way.
        let is_idle = is_beyond_scan || (self.is_held && self.player.goal().is_none());
        let evicted = if is_idle { Vec::new() } else { pool.pursue(want) };
        drop(pool);
        drop((evicted, followed.evicted));

        if is_beyond_scan {
            self.source.demand(match self.player.goal() {
                Some(Goal::Frame(frame)) => frame,
                _ => known + PIPE_STRIDE,
            });
        }
        if let Some((second, scanned)) = self.second.as_ref().zip(followed.scanned) {
            second.source.demand(scanned + PIPE_STRIDE);
        }
        if let Some(soundtrack) = &mut self.soundtrack {
            soundtrack.follow(self.player.run(), &self.source);
        }
        let has_changed = fresh.is_some();
        self.showing = fresh.or(self.showing.take());
        Ok(Tick { has_changed, deadline })
    }
}
