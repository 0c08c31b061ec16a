//! FFmpeg's log, which is the only place where some demuxers say that they met damage.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use ffmpeg_next::ffi;

thread_local! {
    /// The object that [`heard_from`] listens for, and whether it has logged an error.
    static LISTENING: Cell<(*const c_void, bool)> = const { Cell::new((ptr::null(), false)) };
}

/// Lets FFmpeg print its own complaints, or keeps them for [`heard_from`]. It is a setting of the whole process,
/// so the library leaves it alone.
pub fn set_verbose(is_verbose: bool) {
    // SAFETY: each stores one word, and the callback may run on any thread.
    unsafe {
        match is_verbose {
            true => ffi::av_log_set_level(ffi::AV_LOG_VERBOSE),
            false => ffi::av_log_set_callback(Some(note)),
        }
    }
}

/// `Arguments` is C's `va_list`, whose type differs between processors.
extern "C" fn note<Arguments>(speaker: *mut c_void, level: c_int, _: *const c_char, _: Arguments) {
    let (wanted, _) = LISTENING.get();
    if level <= ffi::AV_LOG_ERROR && ptr::eq(speaker, wanted) {
        LISTENING.set((wanted, true));
    }
}

/// Runs `call`, and says whether `speaker` logged an error meanwhile that was not printed.
pub(super) fn heard_from<T>(speaker: *const c_void, call: impl FnOnce() -> T) -> (T, bool) {
    LISTENING.set((speaker, false));
    (call(), LISTENING.get().1)
}
