//! The entry points for other programs.

mod array;
mod convert;
mod device;
mod diagnosis;
#[cfg(feature = "video")]
mod frames;
mod image;
#[cfg(feature = "video")]
mod options;
#[cfg(feature = "video")]
mod pattern;
#[cfg(feature = "video")]
mod pool;
mod results;
mod shared;
mod show;
mod tensor;
#[cfg(feature = "video")]
mod video;

pub use array::StridedArray;
pub use device::{DeviceConverter, DeviceConverterBuilder, DevicePlane, RgbFormat};
pub use diagnosis::{Diagnosis, diagnose};
#[cfg(feature = "video")]
pub use frames::{DevicePixels, RgbFrame};
pub use image::Image;
#[cfg(feature = "video")]
pub use options::VideoBuilder;
#[cfg(feature = "video")]
pub use pattern::diagnostic_pattern;
#[cfg(feature = "video")]
pub use pool::DecoderPool;
pub use show::show;
pub use tensor::{FrameFacts, Tensor};
#[cfg(feature = "video")]
pub use video::Video;

/// Lets every [`Video`] learn of the damage that FFmpeg reports only in its log, as the `lumaplay` program does.
///
/// FFmpeg has one log callback for the whole process, and this replaces it, so it is the application's to call.
/// FFmpeg goes on printing what its log level allows.
#[cfg(feature = "video")]
pub fn watch_ffmpeg_log() {
    crate::sys::ffmpeg::watch_log(true);
}

/// Like [`watch_ffmpeg_log`], and FFmpeg prints nothing. It is for a package that carries an FFmpeg of its own.
#[cfg(feature = "video")]
pub fn take_over_ffmpeg_log() {
    crate::sys::ffmpeg::watch_log(false);
}
