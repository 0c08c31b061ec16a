use strum::VariantArray;

use super::*;
use crate::color::{ColorSettings, Origin, Primaries, Siting, Transfer};
use crate::format::{PixelFormat, Size};
use crate::frame::{Frame, Scan};
use crate::sys::cuda::test_stream;

#[test]
fn a_flat_colour_is_the_same_in_every_yuv_layout() {
    for format in PixelFormat::all().filter(|format| format.model == crate::format::Model::Yuv) {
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
    let (mut random, mut misses) = (fastrand::Rng::with_seed(1), Vec::new());
    for format in PixelFormat::all() {
        for (&output, size) in RgbFormat::VARIANTS.iter().zip(["144x10", "1x1", "272x18", "131x7", "6x2", "259x9"]) {
            let mut frame = Frame::from_fn(format, size.parse().unwrap(), |_, _, _| random.u16(..));
            frame.info.scan = random.choice([Scan::Progressive, Scan::Progressive, Scan::TopFieldFirst]).unwrap();
            frame.info.tags.siting = random.choice(Siting::VARIANTS).map(|&siting| Origin::Stream.says(siting));
            if random.u8(..8) == 0 {
                frame.info.tags.transfer =
                    random.choice([Transfer::Pq, Transfer::Hlg]).map(|it| Origin::Stream.says(it));
                frame.info.tags.primaries = Some(Origin::Stream.says(Primaries::Bt2020));
            }
            let plan = Conversion::for_frame(&frame, &ColorSettings::default(), output);
            let (expected, got) = (cpu.to_vec(&plan, &frame).unwrap(), cuda.to_vec(&plan, &frame).unwrap());
            if let Some(byte) = expected.iter().zip(&got).position(|(a, b)| a != b) {
                misses.push(format!("byte {byte} is {}, not {}: {plan:?}", got[byte], expected[byte]));
            }
        }
    }
    assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses[..misses.len().min(10)].join("\n"));
}
