//! `lumaplay_video_*` in a library without FFmpeg, so that one header and one set of symbols serve both.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{self, NonNull};

use lumaplay::Error;

use crate::status::guarded;

fn refuse() -> c_int {
    guarded(|| Err(Error::Invalid("this lumaplay was built without FFmpeg, so it reads no files".into())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lumaplay_video_open(
    _: *const c_char,
    _: *const c_void,
    out: Option<NonNull<*mut c_void>>,
) -> c_int {
    if let Some(out) = out {
        // SAFETY: the caller's promise.
        unsafe { out.write(ptr::null_mut()) };
    }
    refuse()
}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_video_close(_: *mut c_void) {}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_video_get_info(_: *mut c_void, _: *mut c_void) -> c_int {
    refuse()
}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_video_read(_: *mut c_void, _: i64, _: *const c_void, _: *mut c_void, _: *mut c_void) -> c_int {
    refuse()
}
