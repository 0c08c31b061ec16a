//! FFmpeg's log, which is the only place where many decoders and demuxers report damage.
//!
//! A message is recognised by its format string, and is never formatted.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use ffmpeg_next::ffi;

use crate::sys::ProcessLocal;

/// Errors that contain these words do not damage the picture. They concern metadata, or occur on every seek into an
/// open GOP, or the decoder has a workaround.
const HARMLESS_ERRORS: [&str; 21] = [
    "SEI",
    "VUI",
    "RPU",
    "EXIF",
    "APP fields",
    "decode_app",
    "ICC",
    "buffering period",
    "active_parameter_set_id",
    "num_sps_ids_minus1",
    "time_scale/num_units_in_tick",
    "aspect ratio",
    "num_reorder_frames",
    "crop values invalid",
    "mmco: unref short failure",
    "number of reference frames",
    "interlaced frame in progressive sequence",
    "ignoring SEQ_START_CODE",
    "ignoring GOP_START_CODE",
    "ignoring seq ext",
    "DM metadata",
];

/// Messages that contain these words mean damage, although they are logged below the error level.
const QUIET_DAMAGE: [&str; 3] = ["concealing", "Error parsing NAL unit", "Skipping invalid undecodable NALU"];

/// The H.264 decoder conceals a lost reference picture, and reports it only at the debug level.
const FRAME_NUM_GAP: &str = "Frame num gap";

/// A codec context's `opaque` holds a token made of this bit, the decoder's number and a packet's ordinal. No address
/// has the bit set, which distinguishes our decoders from those of other code in the process.
const TOKEN_MARK: usize = 1 << 63;
pub(super) const ORDINAL_BITS: u32 = 36;

/// A problem that a decoder logged while it decoded a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    /// The packet is damaged, or lacks a picture that it refers to.
    Damaged,
    /// A reference picture is missing just before the packet.
    FrameNumGap,
}

/// Maps each open decoder's number to its complaints, each with the ordinal of its packet.
type Complaints = BTreeMap<usize, Vec<(usize, Complaint)>>;

static COMPLAINTS: ProcessLocal<Mutex<Complaints>> = ProcessLocal::new();
static PRINTS: AtomicBool = AtomicBool::new(true);

thread_local! {
    /// Whether a demuxer has logged an error on this thread since [`catch_demuxer_errors`] began.
    static HAS_DEMUXER_ERROR: Cell<bool> = const { Cell::new(false) };
}

fn complaints() -> MutexGuard<'static, Complaints> {
    COMPLAINTS.get().lock().unwrap_or_else(PoisonError::into_inner)
}

/// Installs our process-wide log callback. If `prints` is set, FFmpeg still prints its messages.
pub fn watch_log(prints: bool) {
    PRINTS.store(prints, Ordering::Relaxed);
    // SAFETY: it stores one word, and the callback may run on any thread.
    unsafe { ffi::av_log_set_callback(Some(on_message)) }
}

/// Raises FFmpeg's log level to verbose.
pub fn raise_log_level() {
    // SAFETY: it stores one word.
    unsafe { ffi::av_log_set_level(ffi::AV_LOG_VERBOSE) }
}

/// `Arguments` is C's `va_list`, whose type differs between processors.
unsafe extern "C" fn on_message<Arguments>(context: *mut c_void, level: c_int, format: *const c_char, rest: Arguments) {
    // SAFETY: FFmpeg passes a terminated format, and null or a struct that starts with its class. The default callback
    // has this function's own signature.
    unsafe {
        let class = context.cast::<*const ffi::AVClass>().as_ref().copied();
        if class == Some(ffi::avformat_get_class()) && level <= ffi::AV_LOG_ERROR {
            HAS_DEMUXER_ERROR.set(true);
        } else if class == Some(ffi::avcodec_get_class()) {
            let token = (*context.cast::<ffi::AVCodecContext>()).opaque.addr();
            if token & TOKEN_MARK != 0
                && let Some(complaint) = classify(level, CStr::from_ptr(format).to_str().unwrap_or_default())
                && let Some(list) = complaints().get_mut(&((token & !TOKEN_MARK) >> ORDINAL_BITS))
            {
                list.push((token & ((1 << ORDINAL_BITS) - 1), complaint));
            }
        }
        if PRINTS.load(Ordering::Relaxed) {
            type Callback<Arguments> = unsafe extern "C" fn(*mut c_void, c_int, *const c_char, Arguments);
            let print = mem::transmute::<*const (), Callback<Arguments>>(ffi::av_log_default_callback as *const ());
            print(context, level, format, rest);
        }
    }
}

fn classify(level: c_int, format: &str) -> Option<Complaint> {
    if format.starts_with(FRAME_NUM_GAP) {
        return Some(Complaint::FrameNumGap);
    }
    let has_any = |words: &[&str]| words.iter().any(|word| format.contains(word));
    let is_damage = match level {
        ..=ffi::AV_LOG_ERROR => !has_any(&HARMLESS_ERRORS),
        _ => level <= ffi::AV_LOG_INFO && has_any(&QUIET_DAMAGE),
    };
    is_damage.then_some(Complaint::Damaged)
}

/// Runs `call`, and also returns whether a demuxer logged an error during it.
pub(super) fn catch_demuxer_errors<T>(call: impl FnOnce() -> T) -> (T, bool) {
    HAS_DEMUXER_ERROR.set(false);
    (call(), HAS_DEMUXER_ERROR.get())
}

/// Collects one decoder's complaints. It stays empty unless [`watch_log`] was called.
///
/// FFmpeg copies a context's `opaque` to the frame thread that takes a packet. Setting it before each packet therefore
/// ties every message to its packet, however many threads there are.
pub(super) struct DecoderLog {
    number: usize,
}

impl DecoderLog {
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed) % (TOKEN_MARK >> ORDINAL_BITS);
        complaints().insert(number, Vec::new());
        Self { number }
    }

    /// Returns the value that `opaque` must hold while the packet with this ordinal is sent.
    pub fn token(&self, ordinal: usize) -> *mut c_void {
        ptr::without_provenance_mut(TOKEN_MARK | self.number << ORDINAL_BITS | ordinal)
    }

    pub fn take(&self) -> Vec<(usize, Complaint)> {
        complaints().get_mut(&self.number).map(mem::take).unwrap_or_default()
    }
}

impl Drop for DecoderLog {
    fn drop(&mut self) {
        complaints().remove(&self.number);
    }
}
