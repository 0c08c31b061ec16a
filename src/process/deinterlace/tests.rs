use std::path::Path;

use super::{Deinterlacer, Field, NEIGHBOURS, Plan, film, gpu};
use crate::frame::{DeviceFrames, Frame, FrameInfo, Scan};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::sys::cuda::{Stream, test_stream};
use crate::sys::programs::{ffmpeg, output_of};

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

fn beside(previous: Option<&Frame>, next: Option<&Frame>) -> [Option<Frame>; 3] {
    [previous.cloned(), next.cloned(), None]
}

fn on_cpu([previous, current, next]: &[Frame; 3], field: Field) -> Frame {
    Deinterlacer::default().field(None, current, &beside(Some(previous), Some(next)), field).unwrap()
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
            let result = deinterlacer.field(None, &still, &beside(previous, next), field).unwrap();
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
            let alone = Deinterlacer::default().field(None, &frames[1], &beside(None, None), field).unwrap();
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
    let field =
        |previous, next| Deinterlacer::default().field(None, &current, &beside(previous, next), Field::Second).unwrap();
    assert_eq!(bytes(&field(Some(&smaller), Some(&planar))), bytes(&field(None, None)));
}

/// The first 16 frames of `input` at 320x176, after `filters`.
fn filtered(input: &[&str], filters: &str) -> Vec<Frame> {
    let layout = Layout::tight(PixelFormat::YUV420P, size(320, 176));
    let filters = format!("trim=end_frame=16,scale=320:176,format=yuv420p{filters}");
    let output =
        output_of(ffmpeg().args(input).args(["-vf", &filters, "-fps_mode", "passthrough", "-f", "rawvideo", "-"]));
    output.stdout.chunks(layout.frame_bytes()).map(|bytes| frame(layout, bytes.to_vec())).collect()
}

fn every_field(frames: &[Frame], stream: Option<&Stream>) -> Vec<Frame> {
    let mut deinterlacer = Deinterlacer::default();
    let whole = |(n, field): (usize, _)| {
        let neighbours = NEIGHBOURS.map(|step| frames.get(n.checked_add_signed(step)?).cloned());
        deinterlacer.field(stream, &frames[n], &neighbours, field).unwrap().on_host(stream).unwrap()
    };
    (0..frames.len()).flat_map(|n| FIELDS.map(|field| (n, field))).map(whole).collect()
}

/// Interlaces `input`, and requires our result to be at least as close to it as that of FFmpeg's bwdif.
/// The first and the last frame are left out, since they lack a neighbour and would be a quarter of so short a clip.
fn expect_to_match_bwdif(input: &[&str]) {
    let (original, interlace) = (filtered(input, ""), ",tinterlace=interleave_top");
    let results =
        [every_field(&filtered(input, interlace), None), filtered(input, &format!("{interlace},bwdif=1:tff"))];
    let [ours, bwdif] = results.map(|result| {
        assert_eq!(result.len(), 16);
        let pairs = result[2..14].iter().flat_map(bytes).zip(original[2..14].iter().flat_map(bytes));
        let errors: Vec<f64> = pairs.map(|(a, b)| f64::from(a.abs_diff(b)).powi(2)).collect();
        10.0 * (255.0 * 255.0 * errors.len() as f64 / errors.iter().sum::<f64>()).log10()
    });
    println!("{input:?}: {ours:.2} dB, and bwdif {bwdif:.2}");
    assert!(ours >= bwdif, "{input:?}: {ours:.2} dB, and bwdif {bwdif:.2}");
}

/// Every field of `input` in 3:2 pulldown must give the film frame that it came from.
fn expect_whole_film_frames(input: &[&str]) {
    let film = filtered(input, "");
    for (first, scan) in [("top", Scan::TopFieldFirst), ("bottom", Scan::BottomFieldFirst)] {
        let mut video = filtered(input, &format!(",telecine={first}:23"));
        video.iter_mut().for_each(|frame| frame.info.scan = scan);
        let expected = film.iter().zip([2, 3].into_iter().cycle()).flat_map(|(frame, fields)| vec![frame; fields]);
        let results = every_field(&video, None).into_iter().zip(expected).enumerate();
        let wrong: Vec<_> = results.filter(|(_, (found, film))| bytes(found) != bytes(film)).map(|it| it.0).collect();
        assert!(video.len() == 20 && wrong.is_empty(), "{input:?}, {first} field first: fields {wrong:?} differ");
    }
}

const DRAWN: [&str; 3] = ["mandelbrot=s=320x176", "testsrc2=s=320x176", "testsrc=s=320x176,rotate=t"];

#[test]
fn drawn_pictures_come_out_as_well_as_from_bwdif() {
    DRAWN.into_iter().for_each(|source| expect_to_match_bwdif(&["-f", "lavfi", "-i", source]));
}

#[test]
fn telecined_drawings_get_their_whole_frames_back() {
    DRAWN[1..].iter().for_each(|source| expect_whole_film_frames(&["-f", "lavfi", "-i", source]));
}

#[test]
fn video_that_is_cut_in_after_film_is_not_woven() {
    let film = filtered(&["-f", "lavfi", "-i", DRAWN[1]], ",telecine=top:23");
    let video = filtered(&["-f", "lavfi", "-i", "testsrc=s=320x176,rotate=3*t"], ",tinterlace=interleave_top");
    for cut in 5..10 {
        let frames = [&film[..cut], &video].concat();
        for (n, field) in (cut..cut + 3).flat_map(|n| FIELDS.map(|field| (n, field))) {
            let mut deinterlacer = Deinterlacer::default();
            let neighbours = NEIGHBOURS.map(|step| Some(frames[n.wrapping_add_signed(step)].clone()));
            deinterlacer.field(None, &frames[n], &neighbours, field).unwrap();
            assert!(!deinterlacer.was_film(), "cut at {cut}: frame {n}, {field:?}");
        }
    }
}

#[test]
fn whole_frames_that_are_marked_as_interlaced_stay_whole() {
    let film = filtered(&["-f", "lavfi", "-i", DRAWN[2]], "");
    for (field, found) in every_field(&film, None).iter().enumerate().take(31).skip(1) {
        assert!(bytes(found) == bytes(&film[field / 2]), "field {field}");
    }
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_footage_is_deinterlaced_as_well_as_by_bwdif_and_its_pulldown_is_undone() {
    let folder = std::env::var("LUMAPLAY_CORPUS").unwrap();
    // The last four played no part in fitting the filters.
    for name in [
        "bear.h265",
        "cars_320x240.mjpeg",
        "test_hevc10.mkv",
        "roadtrip-vp92-10bit.webm",
        "BA_MW_D.264",
        "nasa_13013.mp4",
        "sample_with_colr_mdcv_and_clli.mp4",
    ] {
        let path = Path::new(&folder).join(name);
        expect_to_match_bwdif(&["-i", path.to_str().unwrap()]);
        if !name.ends_with(".mp4") {
            expect_whole_film_frames(&["-i", path.to_str().unwrap()]);
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_matches_fields_as_the_cpu_does() {
    let (stream, device) = (test_stream(), DeviceFrames::default());
    let upload = |frames: &[Frame]| frames.iter().map(|it| device.upload(&stream, it).unwrap()).collect::<Vec<_>>();
    let video = filtered(&["-f", "lavfi", "-i", DRAWN[1]], ",telecine=top:23");
    let pairs = every_field(&upload(&video), Some(&stream)).into_iter().zip(every_field(&video, None));
    assert_eq!(pairs.map(|(gpu, cpu)| bytes(&gpu) == bytes(&cpu)).collect::<Vec<_>>(), [true; 40]);

    let (mut kernels, mut random) = (gpu::DeinterlaceKernels::load(&stream).unwrap(), fastrand::Rng::with_seed(5));
    for (format, field) in plain_formats().flat_map(|format| FIELDS.map(|field| (format, field))) {
        let frames = [(); 4].map(|()| Frame::from_fn(format, size(131, 33), |_, _, _| random.u16(..)));
        let [on_host, on_device] = [frames.to_vec(), upload(&frames)]
            .map(|frames| (frames[1].clone(), [0, 2, 3].map(|at| Some(frames[at].clone()))));
        let cpu = film::measure(&Plan::new(&on_host.0, &on_host.1, field)).unwrap();
        assert_eq!(kernels.measure(&stream, &Plan::new(&on_device.0, &on_device.1, field)).unwrap(), cpu, "{format}");
        assert_ne!(cpu, film::Evidence::default());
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
                deinterlacer.field(stream, current, &beside(previous, next), field).unwrap()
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
