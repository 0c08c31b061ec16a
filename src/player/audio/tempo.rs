//! Time stretching, which changes the speed of audio and keeps its pitch.

use signalsmith_stretch::Stretch;

use super::aligner::SampleAligner;
use crate::base::Result;
use crate::sys::ffmpeg::audio::{OutputFormat, SampleFrame};

/// Output sample n is the input at n × speed, because the stretcher's latency is compensated.
pub struct Tempo {
    aligner: SampleAligner,
    speed: f64,
    format: OutputFormat,
    /// There is no stretcher at normal speed, so the samples pass through unchanged.
    stretch: Option<Stretch>,
    /// These count the samples read from the aligner and the samples returned to the caller.
    taken: usize,
    given: usize,
    /// This counts the stretcher's output, including the warm-up samples that are discarded.
    stretched: usize,
}

impl Tempo {
    pub fn new(aligner: SampleAligner, speed: f64, format: OutputFormat) -> Self {
        let stretch = (speed != 1.0).then(|| Stretch::preset_default(format.channels as u32, format.rate.numerator()));
        Self { aligner, speed, format, stretch, taken: 0, given: 0, stretched: 0 }
    }

    pub fn into_aligner(self) -> SampleAligner {
        self.aligner
    }

    /// Returns the next `count` samples, or fewer at the end of the track.
    pub fn read(&mut self, count: usize) -> Result<Vec<SampleFrame>> {
        let Some(stretch) = &mut self.stretch else { return self.aligner.read(count) };
        let mut take = |count| {
            let mut input = self.aligner.read(count)?;
            self.taken += input.len();
            // Padding with silence at the end of the track flushes the stretcher.
            input.resize(count, SampleFrame::default());
            Result::<_>::Ok(self.format.interleave(&input))
        };
        let mut warm_up = 0;
        if self.stretched == 0 {
            stretch.seek(take(stretch.input_latency())?, self.speed);
            warm_up = stretch.output_latency();
        }
        let mut interleaved = vec![0.0; (warm_up + count) * self.format.channels];
        // Both ends are rounded from the start of playback, so that no rounding error accumulates.
        let [from, to] =
            [0, warm_up + count].map(|more| ((self.stretched + more) as f64 * self.speed).round() as usize);
        stretch.process(take(to - from)?, &mut interleaved);
        let mut output = self.format.frames_of(&interleaved);
        self.stretched += output.len();

        output.drain(..warm_up);
        output.truncate((self.taken as f64 / self.speed) as usize - self.given);
        self.given += output.len();
        Ok(output)
    }
}
