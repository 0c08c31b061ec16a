//! Where each sample of a picture sits in memory. Nothing here knows what the samples mean as colour.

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
