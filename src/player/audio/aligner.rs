//! Aligns decoded samples to their timestamps, and resamples them into one continuous stream at the device's rate.

use std::collections::VecDeque;

use super::reader::AudioReader;
use crate::base::{Error, Result};
use crate::media::time::Time;
use crate::sys::ffmpeg::audio::{OutputFormat, Resampler, SampleFrame, Samples};

/// A timestamp error of this many seconds is a gap or an overlap. One lost packet is 20 ms or more.
const MIN_GAP: f64 = 0.018;

/// Timestamp rounding explains an error of up to this many seconds.
const ROUNDING: f64 = 0.002;

/// An error between those two limits is drift. It is averaged over `DRIFT_PACKETS` and corrected over `DRIFT_SECONDS`
/// by resampling, which changes the pitch by at most 0.4%.
const DRIFT_PACKETS: f64 = 16.0;
const DRIFT_SECONDS: f64 = 4.0;

/// Fills gaps with silence, drops overlaps and corrects drift. Positions count samples at the device's rate from
/// `start`.
pub struct SampleAligner {
    reader: AudioReader,
    start: Time,
    format: OutputFormat,
    resampler: Option<Resampler>,
    /// The position of the resampler's next sample.
    next: Option<i64>,
    drift: f64,
    /// The pending output is `silence` zero samples followed by `ready`, and ends at the position `placed`.
    silence: u64,
    ready: VecDeque<SampleFrame>,
    placed: i64,
}

impl SampleAligner {
    pub fn new(reader: AudioReader, start: Time, format: OutputFormat) -> Self {
        Self {
            reader,
            start,
            format,
            resampler: None,
            next: None,
            drift: 0.0,
            silence: 0,
            ready: VecDeque::new(),
            placed: 0,
        }
    }

    pub fn into_reader(self) -> AudioReader {
        self.reader
    }

    /// Returns the next `count` samples, or fewer at the end of the track.
    pub fn read(&mut self, count: usize) -> Result<Vec<SampleFrame>> {
        let mut output = Vec::with_capacity(count);
        loop {
            let quiet = self.silence.min((count - output.len()) as u64);
            self.silence -= quiet;
            output.resize(output.len() + quiet as usize, SampleFrame::default());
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
            .or_else(|| Resampler::new(samples, self.format))
            .ok_or_else(|| Error::Invalid("FFmpeg cannot convert this track's rate or channels".into()))?;
        if let Some(time) = samples.time() {
            let since_start = Time::from_nanos(time.nanos().saturating_sub(self.start.nanos()));
            let due = since_start.to_ticks(self.format.rate.inverse()) - resampler.delay();
            let extra = self.track_drift(due);
            resampler.compensate(extra as i32, (DRIFT_SECONDS * self.format.rate.value()) as i32);
        }
        self.place(&resampler.convert(Some(samples)));
        self.resampler = Some(resampler);
        Ok(())
    }

    /// Jumps to `due` at a gap or an overlap. Otherwise it returns the drift to correct, in samples.
    fn track_drift(&mut self, due: i64) -> f64 {
        let rate = self.format.rate.value();
        match self.next.map(|next| (due - next) as f64).filter(|error| error.abs() < MIN_GAP * rate) {
            Some(error) => self.drift += (error - self.drift) / DRIFT_PACKETS,
            None => {
                self.next = Some(due);
                self.drift = 0.0;
            }
        }
        self.drift - self.drift.clamp(-ROUNDING * rate, ROUNDING * rate)
    }

    fn flush(&mut self) {
        if let Some(mut resampler) = self.resampler.take() {
            self.place(&resampler.convert(None));
        }
    }

    fn place(&mut self, samples: &[SampleFrame]) {
        // Samples before the first timestamp have no known position, and are dropped.
        let Some(position) = self.next else { return };
        let end = position + samples.len() as i64;
        self.next = Some(end);
        if end > self.placed {
            // Silence is read first, so samples flushed from an old resampler end up after the gap.
            self.silence += (position - self.placed).max(0) as u64;
            self.ready.extend(&samples[(self.placed - position).max(0) as usize..]);
            self.placed = end;
        }
    }
}
