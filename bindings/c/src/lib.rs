//! The functions of `include/lumaplay.h`, which documents them and says what their callers promise.

mod image;
mod status;
#[cfg_attr(not(feature = "video"), path = "no_video.rs")]
mod video;

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int, c_void};

use lumaplay::{Error, Verdict};

use image::CImage;
use status::{c_string, guarded, require_zeros, required, text};

thread_local! {
    static DIAGNOSIS_TEXTS: RefCell<[CString; 3]> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lumaplay_convert(source: Option<&CImage>, output: Option<&CImage>, stream: *mut c_void) -> c_int {
    guarded(|| {
        let (source, output) = (required("the source", source)?, required("the output", output)?);
        // SAFETY: the caller's promises.
        unsafe { source.image(stream)?.convert_into(&output.image(stream)?, &output.output_options()?) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lumaplay_show(name: *const c_char, image: Option<&CImage>, stream: *mut c_void) -> c_int {
    // SAFETY: the caller's promises.
    guarded(|| unsafe {
        lumaplay::show(required("the name", text(name)?)?, &required("the image", image)?.image(stream)?)
    })
}

#[repr(C)]
struct CDiagnosis {
    tolerance: c_int,
    verdict: c_int,
    texts: [*const c_char; 3],
    reserved: [u64; 8],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lumaplay_diagnose(
    source: Option<&CImage>,
    rgb: Option<&CImage>,
    stream: *mut c_void,
    diagnosis: Option<&mut CDiagnosis>,
) -> c_int {
    guarded(|| {
        let (source, rgb) = (required("the source", source)?, required("the RGB picture", rgb)?);
        let out = required("the diagnosis", diagnosis)?;
        require_zeros(&out.reserved)?;
        let tolerance =
            u8::try_from(out.tolerance).map_err(|_| Error::Invalid("the tolerance must be from 0 to 255".into()))?;
        // SAFETY: the caller's promises.
        let (source, rgb) = unsafe { (source.image(stream)?, rgb.image(stream)?) };
        let found = lumaplay::diagnose(&source, &rgb, (tolerance > 0).then_some(tolerance))?;
        out.verdict = match found.verdict() {
            Verdict::Correct => 1,
            Verdict::Depends => 2,
            Verdict::Wrong => 3,
            Verdict::Unexplained => 4,
        };
        let texts = [found.headline(), found.to_string(), found.to_json()].map(c_string);
        out.texts = texts.each_ref().map(|text| text.as_ptr());
        DIAGNOSIS_TEXTS.set(texts);
        Ok(())
    })
}
