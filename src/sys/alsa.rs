//! The ALSA calls that cpal does not expose.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;

type Handler = extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void);

#[link(name = "asound")]
unsafe extern "C" {
    fn snd_lib_error_set_local(handler: Handler) -> Option<Handler>;
    fn snd_pcm_open(pcm: *mut *mut c_void, name: *const c_char, direction: c_int, mode: c_int) -> c_int;
    fn snd_pcm_close(pcm: *mut c_void) -> c_int;
    fn snd_pcm_hw_params_malloc(parameters: *mut *mut c_void) -> c_int;
    fn snd_pcm_hw_params_free(parameters: *mut c_void);
    fn snd_pcm_hw_params_any(pcm: *mut c_void, parameters: *mut c_void) -> c_int;
    fn snd_pcm_hw_params_test_channels(pcm: *mut c_void, parameters: *mut c_void, channels: c_uint) -> c_int;
}

/// Stops ALSA from printing error messages for calls made on this thread.
pub fn silence_errors() {
    extern "C" fn ignore(_: *const c_char, _: c_int, _: *const c_char, _: c_int, _: *const c_char, _: *mut c_void) {}
    // SAFETY: stores a pointer to a function that reads none of its arguments.
    unsafe { snd_lib_error_set_local(ignore) };
}

/// Whether the default device takes this many channels itself. ALSA's converter claims to take any number, and would
/// drop the centre, with the dialogue, on its way to a stereo card.
pub fn takes_channels(channels: usize) -> bool {
    const PLAYBACK: c_int = 0;
    const NONBLOCK: c_int = 1;
    const NO_AUTO_CHANNELS: c_int = 0x2_0000;
    let (mut pcm, mut parameters) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: each handle is used only if it was made, and is then freed.
    unsafe {
        if snd_pcm_open(&mut pcm, c"default".as_ptr(), PLAYBACK, NONBLOCK | NO_AUTO_CHANNELS) < 0 {
            return false;
        }
        let takes = snd_pcm_hw_params_malloc(&mut parameters) >= 0
            && snd_pcm_hw_params_any(pcm, parameters) >= 0
            && snd_pcm_hw_params_test_channels(pcm, parameters, channels as c_uint) >= 0;
        snd_pcm_hw_params_free(parameters);
        snd_pcm_close(pcm);
        takes
    }
}
