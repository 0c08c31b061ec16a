//! Types that describe video: pixel formats, colour and time.

pub mod coding;
pub mod color;
pub mod format;
pub mod names;
pub mod time;
pub mod timeline;
