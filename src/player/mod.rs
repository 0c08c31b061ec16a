//! Playing files. It needs OpenGL, but no window.

pub mod audio;
pub mod engine;
pub mod playback;
pub mod render;
