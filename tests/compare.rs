//! `lumaplay compare`, through the binary.

use crate::common::{Folder, Run, sampled};
use serde_json::{Value, json};

/// Ten frames at 30 a second as `a.y4m`, and whatever the other ffmpeg arguments make of them.
fn clips(others: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i testsrc2=s=128x96:r=30 -frames:v 10 -pix_fmt yuv420p a.y4m");
    for arguments in others {
        folder.ffmpeg(&format!("-i a.y4m {arguments}"));
    }
    folder
}

#[test]
fn the_same_samples_in_another_layout_are_identical() {
    // The raw file states no rate, so its default of 25 must not make the frames pair by time.
    let run = clips(&["-pix_fmt nv12 -f rawvideo b.yuv"]).run("compare a.y4m b.yuv --b-format nv12 --json");
    let result = run.succeeded().json();
    assert_eq!(
        [&result["frames"], &result["identical"], &result["first_difference"]],
        [&json!(10), &json!(true), &Value::Null]
    );
    assert_eq!(result["psnr"], json!({ "y": null, "u": null, "v": null }));
    assert_eq!(result["ssim"], json!({ "y": 1.0, "u": 1.0, "v": 1.0 }));
}

#[test]
fn one_changed_frame_is_found_and_scored() {
    let folder = clips(&["-vf lutyuv=y=val+5:enable='eq(n,4)' b.y4m"]);
    let result = folder.run("compare a.y4m b.y4m --json --per-frame --csv scores.csv").ended_with(1).json();
    // An error of 5 everywhere is 20 log10(255 / 5) dB, and 10 dB more over ten frames.
    assert!((result["psnr"]["y"].as_f64().unwrap() - 44.1514).abs() < 1e-3, "{result}");
    assert_eq!([&result["first_difference"], &result["per_frame"][4]["max_difference"]["y"]], [4, 5]);
    let csv = String::from_utf8(folder.read("scores.csv")).unwrap();
    assert!(
        csv.starts_with("frame,b_frame,psnr_y,psnr_u,psnr_v,ssim_y,") && csv.contains("\n4,4,34.1514,inf,inf,"),
        "{csv}"
    );
    folder.run("compare a.y4m b.y4m --min-psnr 34").succeeded();
    folder.run("compare a.y4m b.y4m --min-psnr 35").ended_with(1).says("34.151 at frame 4");
    folder.run("compare a.y4m b.y4m --frames 0-3,5-").succeeded();
    folder.run("compare a.y4m b.y4m --csv scores.csv").ended_with(2).says("--force");
}

#[test]
fn frames_pair_by_offset_or_by_time() {
    let folder = clips(&["-vf trim=start_frame=3,setpts=PTS-STARTPTS cut.y4m", "-vf fps=60 fast.y4m"]);
    assert_eq!(folder.run("compare a.y4m cut.y4m --frame-offset -3 --json").succeeded().json()["frames"], 7);
    folder.run("compare cut.y4m a.y4m --frame-offset 3").succeeded();
    folder.run("compare a.y4m cut.y4m --frame-offset 70").ended_with(2).says("pair up");
    folder.run("compare a.y4m fast.y4m").succeeded().says("paired by time");
    folder.run("compare fast.y4m a.y4m").succeeded().says("All 20");
    folder.run("compare a.y4m fast.y4m --pair-by number").ended_with(1);
}

#[test]
fn mismatches_are_stated() {
    let folder =
        clips(&["-frames:v 6 short.y4m", "-vf crop=64:96 small.y4m", "-strict -1 -pix_fmt yuv444p10 deep.y4m"]);
    folder.run("compare a.y4m short.y4m --min-psnr 30").ended_with(1).says("a.y4m has 10 frames and short.y4m has 6");
    assert_eq!(folder.run("compare short.y4m a.y4m --json").ended_with(1).json()["identical"], false);
    folder.run("compare a.y4m small.y4m").ended_with(2).says("128x96 and 64x96");
    folder.run("compare a.y4m deep.y4m").ended_with(1).says("8 and 10 bits").says("the subsampling differs");
}

#[test]
fn yuv_is_compared_with_rgb_as_rgb() {
    let folder = clips(&[]);
    folder.run("convert a.y4m --to bgra -o b.bin").succeeded();
    folder.run("convert a.y4m --frames 3 -o three.png").succeeded();
    let result = folder.run("compare a.y4m b.bin --b-format bgra --json").succeeded().json();
    assert_eq!(result["psnr"], json!({ "r": null, "g": null, "b": null }));
    folder.run("compare a.y4m three.png --frames 3 --frame-offset -3").succeeded();
    folder.run("compare a.y4m a.y4m --b-matrix bt709").succeeded().says("stored samples do not show");
    folder.run("compare a.y4m a.y4m --b-matrix bt709 --rgb").ended_with(1);
}

#[test]
fn damaged_frames_are_reported() {
    let folder = clips(&["-c:v mpeg2video -q:v 2 -g 1 good.m2v"]);
    let mut bytes = folder.read("good.m2v");
    let middle = bytes.len() * 45 / 100;
    bytes[middle..middle + 300].fill(0xff);
    folder.write("bad.m2v", bytes);
    let run = folder.run("compare good.m2v bad.m2v --decoder software --json");
    assert_eq!(run.ended_with(1).says("damaged frame").json()["damaged_frames"], json!({ "a": [], "b": [4] }));
}

#[test]
fn the_scores_of_forty_thousand_frames_are_listed_in_linear_time() {
    let folder = Folder::new();
    // It is CPU time that is measured, because a busy machine stretches the time on the clock.
    let [few, many] = [2_500, 40_000].map(|frames| {
        folder.write("a.raw", vec![7; 64 * frames]);
        let compare = folder.command("compare a.raw a.raw --size 8x8 --format gray --b-format gray --per-frame");
        let mut timed = folder.program("bash", "-c");
        timed.arg(r#"LC_ALL=C TIMEFORMAT=%U; time "$0" "$@""#).arg(compare.get_program()).args(compare.get_args());
        let run = Run::of(&mut timed).succeeded();
        assert!(run.text().lines().count() > frames);
        run.log.lines().last().unwrap().parse::<f64>().unwrap() / frames as f64
    });
    assert!(many < 3.0 * few, "a frame takes {many} s among many, and {few} s among few");
}

/// Makes `turned.mp4`, with a rotation of this many degrees, and its frames in files that have no such tag.
fn turned_clips(folder: &Folder, size: &str, degrees: u32) {
    folder.make(&crate::common::clips::moving(size, 5), "-c:v libx264 -qp 0 stored.mp4");
    folder.ffmpeg(&format!("-i stored.mp4 -c copy -metadata:s:v rotate={degrees} turned.mp4"));
    folder.ffmpeg("-i turned.mp4 -c:v libx264 -qp 0 upright.mp4 upright.y4m -f rawvideo upright.yuv");
    folder.ffmpeg("-i stored.mp4 stored.y4m -f rawvideo stored.yuv");
    folder.run("convert turned.mp4 --force -o ours.rgb").succeeded();
    folder.run("convert turned.mp4 --force --no-rotate -o ours-stored.rgb").succeeded();
}

fn compare_turned_clips(folder: &Folder) {
    for (size, degrees) in sampled([("192x160", 90), ("192x160", 180), ("192x160", 270), ("160x160", 90)]) {
        turned_clips(folder, size, degrees);
        for b in
            ["upright.mp4", "upright.y4m", "upright.yuv", "stored.y4m", "stored.yuv", "ours.rgb", "ours-stored.rgb"]
        {
            assert_eq!(folder.json(&format!("compare turned.mp4 {b}"))["identical"], true, "{b} at {degrees}");
        }
        for a in ["upright.mp4", "upright.y4m", "stored.y4m"] {
            assert_eq!(folder.json(&format!("compare {a} turned.mp4"))["identical"], true, "{a} at {degrees}");
        }
        assert_eq!(folder.json("compare turned.mp4 stored.mp4 --no-rotate")["identical"], true);
        assert_ne!(folder.run("compare turned.mp4 stored.mp4").status, Some(0));

        // FFmpeg turns its inputs too.
        folder.ffmpeg("-i turned.mp4 -crf 35 lossy.mp4");
        folder.ffmpeg("-i turned.mp4 -i lossy.mp4 -frames:v 1 -lavfi psnr=stats_file=psnr.txt -f null -");
        let theirs = String::from_utf8(folder.read("psnr.txt")).unwrap();
        let ours = folder.run("compare turned.mp4 lossy.mp4 --frames 0 --json").ended_with(1).json();
        for name in ["y", "u", "v"] {
            let score = format!("psnr_{name}:{:.2}", ours["psnr"][name].as_f64().unwrap());
            assert!(theirs.lines().next().unwrap().contains(&score), "{score} is not in {theirs}");
        }
    }
}

#[test]
fn each_input_is_turned_by_its_own_orientation_and_a_dump_as_it_needs() {
    compare_turned_clips(&Folder::new());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_turned_inputs_are_scored_alike() {
    compare_turned_clips(&Folder::with_gpu());
}

#[test]
fn a_threshold_is_not_passed_for_want_of_a_score() {
    let folder = Folder::new();
    folder.write("a.raw", [0; 64 * 4]);
    folder.write("b.raw", [200; 64 * 4]);
    let run =
        folder.run("compare a.raw b.raw --size 64x4 --format gray --b-format gray --pair-by number --min-ssim 0.99");
    run.ended_with(1).says("too small for SSIM");
}
