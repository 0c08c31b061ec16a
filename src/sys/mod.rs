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
#[cfg(feature = "player")]
pub mod signals;
#[cfg(feature = "player")]
pub mod socket;

use std::time::{Duration, Instant};

pub use process_local::ProcessLocal;

/// Estimates when the process started from its CPU time. Call this first: until then, the process has only been loading
/// libraries, on one core, without a pause.
pub fn process_start() -> Instant {
    unsafe extern "C" {
        safe fn clock() -> std::ffi::c_long;
    }
    Instant::now() - Duration::from_micros(clock().unsigned_abs())
}

/// Returns freed memory to the system. glibc keeps even whole frames, in an arena for each thread.
pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    {
        unsafe extern "C" {
            safe fn malloc_trim(spare_bytes: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

/// Ends the process at once. The GPU drivers' exit handlers would free what decoder threads are still using.
pub fn exit_without_teardown(status: u8) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: std::ffi::c_int) -> !;
    }
    _exit(status.into())
}

/// Returns the system's error messages for running out of memory and of threads.
pub fn exhaustion_messages() -> [String; 2] {
    [libc::ENOMEM, libc::EAGAIN].map(|code| {
        let message = std::io::Error::from_raw_os_error(code).to_string();
        message.split(" (").next().unwrap_or_default().to_owned()
    })
}

/// On Linux this affects only the calling thread and the threads that it starts.
pub fn lower_thread_priority() {
    unsafe extern "C" {
        safe fn nice(increment: std::ffi::c_int) -> std::ffi::c_int;
    }
    nice(10);
}
