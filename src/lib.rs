//! A real-time GPU video player and YUV inspector.
#![allow(dead_code, unused_imports)]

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
pub use cli::run as run_command_line;
pub use color::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
pub use error::{Error, Result};
pub use format::{PixelFormat, Size};
pub use library::*;
