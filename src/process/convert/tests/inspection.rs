//! Tests the inspector's views and probes.

use super::*;
use crate::frame::DeviceFrames;

const RED: [u16; 3] = [255, 0, 0];
const BLUE: [u16; 3] = [0, 0, 255];

fn viewed(frame: &Frame, view: View) -> Vec<[u16; 3]> {
    pixels(&plan(frame, RgbFormat::Rgba).with_view(view), frame)
}

fn is_gray(pixel: &[u16; 3]) -> bool {
    pixel[0] == pixel[1] && pixel[1] == pixel[2]
}

#[test]
fn single_channels_are_shown_as_grey() {
    let frame = picture("nv12", "2x2", |index, _, _| [120, 90, 170][index]);
    let views = [View::Y, View::U, View::V, View::R, View::G, View::B];
    assert_eq!(views.map(|view| viewed(&frame, view)[3]), [120, 90, 170, 188, 102, 44].map(|level| [level; 3]));
    assert_eq!(viewed(&noise("gray", "1x1"), View::U), [[128; 3]]);
}

#[test]
fn exactly_the_illegal_samples_are_highlighted() {
    let (luma, chroma) = ([63, 64, 940, 941, 500, 500, 500, 500, 500, 500], [512, 512, 961, 960, 63]);
    let mut frame = picture("yuv422p10", "10x1", |index, x, _| if index == 0 { luma[x] } else { chroma[x] });
    let marks: Vec<_> =
        viewed(&frame, View::OutOfRange).into_iter().map(|pixel| Some(pixel).filter(|p| !is_gray(p))).collect();
    let (low, high) = (Some(BLUE), Some(RED));
    assert_eq!(marks, [low, None, None, high, high, high, None, None, low, low]);
    frame.info.tags.range = tag(Range::Full);
    assert!(viewed(&frame, View::OutOfRange).iter().all(is_gray));
}

#[test]
fn colours_that_must_be_clipped_are_highlighted() {
    let colours = [[81, 90, 240], [235, 128, 160], [16, 128, 160], [126, 240, 16]];
    let marks = viewed(&picture("yuv444p", "4x1", |index, x, _| colours[x][index]), View::OutOfGamut);
    assert!(is_gray(&marks[0]), "the red of colour bars is legal");
    assert_eq!(marks[1..], [RED, BLUE, [255, 0, 255]]);

    let mut green = picture("gbrp", "1x1", |index, _, _| [200, 0, 0][index]);
    assert!(is_gray(&viewed(&green, View::OutOfGamut)[0]));
    green.info.tags.primaries = tag(Primaries::Bt2020);
    assert_eq!(viewed(&green, View::OutOfGamut), [BLUE]);
}

#[test]
fn the_error_view_is_grey_until_the_plan_is_wrong() {
    let frame = noise("p010", "64x16");
    let errors = viewed(&frame, View::Error);
    assert!(errors.iter().all(|pixel| is_gray(pixel) && pixel[0] <= 128) && errors.iter().any(|pixel| pixel[0] > 120));
    let wrong = plan(&frame, RgbFormat::Rgba).with_wrong_coefficient(1.01).with_view(View::Error);
    assert!(pixels(&wrong, &frame).contains(&RED));
}

#[test]
fn a_probe_explains_a_pixel() {
    let frame = picture("yuv420p", "4x2", |index, x, _| [120, [90, 95][x % 2], 170][index]);
    let probes =
        Converter::cpu().probe(&plan(&frame, RgbFormat::Bgra).with_view(View::Y), &frame, (0, 1, 2, 9)).unwrap();
    assert_eq!((probes.len(), probes[1].x, probes[1].y), (2, 1, 1));
    assert_eq!(
        (probes[0].output, probes[1].stored, probes[1].interpolated),
        ([188, 102, 44], [120.0, 90.0, 170.0], [120.0, 92.5, 170.0])
    );
    let blue = 104.0 / 219.0 - 1.772 * 35.5 / 224.0;
    assert!(
        (f64::from(probes[1].unclipped[2]) - blue).abs() < 1e-6 && (probes[1].reference[2] - blue * 255.0).abs() < 1e-9
    );
    assert_eq!(chroma_position(PixelFormat::NV12, Siting::Left, 3, 2), [6.0, 4.5]);
}

/// Probes anywhere in a picture give what the whole picture converts to.
fn probes_match_the_picture(converter: Converter) {
    let mut random = fastrand::Rng::with_seed(1);
    for format in ["nv12", "yuv410p", "v210", "yuyv422", "p010", "bgr24", "yuva420p10be", "gray"] {
        for scan in [Scan::Progressive, Scan::TopFieldFirst] {
            let mut host = noise(format, "131x43");
            host.info.scan = scan;
            host.info.tags.siting = random.choice(Siting::VARIANTS).copied().and_then(tag);
            let frame = converter
                .stream()
                .map_or(host.clone(), |stream| DeviceFrames::default().upload(stream, &host).unwrap());
            let plan = plan(&frame, RgbFormat::Rgb48Le);
            let whole = pixels(&plan, &host);
            let reference = plan.reference();
            for _ in 0..30 {
                let region = (random.u32(..131), random.u32(..43), random.u32(1..9), random.u32(1..9));
                let probes = converter.probe(&plan, &frame, region).unwrap();
                assert_eq!((probes[0].x, probes[0].y), (region.0, region.1));
                for probe in probes {
                    let (x, y) = (probe.x as usize, probe.y as usize);
                    assert_eq!(probe.output, whole[y * 131 + x], "{plan} at {x},{y}");
                    assert_eq!(
                        probe.reference,
                        reference.pixel(host.host().unwrap(), x, y).map(|value| value * 65535.0)
                    );
                }
            }
            assert!(converter.probe(&plan, &frame, (131, 0, u32::MAX, 1)).unwrap().is_empty());
        }
    }
}

#[test]
fn probes_match_the_picture_on_the_cpu() {
    probes_match_the_picture(Converter::cpu());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_probes_match_the_picture_and_fetch_little() {
    let stream = test_stream();
    let host = noise("nv12", "720p");
    let cuda = Converter::cuda(stream.context()).unwrap();
    let frame = DeviceFrames::default().upload(&stream, &host).unwrap();
    cuda.probe(&plan(&frame, RgbFormat::Rgba), &frame, (600, 300, 1, 1)).unwrap();
    assert!((1..1000).contains(&stream.context().pixel_bytes_to_host()));
    probes_match_the_picture(cuda);
}
