//! Audio decoding and resampling.

mod decoder;
mod resampler;

pub use decoder::{AudioDecoder, Samples};
pub use resampler::Resampler;

/// One sample frame: the left and the right sample.
pub type Stereo = [f32; 2];
