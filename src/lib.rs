//! YUV to RGB, exactly and on the GPU: the library of the lumaplay video player.
//!
//! - [`DeviceConverter`] converts a frame that is already in GPU memory, with your context, stream and buffers.
//! - [`Video`] opens a file, and gives any of its frames as RGB or as a [`Tensor`], in host or GPU memory.
//! - [`Image`] describes a picture of yours, to [`show`] it live, [`diagnose`] it or make a tensor of it.
//!
//! None needs the CUDA toolkit, and the last two give the same pixels without a GPU.
//!
//! The feature `video` adds `Video` and FFmpeg, and `player` adds the program. Both are on by default.

// The layers below are shared with the program, and the default build finds what is dead in all of it.
#![cfg_attr(not(feature = "player"), allow(dead_code, unused_imports))]

mod analysis;
mod api;
mod base;
#[cfg(feature = "player")]
mod bench;
#[cfg(feature = "player")]
mod cli;
#[cfg(feature = "video")]
mod decode;
mod frame;
mod live;
mod media;
#[cfg(feature = "player")]
mod output;
#[cfg(feature = "player")]
mod player;
mod process;
#[cfg(feature = "video")]
mod source;
mod sys;
#[cfg(feature = "player")]
mod ui;

pub use analysis::diagnose::Verdict;
#[cfg(feature = "video")]
pub use api::{
    DecoderPool, DevicePixels, RgbFrame, Video, VideoBuilder, diagnostic_pattern, take_over_ffmpeg_log,
    watch_ffmpeg_log,
};
pub use api::{
    DeviceConverter, DeviceConverterBuilder, DevicePlane, Diagnosis, FrameFacts, Image, RgbFormat, StridedArray,
    Tensor, diagnose, show,
};
pub use base::{Error, Result};
#[doc(hidden)]
#[cfg(feature = "player")]
pub use cli::{out_of_memory as exit_out_of_memory, run as run_command_line};
#[cfg(feature = "video")]
pub use decode::{Backend, DecoderChoice};
pub use live::set_viewer_program;
pub use media::color::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
pub use media::format::{PixelFormat, Size};
pub use process::convert::{DataType, Fit, ResizeFilter, TensorLayout, TensorOptions};

/// Compiles the manual's examples with the other tests.
#[cfg(all(doctest, feature = "video"))]
#[doc = include_str!("../docs/library.md")]
struct Manual;
