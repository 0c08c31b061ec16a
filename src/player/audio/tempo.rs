//! Changes the speed of sound and keeps its pitch.

use bytemuck::{cast_slice, cast_slice_mut};
use signalsmith_stretch::Stretch;

use super::placer::Placer;
use crate::base::Result;
use crate::media::time::Ratio;
use crate::sys::ffmpeg::audio::Stereo;

/// Sample n of the output is the input at n × speed: the stretcher's own delay is taken out.
pub struct Tempo {
    placer: Placer,
    speed: f64,
    /// None at normal speed, which leaves the samples as they are.
    stretch: Option<Stretch>,
    /// Samples that the placer gave, and that the caller was given.
    taken: usize,
    given: usize,
    /// Samples that have come out of the stretcher.
    stretched: usize,
}

impl Tempo {
    pub fn new(placer: Placer, speed: f64, rate: Ratio) -> Self {
        let stretch = (speed != 1.0).then(|| Stretch::preset_default(2, rate.numerator()));
        Self { placer, speed, stretch, taken: 0, given: 0, stretched: 0 }
    }

    pub fn into_placer(self) -> Placer {
        self.placer
    }

    /// The next `count` samples, or fewer at the end.
    pub fn read(&mut self, count: usize) -> Result<Vec<Stereo>> {
        let Some(stretch) = &mut self.stretch else { return self.placer.read(count) };
        let mut take = |count| {
            let mut input = self.placer.read(count)?;
            self.taken += input.len();
            // Silence after the end pushes the last of the sound through.
            input.resize(count, Stereo::default());
            Result::<_>::Ok(input)
        };
        let mut warm_up = 0;
        if self.stretched == 0 {
            stretch.seek(cast_slice(&take(stretch.input_latency())?), self.speed);
            warm_up = stretch.output_latency();
        }
        let mut output = vec![Stereo::default(); warm_up + count];
        // Both ends are rounded from the start of the run, so that no error adds up.
        let [from, to] = [0, output.len()].map(|more| ((self.stretched + more) as f64 * self.speed).round() as usize);
        stretch.process(cast_slice(&take(to - from)?), cast_slice_mut(&mut output));
        self.stretched += output.len();

        output.drain(..warm_up);
        output.truncate((self.taken as f64 / self.speed) as usize - self.given);
        self.given += output.len();
        Ok(output)
    }
}
