use std::io::Cursor;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use super::*;
use crate::base::Result;
use crate::frame::{HostView, Scan};
use crate::media::color::{Origin, Range, Siting};

/// Makes proptest try the same cases on every run. `PROPTEST_CASES` asks for more, which turns the test into a fuzzer.
pub(crate) fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|count| count.parse().ok()).unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Saves the file two folders deep, so that the temporary folder's random name is not parsed for hints.
pub(super) fn saved(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a/b").join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}

pub(super) fn open(name: &str, bytes: &[u8], options: &RawOptions) -> Result<RawFile> {
    RawFile::open(&saved(name, bytes).1, options)
}

pub(super) fn given(size: &str, format: &str) -> RawOptions {
    RawOptions { size: size.parse().ok(), format: format.parse().ok(), ..RawOptions::default() }
}

/// Builds a stream of 16x16 frames, each filled with its own number. `frame_tags` follow each `FRAME`.
fn y4m(header_tags: &str, frame_bytes: usize, frame_tags: &[&str]) -> Vec<u8> {
    let mut bytes = format!("YUV4MPEG2 W16 H16 F25:1{header_tags}\n").into_bytes();
    for (number, tags) in frame_tags.iter().enumerate() {
        bytes.extend(format!("FRAME{tags}\n").bytes().chain(vec![number as u8; frame_bytes]));
    }
    bytes
}

fn frames_of_file(file: &RawFile) -> Result<Vec<Vec<u8>>> {
    let mut frame = vec![0; file.description().layout.frame_bytes()];
    (0..file.frame_count()).map(|number| file.read_frame(number, &mut frame).map(|()| frame.clone())).collect()
}

fn frames_of_pipe(bytes: &[u8], options: &RawOptions) -> Result<Vec<Vec<u8>>> {
    let mut pipe = RawPipe::open(Box::new(Cursor::new(bytes.to_vec())), Path::new("-"), options)?;
    let mut frames = Vec::new();
    let mut frame = vec![0; pipe.description().layout.frame_bytes()];
    while pipe.read_next(&mut frame)? {
        frames.push(frame.clone());
    }
    Ok(frames)
}

fn numbered(count: usize, frame_bytes: usize) -> Vec<Vec<u8>> {
    (0..count).map(|number| vec![number as u8; frame_bytes]).collect()
}

fn failure<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

#[test]
fn every_valid_y4m_header_opens() {
    for (tags, frame_bytes, format) in [
        ("", 384, "yuv420p"),
        (" Ip A128:117 C420jpeg XYSCSS=420JPEG XCOLORRANGE=LIMITED XLENGTH=3", 384, "yuv420p"),
        (" I? A0:0  C420", 384, "yuv420p"),
        (" C411", 384, "yuv411p"),
        (" C422", 512, "yuv422p"),
        (" XYSCSS=444", 768, "yuv444p"),
        (" C444alpha", 1024, "yuva444p"),
        (" C420p12", 768, "yuv420p12le"),
        (" Cmono", 256, "gray"),
        (" Cmono16", 512, "gray16le"),
    ] {
        let bytes = y4m(tags, frame_bytes, &[""; 3]);
        let file = open("clip", &bytes, &RawOptions::default()).unwrap();
        assert_eq!(file.description().layout.format().name(), format);
        assert_eq!(frames_of_file(&file).unwrap(), numbered(3, frame_bytes), "{tags}");
        assert_eq!(frames_of_pipe(&bytes, &RawOptions::default()).unwrap(), numbered(3, frame_bytes), "{tags}");
        assert!(file.description().warnings.is_empty());
    }
}

#[test]
fn y4m_tags_are_kept() {
    let bytes = y4m(" F30000:1001 Ib A16:15 C420paldv XCOLORRANGE=FULL", 384, &[""]);
    let file = open("clip_64x64_50fps_limited.y4m", &bytes, &RawOptions::default()).unwrap();
    let RawDescription { info, rate, .. } = file.description();
    assert_eq!(*rate, Origin::Stream.says("29.97".parse().unwrap()));
    assert_eq!((info.scan, info.aspect.to_string()), (Scan::BottomFieldFirst, "16/15".into()));
    assert_eq!(info.tags.range, Some(Origin::Stream.says(Range::Full)));
    assert_eq!(info.tags.siting, Some(Origin::Stream.says(Siting::TopLeft)));
}

#[test]
fn options_reinterpret_y4m_only_within_its_frame_length() {
    let bytes = y4m("", 384, &[""]);
    let swapped = open("a.y4m", &bytes, &given("", "yv12")).unwrap();
    assert_eq!(swapped.description().layout.format().name(), "yv12");
    let resized = open("a.y4m", &bytes, &given("cif", "")).unwrap();
    assert_eq!(resized.description().warnings, ["the Y4M header says 16x16 yuv420p, so --size 352x288 is ignored"]);
}

#[test]
fn frame_lines_of_other_lengths_may_hide_between_the_spot_checks() {
    let mut tags = vec![" Xab"; 200];
    tags[1] = " Xabcdefg";
    tags[3] = "";
    tags[4] = " Xa";
    let file = open("a.y4m", &y4m("", 384, &tags), &RawOptions::default()).unwrap();
    assert_eq!(frames_of_file(&file).unwrap(), numbered(200, 384));
}

#[test]
fn bad_y4m_names_its_fault() {
    for (bytes, cause) in [
        (&b"YUV4MPEG2 W16 H16"[..], "no end"),
        (b"YUV4MPEG2 W16\nFRAME\n", "height"),
        (b"YUV4MPEG2 W99999 H16\nFRAME\n", "limits"),
        (b"YUV4MPEG2 W16 H16 C\x1b[2J\nFRAME\n", "'\\u{1b}[2j' is unknown"),
        (b"YUV4MPEG2 W16 H16\n", "384 bytes, but there are only 0"),
        (b"YUV4MPEG2 W16 H16\nFRAME\nabc", "384 bytes, but there are only 3"),
        (b"YUV4MPEG2 W1 H1\nabcdefgh", "no FRAME line"),
    ] {
        let messages = [failure(open("a", bytes, &given("", ""))), failure(frames_of_pipe(bytes, &given("", "")))];
        assert!(messages.iter().all(|message| message.contains(cause)), "{messages:?}");
    }
}

#[test]
fn a_partial_frame_is_a_warning_and_no_whole_one_an_error() {
    let options = given("16x16", "nv12");
    let bytes = numbered(3, 384).concat();
    let file = open("a.yuv", &bytes[..1000], &options).unwrap();
    assert_eq!(frames_of_file(&file).unwrap(), numbered(2, 384));
    assert!(file.description().warnings[0].contains("232 bytes"));
    assert_eq!(frames_of_pipe(&bytes[..1000], &options).unwrap(), numbered(2, 384));
    for message in [failure(open("a.yuv", &bytes[..100], &options)), failure(frames_of_pipe(&bytes[..100], &options))] {
        assert!(message.contains("384 bytes") && message.contains("only 100"), "{message}");
    }
}

#[test]
fn padding_and_a_header_are_skipped() {
    let options = RawOptions { strides: vec![32], padded_height: Some(20), offset: Some(7), ..given("16x16", "i420") };
    let bytes = [vec![9; 7], numbered(2, 960).concat()].concat();
    let file = open("a_cif_nv12.yuv", &bytes, &options).unwrap();
    // What follows the last sample is not read, so the last frame need not have it.
    let frames: Vec<_> = numbered(2, 920).into_iter().map(|frame| [frame, vec![0; 40]].concat()).collect();
    assert_eq!(frames_of_file(&file).unwrap(), frames);
    assert_eq!(frames_of_pipe(&bytes, &options).unwrap(), frames);
    assert_eq!(frames_of_pipe(&bytes[..bytes.len() - 40], &options).unwrap(), frames);
    let flags = "--size 16x16 --format yuv420p --stride 32 --padded-height 20 --offset 7";
    assert_eq!(file.description().options.to_string(), flags);
    assert!(failure(open("a.yuv", &bytes, &RawOptions { offset: Some(u64::MAX), ..options })).contains("only 0"));
}

#[test]
fn a_file_that_shrinks_says_so() {
    for bytes in [numbered(3, 384).concat(), y4m("", 384, &[""; 3])] {
        let (_folder, path) = saved("a.yuv", &bytes);
        let file = RawFile::open(&path, &given("16x16", "i420")).unwrap();
        std::fs::write(&path, &bytes[..500]).unwrap();
        assert!(file.read_frame(0, &mut [0; 384]).is_ok());
        assert!((1..3).all(|number| failure(file.read_frame(number, &mut [0; 384])).contains("shrunk")));
    }
}

#[test]
fn files_are_claimed_by_magic_extension_or_option() {
    let none = RawOptions::default();
    let (_folder, magic) = saved("clip.mp4", &y4m("", 384, &[""]));
    assert!(is_certainly_raw(&magic, &none) && is_certainly_raw(Path::new("a.mp4"), &given("cif", "")));
    for name in ["a.YUV", "a.raw", "a.NV21", "a.rgb", "a.p010"] {
        assert!(claims(Path::new(name), &none) && !is_certainly_raw(Path::new(name), &none), "{name}");
    }
    for name in ["dump", "a.bin", "a.0001", "a.640x480", "clip_29.97fps_cif"] {
        assert!(!claims(Path::new(name), &none) && might_be_raw(Path::new(name)), "{name}");
    }
    for name in ["a_640x480.mp4", "a_cif.txt", "a.264"] {
        assert!(!claims(Path::new(name), &none) && !might_be_raw(Path::new(name)), "{name}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn frame_lines_may_have_any_length(tags in prop::collection::vec("( [A-Za-z]{0,9})?", 1..50), cut in 0..384usize) {
        let bytes = y4m("", 384, &tags.iter().map(String::as_str).chain([""]).collect::<Vec<_>>());
        let bytes = &bytes[..bytes.len() - 1 - cut];
        let file = open("a.y4m", bytes, &RawOptions::default()).unwrap();
        prop_assert_eq!(frames_of_file(&file).unwrap(), numbered(tags.len(), 384));
        prop_assert_eq!(frames_of_pipe(bytes, &RawOptions::default()).unwrap(), numbered(tags.len(), 384));
    }

    #[test]
    fn no_npy_panics(
        word in "[<>|=]?[uif][1248]|[uf][124]|\\PC{0,3}",
        order in "True|False",
        shape in prop::collection::vec(prop_oneof![4 => 0..9u64, 1 => any::<u64>()], 0..6),
        format in "|nv12|bgr24|gray16|rgbpf32le",
        damage in prop::option::weighted(0.3, any::<(prop::sample::Index, u8)>()),
    ) {
        let sides: String = shape.iter().map(|side| format!("{side}, ")).collect();
        let text = format!("{{'descr': '{word}', 'fortran_order': {order}, 'shape': ({sides}), }}\n");
        let mut bytes = [b"\x93NUMPY\x01\0", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat();
        if let Some((at, byte)) = damage {
            *at.get_mut(&mut bytes) = byte;
        }
        let word_bytes = word.chars().last().and_then(|digit| digit.to_digit(10)).unwrap_or(1);
        let array_bytes = shape.iter().fold(u64::from(word_bytes), |bytes, &side| bytes.saturating_mul(side));
        bytes.resize(bytes.len() + array_bytes.min(1 << 18) as usize, 1);
        if let Ok(file) = open("a.npy", &bytes, &given("", &format)) {
            prop_assert!(frames_of_file(&file).is_ok_and(|frames| !frames.is_empty()));
        }
        frames_of_pipe(&bytes, &given("", &format)).ok();
    }

    #[test]
    fn no_plane_offsets_read_outside_a_frame(
        format in "nv12|yuv420p|yv12|p010|gbrap|yuyv422",
        offsets in prop::collection::vec(prop_oneof![6 => 0..900usize, 1 => any::<usize>()], 0..5),
        stride in prop::option::of(prop_oneof![6 => 0..40usize, 1 => any::<usize>()]),
        frame_stride in prop::option::of(prop_oneof![6 => 0..2000u64, 1 => any::<u64>()]),
        length in 0..4000usize,
    ) {
        let options =
            RawOptions { plane_offsets: offsets, strides: Vec::from_iter(stride), frame_stride, ..given("10x6", &format) };
        let bytes: Vec<_> = (0..length).map(|at| at as u8).collect();
        frames_of_pipe(&bytes, &options).ok();
        if let Ok(file) = open("a", &bytes, &options) {
            let (frames, layout) = (frames_of_file(&file).unwrap(), file.description().layout);
            prop_assert!(frames.iter().all(|frame| HostView::contiguous(&layout, frame).is_ok()));
            // Only a file's length can show that each frame lacks its last byte.
            let piped = frames_of_pipe(&bytes, &file.description().options);
            prop_assert_eq!(frames, piped.unwrap());
        }
    }

    #[test]
    fn no_y4m_panics(
        header in r"( [WH][0-9]{1,2}| [WHFAIC][0-9:]{0,12}| C(420|mono|444)p?[0-9]{0,2}| ?\PC){0,8}",
        body in r"(FRAME|\n| |[a-z]{1,40}){0,30}",
    ) {
        let bytes = format!("YUV4MPEG2 W2 H2{header}\n{body}").into_bytes();
        if let Ok(file) = open("a", &bytes, &RawOptions::default()) {
            prop_assert!(frames_of_file(&file).is_ok_and(|frames| !frames.is_empty()));
        }
        frames_of_pipe(&bytes, &RawOptions::default()).ok();
    }
}
