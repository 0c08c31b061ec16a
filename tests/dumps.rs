//! What devices, sensors and networks write: padded frames, mosaics, short RGB, floats, `.npy` and numbered files.

use serde_json::json;

use crate::common::clips::{count, number_of_rgb};
use crate::common::{Folder, Run, corpus, worst_difference};

/// Soft shapes in muted colours with grain on top stand in for a photograph.
const SCENE: &str = "color=gray:s=24x16,format=yuv444p,noise=c0s=100:c1s=30:c2s=30,scale=720:540,noise=c0s=6:c0f=t";

fn require_every_guess(folder: &Folder, pictures: &str) {
    let report = folder.python(include_str!("guess_dumps.py"), pictures);
    assert!(report.starts_with("| Kind") && report.contains("| Floats |"), "{report}");
}

#[test]
fn dumps_are_guessed() {
    let folder = Folder::new();
    folder.make(SCENE, "-frames:v 3 -pix_fmt yuv444p scene.y4m");
    require_every_guess(&folder, "scene.y4m");
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_dumps_of_footage_are_guessed() {
    let clips = ["kodim23_yuv420_8bpc.y4m", "cars_320x240.mjpeg"].map(|name| corpus::path(name).display().to_string());
    require_every_guess(&Folder::new(), &clips.join(" "));
}

/// Writes three frames of 720x540 NV12 as each device does, and returns them without padding, with each file's name and
/// the options that describe it.
fn device_dumps(folder: &Folder) -> (Vec<u8>, Vec<String>) {
    let frames = folder.make(SCENE, "-frames:v 3 -pix_fmt nv12 -f rawvideo -");
    let dumps = [
        // The stride, the offsets of the two planes, the frame's length, and the options.
        (768, [0, 414_672], 621_984, "--stride 768 --plane-offsets 0,414672"),
        (768, [0, 417_792], 630_784, "--stride 768 --padded-height 544 --frame-stride 630784"),
        (768, [0, 524_288], 786_432, "--stride 768 --plane-offsets 0,524288 --frame-stride 786432"),
        (720, [0, 391_680], 783_360, "--padded-height 544 --frame-stride 783360"),
        (720, [32, 388_832], 583_232, "--offset 32 --frame-stride 583232"),
        (720, [32, 388_832], 583_232, "--plane-offsets 32,388832"),
        (720, [194_400, 0], 583_200, "--plane-offsets 194400,0"),
    ];
    let write = |(index, (stride, offsets, length, options)): (usize, (usize, [usize; 2], usize, &str))| {
        let mut bytes = vec![0x55; 3 * length];
        for (number, row) in frames.chunks(720).enumerate() {
            let (frame, y) = (number / 810, number % 810);
            bytes[frame * length + offsets[y / 540] + y % 540 * stride..][..720].copy_from_slice(row);
        }
        folder.write(&format!("{index}.raw"), bytes);
        format!("{index}.raw --size 720x540 --format nv12 {options}")
    };
    let inputs = dumps.into_iter().enumerate().map(write).collect();
    (frames, inputs)
}

#[test]
fn padding_and_headers_can_be_told_for_files_and_pipes() {
    let folder = Folder::new();
    let (frames, inputs) = device_dumps(&folder);
    folder.write("tight_720x540.nv12", &frames);
    for input in inputs {
        assert!(folder.convert(&format!("{input} --to source")) == frames, "{input}");
        assert_eq!(folder.json(&format!("info {input}"))["warnings"], json!([]), "{input}");
        folder.run(&format!("compare tight_720x540.nv12 {}", input.replace("--", "--b-"))).succeeded();
        let (name, options) = input.split_once(' ').unwrap();
        let mut piped = folder.command(&format!("convert - {options} --to source -o -"));
        assert!(Run::of(piped.stdin(std::fs::File::open(folder.path(name)).unwrap())).succeeded().stdout == frames);
    }
    let short: Vec<_> = frames.chunks(583_200).flat_map(|frame| &frame[..583_199]).copied().collect();
    folder.write("android.raw", short);
    let read = folder
        .run("convert android.raw --size 720x540 --format nv12 --to source -o -")
        .succeeded()
        .says("last byte")
        .stdout;
    assert!(
        read.len() == frames.len()
            && read[583_200..1_166_399] == frames[583_200..1_166_399]
            && read[583_199] == frames[583_197]
    );
}

#[test]
fn an_impossible_layout_gets_one_line() {
    let folder = Folder::new();
    folder.write("a.raw", vec![0; 100_000]);
    for (options, cause) in [
        ("--plane-offsets 0,100", "the planes overlap"),
        ("--plane-offsets 0,4096,8192", "has 2 plane(s)"),
        ("--plane-offsets 0,18446744073709551615", "must start within"),
        ("--plane-offsets 0,60000000", "only 100000"),
        ("--frame-stride 0", "too short"),
        ("--frame-stride 4096", "takes 6144"),
        ("--stride 63", "needs a stride"),
        ("--black-level 300", "black level"),
    ] {
        let run = folder.run(&format!("convert a.raw --size 64x64 --format nv12 {options} -q -o -")).refused(cause);
        assert_eq!(run.log.lines().count(), 1, "{run}");
    }
    assert_eq!(folder.json("info a.raw --size 64x64 --format nv12 --frame-stride 18446744073709551615")["frames"], 1);
}

/// OpenCV names a mosaic by the second and third sample of its second row.
const DEMOSAIC: &str = r#"
import cv2, numpy as np
samples = np.random.default_rng(1).integers(0, 65536, (30, 40)).astype("<u2")
samples.tofile("a.raw")
for order, theirs in (("rggb", "BG"), ("bggr", "RG"), ("grbg", "GB"), ("gbrg", "GR")):
    cv2.cvtColor(samples, getattr(cv2, f"COLOR_Bayer{theirs}2RGB")).tofile(f"{order}.rgb")
"#;

#[test]
fn demosaicing_is_opencvs_away_from_the_edges() {
    let folder = Folder::new();
    folder.python(DEMOSAIC, "");
    let inner = |bytes: Vec<u8>| -> Vec<u16> {
        let rows = bytes.chunks(240).skip(1).take(28);
        rows.flat_map(|row| row[6..234].as_chunks().0).map(|&word| u16::from_le_bytes(word)).collect()
    };
    for order in ["rggb", "bggr", "grbg", "gbrg"] {
        let ours = inner(folder.convert(&format!("a.raw --size 40x30 --format bayer_{order}16le --to rgb48le")));
        let theirs = inner(folder.read(&format!("{order}.rgb")));
        assert!(ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.abs_diff(b) <= 1), "{order}");
    }
}

#[test]
fn a_mosaic_is_developed_only_as_told() {
    let folder = Folder::new();
    let block = |y: usize| [[264u16, 464], [464, 164]][y % 2].repeat(4);
    folder.write("a.raw", bytemuck::cast_slice(&(0..8).flat_map(block).collect::<Vec<_>>()));
    let mosaic = "a.raw --size 8x8 --format SRGGB10";
    for (options, color) in [
        ("", [66, 116, 41]),
        ("--black-level 64 --white-level 864", [64, 128, 32]),
        ("--black-level 64 --white-level 864 --white-balance 3,1,2", [191, 128, 64]),
        ("--black-level 64 --white-level 864 --gamma 2", [128, 180, 90]),
    ] {
        folder.picture(&format!("{mosaic} {options}")).is_all(color, 1).unwrap();
    }
    folder.run(&format!("convert {mosaic} --to bayer_rggb10p -o packed.raw")).succeeded();
    let result = folder.json(&format!("compare {mosaic} packed.raw --b-format SRGGB10P"));
    assert_eq!((&result["identical"], &result["max_difference"]), (&json!(true), &json!({ "raw": 0 })));
}

#[test]
fn short_and_planar_rgb_and_floats_read_as_ffmpeg_wrote_them() {
    let folder = Folder::new();
    // FFmpeg widens short samples by shifting or by repeating their bits, which is only near the exact scale.
    for (format, tolerance) in [("rgb565le", 1), ("bgr555be", 1), ("rgb444le", 15), ("gbrpf32le", 1), ("gbrapf32be", 1)]
    {
        folder.make("testsrc=s=64x48", &format!("-frames:v 1 -pix_fmt {format} -f rawvideo a.raw"));
        let exact = "-sws_flags accurate_rnd+full_chroma_int+full_chroma_inp";
        let right = folder
            .ffmpeg(&format!("-f rawvideo -s 64x48 -pix_fmt {format} -i a.raw {exact} -pix_fmt rgb24 -f rawvideo -"));
        let ours = folder.convert(&format!("a.raw --size 64x48 --format {format}"));
        assert!(worst_difference(&ours, &right) <= tolerance, "{format}: {}", worst_difference(&ours, &right));
    }
    folder.write("a.raw", [0xff, 0xff, 0x10, 0x84]);
    assert_eq!(folder.convert("a.raw --size 2x1 --format rgb565"), [255, 255, 255, 132, 130, 132]);
    folder.write("a.raw", [1, 2, 3, 4, 5, 6]);
    assert_eq!(folder.convert("a.raw --size 2x1 --format bgrp"), [5, 3, 1, 6, 4, 2]);
}

#[test]
fn floats_outside_the_range_and_nan_are_not_hidden() {
    let folder = Folder::new();
    folder.write("a.raw", bytemuck::cast_slice(&[-1.0f32, 0.2, 3.0, f32::NAN]));
    folder.write("b.raw", bytemuck::cast_slice(&[-1.5f32, 0.2, 3.0, f32::NAN]));
    let a = "a.raw --size 4x1 --format grayf32";
    assert_eq!(folder.convert(a), [0, 0, 0, 51, 51, 51, 255, 255, 255, 255, 0, 255]);
    assert_eq!(folder.convert(&format!("{a} --black-level -1 --white-level 3"))[3], 77);
    assert_eq!(
        folder.json(&format!("info {a}"))["values"],
        json!({ "min": -1.0, "max": 3.0, "nan": 1, "infinite": 0 })
    );
    folder.run(&format!("info {a}")).says("--black-level -1.0 --white-level 3.0");
    folder.run(&format!("compare {a} a.raw --b-format grayf32")).succeeded();
    folder.run(&format!("compare {a} b.raw --b-format grayf32 --min-psnr 20")).ended_with(1);
}

const ARRAYS: &str = r#"
import numpy as np
clip = np.fromfile("clip.rgb", np.uint8).reshape(3, 48, 64, 3)
planes = np.ascontiguousarray(clip.transpose(0, 3, 1, 2))
arrays = dict(hwc=clip[0], chw=planes[0] / np.float32(255), nhwc=clip / 255, nchw=(planes / 255).astype("f2"))
arrays |= dict(deep=clip[:1].astype(">u2") * 257, fortran=np.asfortranarray(clip[0]), image_bgr=clip[0, ..., ::-1])
nv12 = np.fromfile("clip.nv12", np.uint8).reshape(3, 72, 64)
arrays |= dict(gray=clip[0, ..., 1], nv12=nv12[0], three=nv12)
arrays |= dict(ints=clip.astype(int), line=clip.ravel(), empty=clip[:0], objects=np.array([{}, 1]))
for name, array in arrays.items():
    np.save(f"{name}.npy", array)
"#;

fn with_arrays() -> Folder {
    let folder = Folder::new();
    folder.make("testsrc=s=64x48", "-frames:v 3 -pix_fmt rgb24 -f rawvideo clip.rgb");
    folder.make("testsrc=s=64x48", "-frames:v 3 -pix_fmt nv12 -f rawvideo clip.nv12");
    folder.python(ARRAYS, "");
    folder
}

#[test]
fn numpys_arrays_open_in_every_order_of_axes() {
    let folder = with_arrays();
    let clip = folder.read("clip.rgb");
    for (name, frames) in
        [("hwc", 1), ("chw", 1), ("nhwc", 3), ("nchw", 3), ("deep", 1), ("fortran", 1), ("image_bgr", 1)]
    {
        assert!(folder.convert(&format!("{name}.npy")) == clip[..frames * 64 * 48 * 3], "{name}");
    }
    assert!(
        folder.convert("gray.npy --to source").into_iter().eq(clip.iter().copied().skip(1).step_by(3).take(64 * 48))
    );
    assert!(folder.convert("nv12.npy --to source") == folder.read("clip.nv12")[..64 * 72]);
    assert_eq!(folder.json("info nv12.npy")["height"], 48);
    assert!(folder.convert("three.npy --format nv12") == folder.convert("clip.nv12 --size 64x48"));
    folder.run("compare hwc.npy fortran.npy").succeeded();
}

#[test]
fn a_bad_array_gets_one_line() {
    let folder = with_arrays();
    let whole = folder.read("nhwc.npy");
    let with_shape = |shape: &str| {
        let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}, }}");
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &[0; 100]].concat()
    };
    folder.write("cut.npy", &whole[..whole.len() - 1]);
    folder.write("head.npy", &whole[..40]);
    folder.write("bare.npy", &whole[128..]);
    folder.write("long.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{");
    folder.write("huge.npy", with_shape("(16000, 16000, 3)"));
    folder.write("wraps.npy", with_shape("(4294967296, 4294967296, 3)"));
    folder.write("small.npy", with_shape("(5, 5)"));
    for (input, cause) in [
        ("cut.npy", "cut short"),
        ("head.npy", "cut short"),
        ("bare.npy", "no .npy header"),
        ("long.npy", "the limit is"),
        ("huge.npy", "there are 100"),
        ("wraps.npy", "holds no picture"),
        ("small.npy", "the header is wrong"),
        ("ints.npy", "<i8"),
        ("objects.npy", "|O"),
        ("line.npy", "(27648,)"),
        ("empty.npy", "holds no picture"),
        ("hwc.npy --format p010", "no picture in p010le"),
    ] {
        assert_eq!(folder.run(&format!("info {input}")).refused(cause).log.lines().count(), 1, "{input}");
    }
}

#[test]
fn numpy_loads_what_convert_writes() {
    let folder = Folder::new();
    folder.make("testsrc=s=64x48", "-frames:v 3 -pix_fmt yuv420p a.y4m");
    for (options, array) in [
        ("", "(3, 48, 64, 3) uint8"),
        ("--frames 1 --to rgb48le", "(48, 64, 3) uint16"),
        ("--to nv12", "(3, 72, 64) uint8"),
    ] {
        folder.run(&format!("convert a.y4m {options} -o out.npy --force")).succeeded();
        let printed =
            folder.python("import numpy; a = numpy.load('out.npy'); a.tofile('out.raw'); print(a.shape, a.dtype)", "");
        assert!(
            printed.trim() == array && folder.read("out.raw") == folder.convert(&format!("a.y4m {options}")),
            "{printed}"
        );
    }
}

#[test]
fn numbered_files_are_one_clip_in_numeric_order() {
    let folder = Folder::new();
    folder.make(&count(12, 25), "a.y4m");
    for name in ["f%d.png", "f%04d.y4m", "f%03d.npy", "f%d_192x160.nv12"] {
        folder.run(&format!("convert a.y4m -o {name}")).succeeded();
        assert_eq!(folder.json(&format!("info {name}"))["frames"], 12, "{name}");
        folder.run(&format!("compare a.y4m {name}")).succeeded();
        assert_eq!(number_of_rgb(folder.picture(&format!("{name} --frames 10")).centre()), 10, "{name}");
        assert_eq!(folder.frame_at(name, "0.2"), 5, "{name}");
    }
    folder.run("convert f%d.png -o f%d.png --force").refused("is an input");
    folder.run("convert f%d.png --frames 0 -o f7.png --force").refused("is an input");
    folder.run("info g%d.png").refused("no file has such a name");
    std::fs::remove_file(folder.path("f3.png")).unwrap();
    assert_eq!(folder.run("info f%d.png --json").says("jump from 2 to 4").json()["frames"], 11);
    folder.write("f04.png", folder.read("f4.png"));
    folder.run("info f%d.png").refused("have the same number");
    folder.write("f5_192x160.nv12", [0; 100]);
    folder.run("info f%d_192x160.nv12").refused("f5_192x160.nv12");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_dumps_give_the_cpus_bytes_and_scores() {
    let folder = Folder::with_gpu();
    let (_, mut inputs) = device_dumps(&folder);
    for format in ["bayer_gbrg12p", "bayer_bggr10le", "rgb565", "rgbpf16", "rgbf32"] {
        inputs.push(format!("0.raw --size 322x182 --format {format} --offset 1"));
        inputs.push(format!(
            "0.raw --size 322x182 --format {format} --black-level 0.1 --white-balance 2,1,1.5 --gamma 2.2"
        ));
    }
    folder.run("convert 0.raw --size 720x540 --format nv12 -o f%d.png").succeeded();
    for input in inputs.into_iter().chain(["f%d.png".into()]) {
        let [on_gpu, on_cpu] = ["cuda", "cpu"].map(|backend| {
            let against = format!(
                "compare {input} {} --frame-offset 1 --json --backend {backend}",
                input.replace(" --", " --b-")
            );
            (folder.convert(&format!("{input} --backend {backend}")), folder.run(&against).stdout)
        });
        assert!(on_gpu == on_cpu, "{input}");
        assert_eq!(
            folder.json(&format!("{input} --headless --untimed --backend cuda"))["pixel_bytes_to_host"],
            0,
            "{input}"
        );
    }
}
