use std::time::Instant;

use super::*;
use crate::analysis::planes::test_frame;
use crate::frame::DeviceFrames;
use crate::media::format::PixelFormat;
use crate::sys::cuda::test_stream;

fn measure(frame: &Frame) -> Scopes {
    Scope::default().measure(None, frame).unwrap()
}

#[test]
fn samples_are_counted_where_they_belong() {
    // The left half is one code under black, which only the full depth shows; the right half is white.
    let sample = |component, x, _| [if x < 512 { 63 } else { 940 }, 400, 961][component];
    let scopes = measure(&Frame::from_fn(PixelFormat::P010, "1024x6".parse().unwrap(), sample));
    assert_eq!([scopes.histogram(0)[15], scopes.histogram(0)[235], scopes.histogram(1)[100]], [3072, 3072, 1536]);
    assert_eq!([scopes.waveform(0)[127][15], scopes.waveform(0)[128][15], scopes.waveform(0)[128][235]], [24, 0, 24]);
    assert_eq!(scopes.vectorscope().unwrap()[240][100], 1536);
    assert_eq!([0, 1, 2].map(|component| scopes.outside(component)), [[3072, 0], [0, 0], [0, 1536]]);
}

#[test]
fn histograms_hold_every_sample_of_every_format() {
    for format in PixelFormat::all() {
        let frame = test_frame(format, "51x9", 1);
        let scopes = measure(&frame);
        for component in 0..format.component_count() {
            let size = format.component_size(component, frame.size());
            let mut expected = [0; LEVELS];
            for at in 0..size.pixels() {
                let sample =
                    frame.host().unwrap().sample(component, at % size.width() as usize, at / size.width() as usize);
                expected[usize::from(sample >> (format.depth - 8))] += 1;
            }
            assert_eq!(scopes.histogram(component), expected, "{format}");
        }
        assert_eq!(scopes.vectorscope().is_some(), format.model == Model::Yuv);
    }
}

#[test]
fn targets_are_the_published_colour_bars() {
    let codes = |matrix| {
        bar_targets(matrix, Range::Limited, 0.75).unwrap().map(|(_, place)| place.map(|code| code.round() as u8))
    };
    assert_eq!(codes(Matrix::Bt601), [[100, 212], [44, 142], [72, 58], [156, 44], [212, 114], [184, 198]]);
    assert_eq!(codes(Matrix::Bt709), [[109, 212], [44, 136], [63, 52], [147, 44], [212, 120], [193, 204]]);
}

#[test]
fn only_the_other_range_is_a_contradiction() {
    let warnings = |black: usize, white: usize| {
        let ramp = |_, x, _| (black + x * (white - black) / 511) as u16;
        let scopes = measure(&Frame::from_fn(PixelFormat::YUV420P, "512x2".parse().unwrap(), ramp));
        [Range::Limited, Range::Full].map(|range| contradiction(&scopes, range).is_some())
    };
    assert_eq!(warnings(0, 255), [true, false]);
    assert_eq!(warnings(16, 235), [false, true]);
    assert_eq!(warnings(13, 238), [false, true]);
    assert_eq!(warnings(60, 180), [false, false]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_scopes_equal_the_cpus() {
    let stream = test_stream();
    let frames = DeviceFrames::default();
    let mut scope = Scope::default();
    let mut check = |frame: Frame, runs: u32| {
        let on_device = frames.upload(&stream, &frame).unwrap();
        let expected = measure(&frame);
        let name = format!("{} {}", frame.size(), frame.format());
        let found = scope.measure(Some(&stream), &on_device).unwrap();
        for component in 0..3 {
            assert_eq!(found.histogram(component), expected.histogram(component), "{name}, component {component}");
            assert_eq!(found.outside(component), expected.outside(component), "{name}, component {component}");
        }
        assert!(found.vectorscope() == expected.vectorscope(), "{name}: the vectorscopes differ");
        assert!(found == expected, "{name}: the waveforms differ");
        let start = Instant::now();
        for _ in 0..runs {
            scope.measure(Some(&stream), &on_device).unwrap();
        }
        start.elapsed().checked_div(runs)
    };
    for (index, format) in PixelFormat::all().enumerate() {
        check(test_frame(format, ["1101x131", "1x1", "77x64"][index % 3], 1), 0);
    }
    let varied = check(test_frame(PixelFormat::P010, "4k", 1), 50);
    let flat = check(Frame::from_fn(PixelFormat::P010, "4k".parse().unwrap(), |_, _, _| 512), 50);
    println!("scopes of 4K P010: {varied:?} a varied frame, {flat:?} a flat one");
    assert_eq!(stream.context().pixel_bytes_to_host(), 0);
}
