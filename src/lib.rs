//! YUV to RGB, exactly and on the GPU: the library of the lumaplay video player.
//!
//! - [`DeviceConverter`] converts a frame that is already in GPU memory, with your context, stream and buffers.
//! - [`Video`] opens a file, and gives any of its frames as RGB in host or GPU memory.
//!
//! Neither needs the CUDA toolkit, and `Video` gives the same pixels without a GPU.

mod app;
mod audio;
mod bench;
mod cli;
mod color;
mod convert;
mod deinterlace;
mod engine;
mod error;
mod extract;
mod fault;
mod format;
mod frame;
mod inspect;
mod library;
mod output;
mod playback;
mod pool;
mod render;
mod route;
mod source;
mod sys;
mod time;
mod timeline;
mod verify;
mod watched;

#[doc(hidden)]
pub use cli::{out_of_memory as exit_out_of_memory, run as run_command_line};
pub use color::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
pub use error::{Error, Result};
pub use format::{PixelFormat, Size};
pub use library::{
    DeviceConverter, DeviceConverterBuilder, DevicePixels, DevicePlane, RgbFormat, RgbFrame, Video, VideoBuilder,
    watch_ffmpeg_log,
};
pub use route::{Backend, DecoderChoice};

/// Compiles the manual's examples with the other tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
