use std::time::Instant;

use super::*;
use crate::analysis::planes::test_frame;
use crate::frame::FrameInfo;
use crate::media::format::{Layout, PixelFormat};
use crate::process::convert::repack;
use crate::sys::cuda::test_stream;
use crate::sys::programs::{ffmpeg, output_of};

fn frame(format: &str, size: &str, seed: u64) -> Frame {
    test_frame(format.parse().unwrap(), size, seed)
}

fn measure(a: &Frame, b: &Frame) -> FrameScore {
    Meter::default().measure(None, a, b).unwrap()
}

#[test]
fn totals_agree_with_ffmpegs_filters() {
    let folder = tempfile::tempdir().unwrap();
    for (format, size) in [
        ("yuv420p", "163x141"),
        ("yuv422p10le", "64x50"),
        ("yuv444p16le", "33x20"),
        ("gbrp", "40x40"),
        ("gray", "70x9"),
    ] {
        let clips = [[1, 2, 3], [1, 4, 5]].map(|seeds| seeds.map(|seed| frame(format, size, seed)));
        let mut command = ffmpeg();
        // Its x86 code sums past the end of rows of some widths.
        command.args(["-cpuflags", "0", "-v", "info"]);
        for (name, clip) in ["a", "b"].into_iter().zip(&clips) {
            let bytes = clip.each_ref().map(|frame| repack(frame.host().unwrap(), frame.format()).unwrap()).concat();
            std::fs::write(folder.path().join(name), bytes).unwrap();
            command.args(["-f", "rawvideo", "-pix_fmt", format, "-s", size, "-i"]).arg(folder.path().join(name));
        }
        let log = output_of(command.args(["-lavfi", "[0][1]psnr;[0][1]ssim", "-f", "null", "-"])).stderr;
        let log = String::from_utf8(log).unwrap().to_lowercase();
        let figure = |filter: &str, plane: &str| -> f64 {
            let line = log.split_once(&format!("] {filter}")).unwrap().1;
            line.split_once(&format!(" {plane}:")).unwrap().1.split(' ').next().unwrap().parse().unwrap()
        };
        let mut totals = Totals::default();
        (0..3).for_each(|number| totals.add(number, &measure(&clips[0][number], &clips[1][number])));
        assert_eq!((totals.differing_frames, totals.first_difference), (2, Some(1)));
        for plane in &totals.planes {
            assert!((plane.psnr() - figure("psnr", plane.name)).abs() < 1e-5, "{format} {plane:?}\n{log}");
            assert!((plane.ssim().unwrap() - figure("ssim", plane.name)).abs() < 2e-6, "{format} {plane:?}\n{log}");
        }
    }
}

#[test]
fn the_layout_makes_no_difference() {
    for format in PixelFormat::all().filter(|format| format.is_plain()) {
        let kind = |format: PixelFormat| (format.model, format.depth, format.chroma_shift);
        let plain = PixelFormat::all().find(|&other| kind(other) == kind(format)).unwrap();
        let score = measure(&test_frame(format, "51x35", 1), &test_frame(plain, "51x35", 1));
        assert!(score.is_identical() && score.planes[0].psnr() == f64::INFINITY, "{format}");
        assert_eq!(score.planes[0].ssim, Some(1.0), "{format}");
    }
}

#[test]
fn depth_and_subsampling_are_brought_to_the_finer() {
    let coarse = frame("nv12", "9x7", 1);
    let fine = Frame::from_fn("yuv444p10".parse().unwrap(), coarse.size(), |component, x, y| {
        let shift = usize::from(component > 0);
        (coarse.host().unwrap().sample(component, x >> shift, y >> shift) << 2)
            + if (component, x, y) == (2, 8, 6) { 3 } else { 0 }
    });
    let planes = measure(&coarse, &fine).planes;
    assert_eq!(planes.iter().map(|plane| plane.squared_error).collect::<Vec<_>>(), [0, 0, 9]);
    assert_eq!((planes[2].max_difference, planes[2].samples, planes[2].depth, planes[2].ssim), (3, 63, 10, None));
    assert_eq!(measure(&frame("gray", "9x7", 1), &coarse).planes, measure(&coarse, &coarse).planes[..1]);
}

#[test]
fn frames_with_nothing_to_pair_are_refused() {
    let refusal = |b| Meter::default().measure(None, &frame("nv12", "8x8", 1), &b).unwrap_err().to_string();
    assert!(refusal(frame("nv12", "8x6", 1)).contains("8x8 and 8x6"));
    assert!(refusal(frame("rgb24", "8x8", 1)).contains("nv12 and rgb24"));
}

/// One row of grey floats.
fn floats(values: &[f32]) -> Frame {
    let layout = Layout::tight("grayf32".parse().unwrap(), Size::new(values.len() as u32, 1).unwrap());
    Frame::from_bytes(layout, bytemuck::cast_slice(values).to_vec(), FrameInfo::plain(layout.format())).unwrap()
}

const FLOAT_PAIRS: [([f32; 2], u32); 6] = [
    ([f32::NAN, f32::NAN], 0),
    ([f32::INFINITY, f32::INFINITY], 0),
    ([0.5, 0.500_000_1], 1),
    ([-2.0, -1.75], 16384),
    ([3.0, 300.0], 65535),
    ([0.0, f32::NAN], 65535),
];

#[test]
fn floats_differ_beyond_white_and_below_a_code() {
    for ([a, b], difference) in FLOAT_PAIRS {
        let plane = measure(&floats(&[0.0, a]), &floats(&[0.0, b])).planes[0];
        assert_eq!(
            (plane.max_difference, plane.squared_error),
            (difference, u64::from(difference).pow(2)),
            "{a} and {b}"
        );
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_metrics_of_odd_floats_equal_the_cpus() {
    let ([a, b], stream) = ([0, 1].map(|side| floats(&FLOAT_PAIRS.map(|pair| pair.0[side]))), test_stream());
    let on_device = DeviceFrames::default().upload(&stream, &a).unwrap();
    assert_eq!(Meter::default().measure(Some(&stream), &on_device, &b).unwrap(), measure(&a, &b));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_metrics_equal_the_cpus() {
    let (stream, frames, mut meter) = (test_stream(), DeviceFrames::default(), Meter::default());
    for (index, format) in PixelFormat::all().enumerate() {
        let other = if format.model == Model::Rgb { PixelFormat::RGB24 } else { PixelFormat::NV12 };
        for other in [format, other] {
            let size = ["261x67", "1x1", "128x32", "253x60"][index % 4];
            let (a, b) = (test_frame(format, size, 1), test_frame(other, size, 2));
            let on_gpu = meter.measure(Some(&stream), &frames.upload(&stream, &a).unwrap(), &b).unwrap();
            assert_eq!(on_gpu, measure(&a, &b), "{size} {format} against {other}");
        }
    }
    let (a, b) = (frame("p010", "4k", 1), frame("p010", "4k", 2));
    let (device_a, device_b) = (frames.upload(&stream, &a).unwrap(), frames.upload(&stream, &b).unwrap());
    assert_eq!(meter.measure(Some(&stream), &device_a, &device_b).unwrap(), measure(&a, &b));
    let start = Instant::now();
    (0..50).for_each(|_| drop(meter.measure(Some(&stream), &device_a, &device_b).unwrap()));
    println!("metrics of 4K P010: {:?} a pair", start.elapsed() / 50);
    assert_eq!(stream.context().pixel_bytes_to_host(), 0);
}
