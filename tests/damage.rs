//! Damage is reported, the same way every time, for every frame that it reaches.

use std::collections::BTreeSet;

use crate::checks::check_each;
use crate::common::clips::{X265, moving, number_of_luma};
use crate::common::{Folder, Run};

const FRAMES: usize = 36;
const GOP: usize = 12;
const H264: &str = "-c:v libx264 -preset veryfast -g 12 -sc_threshold 0 -bf 2 -b_strategy 0 -threads 1";

fn damaged_frames(run: &Run) -> BTreeSet<usize> {
    serde_json::from_value(run.json_aside()["damaged_frames"].clone()).unwrap()
}

fn convert(folder: &Folder, arguments: &str) -> Run {
    folder.run(&format!("convert {arguments} --to source -o - --json")).succeeded()
}

/// Where each packet's data lies in the file, in coding order.
fn packets(folder: &Folder, name: &str) -> Vec<std::ops::Range<usize>> {
    let probe = format!("-v error -show_entries packet=pos,size -of csv=p=0 {name}");
    let listing = Run::of(&mut folder.program("ffprobe", &probe)).succeeded().text();
    let range = |line: &str| {
        let (size, position) = line.trim_end_matches(',').split_once(',')?;
        let start = position.parse().ok()?;
        Some(start..start + size.parse::<usize>().ok()?)
    };
    listing.lines().filter_map(range).collect()
}

/// Encodes `whole-NAME`, and writes `NAME` with the middle of one packet overwritten by `spoil`.
fn make_damaged(folder: &Folder, options: &str, name: &str, packet: usize, spoil: impl Fn(&mut [u8])) {
    let whole = format!("whole-{name}");
    folder.make(&moving("192x160", FRAMES), &format!("{options} {whole}"));
    let (mut bytes, place) = (folder.read(&whole), packets(folder, &whole)[packet].clone());
    spoil(&mut bytes[place.start + place.len() / 3..place.end - place.len() / 3]);
    folder.write(name, bytes);
}

/// The frames that differ from those of `whole-NAME`.
fn wrong_frames(folder: &Folder, name: &str, run: &Run) -> BTreeSet<usize> {
    let whole = folder.convert(&format!("whole-{name} --to source"));
    assert_eq!(whole.len(), run.stdout.len(), "{run}");
    let pairs = whole.chunks(whole.len() / FRAMES).zip(run.stdout.chunks(whole.len() / FRAMES));
    pairs.enumerate().filter(|(_, (right, ours))| right != ours).map(|(number, _)| number).collect()
}

#[test]
fn every_wrong_frame_is_listed_whatever_the_threads_and_the_order() {
    let x265 = format!("{X265}:keyint=12:min-keyint=12:open-gop=0:scenecut=0");
    let clips = [
        ("h264.mp4", H264),
        ("h264.h264", H264),
        ("hevc.mp4", &x265),
        ("mpeg2.m2v", "-c:v mpeg2video -q:v 3 -g 12 -bf 2"),
        ("mpeg4.avi", "-c:v mpeg4 -q:v 3 -g 12"),
        ("ffv1.mkv", "-c:v ffv1 -level 3 -slicecrc 1 -g 12"),
        ("jpeg.avi", "-c:v mjpeg -q:v 3"),
    ];
    check_each(
        &clips,
        |clip| clip.0,
        |&(name, options)| {
            let folder = Folder::new();
            // Noise can be a valid stream, but a long run of one byte is not.
            make_damaged(&folder, options, name, GOP + 1, |bytes| {
                bytes.fill(if name == "jpeg.avi" { 0xFE } else { 0 })
            });
            let first = convert(&folder, &format!("{name} --threads 1"));
            let (listed, wrong) = (damaged_frames(&first), wrong_frames(&folder, name, &first));
            assert!(!wrong.is_empty() && listed.is_superset(&wrong), "{wrong:?} are wrong: {first}");
            assert!(listed.iter().all(|frame| (GOP..=2 * GOP).contains(frame)), "{first}");
            for threads in [2, 3, 8, 16, 2, 3, 8, 16] {
                let again = convert(&folder, &format!("{name} --threads {threads}"));
                assert!(damaged_frames(&again) == listed && again.stdout == first.stdout, "{again}");
            }
            assert_eq!(damaged_frames(&convert(&folder, &format!("{name} --frames 35-0"))), listed);
            let last = listed.last().unwrap();
            assert_eq!(damaged_frames(&convert(&folder, &format!("{name} --frames {last}"))), [*last].into());
        },
    );
}

#[test]
fn eight_inverted_bytes_of_h264_are_found_in_every_run() {
    let folder = Folder::new();
    make_damaged(&folder, H264, "a.mp4", GOP, |bytes| bytes[..8].iter_mut().for_each(|byte| *byte = !*byte));
    for _ in 0..60 {
        assert_eq!(damaged_frames(&convert(&folder, "a.mp4 --threads 8")), (GOP..2 * GOP).collect());
    }
}

#[test]
fn a_lost_reference_picture_damages_the_rest_of_its_gop() {
    let x265 = format!("{X265}:keyint=12:min-keyint=12:bframes=0:open-gop=0:scenecut=0");
    for (name, options) in [("a.h265", &*x265), ("a.h264", &format!("{H264} -bf 0"))] {
        let folder = Folder::new();
        folder.make(&moving("192x160", FRAMES), &format!("{options} {name}"));
        let mut bytes = folder.read(name);
        bytes.drain(packets(&folder, name)[GOP + 3].clone());
        folder.write(name, bytes);
        let run = convert(&folder, name).says("damaged");
        // Some versions of FFmpeg conceal a missing reference, and others drop the pictures that need it.
        let is_kept = run.json_aside()["frames"] == FRAMES - 1;
        assert!(!is_kept || damaged_frames(&run) == (GOP + 3..2 * GOP - 1).collect(), "{run}");
    }
}

/// Of the 29 pictures, two lead an open GOP and refer to a piece that is not before them. FFmpeg's versions differ in
/// whether they make those up or drop pictures, and in their order. A made-up one has none of the clip's values.
#[test]
fn open_gops_joined_out_of_order_have_damaged_leading_pictures() {
    let folder = Folder::new();
    let name = &crate::checks::hard_clips::segments_out_of_order(&folder)[0];
    let run = convert(&folder, name);
    let values: Vec<_> = run.stdout.chunks(192 * 160 * 3 / 2).map(|frame| number_of_luma(frame[9000])).collect();
    let made_up: BTreeSet<_> = (0..values.len()).filter(|&number| values[number] >= 29).collect();
    assert_eq!(damaged_frames(&run), made_up);
    if values.len() < 29 {
        run.says("frames missing");
    } else {
        assert_eq!(made_up.len(), 2, "{values:?}");
    }
}

#[test]
fn a_demuxer_that_gives_up_early_is_reported() {
    for name in ["a.ivf", "a.mkv", "a.flv", "a.nut", "a.avi", "a.ogv", "a.wmv"] {
        let folder = Folder::new();
        folder.make(&moving("192x160", 100), &format!("-g 12 -q:v 3 -cpu-used 8 {name}"));
        let mut bytes = folder.read(name);
        let length = bytes.len();
        bytes[length / 3..].fill(0);
        folder.write(name, bytes);
        let run = convert(&folder, name).says("damaged");
        assert!(run.json_aside()["frames"].as_u64() < Some(50), "{run}");
    }
}

#[test]
fn the_library_hears_logged_damage_once_it_is_asked_to() {
    let folder = Folder::new();
    make_damaged(&folder, "-c:v ffv1 -level 3 -slicecrc 1 -g 1", "a.mkv", 5, |bytes| bytes[0] ^= 1);
    lumaplay::watch_ffmpeg_log();
    let mut video = lumaplay::Video::builder(lumaplay::RgbFormat::Rgb24).open(folder.path("a.mkv")).unwrap();
    assert_eq!([4, 5, 6].map(|number| video.frame(number).unwrap().is_damaged), [false, true, false]);
}
