//! Pixel formats and memory layouts. Their interpretation as colour is in `media::color`.

mod array;
mod layout;
mod names;
mod orientation;
mod pixel_format;
mod size;
mod table;
mod word;

pub(crate) use array::{ArrayReadings, shape_text};
pub(crate) use layout::{Layout, MAX_PLANES};
pub(crate) use orientation::Orientation;
pub use pixel_format::PixelFormat;
pub(crate) use pixel_format::{Component, Model, Packing, RED_GREEN_BLUE};
pub use size::Size;
pub(crate) use word::Word;
