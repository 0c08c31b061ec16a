//! FFmpeg writes every file here, so the right answer is the layout that it was asked for.

mod corpus;

use std::fs::File;

use proptest::prelude::*;

use crate::media::color::Origin;
use crate::source::raw::tests::{given, open, saved, seeded};
use crate::source::raw::{RawDescription, RawFile, RawOptions};
use crate::sys::programs::{ffmpeg, output_of};

/// Soft shapes in muted colours with added grain imitate a photograph.
const SCENE: &str = "color=gray:s=24x16,format=yuv444p,noise=c0s=100:c1s=30:c2s=30,scale=@,noise=c0s=6:c0f=t";
const DRAWING: &str = "testsrc2=s=@";

/// Returns raw frames from FFmpeg's `input` arguments, passed through `filter`.
fn encode(input: &[&str], filter: &str, format: &str, frames: u32) -> Vec<u8> {
    let format_flag = if format == "v210" { "-c:v" } else { "-pix_fmt" };
    let options = ["-vf", filter, "-frames:v", &frames.to_string(), format_flag, format, "-f", "rawvideo", "-"];
    output_of(ffmpeg().args(input).args(options)).stdout
}

/// `@` in `source` stands for the size.
fn clip(source: &str, size: &str, format: &str, frames: u32) -> Vec<u8> {
    let filter = format!("scale={}", size.replace('x', ":"));
    encode(&["-f", "lavfi", "-i", &source.replace('@', size)], &filter, format, frames)
}

fn describe(name: &str, bytes: &[u8]) -> RawDescription {
    open(name, bytes, &RawOptions::default()).unwrap().description().clone()
}

/// Returns the description's options without the words `--size` and `--format`.
fn layout_of(description: &RawDescription) -> String {
    description.options.to_string().replace("--size ", "").replace("--format ", "")
}

fn assert_found(source: &str, cases: &[(&str, &str, u32)]) {
    for &(size, format, frames) in cases {
        let found = describe("frame.raw", &clip(source, size, format, frames));
        assert_eq!(layout_of(&found), format!("{size} {format}"));
        assert_eq!((found.size_from, found.format_from), (Origin::Content, Origin::Content));
    }
}

/// Pads the rows of one NV12 or grey frame to `stride` bytes.
fn with_stride(bytes: &[u8], width: usize, stride: usize, fill: impl Fn(&[u8]) -> u8) -> Vec<u8> {
    bytes.chunks(width).flat_map(|row| [row, &vec![fill(row); stride - width]].concat()).collect()
}

#[test]
fn content_tells_size_and_subsampling() {
    let cases =
        [("352x288", "yuv420p", 1), ("201x113", "yuv420p", 3), ("150x270", "yuv422p", 2), ("250x140", "yuv444p", 1)];
    assert_found(SCENE, &cases);
    assert_found(SCENE, &[("240x136", "yuv411p", 1), ("240x136", "yuv410p", 2), ("250x140", "gray", 3)]);
}

#[test]
fn content_tells_how_components_are_interleaved() {
    let formats = ["nv12", "nv24", "yuyv422", "uyvy422", "rgb24", "rgba", "argb", "v210"];
    assert_found(SCENE, &formats.map(|format| ("240x134", format, 2)));
}

#[test]
fn content_tells_depth_alignment_and_byte_order() {
    let formats = ["yuv420p9le", "yuv420p10le", "yuv422p10be", "yuv420p12le", "yuv420p14le", "yuv444p16be", "rgb48le"];
    assert_found(SCENE, &formats.map(|format| ("190x108", format, 1)));
    assert_found(&format!("{SCENE},format=yuv420p10le"), &[("190x108", "p010le", 1)]);
}

#[test]
fn a_busy_drawing_is_recognised_too() {
    assert_found(
        DRAWING,
        &["yuv420p", "nv12", "yuv422p", "yuv420p10le", "p010le"].map(|format| ("320x180", format, 1)),
    );
}

#[test]
fn padding_is_found_with_and_without_a_name() {
    let tight = clip(SCENE, "200x120", "nv12", 1);
    for bytes in [with_stride(&tight, 200, 256, |_| 0), with_stride(&tight, 200, 256, |row| row[199])] {
        for name in ["frame.raw", "a_200x120.yuv"] {
            assert_eq!(layout_of(&describe(name, &bytes)), "200x120 nv12 --stride 256");
        }
    }
    let tall = [&tight[..24_000], &[0; 1600], &tight[24_000..], &[0; 800]].concat();
    for name in ["frame.raw", "a_200x120.yuv", "w200_h120_scanline128.nv12"] {
        assert_eq!(layout_of(&describe(name, &tall)), "200x120 nv12 --padded-height 128");
    }
}

#[test]
fn a_header_is_told_from_a_partial_frame() {
    let frames = clip(SCENE, "250x140", "yuv420p", 3);
    for name in ["frame.raw", "a_250x140.yuv"] {
        let with_header = describe(name, &[&[b'H'; 40], &frames[..]].concat());
        assert_eq!(layout_of(&with_header), "250x140 yuv420p --offset 40");
        for extra in [40, 12_345] {
            let cut = describe(name, &[&frames, &frames[..extra]].concat());
            assert_eq!(layout_of(&cut), "250x140 yuv420p");
            assert!(cut.warnings.last().unwrap().contains(&format!("{extra} bytes")));
        }
    }
}

#[test]
fn frames_of_stripes_are_not_taken_for_the_gaps_between_others() {
    let stripes = "color=s=16x2:r=25,format=yuv420p,geq=lum='16+219*mod(floor((N+33792)/pow(2,X)),2)':cb=128:cr=128";
    let frames = encode(&["-f", "lavfi", "-i", stripes], "scale=320:180:flags=neighbor", "nv12", 300);
    for frame_stride in [None, Some(86_400)] {
        let file = open("nv12_320x180.nv12", &frames, &RawOptions { frame_stride, ..RawOptions::default() }).unwrap();
        assert_eq!((layout_of(file.description()), &file.description().warnings), ("320x180 nv12".into(), &vec![]));
    }
}

#[test]
fn content_fills_in_what_the_name_leaves_out() {
    for (source, format) in [(SCENE, "yuv420p10le"), (SCENE, "nv12"), (DRAWING, "yuv420p10le"), (DRAWING, "yuv444p")] {
        let found = describe("a_320x180_30.yuv", &clip(source, "320x180", format, 2));
        assert_eq!(layout_of(&found), format!("320x180 {format}"));
        assert_eq!((found.size_from, found.format_from, found.is_ambiguous), (Origin::Name, Origin::Content, false));
        assert!(found.warnings.is_empty());
    }
}

#[test]
fn a_photograph_overrules_a_wrong_name_with_a_warning() {
    let bytes = clip(SCENE, "320x180", "yuv420p", 4);
    for name in ["180x320.yuv", "640x360.yuv", "1920x1080.yuv", "300x180.yuv", "320x180_10bit.yuv", "320x180.yuyv"] {
        let found = describe(name, &bytes);
        assert_eq!(layout_of(&found), "320x180 yuv420p", "{name}");
        assert!(found.warnings[0].starts_with("the name says"), "{name}");
    }
}

#[test]
fn a_shape_or_a_block_in_the_name_is_no_size() {
    let bytes = clip(DRAWING, "320x180", "yuv420p", 2);
    for name in ["a_16x9.yuv", "a_4x3_320x180.yuv", "dct8x8.yuv", "tmpq4x6z.yuv", "320x180/a_16x9.yuv", "2x2/a.yuv"] {
        assert_eq!(layout_of(&describe(name, &bytes)), "320x180 yuv420p", "{name}");
    }
    assert_eq!(layout_of(&describe("a_8x8.yuv", &clip(DRAWING, "8x8", "yuv420p", 30))), "8x8 yuv420p");
}

#[test]
fn flat_and_drawn_content_never_overrules_a_name_that_fits() {
    let flat = "color=s=@,format=yuv420p,lutyuv=y=235:u=128:v=128";
    let slanted = "color=s=@,format=yuv420p,geq='mod(X*7+Y*13+N,256)':'mod(X*3+Y,256)':'mod(X+5*Y,256)'";
    let chequered = "color=s=@,format=yuv420p,geq='16+219*mod(X+Y,2)':128:128";
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = (0..64 * 64 * 15).map(|_| random.u8(..)).collect();
    let drawn = [flat, slanted, chequered].map(|source| clip(source, "64x64", "yuv420p", 10));
    for bytes in drawn.into_iter().chain([noise, vec![0; 64 * 64 * 15]]) {
        for (name, format) in
            [("64x64.yuv", "yuv420p"), ("a_64_64.yuv", "yuv420p"), ("64x64.nv21", "nv21"), ("64x64.rgb24", "rgb24")]
        {
            let found = describe(name, &bytes);
            assert_eq!(layout_of(&found), format!("64x64 {format}"), "{name} {:?}", &bytes[..4]);
            // Noise and chequers are no picture, so only a named format is beyond doubt.
            let may_doubt = name.ends_with(".yuv") && bytes[0].abs_diff(bytes[1]) > 16;
            assert!(may_doubt || (!found.is_ambiguous && found.warnings.is_empty()), "{name} {:?}", &bytes[..4]);
        }
    }
}

#[test]
fn files_open_as_their_names_say() {
    let flat = "color=s=@,format=yuv420p,lutyuv=y=120:u=90:v=170";
    for (source, name, size, format) in [
        (DRAWING, "CAM_1700000000123_0_320X180_[2]_(0,0,320,190).NV21", "320x180", "nv21"),
        (DRAWING, "z0008_320x180_gray16le.yuv", "320x180", "gray16le"),
        (DRAWING, "320x180_444p_8bit-board_16m16.yuv", "320x180", "yuv444p"),
        (DRAWING, "grab_320x180_NV12.yuv", "320x180", "nv12"),
        (flat, "08_321x241.yuv", "321x241", "yuv420p"),
        (flat, "24_200x100_nv21.yuv", "200x100", "nv21"),
        (flat, "24_200x100_p010le.yuv", "200x100", "p010le"),
        (flat, "24_200x100_v210.yuv", "200x100", "v210"),
    ] {
        let file = open(name, &clip(source, size, format, 3), &RawOptions::default()).unwrap();
        assert_eq!((layout_of(file.description()), file.frame_count()), (format!("{size} {format}"), 3));
        assert!(file.description().warnings.is_empty(), "{name}");
    }
}

#[test]
fn the_start_of_a_named_frame_is_not_taken_for_a_smaller_one() {
    for source in [SCENE, DRAWING] {
        let frame = clip(source, "352x288", "yuv420p", 1);
        for length in [1, 1000, 38_016, 76_032, 110_000, 152_063] {
            let message = open("a_cif.yuv", &frame[..length], &RawOptions::default()).err().unwrap().to_string();
            assert!(message.contains("152064 bytes") && message.contains(&format!("only {length};")), "{message}");
        }
    }
}

#[test]
fn without_evidence_the_best_reading_comes_with_a_doubt() {
    let found = describe("frame.raw", &[128; 152_064]);
    assert_eq!((layout_of(&found), found.is_ambiguous), ("352x288 yuv420p".into(), true));
    assert!(found.warnings[0].contains("--size") && !found.runners_up.is_empty());
    let text = include_bytes!("mod.rs");
    assert!(open("NOTES", text, &RawOptions::default()).err().unwrap().to_string().contains("no picture"));
}

#[test]
fn options_are_never_questioned() {
    let bytes = clip(SCENE, "320x180", "nv12", 2);
    let with = |options| layout_of(open("a.raw", &bytes, &options).unwrap().description());
    assert_eq!(with(given("180x320", "gray")), "180x320 gray");
    assert_eq!(with(given("320x180", "")), "320x180 nv12");
    assert_eq!(with(given("", "nv21")), "320x180 nv21");
    assert!(with(given("160x90", "")).starts_with("160x90"));
}

#[test]
fn a_second_input_takes_the_first_ones_size_unless_its_name_has_one() {
    let options = RawOptions { size_hint: "32x16".parse().ok(), ..RawOptions::default() };
    let with = |name| layout_of(open(name, &[77; 32 * 16 * 3], &options).unwrap().description());
    assert_eq!([with("theirs.rgb"), with("theirs_16x32.rgb")], ["32x16 rgb24", "16x32 rgb24"]);
}

#[test]
fn the_options_reproduce_a_guess_and_its_twin_is_offered() {
    let bytes = with_stride(&clip(SCENE, "200x120", "nv12", 1), 200, 256, |_| 0);
    let found = describe("frame.raw", &bytes);
    assert_eq!(open("frame.raw", &bytes, &found.options).unwrap().description().layout, found.layout);
    assert_eq!(found.runners_up[0].to_string(), "--size 200x120 --format nv21 --stride 256");
}

#[test]
fn a_huge_file_is_guessed_from_a_small_part() {
    let frames = clip(SCENE, "640x360", "yuv420p", 8);
    let (_folder, path) = saved("long.yuv", &frames);
    File::options().write(true).open(&path).unwrap().set_len(345_600 * 300_001).unwrap();
    let file = RawFile::open(&path, &RawOptions::default()).unwrap();
    assert_eq!((layout_of(file.description()), file.frame_count()), ("640x360 yuv420p".into(), 300_001));
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn no_content_panics_and_every_answer_can_be_read(
        name in r"([0-9]{1,2}x[0-9]{1,2})?(_nv12|_v210|_y410|_10bit|_444|_stride[0-9]{1,3}|_scanline[0-9]{1,2}){0,4}\.(raw|rgb|bin)",
        tile in prop::collection::vec(any::<u8>(), 1..300),
        (rows, spare, mask) in (1..80usize, 0..3usize, prop::sample::select(vec![[255u8, 255], [255, 3], [0xc0, 255], [0, 0]])),
        size in prop::option::weighted(0.2, "[1-9][0-9]?x[1-9][0-9]?"),
        format in prop::option::weighted(0.3, prop::sample::select(crate::PixelFormat::all().collect::<Vec<_>>())),
        stride in prop::option::weighted(0.15, prop_oneof![0..400usize, any::<usize>()]),
        padded_height in prop::option::weighted(0.15, prop_oneof![0..100u32, any::<u32>()]),
        offset in prop::option::weighted(0.15, prop_oneof![0..100u64, any::<u64>()]),
    ) {
        let bytes = tile.iter().cycle().take(tile.len() * rows + spare);
        let bytes: Vec<_> = bytes.zip(mask.iter().cycle()).map(|(byte, mask)| byte & mask).collect();
        let (size, strides) = (size.and_then(|size| size.parse().ok()), stride.into_iter().collect());
        let options = RawOptions { size, format, strides, padded_height, offset, ..RawOptions::default() };
        if let Ok(file) = open(&name, &bytes, &options) {
            let layout = file.description().layout;
            file.read_frame(file.frame_count() - 1, &mut vec![0; layout.frame_bytes()]).unwrap();
            prop_assert_eq!(open(&name, &bytes, &file.description().options).unwrap().description().layout, layout);
        }
    }
}
