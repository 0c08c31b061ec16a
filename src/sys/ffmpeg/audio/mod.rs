//! Decoding and resampling sound.

mod decoder;
mod resampler;

pub use decoder::{Decoder, Samples};
pub use resampler::Resampler;

/// The left and the right sample of one moment.
pub type Stereo = [f32; 2];
