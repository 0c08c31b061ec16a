mod color;
mod inspection;
mod layouts;

use std::io::{Seek, Write};

use strum::VariantArray;

use super::*;
use crate::frame::{Frame, Scan};
use crate::media::color::{ChromaFilter, ColorSettings, Matrix, Origin, Primaries, Range, Siting, Sourced, Transfer};
use crate::media::format::{Layout, Model, PixelFormat, Size};
use crate::sys::cuda::test_stream;
use crate::sys::programs::{ffmpeg, output_of};

fn tag<T>(value: T) -> Option<Sourced<T>> {
    Some(Origin::Stream.says(value))
}

fn picture(format: &str, size: &str, sample: impl FnMut(usize, usize, usize) -> u16) -> Frame {
    Frame::from_fn(format.parse().unwrap(), size.parse().unwrap(), sample)
}

fn noise(format: &str, size: &str) -> Frame {
    let mut random = fastrand::Rng::with_seed(1);
    picture(format, size, |_, _, _| random.u16(..))
}

fn plan(frame: &Frame, output: RgbFormat) -> Conversion {
    Conversion::for_frame(frame, &ColorSettings::default(), output)
}

/// Converts on the CPU and returns the R, G and B codes of every pixel.
fn pixels(plan: &Conversion, frame: &Frame) -> Vec<[u16; 3]> {
    let bytes = Converter::cpu().to_vec(plan, frame).unwrap();
    (0..frame.size().pixels()).map(|pixel| plan.output().read(&bytes, pixel)).collect()
}

/// Passes the frame through FFmpeg as raw video, with these output options.
fn through_ffmpeg(frame: &Frame, options: &str) -> Vec<u8> {
    let (format, size) = (frame.format(), frame.size());
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&repack(frame.host().unwrap(), format).unwrap()).and_then(|()| file.rewind()).unwrap();
    let arguments = format!("-f rawvideo -pix_fmt {format} -s {size} -i - {options} -f rawvideo -");
    output_of(ffmpeg().args(arguments.split(' ')).stdin(file)).stdout
}

#[test]
fn a_buffer_or_frame_that_does_not_fit_the_plan_is_refused() {
    let frame = noise("nv12", "4x2");
    let mut out = [0; 28];
    let plan = plan(&frame, RgbFormat::Rgb24);
    let mut cpu = Converter::cpu();
    assert!(cpu.to_host(&plan, &frame, &mut out, 16).is_ok());
    for pitch in [0, 11, 17, usize::MAX] {
        assert!(cpu.to_host(&plan, &frame, &mut out, pitch).is_err(), "{pitch}");
    }
    assert!(cpu.to_host(&plan, &noise("nv12", "2x2"), &mut out, 16).is_err());
    assert!(cpu.to_host(&plan, &noise("p010", "4x2"), &mut out, 16).is_err());
}

#[test]
fn a_flat_colour_is_the_same_in_every_yuv_layout() {
    for format in PixelFormat::all().filter(|format| format.model == Model::Yuv) {
        let sample = |index: usize, _, _| [120, 90, 170][index] << (format.depth() - 8);
        let mut frame = Frame::from_fn(format, Size::new(13, 7).unwrap(), sample);
        frame.info.source_format = PixelFormat::YUV420P;
        let plan = Conversion::for_frame(&frame, &ColorSettings::default(), RgbFormat::Argb);
        assert_eq!(Converter::cpu().to_vec(&plan, &frame).unwrap(), [255, 188, 102, 44].repeat(13 * 7), "{format}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_equals_cpu_on_every_format() {
    let (mut cpu, mut cuda) = (Converter::cpu(), Converter::cuda(test_stream().context()).unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let mut misses = Vec::new();
    for format in PixelFormat::all() {
        for (&output, size) in RgbFormat::VARIANTS.iter().zip(["144x10", "1x1", "272x18", "131x7", "6x2", "259x9"]) {
            let mut frame = Frame::from_fn(format, size.parse().unwrap(), |_, _, _| random.u16(..));
            frame.info.scan = random.choice([Scan::Progressive, Scan::Progressive, Scan::TopFieldFirst]).unwrap();
            frame.info.tags.siting = random.choice(Siting::VARIANTS).copied().and_then(tag);
            if random.u8(..8) == 0 {
                frame.info.tags.transfer = random.choice([Transfer::Pq, Transfer::Hlg]).and_then(tag);
                frame.info.tags.primaries = tag(Primaries::Bt2020);
            }
            let plan = Conversion::for_frame(&frame, &ColorSettings::default(), output);
            let (expected, got) = (cpu.to_vec(&plan, &frame).unwrap(), cuda.to_vec(&plan, &frame).unwrap());
            if let Some(byte) = expected.iter().zip(&got).position(|(a, b)| a != b) {
                misses.push(format!("byte {byte} is {}, not {}: {plan}", got[byte], expected[byte]));
            }
        }
    }
    assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses[..misses.len().min(10)].join("\n"));
}
