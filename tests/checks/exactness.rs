//! Frame n is the n-th picture that the ffmpeg program decodes, however it is reached.

use std::fs;

use lumaplay::{Backend, DecoderChoice, RgbFormat, Video};
use md5::{Digest, Md5};
use sha1::Sha1;

use super::hard_clips::Clip;
use super::{Machine, check_each};
use crate::common::{Folder, Run, corpus, worst_difference};

/// The mean difference between samples that two lawful decoders of MPEG-1, 2 and 4 or JPEG stay well under.
const LAWFUL_DRIFT: f64 = 0.6;

const MOST_FRAMES_ALONE: usize = 30;
/// Each step back decodes from a keyframe, which in a long GOP takes quadratic time.
const MOST_FRAMES_BACKWARD: usize = 100;

/// What NVDEC must do with a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nvdec {
    /// Give software's bytes.
    Exact,
    /// Give nearly software's bytes, and always the same ones.
    Close,
    /// Give software's bytes, or leave it to software.
    MayRefuse,
    /// Either of the last two.
    CloseOrRefuse,
}

pub fn of_clips(machine: Machine, clips: &[Clip]) {
    check_each(
        clips,
        |clip| &clip.name,
        |clip| {
            let (folder, name) = (machine.folder(), &clip.name);
            let parts = clip.make(&folder);
            let expected = match machine {
                Machine::Cpu => parts.iter().flat_map(|part| ffmpegs_frames(&folder, part)).collect(),
                Machine::Gpu => frames_in_software(&folder, name),
            };
            let run = check(machine, &folder, name, clip.nvdec, &expected);
            assert!(!clip.is_sound() || !run.log.contains("damaged "), "a sound file is called damaged: {run}");
            if machine == Machine::Cpu {
                check_each_alone(&folder, name, expected.len());
            }
        },
    );
}

/// In a `Video` of its own, a frame has no decoder's history behind it. A long clip is checked at every fifth frame,
/// counted from the last.
fn check_each_alone(folder: &Folder, name: &str, count: usize) {
    // FFmpeg would otherwise write its complaints about cut files among the tests' results.
    ffmpeg_next::log::set_level(ffmpeg_next::log::Level::Quiet);
    let builder = Video::builder(RgbFormat::Rgb24).decoder(DecoderChoice::Software).backend(Backend::Cpu);
    let open = || builder.open(folder.path(name)).unwrap();
    let straight: Vec<_> = open().frames().map(|frame| frame.unwrap().pixels).collect();
    assert_eq!(straight.len(), count, "the library's frames");
    for number in (0..count).rev().step_by(if count > MOST_FRAMES_ALONE { 5 } else { 1 }) {
        let frame = open().frame(number).unwrap().pixels;
        assert_eq!(frame.len(), straight[number].len(), "bytes in frame {number} alone");
        assert!(frame == straight[number], "frame {number} alone: {}", describe(&frame, &straight[number], &straight));
    }
}

/// Names those that are missing, which only a machine with a GPU may lack.
fn present<T>(machine: Machine, mut files: Vec<T>, name: fn(&T) -> &str) -> Vec<T> {
    let missing: Vec<T> = files.extract_if(.., |file| !corpus::path(name(file)).exists()).collect();
    let missing: Vec<&str> = missing.iter().map(name).collect();
    assert!(missing.is_empty() || machine == Machine::Gpu, "the corpus lacks {missing:?}");
    println!("{} files are checked; skipped as missing: {missing:?}", files.len());
    files
}

pub fn of_corpus(machine: Machine) {
    let compressed = corpus::playable().into_iter().filter(|entry| entry.codec != "raw").collect();
    check_each(
        &present(machine, compressed, |entry| &entry.name),
        |entry| &entry.name,
        |entry| {
            let folder = machine.folder();
            corpus::link(&folder, &entry.name);
            let nvdec = match (&*entry.codec, &*entry.format) {
                ("h264", "yuv420p") | ("hevc", _) | ("vp9", "yuv420p10le") => Nvdec::Exact,
                ("mpeg1video" | "mpeg2video" | "mjpeg", _) => Nvdec::Close,
                _ => Nvdec::MayRefuse,
            };
            let expected = machine.pick(ffmpegs_frames as fn(&_, &_) -> _, frames_in_software)(&folder, &entry.name);
            assert_eq!(expected.len(), entry.frames, "the frames of a straight decode against the manifest's");
            check(machine, &folder, &entry.name, nvdec, &expected);
        },
    );
}

/// The checksums that come with the files, from those who made them.
pub fn of_published_checksums(machine: Machine) {
    let names = vec!["BA_MW_D.264", "bear.h265", "test-25fps-interlaced.h264", "test-25fps.ivf.av1"];
    check_each(
        &present(machine, names, |name| name),
        |name| name,
        |&name| {
            let folder = machine.folder();
            corpus::link(&folder, name);
            let decoder = if name.ends_with("av1") { "auto" } else { machine.decoder() };
            if name == "BA_MW_D.264" {
                let all = folder.convert(&format!("{name} --decoder {decoder} --to source"));
                return assert_eq!(format!("{:x}", Sha1::digest(all)), "afd7a9765961ca241bb4bdf344b31397bec7465a");
            }
            let all = folder.convert(&format!("{name} --decoder {decoder} --to nv12"));
            let published = fs::read_to_string(corpus::path(&format!("{name}.md5"))).unwrap();
            for (number, (frame, sum)) in
                all.chunks(all.len() / published.lines().count()).zip(published.lines()).enumerate()
            {
                assert_eq!(format!("{:x}", Md5::digest(frame)), sum, "frame {number}");
            }
        },
    );
}

/// A straight decode, with no frame turned, scaled, repeated or dropped.
fn ffmpegs_frames(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let each = "-map 0:v:0 -fps_mode passthrough -noautoscale";
    let input = format!("-noautorotate -flags unaligned -i {name}");
    let all = folder.linked_ffmpeg(&format!("{input} {each} -f framecrc list.txt {each} -f rawvideo -"));
    let (list, mut rest) = (String::from_utf8(folder.read("list.txt")).unwrap(), &all[..]);
    let lengths = list.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(',').nth(4).unwrap());
    lengths.map(|length| rest.split_off(..length.trim().parse().unwrap()).unwrap().to_vec()).collect()
}

/// Our own straight decode with no GPU, which the same checks on the CPU hold to the ffmpeg program's.
fn frames_in_software(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let summary = folder.json(&format!("convert {name} --decoder software --backend cpu --to source -o %d.yuv"));
    (0..summary["frames"].as_u64().unwrap()).map(|number| folder.read(&format!("{number}.yuv"))).collect()
}

/// Jumps to anywhere, each followed by a step or two either way.
fn wandering(frames: usize, jumps: usize) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(frames as u64);
    let mut order = Vec::new();
    for _ in 0..jumps {
        let (landing, direction) = (random.usize(..frames), random.choice([-1, 1]).unwrap());
        let steps = (0..random.isize(1..=3)).filter_map(|step| landing.checked_add_signed(step * direction));
        order.extend(steps.filter(|&frame| frame < frames));
    }
    order
}

fn check(machine: Machine, folder: &Folder, name: &str, nvdec: Nvdec, expected: &[Vec<u8>]) -> Run {
    let count = expected.len();
    if machine == Machine::Cpu {
        assert_eq!(folder.json(&format!("info {name}"))["frames"], count, "frames");
    }
    // One run does it all, as starting CUDA takes longer than the rest. The first seeks race with the scan.
    let seeks = wandering(count, machine.pick(24, 8));
    let (early, late) = seeks.split_at(seeks.len() / 3);
    let early = [&[count - 1], early].concat();
    let backward = (0..count.min(MOST_FRAMES_BACKWARD)).rev();
    let order: Vec<usize> = early.iter().copied().chain(0..count).chain(backward).chain(late.iter().copied()).collect();
    let list = order.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    let run = folder.run(&format!("convert {name} --to source --frames {list} -o - --json")).succeeded();
    let summary = run.json_aside();
    assert_eq!(summary["converter"], machine.converter(), "{run}");
    let may_refuse = matches!(nvdec, Nvdec::MayRefuse | Nvdec::CloseOrRefuse);
    assert!(summary["decoder"] == machine.decoder() || may_refuse || summary["decoder"] == "raw", "{run}");

    let frames = split(&run, order.iter().map(|&number| expected[number].len()));
    let straight = &frames[early.len()..][..count];
    let may_drift = machine == Machine::Gpu && matches!(nvdec, Nvdec::Close | Nvdec::CloseOrRefuse);
    let faults = order.iter().zip(&frames).enumerate().filter_map(|(at, (&number, &frame))| {
        let wanted = match may_drift {
            true if mean_difference(frame, &expected[number]) > LAWFUL_DRIFT => &expected[number],
            true => straight[number],
            false => &expected[number],
        };
        let before = &order[at.saturating_sub(3)..at];
        (frame != wanted).then(|| format!("frame {number}, after {before:?}: {}", describe(frame, wanted, expected)))
    });
    let faults: Vec<String> = faults.collect();
    let first = faults[..faults.len().min(4)].join("\n");
    assert!(faults.is_empty(), "{} of {} frames are wrong:\n{first}\n{run}", faults.len(), order.len());
    run
}

fn split(run: &Run, lengths: impl Iterator<Item = usize> + Clone) -> Vec<&[u8]> {
    assert_eq!(run.stdout.len(), lengths.clone().sum::<usize>(), "bytes from {run}");
    let mut rest = &run.stdout[..];
    lengths.map(|length| rest.split_off(..length).unwrap()).collect()
}

fn mean_difference(a: &[u8], b: &[u8]) -> f64 {
    a.iter().zip(b).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>() as f64 / a.len() as f64
}

/// Enough to tell a wrong frame from a shifted plane, a wrong range and a drift.
fn describe(frame: &[u8], wanted: &[u8], all: &[Vec<u8>]) -> String {
    if let Some(other) = all.iter().position(|other| other == frame) {
        return format!("it is frame {other}");
    }
    let wrong: Vec<usize> = (0..frame.len()).filter(|&at| frame[at] != wanted[at]).collect();
    let by_eighth =
        [0, 1, 2, 3, 4, 5, 6, 7].map(|part| wrong.iter().filter(|&at| at * 8 / frame.len() == part).count());
    let (first, last) = (wrong[0], wrong[wrong.len() - 1]);
    let sample = |bytes: &[u8]| {
        let (least, most) = (bytes.iter().min().unwrap(), bytes.iter().max().unwrap());
        format!("{:?} (all within {least}..={most})", &bytes[first..bytes.len().min(first + 8)])
    };
    format!(
        "of {} bytes, some in {first}..={last} differ ({by_eighth:?} in each eighth), by up to {} and {:.2} in the mean; \
         they begin {}, not {}",
        frame.len(),
        worst_difference(frame, wanted),
        mean_difference(frame, wanted),
        sample(frame),
        sample(wanted),
    )
}
