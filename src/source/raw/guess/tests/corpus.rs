//! Guesses on real files and real footage.

use std::path::PathBuf;
use std::time::Instant;

use super::{describe, encode, reading};
use crate::source::raw::tests::saved;
use crate::source::raw::{RawFile, RawOptions};

const FOOTAGE: [&str; 14] = [
    "BA_MW_D.264",
    "bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4",
    "bear.h265",
    "cars_320x240.mjpeg",
    "kodim23_yuv420_8bpc.y4m",
    "nasa_13013.mp4",
    "resolution_change_500frames-vp9.ivf",
    "roadtrip-vp92-10bit.webm",
    "sample_h262_mpeg_audio.ps",
    "test-25fps-interlaced.h264",
    "test.mpg",
    "test.prores.mov",
    "test_hevc10.mkv",
    "test_stream.mpeg2",
];

#[rustfmt::skip]
const FORMATS: [&str; 24] = [
    "yuv420p", "yuv422p", "yuv444p", "yuv440p", "yuv411p", "yuv410p", "nv12", "nv24", "yuyv422", "uyvy422", "gray",
    "rgb24", "rgba", "yuv420p10le", "yuv420p10be", "yuv422p10le", "yuv444p10le", "yuv420p12le", "yuv444p16le",
    "p010le", "p210le", "gray16le", "rgb48le", "v210",
];

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LUMAPLAY_CORPUS").expect("LUMAPLAY_CORPUS names the folder")).join(name)
}

fn footage(name: &str, size: (u32, u32), format: &str, frames: u32) -> Vec<u8> {
    encode(&["-i", corpus(name).to_str().unwrap()], &format!("scale={}:{}", size.0, size.1), format, frames)
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_raw_files_open_with_no_options_and_with_no_name() {
    for (name, expected, frames) in [
        ("640x360_PixelFormat.P10_PixelFormat.YUV444_10bit.raw", "640x360 yuv444p16le", 1),
        ("CiscoVT2people_320x192_12fps.yuv", "320x192 yuv420p", 9),
        ("Static_152_100.yuv", "152x100 yuv420p", 10),
        ("frame0.yuv", "352x288 yuv420p", 1),
        ("puppets-480x270_20230825.nv12.yuv", "480x270 nv12 --padded-height 288", 1),
    ] {
        let file = RawFile::open(&corpus(name), &RawOptions::default()).unwrap();
        let found = file.description();
        assert_eq!((reading(found), file.frame_count(), found.is_ambiguous), (expected.into(), frames, false));
        assert_eq!(reading(&describe("frame.raw", &std::fs::read(corpus(name)).unwrap())), expected);
    }
}

/// The measurement in docs/raw-files.md.
#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_footage_is_guessed_from_content_alone() {
    let mut random = fastrand::Rng::with_seed(7);
    // By whether the guess was right, then by whether it was called ambiguous.
    let mut counts = [[0; 2]; 2];
    for (name, format) in FOOTAGE.into_iter().flat_map(|name| FORMATS.map(|format| (name, format))) {
        let width = 2 * random.u32(60..400);
        let unusual = (width, 2 * random.u32(width * 10 / 44..width * 10 / 14));
        let usual = random.choice([(176, 144), (352, 288), (640, 360), (720, 576), (1280, 720)]).unwrap();
        let size = if random.bool() { usual } else { unusual };
        let found = describe("frame.raw", &footage(name, size, format, random.choice([1, 1, 2, 3]).unwrap()));
        let expected = format!("{}x{} {format}", size.0, size.1);
        // Some versions of FFmpeg fill the low bits of P010, which makes it P016.
        let is_right = reading(&found).replace("p016", "p010").replace("p216", "p210") == expected;
        if !is_right {
            println!("{name} as {expected}: {}, ambiguous: {}", reading(&found), found.is_ambiguous);
        }
        counts[usize::from(is_right)][usize::from(found.is_ambiguous)] += 1;
    }
    let [[wrong, wrong_with_doubt], [right, right_with_doubt]] = counts;
    println!("right: {right}, with doubt: {right_with_doubt}; wrong: {wrong}, with doubt: {wrong_with_doubt}");
    assert!((wrong + wrong_with_doubt) * 20 < FOOTAGE.len() * FORMATS.len());
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_large_frames_are_guessed() {
    for (size, format) in [((1920, 1080), "nv12"), ((3840, 2160), "yuv420p10le"), ((7680, 4320), "yuv420p10le")] {
        let (_folder, path) = saved("frame.raw", &footage("kodim23_yuv420_8bpc.y4m", size, format, 1));
        let start = Instant::now();
        let found = reading(RawFile::open(&path, &RawOptions::default()).unwrap().description());
        println!("{found} in {:?}", start.elapsed());
        assert_eq!(found, format!("{}x{} {format}", size.0, size.1));
    }
}
