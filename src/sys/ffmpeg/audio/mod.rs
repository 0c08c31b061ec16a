//! Audio decoding and resampling.

mod decoder;
mod resampler;

pub use decoder::{AudioDecoder, Samples};
pub use resampler::Resampler;

/// One sample for each loudspeaker: left, right, centre, LFE, back left and right, side left and right. Stereo uses the
/// first 2, and 5.1 the first 6.
pub type SampleFrame = [f32; 8];

/// What a device plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputFormat {
    pub rate: crate::media::time::Ratio,
    /// It is 2, 6 or 8.
    pub channels: usize,
}

impl OutputFormat {
    pub fn frames_of(self, interleaved: &[f32]) -> Vec<SampleFrame> {
        let frame = |samples: &[f32]| std::array::from_fn(|channel| samples.get(channel).copied().unwrap_or(0.0));
        interleaved.chunks(self.channels).map(frame).collect()
    }

    pub fn interleave(self, frames: &[SampleFrame]) -> Vec<f32> {
        frames.iter().flat_map(|frame| &frame[..self.channels]).copied().collect()
    }
}
