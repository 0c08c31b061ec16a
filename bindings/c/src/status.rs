//! Turns errors and panics into a status and a message.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{self, AssertUnwindSafe};

use lumaplay::{Error, Result};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of a function of the header, and returns its `lumaplay_status`.
pub fn guarded(body: impl FnOnce() -> Result<()>) -> c_int {
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    let Err(error) = outcome.unwrap_or_else(|_| Err(Error::Internal("it panicked".into()))) else { return 0 };
    // The thread's storage is gone if this is called from one of its destructors.
    LAST_ERROR.try_with(|last| last.replace(c_string(error.to_string()))).ok();
    match error {
        Error::Invalid(_) => 1,
        Error::Input { .. } => 2,
        Error::Io { .. } => 3,
        Error::Gpu(_) => 4,
        Error::Display(_) => 5,
        _ => 6,
    }
}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', "")).expect("it has no zero")
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::Invalid(format!("{name} is null")))
}

/// A field that this library does not know must not be ignored.
pub fn require_zeros(reserved: &[u64]) -> Result<()> {
    let complaint = "a struct's reserved fields are not zero; start it with an initialiser, or update lumaplay";
    reserved.iter().all(|&word| word == 0).then_some(()).ok_or_else(|| Error::Invalid(complaint.into()))
}

/// # Safety
/// `pointer` must be null or a terminated string.
pub unsafe fn text<'a>(pointer: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| Error::Invalid("a name is not UTF-8".into()))
}
