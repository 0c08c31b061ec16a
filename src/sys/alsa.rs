//! The one ALSA call that cpal does not expose.

use std::ffi::{c_char, c_int, c_void};

type Handler = extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void);

#[link(name = "asound")]
unsafe extern "C" {
    fn snd_lib_error_set_local(handler: Handler) -> Option<Handler>;
}

/// Stops ALSA from printing error messages for calls made on this thread.
pub fn silence_errors() {
    extern "C" fn ignore(_: *const c_char, _: c_int, _: *const c_char, _: c_int, _: *const c_char, _: *mut c_void) {}
    // SAFETY: stores a pointer to a function that reads none of its arguments.
    unsafe { snd_lib_error_set_local(ignore) };
}
