//! Checks the guess on the public files in the folder that `LUMAPLAY_CORPUS` names, against its `MANIFEST.tsv`.

use std::path::PathBuf;
use std::time::Instant;

use super::{describe, encode, layout_of};
use crate::source::raw::tests::{open, saved};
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

/// The guess gets these clips wrong in these formats, at the sizes that the seed gives and as FFmpeg 5.1 scales them.
const KNOWN_MISSES: [&str; 4] = [
    "resolution_change_500frames-vp9.ivf as 640x360 gray",
    "test-25fps-interlaced.h264 as 716x470 yuv440p",
    "test-25fps-interlaced.h264 as 710x422 rgba",
    "test.prores.mov as 664x584 yuv411p",
];

/// The manifest's size column gives this file's stored size. Its notes say that 270 of the 288 rows are visible.
const PADDED_FILE: (&str, &str) = ("puppets-480x270_20230825.nv12.yuv", "480x270 nv12 --padded-height 288");

/// What the manifest states about one video.
struct ManifestRow {
    name: String,
    is_raw: bool,
    format: String,
    /// The size and format, as [`layout_of`] prints them.
    layout: String,
    frames: usize,
}

/// Returns the rows that have a pixel format. The others are checksums, or video that FFmpeg 5.1 cannot decode.
fn manifest() -> Vec<ManifestRow> {
    let text = std::fs::read_to_string(corpus("MANIFEST.tsv")).unwrap();
    let mut lines = text.lines();
    let columns: Vec<_> = lines.next().unwrap().split('\t').collect();
    let mut rows = Vec::new();
    for line in lines {
        let cell = |column| line.split('\t').nth(columns.iter().position(|&name| name == column).unwrap()).unwrap();
        // A remark may follow the value, as in `yuv444p16le (MSB-aligned)` or `640x360@0 426x240@50`.
        let value = |column| cell(column).split([' ', '@']).next().unwrap();
        let (name, format) = (cell("file"), value("pix_fmt"));
        if format == "-" {
            continue;
        }
        // `yuvj420p` differs from `yuv420p` only in its range, which is not guessed.
        let stored = format!("{} {}", value("size"), format.replace("yuvj", "yuv"));
        rows.push(ManifestRow {
            name: name.into(),
            is_raw: value("codec") == "raw",
            format: format.into(),
            layout: if name == PADDED_FILE.0 { PADDED_FILE.1.into() } else { stored },
            frames: value("frames_counted").parse().unwrap(),
        });
    }
    rows
}

#[track_caller]
fn assert_guessed(file: &RawFile, row: &ManifestRow, frames: usize) {
    let found = file.description();
    assert_eq!(layout_of(found), row.layout, "{}", row.name);
    assert_eq!(file.frame_count(), frames, "{}", row.name);
    assert!(!found.is_ambiguous, "{}", row.name);
}

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LUMAPLAY_CORPUS").expect("LUMAPLAY_CORPUS names the folder")).join(name)
}

fn footage(name: &str, size: (u32, u32), format: &str, frames: u32) -> Vec<u8> {
    encode(&["-i", corpus(name).to_str().unwrap()], &format!("scale={}:{}", size.0, size.1), format, frames)
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_raw_files_open_with_no_options_and_with_no_name() {
    let rows: Vec<_> = manifest().into_iter().filter(|row| row.is_raw).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let path = corpus(&row.name);
        let named = RawFile::open(&path, &RawOptions::default()).unwrap();
        assert_guessed(&named, &row, row.frames);
        let nameless = open("frame.raw", &std::fs::read(path).unwrap(), &RawOptions::default()).unwrap();
        assert_guessed(&nameless, &row, row.frames);
    }
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_videos_decoded_to_raw_are_guessed_as_the_manifest_states() {
    let rows: Vec<_> = manifest().into_iter().filter(|row| !row.is_raw).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let path = corpus(&row.name);
        let frames = row.frames.min(3);
        // The manifest describes the first video stream, before any rotation.
        let input = ["-noautorotate", "-i", path.to_str().unwrap(), "-map", "0:v:0"];
        let bytes = encode(&input, "null", &row.format, frames as u32);
        assert_guessed(&open("frame.raw", &bytes, &RawOptions::default()).unwrap(), &row, frames);
    }
}

/// This test prints the figures in docs/raw-files.md.
#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_footage_is_guessed_from_content_alone() {
    let mut random = fastrand::Rng::with_seed(7);
    // The counts are indexed by whether the guess was right, and then by whether it was called ambiguous.
    let mut counts = [[0; 2]; 2];
    let mut misses = Vec::new();
    for (name, format) in FOOTAGE.into_iter().flat_map(|name| FORMATS.map(|format| (name, format))) {
        let width = 2 * random.u32(60..400);
        let unusual = (width, 2 * random.u32(width * 10 / 44..width * 10 / 14));
        let usual = random.choice([(176, 144), (352, 288), (640, 360), (720, 576), (1280, 720)]).unwrap();
        let size = if random.bool() { usual } else { unusual };
        let found = describe("frame.raw", &footage(name, size, format, random.choice([1, 1, 2, 3]).unwrap()));
        let expected = format!("{}x{} {format}", size.0, size.1);
        // Some versions of FFmpeg fill the low bits of P010, which makes it P016.
        let is_right = layout_of(&found).replace("p016", "p010").replace("p216", "p210") == expected;
        if !is_right {
            println!("{name} as {expected}: {}, ambiguous: {}", layout_of(&found), found.is_ambiguous);
            misses.push(format!("{name} as {expected}"));
        }
        counts[usize::from(is_right)][usize::from(found.is_ambiguous)] += 1;
    }
    let [[wrong, wrong_with_doubt], [right, right_with_doubt]] = counts;
    println!("right: {right}, with doubt: {right_with_doubt}; wrong: {wrong}, with doubt: {wrong_with_doubt}");
    assert_eq!(misses, KNOWN_MISSES);
    assert_eq!(wrong, 0, "every wrong guess must be called ambiguous");
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_large_frames_are_guessed() {
    for (size, format) in [((1920, 1080), "nv12"), ((3840, 2160), "yuv420p10le"), ((7680, 4320), "yuv420p10le")] {
        let (_folder, path) = saved("frame.raw", &footage("kodim23_yuv420_8bpc.y4m", size, format, 1));
        let start = Instant::now();
        let found = layout_of(RawFile::open(&path, &RawOptions::default()).unwrap().description());
        println!("{found} in {:?}", start.elapsed());
        assert_eq!(found, format!("{}x{} {format}", size.0, size.1));
    }
}
