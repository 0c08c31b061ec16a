//! The consumer of the ring buffer. It runs in the device's real-time callback, so it never locks or allocates.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use rtrb::Consumer;

use super::clock::OutputClock;
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::audio::SampleFrame;

/// A gain change is ramped over at most this many seconds, because a step would click.
const FADE: f32 = 0.005;

pub struct AudioCallback {
    ring: Consumer<SampleFrame>,
    clock: Arc<OutputClock>,
    rate: Ratio,
    wanted_gain: Arc<AtomicU32>,
    gain: f32,
    /// The number of samples that the device has consumed or skipped since `play`.
    position: i64,
    /// The number of samples that were due before they were decoded. Dropping them keeps the rest in sync.
    missed: usize,
}

impl AudioCallback {
    pub fn new(ring: Consumer<SampleFrame>, clock: Arc<OutputClock>, rate: Ratio, wanted_gain: Arc<AtomicU32>) -> Self {
        let gain = f32::from_bits(wanted_gain.load(Ordering::Relaxed));
        Self { ring, clock, rate, wanted_gain, gain, position: 0, missed: 0 }
    }

    /// Returns the next `count` samples, the first of which is heard at `heard_at`. The caller must consume them all.
    pub fn next(&mut self, count: usize, now: Instant, heard_at: Instant) -> impl Iterator<Item = SampleFrame> {
        let unit = self.rate.inverse();
        let skipped = self.clock.measure(now, Time::from_ticks(self.position, unit), heard_at).to_ticks(unit);
        self.position += skipped + count as i64;
        self.clock.set_submitted(Time::from_ticks(self.position, unit));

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
            let sample = if index < ready { self.ring.pop().unwrap_or_default() } else { SampleFrame::default() };
            sample.map(|value| value.clamp(-1.0, 1.0) * self.gain)
        })
    }
}
