//! This process's start, end, memory and priority, and programs that outlive it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The child gets a session of its own, so that Ctrl+C does not reach it, and none of this process's descriptors, so that
/// it holds no pipe, port or camera open.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    const CLOSE_RANGE_CLOEXEC: u32 = 1 << 2;
    /// Before Linux 5.11 the descriptors must be marked one by one.
    const USUAL_DESCRIPTORS: i32 = 4096;
    let detach = || {
        // SAFETY: these are plain system calls, which a forked child may make.
        unsafe {
            libc::setsid();
            if libc::syscall(libc::SYS_close_range, 3, u32::MAX, CLOSE_RANGE_CLOEXEC) != 0 {
                for descriptor in 3..USUAL_DESCRIPTORS {
                    libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
                }
            }
        }
        Ok(())
    };
    // SAFETY: `detach` neither allocates nor takes a lock.
    unsafe { command.pre_exec(detach) }.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// It runs before whatever was registered earlier, such as the CUDA runtime's shutdown.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: it stores a pointer to a function.
    unsafe { libc::atexit(handler) };
}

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
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Ends the process at once. The GPU drivers' exit handlers would free what decoder threads are still using.
pub fn exit_without_teardown(status: u8) -> ! {
    // SAFETY: it runs no code of this process.
    unsafe { libc::_exit(status.into()) }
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
    rustix::process::nice(10).ok();
}
