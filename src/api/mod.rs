//! The entry points for other programs.

mod device;
#[cfg(feature = "video")]
mod frames;
#[cfg(feature = "video")]
mod options;
#[cfg(feature = "video")]
mod video;

pub use device::{DeviceConverter, DeviceConverterBuilder, DevicePlane, RgbFormat};
#[cfg(feature = "video")]
pub use frames::{DevicePixels, RgbFrame};
#[cfg(feature = "video")]
pub use options::VideoBuilder;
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
