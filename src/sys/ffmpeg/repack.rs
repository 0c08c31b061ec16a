//! Converts a decoded picture to a format that [`PixelFormat`] supports.

use std::ffi::{CString, c_int};

use ffmpeg_next::ffi::{self, AVPixelFormat};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ffmpeg_next::software::scaling;

use crate::media::format::{PixelFormat, RED_GREEN_BLUE};

/// Returns `None` if FFmpeg cannot convert the format either.
pub(super) fn to_known_format(picture: &Video) -> Option<Video> {
    // SAFETY: the descriptors are a static table.
    let descriptor = unsafe { ffi::av_pix_fmt_desc_get(picture.format().into()).as_ref() }?;
    let has = |flag: c_int| descriptor.flags & flag as u64 != 0;
    let is_short_rgb =
        has(ffi::AV_PIX_FMT_FLAG_RGB) && !has(ffi::AV_PIX_FMT_FLAG_BAYER) && descriptor.comp[0].depth < 8;
    // swscale widens samples by shifting, so that 5-bit white becomes 248, and converts palettes through YUV.
    if has(ffi::AV_PIX_FMT_FLAG_PAL) {
        return Some(look_up_palette(picture));
    } else if is_short_rgb {
        return Some(widen_rgb(picture, *descriptor));
    }
    let (from, width, height) = (picture.format(), picture.width(), picture.height());
    let flags = scaling::Flags::POINT | scaling::Flags::ACCURATE_RND | scaling::Flags::FULL_CHR_H_INT;
    let to = nearest_known_format(from.into()).into();
    let mut repacked = Video::empty();
    scaling::Context::get(from, width, height, to, width, height, flags).ok()?.run(picture, &mut repacked).ok()?;
    Some(repacked)
}

fn look_up_palette(picture: &Video) -> Video {
    // SAFETY: the second plane of a paletted picture holds 256 words of ARGB.
    let (palette, descriptor) = unsafe {
        let palette = (*picture.as_ptr()).data[1].cast::<[u32; 256]>().read_unaligned();
        (palette, *ffi::av_pix_fmt_desc_get(AVPixelFormat::AV_PIX_FMT_PAL8))
    };
    let tables = [16, 8, 0].map(|shift| palette.iter().map(|entry| (entry >> shift) as u8).collect());
    map_to_gbrp(picture, &descriptor, [0; 3], &tables)
}

/// Scales each sample to 8 bits so that the largest code becomes 255.
fn widen_rgb(picture: &Video, mut descriptor: ffi::AVPixFmtDescriptor) -> Video {
    if picture.format() == Pixel::RGB8 {
        // FFmpeg 5.1 describes this format as 2:3:3, but stores it as 3:3:2 like later versions.
        for (component, (shift, depth)) in descriptor.comp.iter_mut().zip([(5, 3), (2, 3), (0, 2)]) {
            (component.shift, component.depth) = (shift, depth);
        }
    }
    let tables = [0, 1, 2].map(|component| {
        let white = (1u32 << descriptor.comp[component].depth) - 1;
        (0..=white).map(|sample| ((sample * 255 + white / 2) / white) as u8).collect()
    });
    map_to_gbrp(picture, &descriptor, [0, 1, 2], &tables)
}

/// Produces each of R, G and B by passing one of the picture's `components` through a look-up table.
fn map_to_gbrp(
    picture: &Video,
    descriptor: &ffi::AVPixFmtDescriptor,
    components: [c_int; 3],
    tables: &[Vec<u8>; 3],
) -> Video {
    let mut mapped = Video::new(Pixel::GBRP, picture.width(), picture.height());
    let mut samples = vec![0u16; picture.width() as usize];
    for ((plane, component), table) in RED_GREEN_BLUE.into_iter().zip(components).zip(tables) {
        let pitch = mapped.stride(plane);
        for (y, row) in mapped.data_mut(plane).chunks_mut(pitch).enumerate() {
            // SAFETY: the descriptor is the picture's, `y` is one of its rows, and `samples` is as long as a row.
            unsafe {
                let raw = &*picture.as_ptr();
                let (mut planes, pitches) = (raw.data.map(<*mut u8>::cast_const), raw.linesize.as_ptr());
                let (to, y) = (samples.as_mut_ptr(), y as c_int);
                ffi::av_read_image_line(to, planes.as_mut_ptr(), pitches, descriptor, 0, y, component, raw.width, 0);
            }
            for (byte, &sample) in row.iter_mut().zip(&samples) {
                *byte = table[usize::from(sample)];
            }
        }
    }
    mapped
}

/// Returns the supported format to which `from` converts with the least loss.
fn nearest_known_format(from: AVPixelFormat) -> AVPixelFormat {
    let none = AVPixelFormat::AV_PIX_FMT_NONE;
    // SAFETY: look-ups in static tables, with terminated names and a list that ends with NONE.
    unsafe {
        let known = PixelFormat::all()
            .filter(|format| format.is_plain())
            .filter_map(|format| Some(ffi::av_get_pix_fmt(CString::new(format.name()).ok()?.as_ptr())))
            .filter(|&format| format != none && ffi::sws_isSupportedOutput(format) != 0);
        let list: Vec<_> = known.chain([none]).collect();
        ffi::avcodec_find_best_pix_fmt_of_list(list.as_ptr(), from, 0, std::ptr::null_mut())
    }
}
