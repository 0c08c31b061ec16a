//! The library's file reader, as another program uses it.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use crate::common::clips::{X265, count, flat, moving, number_of_rgb};
use crate::common::{Folder, Run, require, wait_for, worst_difference};
use lumaplay::{
    Backend, ChromaFilter, DecoderChoice, DevicePixels, Error, Matrix, PixelFormat, Range, RgbFormat, RgbFrame, Size,
    Video, VideoBuilder,
};

fn on_cpu(output: RgbFormat) -> VideoBuilder {
    Video::builder(output).backend(Backend::Cpu)
}

fn number_shown(frame: &RgbFrame) -> usize {
    number_of_rgb(frame.pixels[..3].try_into().unwrap())
}

#[test]
fn frames_come_by_number_in_any_order_or_all_in_turn() {
    let folder = Folder::new();
    folder.make(&count(60, 20), "-c:v libx264 -qp 1 -g 12 -bf 3 a.mp4");
    let mut video = on_cpu(RgbFormat::Rgb24).open(folder.path("a.mp4")).unwrap();
    assert_eq!((video.frame_count().unwrap(), video.frame_rate(), video.exif_orientation()), (60, 20.0, 1));
    for number in [59, 0, 30, 29, 30, 12] {
        let frame = video.frame(number).unwrap();
        assert_eq!((frame.number, number_shown(&frame), frame.is_damaged), (number, number, false));
        assert_eq!(frame.time, Duration::from_millis(50 * number as u64));
        assert_eq!((frame.size.width(), frame.size.height(), frame.pixels.len()), (192, 160, frame.pitch() * 160));
    }
    assert!(video.frames().map(|frame| number_shown(&frame.unwrap())).eq(0..60));
}

#[test]
fn the_builder_chooses_the_layout_and_overrides_the_colour() {
    let folder = Folder::new();
    folder.make(&flat("64x32", [120, 90, 170]), "-pix_fmt nv12 -f rawvideo a");
    let first_pixel = |builder: VideoBuilder| {
        let builder = builder.raw(PixelFormat::NV12, Size::new(60, 30).unwrap()).strides(&[64]).padded_height(32);
        let mut video = builder.offset(64 * 48).open(folder.path("a")).unwrap();
        let frame = video.frame(0).unwrap();
        assert_eq!(video.frame_count().unwrap(), 9);
        frame.pixels[..frame.format.bytes_per_pixel()].to_vec()
    };
    assert_eq!(first_pixel(on_cpu(RgbFormat::Argb)), [255, 188, 102, 44]);
    assert_eq!(first_pixel(on_cpu(RgbFormat::Bgr24).matrix(Matrix::Bt709)), [41, 107, 196]);
    assert_eq!(first_pixel(on_cpu(RgbFormat::Rgb24).range(Range::Full)), [179, 103, 53]);
}

#[test]
fn the_pixels_are_those_of_the_command() {
    let folder = Folder::new();
    folder.make(&moving("128x96", 4), "-c:v mpeg2video -flags +ilme+ildct -vf setfield=tff a.ts");
    let builder = on_cpu(RgbFormat::Rgb48Le).chroma(ChromaFilter::Nearest).deinterlace(true);
    let mut video = builder.open(folder.path("a.ts")).unwrap();
    let pixels: Vec<u8> = video.frames().flat_map(|frame| frame.unwrap().pixels).collect();
    assert!(pixels == folder.convert("a.ts --to rgb48le --chroma nearest --deinterlace auto"));
    assert!(pixels != folder.convert("a.ts --to rgb48le --chroma nearest"));
}

/// The codes are Exif's: 8 says that the stored top row is the left side of the picture.
#[test]
fn frames_stay_as_stored_and_the_turn_is_told() {
    let folder = Folder::new();
    folder.make(&moving("64x32", 1), "-c:v libx264 plain.mp4");
    let plain = folder.read("plain.mp4");
    let matrix = plain.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    for ([a, b, c, d], code) in [([-1, 0, 0, 1], 2), ([-1, 0, 0, -1], 3), ([0, 1, -1, 0], 6), ([0, -1, 1, 0], 8)] {
        let mut turned = plain.clone();
        turned.splice(matrix..matrix + 20, [a, b, 0, c, d].into_iter().flat_map(|n: i32| (n << 16).to_be_bytes()));
        folder.write("a.mp4", turned);
        let mut video = on_cpu(RgbFormat::Rgb24).open(folder.path("a.mp4")).unwrap();
        assert_eq!((video.exif_orientation(), video.frame(0).unwrap().size.width()), (code, 64));
    }
}

#[test]
fn errors_are_grouped_by_what_the_caller_can_do() {
    let folder = Folder::new();
    folder.write("text.mp4", "no video");
    for name in ["missing.mp4", "text.mp4"] {
        let error = on_cpu(RgbFormat::Rgba).open(folder.path(name)).unwrap_err();
        assert!(matches!(error, Error::Input { path, .. } if path == folder.path(name)));
    }
    let mut video = on_cpu(RgbFormat::Rgba).open("pattern:bars").unwrap();
    assert!(matches!(video.frame(1), Err(Error::Input { .. })));
    assert!(matches!(video.device_frames().collect::<Vec<_>>()[..], [Err(Error::Gpu(_))]));
    assert!(video.frame(0).is_ok());
    assert!(matches!(Video::builder(RgbFormat::Rgba).gpu(999).open("pattern:bars"), Err(Error::Gpu(_))));
}

#[test]
fn an_interrupted_read_fails_and_leaves_the_video_usable() {
    let mut video = on_cpu(RgbFormat::Rgb24).open("pattern:bars").unwrap();
    video.interrupt_when(|| true);
    let in_turn = video.frames().next().unwrap();
    for result in [in_turn, video.frames_at(&[0]).next().unwrap()] {
        assert!(matches!(result, Err(Error::Io { source, .. }) if source.kind() == ErrorKind::Interrupted));
    }
    video.interrupt_when(|| false);
    assert_eq!(video.frames().map(Result::unwrap).count(), 1);
}

#[test]
fn scattered_frames_come_in_the_order_given() {
    let folder = Folder::new();
    folder.make(&count(60, 20), "-c:v libx264 -qp 1 -g 12 a.mp4");
    let mut video = on_cpu(RgbFormat::Rgb24).decoders(3).cache(1).open(folder.path("a.mp4")).unwrap();
    let frames = video.frames_at(&[50, 3, 50, 60, 7, 5]).map(|frame| frame.ok().as_ref().map(number_shown));
    assert_eq!(frames.collect::<Vec<_>>(), [Some(50), Some(3), Some(50), None, Some(7), Some(5)]);
}

/// Other tests start threads too, so this one runs itself again in a process of its own.
#[test]
fn a_dropped_video_leaves_no_thread_and_no_descriptor() {
    const ALONE: &str = "LUMAPLAY_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let folder = Folder::new();
        folder.make(&moving("320x240", 200), "-c:v libx264 -preset ultrafast -g 20 a.mp4 a_320x240.yuv");
        Run::of(&mut folder.program("mkfifo", "pipe.y4m")).succeeded();
        let mut command = folder.program(std::env::current_exe().unwrap(), "a_dropped_video_leaves --test-threads 1");
        Run::of(command.env(ALONE, "1")).succeeded().says("1 passed");
        return;
    }
    // Opened for both, the pipe has a writer that never finishes.
    let mut pipe = std::fs::File::options().read(true).write(true).open("pipe.y4m").unwrap();
    pipe.write_all(b"YUV4MPEG2 W2 H2 F25:1\nFRAME\n123456FRAME\n123456FRA").unwrap();
    let held = || ["task", "fd"].map(|kind| std::fs::read_dir(format!("/proc/self/{kind}")).unwrap().count());
    let before = held();
    for name in ["a.mp4", "a_320x240.yuv", "pipe.y4m"] {
        let mut video = on_cpu(RgbFormat::Rgb24).open(name).unwrap();
        assert_eq!(video.frames().take(2).map(Result::unwrap).count(), 2);
        assert_ne!(held(), before);
        drop(video);
        // The kernel lists a thread for a moment after it has been joined.
        wait_for(|| require(held() == before, format!("{name}: {:?}, not {before:?}", held())));
    }
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok(), "the library has started rayon's global pool");
}

#[test]
fn videos_and_frames_can_go_to_other_threads() {
    fn must_be_sendable<T: Send>() {}
    must_be_sendable::<(Video, RgbFrame, RgbFrame<DevicePixels>, Error)>();
}

/// As the caller's own CUDA code would.
#[allow(unsafe_code)]
fn read_back(frame: &RgbFrame<DevicePixels>) -> Vec<u8> {
    let context = cudarc::driver::CudaContext::new(0).unwrap();
    context.bind_to_thread().unwrap();
    let mut pixels = vec![0u8; frame.pitch() * frame.size.height() as usize];
    // SAFETY: the frame holds this many bytes.
    unsafe { cudarc::driver::result::memcpy_dtoh_sync(&mut pixels, frame.pixels.address()) }.unwrap();
    pixels
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_frames_on_the_device_and_the_host_equal_those_of_the_cpu() {
    let folder = Folder::with_gpu();
    folder.make(&moving("322x242", 24), "-c:v libx264 -preset veryfast -g 8 a.mp4");
    folder.make(&moving("320x240", 24), &format!("-pix_fmt yuv420p10le {X265}:keyint=8 a.mkv"));
    folder.make(&moving("322x242", 24), "-pix_fmt yuv422p a.y4m");
    for (name, output, decoder) in [
        ("a.mp4", RgbFormat::Rgb24, DecoderChoice::Nvdec),
        ("a.mkv", RgbFormat::Rgb48Le, DecoderChoice::Nvdec),
        ("a.y4m", RgbFormat::Argb, DecoderChoice::Auto),
    ] {
        let right: Vec<_> = on_cpu(output).open(folder.path(name)).unwrap().frames().map(Result::unwrap).collect();
        let mut video = Video::builder(output).backend(Backend::Cuda).decoder(decoder).open(folder.path(name)).unwrap();
        for number in [23, 2, 9] {
            assert_eq!(worst_difference(&video.frame(number).unwrap().pixels, &right[number].pixels), 0, "{name}");
            assert_eq!(worst_difference(&read_back(&video.device_frame(number).unwrap()), &right[number].pixels), 0);
        }
        // Frames that are kept must neither share memory nor depend on their video.
        let kept: Vec<_> = video.device_frames().map(Result::unwrap).collect();
        drop(video);
        assert_eq!(kept.len(), 24);
        for (frame, right) in kept.iter().zip(&right) {
            assert_eq!(worst_difference(&read_back(frame), &right.pixels), 0, "{name}, frame {}", frame.number);
        }
    }
}
