//! Tests the format table and `repack` against FFmpeg and the formats' own definitions.
#![allow(unsafe_code)]

use std::ffi::CString;

use ffmpeg_next::ffi;

use super::*;
use crate::media::format::Packing;

/// Reads every sample of each component with libavutil, if it knows the format.
fn read_by_libavutil(name: &str, layout: &Layout, bytes: &[u8]) -> Option<Vec<Vec<u16>>> {
    let name = CString::new(name).unwrap();
    let size = layout.size();
    let (width, height) = (size.width() as i32, size.height() as i32);
    // SAFETY: FFmpeg lays the planes out itself, and they are read only once their total is known to be `bytes`.
    unsafe {
        let format = ffi::av_get_pix_fmt(name.as_ptr());
        let described = ffi::av_pix_fmt_desc_get(format).as_ref()?;
        let (mut planes, mut pitches) = ([std::ptr::null_mut(); 4], [0; 4]);
        let total = ffi::av_image_fill_arrays(
            planes.as_mut_ptr(),
            pitches.as_mut_ptr(),
            bytes.as_ptr(),
            format,
            width,
            height,
            1,
        );
        assert_eq!(total as usize, bytes.len(), "{name:?}");
        let order = match described.nb_components {
            1 => &[0][..],
            _ if described.flags & ffi::AV_PIX_FMT_FLAG_RGB as u64 != 0 => &[1, 2, 0],
            _ => &[0, 1, 2],
        };
        let read = |&component: &i32| {
            let index = order.iter().position(|&other| other == component).unwrap();
            assert_eq!(
                described.comp[component as usize].depth as u32,
                layout.format().max_stored(index).count_ones(),
                "{name:?}"
            );
            let shift = if component == 0 { [0; 2] } else { [described.log2_chroma_w, described.log2_chroma_h] };
            let count = size.subsampled(shift);
            let mut samples = vec![0u16; count.pixels()];
            for (y, row) in samples.chunks_mut(count.width() as usize).enumerate() {
                let (to, from, length) = (row.as_mut_ptr(), planes.as_mut_ptr().cast(), row.len() as i32);
                ffi::av_read_image_line(to, from, pitches.as_ptr(), described, 0, y as i32, component, length, 0);
            }
            samples
        };
        Some(order.iter().map(read).collect())
    }
}

#[test]
fn every_row_that_ffmpeg_knows_reads_as_it_does_there() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut known = 0;
    for format in PixelFormat::all()
        .filter(|format| format.packing != Packing::Mipi && format.model != Model::Bayer && !format.is_float())
    {
        let layout = Layout::tight(format, "37x7".parse().unwrap());
        // libavutil may load a whole word for the last byte.
        let mut spare = vec![0; layout.frame_bytes() + 4];
        random.fill(&mut spare);
        let bytes = &spare[..layout.frame_bytes()];
        let Some(theirs) = read_by_libavutil(format.name(), &layout, bytes) else { continue };
        assert_eq!(theirs.len(), format.component_count(), "{format}");
        for (index, theirs) in theirs.iter().enumerate() {
            let mut ours = vec![0; theirs.len()];
            for (y, row) in ours.chunks_mut(format.component_size(index, layout.size()).width() as usize).enumerate() {
                let stored = &bytes[layout.row(format.plane_of(index), y)];
                match format.is_plain() {
                    true => samples::unpack(format, stored, index, row),
                    false => (0..).zip(row).for_each(|(x, sample)| *sample = format.value(stored, index, x) as u16),
                }
            }
            assert_eq!(&ours, theirs, "component {index} of {format}");
        }
        known += 1;
    }
    assert!(known > 120, "FFmpeg knew only {known} formats");
}

#[test]
fn repacking_gives_ffmpegs_bytes() {
    for (from, to, size) in [
        ("nv12", "yuv420p", "70x10"),
        ("nv21", "yuv420p", "70x10"),
        ("yuv420p", "nv12", "70x10"),
        ("p010le", "yuv420p10le", "71x9"),
        ("p016le", "yuv420p16le", "71x9"),
        ("p210le", "yuv422p10le", "70x9"),
        ("y210le", "yuv422p10le", "70x9"),
        ("yuv422p", "uyvy422", "70x9"),
        ("yuyv422", "yuv422p", "70x9"),
        ("nv42", "yuv444p", "71x9"),
        ("yuv444p12be", "yuv444p12le", "71x9"),
        ("yuv420p", "yuva420p", "71x9"),
        ("bgra", "gbrp", "71x9"),
    ] {
        let frame = noise(from, size);
        let ours = repack(frame.host().unwrap(), to.parse().unwrap()).unwrap();
        assert!(ours == through_ffmpeg(&frame, &format!("-pix_fmt {to}")), "{from} to {to}");
    }
}

#[test]
fn v210_is_what_ffmpegs_encoder_writes() {
    // The encoder clips to 4..=1019.
    let frame = picture("yuv422p10le", "200x3", |index, x, y| (4 + (index * 331 + x * 17 + y * 101) % 1016) as u16);
    let ours = repack(frame.host().unwrap(), "v210".parse().unwrap()).unwrap();
    assert!(ours == through_ffmpeg(&frame, "-c:v v210"));
}

#[test]
fn fourccs_follow_their_definitions() {
    let y410: u32 = 0x045 | 0x123 << 10 | 0x3AB << 20 | 3 << 30;
    for (name, bytes, right) in [
        ("AYUV", &[3, 2, 1, 255][..], [1, 2, 3]),
        ("ayuv32", &[255, 1, 2, 3], [1, 2, 3]),
        ("Y410", &y410.to_le_bytes(), [0x123, 0x045, 0x3AB]),
        ("Y416", &[2, 0, 1, 0, 3, 0, 255, 255], [1, 2, 3]),
        ("Y210", &[0x40, 0, 0x80, 0, 0, 1, 0xC0, 0], [1, 2, 3]),
        ("YV12", &[1, 3, 2], [1, 2, 3]),
        ("NV61", &[1, 3, 2], [1, 2, 3]),
        ("VYUY", &[3, 1, 2, 9], [1, 2, 3]),
    ] {
        let layout = Layout::tight(name.parse().unwrap(), Size::new(1, 1).unwrap());
        let view = crate::frame::HostView::contiguous(&layout, bytes).unwrap();
        assert_eq!([0, 1, 2].map(|index| view.sample(index, 0, 0)), right, "{name}");
    }
}

/// The bytes are laid out as the V4L2 manual draws SRGGB10P, SRGGB12P and SRGGB14P.
#[test]
fn mipi_packing_follows_its_definition() {
    for (name, bytes, right) in [
        ("SRGGB10P", &[0x12, 0x34, 0x56, 0x78, 0b00_11_10_01][..], [0x049, 0x0d2, 0x15b, 0x1e0]),
        ("SRGGB12P", &[0x12, 0x34, 0xba, 0x56, 0x78, 0xdc], [0x12a, 0x34b, 0x56c, 0x78d]),
        ("SRGGB14P", &[1, 2, 3, 4, 0b1000_0001, 0b0011_1000, 0b1001_0001], [0x041, 0x0a2, 0x0d3, 0x124]),
    ] {
        let layout = Layout::tight(name.parse().unwrap(), Size::new(4, 1).unwrap());
        let view = crate::frame::HostView::contiguous(&layout, bytes).unwrap();
        assert_eq!([0, 1, 2, 3].map(|x| view.sample(0, x, 0)), right, "{name}");
        assert_eq!(repack(picture(name, "4x1", |_, x, _| right[x]).host().unwrap(), layout.format()).unwrap(), bytes);
    }
}

#[test]
fn repacking_never_changes_depth_or_subsampling() {
    let frame = picture("nv12", "3x1", |index, x, _| (index * 10 + x) as u16);
    let to = |format: &str| repack(frame.host().unwrap(), format.parse().unwrap()).ok();
    assert_eq!(to("yuv420p").unwrap(), [0, 1, 2, 10, 11, 20, 21]);
    assert_eq!(to("gray").unwrap(), [0, 1, 2]);
    assert_eq!((to("p010"), to("yuv422p")), (None, None));
}
