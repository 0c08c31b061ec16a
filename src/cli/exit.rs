//! Ending early, on a signal, a panic or a lack of memory, with a true status and no half-written file.

use std::cell::Cell;
use std::io::{self, Write};
use std::panic::{self, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::output::discard_unfinished;
use crate::sys::{self, signals};

pub const TROUBLE: u8 = 2;
/// A shell reports this plus the number of the signal that ended a program.
const SIGNAL_BASE: u8 = 128;

pub fn install_handlers() {
    // A panic ends the process, because other threads would wait for ever for the one that died.
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if is_lack_of_resources(panic) {
            abandon(TROUBLE, "lumaplay: out of memory or threads; raise the limit, or lower --threads\n");
        }
        print(panic);
        abandon(TROUBLE, "");
    }));
    signals::ignore_file_size_signal();
    if let Err(error) = signals::on_termination(|signal| abandon(SIGNAL_BASE + signal, "")) {
        log::debug!("a signal will not clean up: {error}");
    }
}

/// The program's allocator calls this when it fails, so it must not allocate.
pub fn out_of_memory() -> ! {
    abandon(TROUBLE, "lumaplay: out of memory; free some, raise the limit, or lower --threads\n")
}

/// The standard library and rayon panic when a thread or its stack is refused, and quote the system's error.
fn is_lack_of_resources(panic: &PanicHookInfo<'_>) -> bool {
    let message = panic.payload().downcast_ref::<String>();
    message.is_some_and(|message| sys::process::exhaustion_messages().iter().any(|cause| message.contains(cause)))
}

/// Threads often fail together. Only the first gives its message and its status.
fn abandon(status: u8, message: &str) -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    thread_local!(static IS_CLEANING_UP: Cell<bool> = const { Cell::new(false) });

    // Cleaning up can itself run out of memory, which leads back here.
    if !IS_CLEANING_UP.replace(true) {
        if IS_ENDING.swap(true, Ordering::SeqCst) {
            // The wait is bounded, because this thread may hold a lock that the first one needs.
            thread::sleep(Duration::from_secs(2));
        } else {
            discard_unfinished();
            if !message.is_empty() {
                io::stderr().write_all(message.as_bytes()).ok();
            }
        }
    }
    sys::process::exit_without_teardown(status)
}
