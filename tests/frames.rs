//! Frame n is frame n, in software. `gpu.rs` has the same checks on NVDEC.

use crate::checks::Machine::Cpu;
use crate::checks::{exactness, hard_clips, matrix};
use crate::common::clips::moving;
use crate::common::{Folder, corpus};

#[test]
fn reordered_clips_decode_as_ffmpeg_decodes_them() {
    exactness::of_clips(Cpu, &hard_clips::reordered());
}

#[test]
fn shaped_clips_decode_as_ffmpeg_decodes_them() {
    exactness::of_clips(Cpu, &hard_clips::shaped());
}

#[test]
fn changing_clips_decode_as_ffmpeg_decodes_them() {
    exactness::of_clips(Cpu, &hard_clips::changing());
}

#[test]
fn rewrapped_clips_decode_as_ffmpeg_decodes_them() {
    exactness::of_clips(Cpu, &hard_clips::rewrapped());
}

#[test]
fn badly_stamped_clips_decode_as_ffmpeg_decodes_them() {
    exactness::of_clips(Cpu, &hard_clips::badly_stamped());
}

#[test]
fn stateful_clips_decode_as_ffmpeg_decodes_them() {
    exactness::of_clips(Cpu, &hard_clips::stateful());
}

#[test]
fn the_matrix_of_h264_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::h264());
}

#[test]
fn the_matrix_of_hevc_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::hevc());
}

#[test]
fn the_matrix_of_mpeg2_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::mpeg2());
}

#[test]
fn the_matrix_of_mpeg4_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::mpeg4());
}

#[test]
fn the_matrix_of_vpx_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::vpx());
}

#[test]
fn the_matrix_of_av1_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::av1());
}

#[test]
fn the_matrix_of_other_codecs_decodes_as_ffmpeg_decodes_it() {
    exactness::of_clips(Cpu, &matrix::other_codecs());
}

#[test]
fn bad_timestamps_give_way_to_the_frame_rate() {
    let folder = Folder::new();
    for clip in hard_clips::badly_stamped() {
        clip.make(&folder);
        // The joined clips have their seam at frame 48.
        let (time, frame) = match &*clip.name {
            "variable-rate.mkv" => ("1.1", 15),
            "jumping-back.ts" | "jumping-ahead.ts" | "repeating.mpg" => ("2.42", 60),
            _ => ("1.22", 30),
        };
        assert_eq!(folder.frame_at(&clip.name, time), frame, "{}", clip.name);
    }
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_files_play_every_frame_of_the_manifest() {
    crate::checks::check_each(
        &corpus::playable(),
        |entry| &entry.name,
        |entry| {
            let folder = Folder::new();
            corpus::link(&folder, &entry.name);
            let summary = folder.json(&format!("{} --headless --untimed", entry.name));
            assert!(summary["frames_shown"] == entry.frames && summary["gl_errors"] == 0, "{summary}");
        },
    );
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_frames_come_at_their_published_times() {
    let folder = Folder::new();
    corpus::link(&folder, "nasa_13013.mp4");
    let published = std::fs::read(corpus::path("nasa_13013.mp4.stream3.all_frames_info.json")).unwrap();
    let published: serde_json::Value = serde_json::from_slice(&published).unwrap();
    assert_eq!(folder.json("info nasa_13013.mp4 --stream 3")["frames"], published.as_array().unwrap().len());
    for frame in [1, 180, 389] {
        let time: f64 = published[frame as usize]["pts_time"].as_str().unwrap().parse().unwrap();
        let shown = [time - 0.001, time].map(|time| folder.frame_at("nasa_13013.mp4 --stream 3", &time.to_string()));
        assert_eq!(shown, [frame - 1, frame]);
    }
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_files_give_their_published_checksums() {
    exactness::of_published_checksums(Cpu);
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_seeks_equal_a_straight_decode() {
    exactness::of_corpus(Cpu);
}

/// NVDEC takes this way too, and a second decoder would hide a picture that the first has dropped.
#[test]
fn one_decoder_goes_on_from_the_last_frame_of_h264() {
    let folder = Folder::new();
    for name in ["a.mp4", "a.ts"] {
        folder.make(&moving("64x48", 24), &format!("-pix_fmt yuv420p -c:v libx264 -g 8 -bf 3 {name}"));
        let straight = folder.ffmpeg(&format!("-i {name} -f rawvideo -"));
        let frames: Vec<_> = straight.chunks(64 * 48 * 3 / 2).collect();
        let list = "--frames 23,2,22,23,9,23,0 --cache 1B";
        let run = folder.run(&format!("convert {name} {list} --to source --threads 1 -v -o -")).succeeded();
        assert!(run.stdout == [23, 2, 22, 23, 9, 23, 0].map(|number| frames[number]).concat(), "{run}");
        assert_eq!(run.log.matches("a decoder has started").count(), 1, "{run}");
    }
}
