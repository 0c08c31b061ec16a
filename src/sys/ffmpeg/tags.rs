//! Converts FFmpeg's colour fields to [`ColorTags`].

use std::ffi::c_int;

use ffmpeg_next::ffi;

use super::side_data::read_struct;
use crate::media::color::{CodePoints, ColorTags, Light};

pub(super) fn of_frame(frame: &ffi::AVFrame) -> ColorTags {
    // SAFETY: the frame is initialised.
    unsafe {
        of_fields([
            (&raw const frame.color_primaries).cast(),
            (&raw const frame.color_trc).cast(),
            (&raw const frame.colorspace).cast(),
            (&raw const frame.color_range).cast(),
            (&raw const frame.chroma_location).cast(),
        ])
    }
}

pub(super) fn of_parameters(parameters: &ffi::AVCodecParameters) -> ColorTags {
    // SAFETY: the parameters are initialised.
    unsafe {
        of_fields([
            (&raw const parameters.color_primaries).cast(),
            (&raw const parameters.color_trc).cast(),
            (&raw const parameters.color_space).cast(),
            (&raw const parameters.color_range).cast(),
            (&raw const parameters.chroma_location).cast(),
        ])
    }
}

/// A file can put any number into these C enums, so they are read as integers.
///
/// # Safety
/// Each pointer must be to an initialised enum.
unsafe fn of_fields(fields: [*const c_int; 5]) -> ColorTags {
    // SAFETY: the caller guarantees that each pointer is to an initialised enum.
    let [primaries, transfer, matrix, range, siting] = fields.map(|field| unsafe { field.read() } as u32);
    CodePoints {
        description: Some([primaries, transfer, matrix]),
        is_full_range: matches!(range, 1 | 2).then_some(range == 2),
        chroma_location: siting.checked_sub(1),
    }
    .tags()
}

/// Parses the bytes of an `AVMasteringDisplayMetadata` and an `AVContentLightMetadata`, which have no bindings.
pub(super) fn light(mastering: Option<&[u8]>, content: Option<&[u8]>) -> Light {
    let mut light = Light::default();
    // The fields are eight chromaticity fractions, the minimum and maximum luminance, and a flag for each group.
    if let Some(fields) = read_struct::<[i32; 22]>(mastering).filter(|fields| fields[21] != 0) {
        let fraction = |at: usize| fields[at] as f32 / fields[at + 1] as f32;
        light.set_mastering(fraction(16), fraction(18));
    }
    light.set_content_peak(read_struct::<u32>(content).unwrap_or(0));
    light
}
