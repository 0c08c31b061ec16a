//! Lays samples out by their timestamps, as one unbroken run at the device's rate.

use std::collections::VecDeque;

use super::reader::Reader;
use crate::base::{Error, Result};
use crate::media::time::{Ratio, Time};
use crate::sys::ffmpeg::audio::{Resampler, Samples, Stereo};

/// Seconds by which a timestamp must miss to be a hole or an overlap. One lost packet is 20 ms or more.
const SMALLEST_BREAK: f64 = 0.018;

/// Seconds of error that the rounding of timestamps explains.
const ROUNDING: f64 = 0.002;

/// Error between those two is drift. It is averaged over some packets, and made up over some seconds by
/// resampling, which changes the pitch by 0.4% at most.
const DRIFT_PACKETS: f64 = 16.0;
const DRIFT_SECONDS: f64 = 4.0;

/// Positions count samples at the device's rate from the start of the run.
pub struct Placer {
    reader: Reader,
    start: Time,
    rate: Ratio,
    resampler: Option<Resampler>,
    /// The position of the resampler's next sample.
    next: Option<i64>,
    drift: f64,
    /// What is yet to be read: first silence, and then samples, up to the position `placed`.
    silence: u64,
    ready: VecDeque<Stereo>,
    placed: i64,
}

impl Placer {
    pub fn new(reader: Reader, start: Time, rate: Ratio) -> Self {
        Self {
            reader,
            start,
            rate,
            resampler: None,
            next: None,
            drift: 0.0,
            silence: 0,
            ready: VecDeque::new(),
            placed: 0,
        }
    }

    pub fn into_reader(self) -> Reader {
        self.reader
    }

    /// The next `count` samples, or fewer at the end.
    pub fn read(&mut self, count: usize) -> Result<Vec<Stereo>> {
        let mut output = Vec::with_capacity(count);
        loop {
            let quiet = self.silence.min((count - output.len()) as u64);
            self.silence -= quiet;
            output.resize(output.len() + quiet as usize, Stereo::default());
            output.extend(self.ready.drain(..self.ready.len().min(count - output.len())));
            if output.len() == count {
                return Ok(output);
            }
            match self.reader.next()? {
                Some(samples) => self.add(&samples)?,
                None if self.resampler.is_some() => self.flush(),
                None => return Ok(output),
            }
        }
    }

    fn add(&mut self, samples: &Samples) -> Result<()> {
        if self.resampler.as_ref().is_some_and(|resampler| !resampler.accepts(samples)) {
            self.flush();
        }
        let mut resampler = (self.resampler.take())
            .or_else(|| Resampler::new(samples, self.rate.numerator()))
            .ok_or_else(|| Error::Invalid("FFmpeg cannot convert this track's rate or channels".into()))?;
        if let Some(time) = samples.time() {
            let since_start = Time::from_nanos(time.nanos().saturating_sub(self.start.nanos()));
            let due = since_start.to_ticks(self.rate.inverse()) - resampler.delay();
            let extra = self.steer(due);
            resampler.bend(extra as i32, (DRIFT_SECONDS * self.rate.value()) as i32);
        }
        self.place(&resampler.convert(Some(samples)));
        self.resampler = Some(resampler);
        Ok(())
    }

    /// Moves to `due` if it is far off. Otherwise returns how many samples the sound has drifted ahead.
    fn steer(&mut self, due: i64) -> f64 {
        let rate = self.rate.value();
        match self.next.map(|next| (due - next) as f64).filter(|error| error.abs() < SMALLEST_BREAK * rate) {
            Some(error) => self.drift += (error - self.drift) / DRIFT_PACKETS,
            None => (self.next, self.drift) = (Some(due), 0.0),
        }
        self.drift - self.drift.clamp(-ROUNDING * rate, ROUNDING * rate)
    }

    fn flush(&mut self) {
        if let Some(mut resampler) = self.resampler.take() {
            self.place(&resampler.convert(None));
        }
    }

    fn place(&mut self, samples: &[Stereo]) {
        // Until there is a timestamp, there is no telling where they belong.
        let Some(position) = self.next else { return };
        let end = position + samples.len() as i64;
        self.next = Some(end);
        if end > self.placed {
            // Silence is read first, so the end of an old resampler's output moves to the far side of a hole.
            self.silence += (position - self.placed).max(0) as u64;
            self.ready.extend(&samples[(self.placed - position).max(0) as usize..]);
            self.placed = end;
        }
    }
}
