//! FFmpeg's colour tags, which are H.273's code points, in our terms.

use std::ffi::c_int;

use ffmpeg_next::ffi;

use crate::color::{ColorTags, Light, Matrix, Origin, Primaries, Range, Siting, Transfer};

pub(super) fn of_frame(frame: &ffi::AVFrame) -> ColorTags {
    // SAFETY: these C enums are integers. A stream can put any number in them, so they are not read as enums.
    let [matrix, range, siting, transfer, primaries] = unsafe {
        [
            (&raw const frame.colorspace).cast::<c_int>().read(),
            (&raw const frame.color_range).cast::<c_int>().read(),
            (&raw const frame.chroma_location).cast::<c_int>().read(),
            (&raw const frame.color_trc).cast::<c_int>().read(),
            (&raw const frame.color_primaries).cast::<c_int>().read(),
        ]
    };
    let matrix = matrix_of(matrix);
    ColorTags {
        matrix: matrix.unwrap_or(None).map(|matrix| Origin::Stream.says(matrix)),
        unsupported_matrix: matrix.err(),
        range: counted_from_one(range, &[Range::Limited, Range::Full]).map(|range| Origin::Stream.says(range)),
        siting: siting_of(siting).map(|siting| Origin::Stream.says(siting)),
        transfer: transfer_of(transfer).map(|transfer| Origin::Stream.says(transfer)),
        primaries: primaries_of(primaries).map(|primaries| Origin::Stream.says(primaries)),
        light: Light::default(),
    }
}

fn counted_from_one<T: Copy>(code: c_int, values: &[T]) -> Option<T> {
    values.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

fn siting_of(code: c_int) -> Option<Siting> {
    use Siting::*;
    counted_from_one(code, &[Left, Center, TopLeft, Top, BottomLeft, Bottom])
}

/// The error is the name of a matrix that we do not have.
fn matrix_of(code: c_int) -> Result<Option<Matrix>, &'static str> {
    Ok(Some(match code {
        0 => Matrix::Rgb,
        1 => Matrix::Bt709,
        4 => Matrix::Fcc,
        5 | 6 => Matrix::Bt601,
        7 => Matrix::Smpte240m,
        8 => Matrix::Ycgco,
        9 => Matrix::Bt2020,
        10 => return Err("BT.2020 constant luminance"),
        11 => return Err("SMPTE ST 2085"),
        12 => return Err("chromaticity-derived non-constant luminance"),
        13 => return Err("chromaticity-derived constant luminance"),
        14 => return Err("ICtCp"),
        15 => return Err("IPT-C2"),
        16 => return Err("YCgCo-Re"),
        17 => return Err("YCgCo-Ro"),
        _ => return Ok(None),
    }))
}

fn transfer_of(code: c_int) -> Option<Transfer> {
    Some(match code {
        1 | 6 | 7 | 11 | 12 | 14 | 15 => Transfer::Bt709,
        4 => Transfer::Gamma22,
        5 => Transfer::Gamma28,
        8 => Transfer::Linear,
        13 => Transfer::Srgb,
        16 => Transfer::Pq,
        18 => Transfer::Hlg,
        _ => return None,
    })
}

fn primaries_of(code: c_int) -> Option<Primaries> {
    Some(match code {
        1 => Primaries::Bt709,
        4 => Primaries::Bt470m,
        5 => Primaries::Bt470bg,
        6 | 7 => Primaries::Smpte170m,
        9 => Primaries::Bt2020,
        11 => Primaries::DciP3,
        12 => Primaries::P3,
        _ => return None,
    })
}

/// From the bytes of an `AVMasteringDisplayMetadata` and an `AVContentLightMetadata`, which have no bindings.
pub(super) fn light(mastering: Option<&[u8]>, content: Option<&[u8]>) -> Light {
    // Eight fractions of chromaticity, the least and the greatest luminance, and a flag for each of the two groups.
    let luminance = side_data::<[i32; 22]>(mastering).filter(|fields| fields[21] != 0);
    let fraction = |at: usize| luminance.map(|fields| fields[at] as f32 / fields[at + 1] as f32);
    Light {
        mastering_black: fraction(16).filter(|nits| nits.is_finite() && *nits >= 0.0),
        mastering_peak: fraction(18).filter(|nits| nits.is_finite() && *nits > 0.0),
        content_peak: side_data::<u32>(content).filter(|&nits| nits > 0).map(|nits| nits as f32),
    }
}

/// The struct that side data starts with.
pub(super) fn side_data<T: bytemuck::Pod>(bytes: Option<&[u8]>) -> Option<T> {
    Some(bytemuck::pod_read_unaligned(bytes?.get(..size_of::<T>())?))
}
