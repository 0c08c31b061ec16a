//! FFmpeg's demuxers and decoders. No FFmpeg type gets past this module.

pub mod audio;
mod chapters;
mod coding;
mod decoder;
mod demuxer;
mod log;
mod nvdec;
mod packet;
mod parser;
mod picture;
mod repack;
mod side_data;
#[cfg(feature = "player")]
pub mod subtitles;
mod tags;
mod tile_grid;
mod track;
mod transport_stream;
mod video_facts;

use std::ffi::{CStr, c_char, c_int};

use ffmpeg_next::ffi;

use crate::base::{Error, Result, printable};

pub use self::log::{Complaint, raise_log_level, watch_log};
pub use chapters::Chapter;
pub use decoder::{Decoder, DecoderMode, MAX_REORDER, Received};
pub use demuxer::{Demuxer, LONGEST_GAP, Loss, Probing};
pub use nvdec::has_nvdec;
pub use packet::{Packet, SideData};
pub use parser::Parser;
pub use picture::{HostPicture, Picture};
pub use tile_grid::TileGrid;
pub use track::{Track, TrackKind};
pub use video_facts::{Crop, VideoFacts};

/// The version of the FFmpeg libraries in use.
pub fn version() -> String {
    // SAFETY: the result is a static string.
    unsafe { text(ffi::av_version_info()) }.unwrap_or_default()
}

/// With two FFmpegs installed, a build can take the headers of one and the libraries of the other.
fn require_matching_headers() -> Result<()> {
    // SAFETY: returns a constant.
    match (ffi::LIBAVCODEC_VERSION_MAJOR as u32, unsafe { ffi::avcodec_version() } >> 16) {
        (headers, library) if headers == library => Ok(()),
        (headers, library) => Err(Error::Invalid(format!(
            "this build has the headers of libavcodec {headers} but links {library}; \
             build it again with FFMPEG_DIR naming the folder that holds both"
        ))),
    }
}

/// Turns a negative status into FFmpeg's error.
fn check(status: c_int) -> Result<c_int, ffmpeg_next::Error> {
    if status < 0 { Err(status.into()) } else { Ok(status) }
}

/// FFmpeg's words for an error. The crate's own are empty for most errors, unless its global table has been filled.
fn describe(error: ffmpeg_next::Error) -> String {
    let mut words = [0; ffi::AV_ERROR_MAX_STRING_SIZE];
    // SAFETY: it writes a terminated string of at most this length.
    unsafe {
        ffi::av_strerror(error.into(), words.as_mut_ptr(), words.len());
        text(words.as_ptr()).unwrap_or_default()
    }
}

/// # Safety
/// `pointer` must be null or a terminated string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// A value of the metadata, fit to print.
///
/// # Safety
/// `dictionary` must be null or valid.
unsafe fn metadata(dictionary: *const ffi::AVDictionary, key: &CStr) -> Option<String> {
    // SAFETY: the caller's promise, and an entry's value is a terminated string.
    let value = unsafe { text(ffi::av_dict_get(dictionary, key.as_ptr(), std::ptr::null(), 0).as_ref()?.value) };
    value.map(|value| printable(&value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ffmpegs_own_errors_have_words_as_the_systems_do() {
        let words = |status| describe(check(status).unwrap_err());
        assert_eq!(words(ffi::AVERROR_EXTERNAL), "Generic error in an external library");
        assert_eq!(words(ffi::AVERROR_INVALIDDATA), "Invalid data found when processing input");
        assert_eq!(words(-libc::ENOMEM), "Cannot allocate memory");
    }
}
