//! Converting a frame that is already on the GPU.

pub use crate::convert::RgbFormat;
