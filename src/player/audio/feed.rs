//! The device's end of the ring. It runs in the callback, so it takes no lock and allocates nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use rtrb::Consumer;

use super::clock::Clock;
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::audio::Stereo;

/// A change of volume is spread over this many seconds at most, as a step would click.
const FADE: f32 = 0.005;

pub struct Feed {
    ring: Consumer<Stereo>,
    clock: Arc<Clock>,
    rate: Ratio,
    wanted_gain: Arc<AtomicU32>,
    gain: f32,
    /// Samples of the run that the device is past.
    position: i64,
    /// Samples whose moment went by before they arrived. Dropping them keeps the rest in step.
    missed: usize,
}

impl Feed {
    pub fn new(ring: Consumer<Stereo>, clock: Arc<Clock>, rate: Ratio, wanted_gain: Arc<AtomicU32>) -> Self {
        let gain = f32::from_bits(wanted_gain.load(Ordering::Relaxed));
        Self { ring, clock, rate, wanted_gain, gain, position: 0, missed: 0 }
    }

    /// The next `count` samples, the first of which will be heard at `heard_at`. All must be taken.
    pub fn next(&mut self, count: usize, now: Instant, heard_at: Instant) -> impl Iterator<Item = Stereo> {
        let unit = self.rate.inverse();
        let skipped = self.clock.measure(now, Time::from_ticks(self.position, unit), heard_at).to_ticks(unit);
        self.position += skipped + count as i64;
        self.clock.set_given(Time::from_ticks(self.position, unit));

        self.missed += skipped as usize;
        if let Ok(stale) = self.ring.read_chunk(self.missed.min(self.ring.slots())) {
            self.missed -= stale.len();
            stale.commit_all();
        }
        let ready = if self.missed == 0 { count.min(self.ring.slots()) } else { 0 };
        self.missed += count - ready;

        let wanted =
            if self.clock.is_stopped() { 0.0 } else { f32::from_bits(self.wanted_gain.load(Ordering::Relaxed)) };
        let step = unit.value() as f32 / FADE;
        (0..count).map(move |index| {
            self.gain = wanted.clamp(self.gain - step, self.gain + step);
            let sample = if index < ready { self.ring.pop().unwrap_or_default() } else { Stereo::default() };
            sample.map(|side| side.clamp(-1.0, 1.0) * self.gain)
        })
    }
}
