//! Safe wrappers over the C libraries.
#![allow(unsafe_code)]

pub mod cuda;
pub mod ffmpeg;
