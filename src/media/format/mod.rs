//! Pixel formats and memory layouts. Their interpretation as colour is in `media::color`.

mod layout;
mod orientation;
mod pixel_format;
mod size;
mod table;

pub(crate) use layout::{Layout, MAX_PLANES};
pub(crate) use orientation::Orientation;
pub use pixel_format::PixelFormat;
pub(crate) use pixel_format::{Component, Model, Packing, Word};
pub use size::Size;
