//! The signals that end a process.

use std::ffi::c_int;
use std::{io, mem, ptr, thread};

use libc::{SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;

/// Calls `handle` with the number of the first such signal, on a thread of its own. A signal that the parent left
/// ignored, as `nohup` does, stays ignored.
pub fn on_termination(handle: impl FnOnce(u8) + Send + 'static) -> io::Result<()> {
    let caught = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(caught)?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            handle(signal as u8);
        }
    });
    Ok(())
}

/// Makes a write past the file size limit fail as it does on a full disk, instead of killing the process.
pub fn ignore_file_size_signal() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(SIGXFSZ, SIG_IGN) };
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == SIG_IGN
    }
}
