//! Decoding and resampling sound.
