//! Starting a program that outlives this one, and running code as this one ends.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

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
