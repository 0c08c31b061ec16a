//! A player with simulated decoders, scan and audio output. Like the engine, it ticks only when it is woken.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::decode::{Request, Schedule};
use crate::media::time::{Ratio, Time};
use crate::media::timeline::Timeline;
use crate::player::playback::{AudioClock, Capacity, Goal, Input, Player};

const SHORTEST_RUN: usize = 16;
/// Restarting from a keyframe costs as much as decoding this many frames.
pub const RESTART_COST: usize = 2;
/// No test runs for this many seconds.
const TIMEOUT_SECONDS: f64 = 36_000.0;

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub frames: usize,
    /// Frames from one keyframe to the next.
    pub group: usize,
    pub has_variable_rate: bool,
    /// The cache holds this many frames.
    pub cache: usize,
    pub decoders: usize,
    /// How long a frame takes to decode.
    pub frame_millis: f64,
    /// How long the scan takes over each frame.
    pub scan_millis: f64,
    pub is_interlaced: bool,
    pub sound: Option<SimulatedSound>,
}

#[derive(Clone, Copy, Debug)]
pub struct SimulatedSound {
    /// Seconds from the start of a run until it is heard.
    pub delay: f64,
    /// The audio clock advances this many seconds per real second.
    pub pace: f64,
    pub seconds: f64,
}

impl Setup {
    pub const EASY: Self = Self {
        frames: 100,
        group: 25,
        has_variable_rate: false,
        cache: 1000,
        decoders: 2,
        frame_millis: 1.0,
        scan_millis: 0.0,
        is_interlaced: false,
        sound: None,
    };

    /// Returns seconds at 25 fps. A variable rate adds a longer gap after every seventh frame.
    pub fn time_of(&self, frame: usize) -> f64 {
        frame as f64 / 25.0 + if self.has_variable_rate { (frame / 7) as f64 * 0.093 } else { 0.0 }
    }

    pub fn frame_at(&self, seconds: f64) -> usize {
        (0..self.frames).rfind(|&frame| self.time_of(frame) <= seconds + 0.000_500_1).unwrap_or(0)
    }

    /// The longest that one decoder can need for one frame, in seconds.
    pub fn longest_fetch(&self) -> f64 {
        (self.group.min(self.frames) + SHORTEST_RUN + RESTART_COST) as f64 * self.frame_millis / 1000.0
    }
}

#[derive(Clone, Copy, Default)]
struct SimulatedDecoder {
    /// The frame that it is decoding, or would decode next.
    next: Option<usize>,
    /// The frame that it was asked for, and when it will be done with `next`.
    job: Option<(usize, Duration)>,
}

/// A picture that came on screen.
#[derive(Clone, Copy, Debug)]
pub struct Presentation {
    pub seconds: f64,
    pub frame: usize,
    pub is_second_field: bool,
}

pub struct Rig {
    pub setup: Setup,
    pub player: Player,
    pub timeline: Timeline,
    pub cache: BTreeSet<usize>,
    pub presentations: Vec<Presentation>,
    /// Frames that went through a decoder, whether they were wanted or only on the way.
    pub decoded: usize,
    schedule: Schedule,
    decoders: Vec<SimulatedDecoder>,
    request: Request,
    epoch: Instant,
    elapsed: Duration,
    deadline: Option<Duration>,
}

impl Rig {
    pub fn new(setup: Setup, player: Player) -> Self {
        let mut rig = Self {
            setup,
            player,
            timeline: Timeline::listed(Ratio::DEFAULT_RATE, Some(Time::from_seconds(setup.time_of(setup.frames)))),
            cache: BTreeSet::new(),
            presentations: Vec::new(),
            decoded: 0,
            schedule: Schedule::new(setup.decoders, SHORTEST_RUN),
            decoders: vec![SimulatedDecoder::default(); setup.decoders],
            request: Request::default(),
            epoch: Instant::now(),
            elapsed: Duration::ZERO,
            deadline: Some(Duration::ZERO),
        };
        rig.wait(0.0);
        rig
    }

    /// Starts playing from the first frame, or from the last if `speed` is negative.
    pub fn playing(setup: Setup, speed: f64) -> Self {
        Self::new(setup, Player::new(if speed < 0.0 { Goal::LAST } else { Goal::Frame(0) }, speed, false, false))
    }

    /// Starts paused, and waits until nothing is left to decode.
    pub fn paused_at(setup: Setup, frame: usize) -> Self {
        let mut rig = Self::new(setup, Player::new(Goal::Frame(frame), 1.0, true, false));
        rig.settle();
        rig
    }

    pub fn seconds(&self) -> f64 {
        self.elapsed.as_secs_f64()
    }

    pub fn frame(&self) -> usize {
        self.presentations.last().expect("something was shown").frame
    }

    pub fn frames_seen(&self) -> Vec<usize> {
        self.presentations.iter().map(|presentation| presentation.frame).collect()
    }

    pub fn send(&mut self, input: Input) {
        self.player.handle(self.epoch + self.elapsed, input, &self.timeline);
        self.deadline = Some(self.elapsed);
        self.wait(0.0);
    }

    pub fn wait(&mut self, seconds: f64) {
        let end = self.elapsed + Duration::from_secs_f64(seconds);
        while self.next_event().is_some_and(|time| time <= end) {
            self.step();
        }
        self.elapsed = end;
    }

    pub fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let limit = self.seconds() + TIMEOUT_SECONDS;
        while !is_done(self) {
            assert!(self.seconds() < limit, "it never ends: {:?}", self.player);
            self.step();
        }
    }

    /// Waits until nothing would ever wake it again.
    pub fn settle(&mut self) {
        self.wait_until(|rig| rig.next_event().is_none());
    }

    fn next_scanned(&self) -> Option<Duration> {
        let seconds = self.timeline.len() as f64 * self.setup.scan_millis / 1000.0;
        (!self.timeline.is_complete()).then(|| Duration::from_secs_f64(seconds))
    }

    fn next_event(&self) -> Option<Duration> {
        let decoded = self.decoders.iter().filter_map(|decoder| Some(decoder.job?.1));
        decoded.chain(self.deadline).chain(self.next_scanned()).min()
    }

    fn step(&mut self) {
        self.elapsed = self.next_event().unwrap_or_else(|| panic!("it sleeps for ever: {:?}", self.player));
        let mut is_woken = self.deadline == Some(self.elapsed);
        while self.next_scanned() == Some(self.elapsed) {
            self.scan();
            is_woken = true;
        }
        for index in 0..self.decoders.len() {
            is_woken |= self.decode(index);
        }
        if is_woken {
            let rests = (0..1000).any(|_| !self.tick());
            assert!(rests, "it spins: {:?}", self.player);
        }
    }

    fn scan(&mut self) {
        let (frame, setup) = (self.timeline.len(), self.setup);
        if frame == setup.frames {
            return self.timeline.complete();
        }
        let [start, end] = [frame, frame + 1].map(|frame| Time::from_seconds(setup.time_of(frame)));
        self.timeline.push(start..end, frame.is_multiple_of(setup.group));
    }

    fn after_decoding(&self, frames: usize) -> Duration {
        self.elapsed + Duration::from_secs_f64(frames as f64 * self.setup.frame_millis / 1000.0)
    }

    /// Returns whether the decoder's job ended.
    fn decode(&mut self, index: usize) -> bool {
        let SimulatedDecoder { next: Some(done), job: Some((wanted, time)) } = self.decoders[index] else {
            return false;
        };
        if time > self.elapsed {
            return false;
        }
        self.decoded += 1;
        let has_ended = done == wanted || self.schedule.should_abandon(index, &self.request, &self.timeline);
        self.decoders[index] =
            SimulatedDecoder { next: Some(done + 1), job: (!has_ended).then(|| (wanted, self.after_decoding(1))) };
        if has_ended {
            self.schedule.end(index, done == wanted);
            if done == wanted {
                self.cache.insert(wanted);
            }
            self.dispatch();
        }
        has_ended
    }

    fn dispatch(&mut self) {
        for (index, frame) in self.schedule.assign(&self.request, &self.timeline, &|frame| self.cache.contains(&frame))
        {
            assert!(self.decoders[index].job.is_none(), "decoder {index} is busy");
            let keyframe = self.timeline.group_of(frame).start;
            let on_the_way = self.decoders[index].next.filter(|next| (keyframe..=frame).contains(next));
            let time = self.after_decoding(if on_the_way.is_some() { 1 } else { 1 + RESTART_COST });
            self.decoders[index] = SimulatedDecoder { next: on_the_way.or(Some(keyframe)), job: Some((frame, time)) };
        }
    }

    fn audio_clock(&self, now: Instant) -> AudioClock {
        let Some((sound, run)) = self.setup.sound.zip(self.player.segment()) else { return AudioClock::Silent };
        let played = ((now - run.began).as_secs_f64() - sound.delay) * sound.pace * run.speed;
        match run.from.seconds() + played {
            _ if played < 0.0 => AudioClock::Starting,
            heard if heard < sound.seconds => AudioClock::Heard(Time::from_seconds(heard)),
            _ => AudioClock::Silent,
        }
    }

    /// Returns whether the player must tick again at once.
    fn tick(&mut self) -> bool {
        let (now, Setup { cache: frames, decoders, is_interlaced, .. }) = (self.epoch + self.elapsed, self.setup);
        let capacity = Capacity {
            frames,
            decoders,
            shortest_run: SHORTEST_RUN,
            needs_neighbours: is_interlaced,
            may_skip_to_keyframe: true,
        };
        let (was_seeking, audio_clock) = (self.player.goal().is_some(), self.audio_clock(now));
        self.player.tick(now, &self.timeline, capacity, &|frame| self.cache.contains(&frame), audio_clock);
        let has_changed = self.look();

        if self.player.playhead(&self.timeline).is_some() {
            self.request = self.player.request(now, &self.timeline, capacity);
            assert!(self.request.len() <= frames, "{:?} does not fit", self.request);
            assert!(self.request.spans.iter().all(|span| span.end <= self.timeline.len()), "{:?}", self.request);
            self.dispatch();
            for frame in self.request.surplus(self.cache.iter().copied(), frames) {
                self.cache.remove(&frame);
            }
            assert!(self.cache.len() <= frames, "the cache holds {} frames", self.cache.len());
        }
        self.deadline = self.player.deadline(now, &self.timeline, is_interlaced).map(|time| time - self.epoch);
        has_changed
            || was_seeking != self.player.goal().is_some()
            || self.deadline.is_some_and(|deadline| deadline <= self.elapsed)
    }

    /// Notes the picture if it is a new one, which it can only be while its frame is in the cache.
    fn look(&mut self) -> bool {
        let Some(shown) = self.player.shown().filter(|shown| self.cache.contains(&shown.frame)) else { return false };
        let (frame, is_second_field) = (shown.frame, shown.is_late_half && self.setup.is_interlaced);
        let is_new =
            self.presentations.last().is_none_or(|last| (last.frame, last.is_second_field) != (frame, is_second_field));
        if is_new {
            self.presentations.push(Presentation { seconds: self.seconds(), frame, is_second_field });
        }
        is_new
    }
}
