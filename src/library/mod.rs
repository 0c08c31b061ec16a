//! The entry points for other programs.

mod device;
mod frames;
mod options;
mod video;

pub use device::{DeviceConverter, DeviceConverterBuilder, DevicePlane, RgbFormat};
pub use frames::{DevicePixels, RgbFrame};
pub use options::VideoBuilder;
pub use video::Video;
