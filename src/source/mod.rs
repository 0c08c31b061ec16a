//! Where frames come from.

pub mod pattern;
pub mod raw;
