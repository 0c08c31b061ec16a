//! Safe wrappers over the C libraries.
#![allow(unsafe_code)]

#[cfg(feature = "player")]
pub mod alsa;
#[cfg(feature = "player")]
pub mod ass;
pub mod cuda;
pub mod fault;
#[cfg(feature = "video")]
pub mod ffmpeg;
pub mod files;
#[cfg(feature = "player")]
pub mod gl;
pub mod ipc;
#[cfg(feature = "player")]
#[cfg_attr(not(feature = "vmaf"), path = "no_libvmaf.rs")]
pub mod libvmaf;
pub mod process;
mod process_local;
#[cfg(test)]
pub mod programs;
#[cfg(feature = "player")]
pub mod signals;
#[cfg(feature = "player")]
pub mod socket;

pub use process_local::ProcessLocal;
