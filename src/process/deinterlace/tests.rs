use std::path::Path;
use std::process::Command;

use super::{Deinterlacer, Field};
use crate::frame::{DeviceFrames, Frame, FrameInfo, Scan};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::sys::cuda::test_stream;

const FIELDS: [Field; 2] = [Field::First, Field::Second];
const SIZES: [(u32, u32); 7] = [(1, 1), (2, 2), (5, 3), (3, 4), (7, 5), (49, 10), (131, 19)];

fn size(width: u32, height: u32) -> Size {
    Size::new(width, height).unwrap()
}

fn bytes(frame: &Frame) -> Vec<u8> {
    let layout = Layout::tight(frame.format(), frame.size());
    let mut bytes = vec![0; layout.frame_bytes()];
    frame.host().unwrap().copy_into(&layout, &mut bytes);
    bytes
}

/// Makes three frames of random bytes, unused bits included, that differ here and there. Their rows are not aligned.
fn noise(format: PixelFormat, size: Size, random: &mut fastrand::Rng) -> (Layout, [Vec<u8>; 3]) {
    let strides: Vec<_> = Layout::tight(format, size).pitches().iter().map(|pitch| pitch + 3).collect();
    let layout = Layout::padded(format, size, &strides, None).unwrap();
    let still: Vec<u8> = (0..layout.frame_bytes()).map(|_| random.u8(..)).collect();
    let mut disturb = |byte: &u8| byte ^ [0, 0, 0, 0, 0, 1, 7, random.u8(..)][random.usize(..8)];
    (layout, [(); 3].map(|()| still.iter().map(&mut disturb).collect()))
}

fn frame(layout: Layout, bytes: Vec<u8>) -> Frame {
    Frame::from_bytes(layout, bytes, FrameInfo::plain(layout.format())).unwrap()
}

fn on_cpu([previous, current, next]: &[Frame; 3], field: Field) -> Frame {
    Deinterlacer::default().field(None, Some(previous), current, Some(next), field).unwrap()
}

#[test]
fn a_still_picture_comes_back_unchanged() {
    let mut deinterlacer = Deinterlacer::default();
    let mut random = fastrand::Rng::with_seed(1);
    for (format, (width, height)) in plain_formats().flat_map(|format| SIZES.map(|size| (format, size))) {
        let (layout, [samples, ..]) = noise(format, size(width, height), &mut random);
        let mut still = frame(layout, samples);
        still.info.scan = Scan::BottomFieldFirst;
        let other = Some(&still);
        for (previous, next, field) in [(None, other, Field::First), (other, None, Field::Second)] {
            let result = deinterlacer.field(None, previous, &still, next, field).unwrap();
            assert!(bytes(&result) == bytes(&still), "{format} {width}x{height}");
            assert_eq!(result.info, FrameInfo::plain(format));
        }
    }
}

#[test]
fn a_moving_bar_loses_its_combing_in_every_format() {
    for (format, scan) in
        plain_formats().zip([Scan::TopFieldFirst, Scan::BottomFieldFirst, Scan::Progressive].iter().cycle())
    {
        let size = size(61, 17);
        let bar = |moment: usize, index: usize, x: usize| {
            let x = if index == 0 { x } else { x << format.chroma_shift[0] };
            if (moment * 8..moment * 8 + 12).contains(&x) { format.max_sample() - index as u16 } else { 16 }
        };
        let frames = [0, 2, 4].map(|first| {
            let is_second = |y: usize| y.is_multiple_of(2) == (*scan == Scan::BottomFieldFirst);
            let mut frame =
                Frame::from_fn(format, size, |index, x, y| bar(first + usize::from(is_second(y)), index, x));
            frame.info.scan = *scan;
            frame
        });
        for (field, moment) in FIELDS.into_iter().zip(2..) {
            let expected = bytes(&Frame::from_fn(format, size, |index, x, _| bar(moment, index, x)));
            assert!(bytes(&on_cpu(&frames, field)) == expected, "{format}, {scan}, {field:?}");
            let alone = Deinterlacer::default().field(None, None, &frames[1], None, field).unwrap();
            assert!(bytes(&alone) == expected, "{format}, {scan}, {field:?}, with no neighbours");
        }
    }
}

#[test]
fn every_layout_gives_the_samples_of_its_planes_taken_alone() {
    let size = size(13, 11);
    let mut random = fastrand::Rng::with_seed(2);
    for format in plain_formats() {
        let (layout, samples) = noise(format, size, &mut random);
        let frames = samples.map(|samples| frame(layout, samples));
        let result = on_cpu(&frames, Field::First);
        let gray = plain_formats().find(|gray| gray.component_count() == 1 && gray.depth() == format.depth()).unwrap();
        for index in 0..format.component_count() {
            let extract = |frame: &Frame| {
                let view = frame.host().unwrap();
                Frame::from_fn(gray, format.component_size(index, size), |_, x, y| view.sample(index, x, y))
            };
            let expected = on_cpu(&frames.each_ref().map(extract), Field::First);
            assert!(bytes(&extract(&result)) == bytes(&expected), "{format}, component {index}");
        }
    }
}

#[test]
fn neighbours_of_another_shape_are_ignored() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut make = |format, size| Frame::from_fn(format, size, |_, _, _| random.u16(..));
    let current = make(PixelFormat::NV12, size(8, 8));
    let (smaller, planar) = (make(PixelFormat::NV12, size(8, 6)), make(PixelFormat::YUV420P, size(8, 8)));
    let field = |previous, next| Deinterlacer::default().field(None, previous, &current, next, Field::Second).unwrap();
    assert_eq!(bytes(&field(Some(&smaller), Some(&planar))), bytes(&field(None, None)));
}

/// Interlaces 16 frames of `input`, and gives the PSNR of our result and of yadif's against them.
fn psnr_beside_yadif(input: &[&str]) -> [f64; 2] {
    let layout = Layout::tight(PixelFormat::YUV420P, size(320, 176));
    let filtered = |filters: &str| {
        let filters = format!("trim=end_frame=16,scale=320:176,format=yuv420p{filters}");
        let mut command = Command::new("ffmpeg");
        command.args(["-nostdin", "-v", "error"]).args(input).args(["-vf", &filters, "-fps_mode", "passthrough"]);
        let output = command.args(["-f", "rawvideo", "-"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let original = filtered("");
    let interlace = ",tinterlace=interleave_top";
    let interlaced = filtered(interlace);
    let frames: Vec<_> = interlaced.chunks(layout.frame_bytes()).map(|bytes| frame(layout, bytes.to_vec())).collect();
    let mut deinterlacer = Deinterlacer::default();
    let ours = (0..frames.len()).flat_map(|n| FIELDS.map(|field| (n, field))).flat_map(|(n, field)| {
        let previous = n.checked_sub(1).map(|n| &frames[n]);
        bytes(&deinterlacer.field(None, previous, &frames[n], frames.get(n + 1), field).unwrap())
    });
    [ours.collect(), filtered(&format!("{interlace},yadif=send_field:tff"))].map(|result: Vec<u8>| {
        assert_eq!((result.len(), original.len()), (16 * layout.frame_bytes(), 16 * layout.frame_bytes()));
        let error: f64 = result.iter().zip(&original).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
        10.0 * (255.0 * 255.0 * original.len() as f64 / error).log10()
    })
}

#[test]
fn drawn_pictures_come_out_close_to_yadifs() {
    // Hard slanting edges are this filter's worst case and yadif's best.
    for (source, margin) in
        [("mandelbrot=s=320x176", 0.0), ("testsrc2=s=320x176", 1.0), ("testsrc=s=320x176,rotate=t", 3.0)]
    {
        let [ours, yadif] = psnr_beside_yadif(&["-f", "lavfi", "-i", source]);
        println!("{source}: {ours:.1} dB, and yadif {yadif:.1}");
        assert!(ours > yadif - margin, "{source}");
    }
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_films_come_out_better_than_from_yadif() {
    let folder = std::env::var("LUMAPLAY_CORPUS").unwrap();
    for name in ["bear.h265", "roadtrip-vp92-10bit.webm", "bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4"] {
        let [ours, yadif] = psnr_beside_yadif(&["-i", Path::new(&folder).join(name).to_str().unwrap()]);
        println!("{name}: {ours:.1} dB, and yadif {yadif:.1}");
        assert!(ours > yadif, "{name}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_fields_equal_the_cpus_in_every_format() {
    let stream = test_stream();
    let device = DeviceFrames::default();
    let mut deinterlacer = Deinterlacer::default();
    let mut random = fastrand::Rng::with_seed(4);
    let small = plain_formats().flat_map(|format| SIZES.map(|size| (format, size)));
    for (format, (width, height)) in small.chain([(PixelFormat::NV12, (1920, 1080))]) {
        let (layout, samples) = noise(format, size(width, height), &mut random);
        let on_device = samples.each_ref().map(|samples| {
            let fill = |bytes: &mut [u8]| {
                bytes.copy_from_slice(samples);
                Ok(())
            };
            device.upload_with(&stream, layout, FrameInfo::plain(format), fill).unwrap()
        });
        let on_host = samples.map(|samples| frame(layout, samples));
        for (field, has_neighbours) in [(Field::First, true), (Field::Second, true), (Field::Second, false)] {
            let mut run = |stream, [previous, current, next]: &[Frame; 3]| {
                let (previous, next) = (has_neighbours.then_some(previous), has_neighbours.then_some(next));
                deinterlacer.field(stream, previous, current, next, field).unwrap()
            };
            let gpu = bytes(&run(Some(&stream), &on_device).download(&stream).unwrap());
            let cpu = bytes(&run(None, &on_host));
            let difference = gpu.iter().zip(&cpu).enumerate().find(|(_, (gpu, cpu))| gpu != cpu);
            assert_eq!(
                difference, None,
                "(byte, (GPU, CPU)) in {format} {width}x{height}, {field:?}, {has_neighbours}"
            );
        }
    }
}

fn plain_formats() -> impl Iterator<Item = PixelFormat> {
    PixelFormat::all().filter(|format| format.is_plain())
}
