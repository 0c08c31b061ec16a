//! YUV to RGB, exactly and on the GPU: the library of the lumaplay video player.
//!
//! - [`DeviceConverter`] converts a frame that is already in GPU memory, with your context, stream and buffers.
//! - [`Video`] opens a file, and gives any of its frames as RGB in host or GPU memory.
//!
//! Neither needs the CUDA toolkit, and `Video` gives the same pixels without a GPU.

mod analysis;
mod api;
mod base;
mod bench;
mod cli;
mod decode;
mod frame;
mod media;
mod output;
mod player;
mod process;
mod source;
mod sys;
mod ui;

pub use api::{
    DeviceConverter, DeviceConverterBuilder, DevicePixels, DevicePlane, RgbFormat, RgbFrame, Video, VideoBuilder,
    watch_ffmpeg_log,
};
pub use base::{Error, Result};
#[doc(hidden)]
pub use cli::{out_of_memory as exit_out_of_memory, run as run_command_line};
pub use decode::{Backend, DecoderChoice};
pub use media::color::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
pub use media::format::{PixelFormat, Size};

/// Compiles the manual's examples with the other tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
