//! The entry points for other programs.

mod device;
mod frames;
mod options;
mod video;

pub use device::{DeviceConverter, DeviceConverterBuilder, DevicePlane, RgbFormat};
pub use frames::{DevicePixels, RgbFrame};
pub use options::VideoBuilder;
pub use video::Video;

/// Lets every [`Video`] learn of the damage that FFmpeg reports only in its log, as the `lumaplay` program does.
///
/// FFmpeg has one log callback for the whole process, and this replaces it, so it is the application's to call.
/// FFmpeg goes on printing what its log level allows.
pub fn watch_ffmpeg_log() {
    crate::sys::ffmpeg::watch_log(true);
}
