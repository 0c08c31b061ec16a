//! `lumaplay compare` on encodes as they come: misaligned, at other sizes, several at once, and in a report.

use serde_json::{Value, json};

use crate::common::clips::{X265, moving};
use crate::common::{Folder, corpus, sampled};

/// It closes the holes that dropping or adding frames leaves in the timestamps.
const RESTAMP: &str = "setpts=N/25/TB";

/// A hundred frames with motion, as `a.y4m`.
fn reference(folder: Folder) -> Folder {
    folder.make(&moving("192x108", 100), "-pix_fmt yuv420p a.y4m");
    folder
}

#[track_caller]
fn judge(folder: &Folder, arguments: &str) -> Value {
    let run = folder.run(&format!("compare {arguments} --json"));
    assert!(run.status < Some(2), "{run}");
    run.json()
}

/// Encodes `a.y4m` through `filters`, and returns the frames that are found missing and extra.
#[track_caller]
fn unpaired(folder: &Folder, filters: &str, encoding: &str) -> [Vec<u64>; 2] {
    folder.ffmpeg(&format!("-i a.y4m -vf {filters} -preset veryfast {encoding} b.mp4"));
    let result = judge(folder, "a.y4m b.mp4");
    ["missing_frames", "extra_frames"].map(|field| serde_json::from_value(result[field].clone()).unwrap())
}

/// FFmpeg's PSNR of each plane over all frames, with a filter graph for each input.
fn ffmpeg_psnr(folder: &Folder, [a, b]: [&str; 2], [of_a, of_b]: [&str; 2]) -> [f64; 3] {
    let graph = format!("[0]{of_a},settb=1,setpts=N[a];[1]{of_b},settb=1,setpts=N[b];[b][a]psnr");
    let run = crate::common::Run::of(&mut folder.program("ffmpeg", &format!("-i {a} -i {b} -lavfi {graph} -f null -")));
    let line = run.log.lines().rfind(|line| line.contains("PSNR y:")).unwrap_or_else(|| panic!("{run}"));
    ["y:", "u:", "v:"].map(|plane| line.split(' ').find_map(|word| word.strip_prefix(plane)).unwrap().parse().unwrap())
}

#[track_caller]
fn assert_psnr_near(result: &Value, theirs: [f64; 3], tolerance: f64) {
    let ours = ["y", "u", "v"].map(|plane| result["psnr"][plane].as_f64().unwrap());
    assert!(
        ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < tolerance),
        "{ours:?}, not {theirs:?}"
    );
}

#[test]
fn listed_frames_are_aligned_when_the_lengths_are_equal() {
    let folder = reference(Folder::new());
    folder.ffmpeg(&format!("-i a.y4m -vf select='not(between(n,20,24))',{RESTAMP},tpad=stop=5 b.y4m"));
    let listed = judge(&folder, "a.y4m b.y4m --frames 0,70 --per-frame");
    assert_eq!((&listed["per_frame"][1]["b_frame"], &listed["differing_frames"]), (&json!(65), &json!(0)));
}

#[test]
fn an_offset_does_not_hide_frames_that_fall_in_a_hole() {
    let folder = reference(Folder::new());
    folder.ffmpeg("-i a.y4m -vf select='not(between(n,50,54))' -fps_mode passthrough -c:v ffv1 holed.mkv");
    folder.ffmpeg("-i a.y4m -vf tpad=start=1 -c:v ffv1 late.mkv");
    let result = folder.run("compare holed.mkv late.mkv --pair-by time --frame-offset 1 --json").ended_with(1).json();
    assert_eq!(result["extra_frames"], json!([51, 52, 53, 54, 55]));
}

#[test]
fn a_late_start_is_found_from_a_pipe() {
    let folder = Folder::new();
    folder.make("testsrc2=s=192x108:d=16", "-pix_fmt yuv420p a.y4m");
    folder.ffmpeg(&format!("-i a.y4m -vf trim=start_frame=140,{RESTAMP} -preset veryfast b.mp4"));
    let mut piped = folder.command("compare - b.mp4 --json");
    let result = crate::common::Run::of(piped.stdin(std::fs::File::open(folder.path("a.y4m")).unwrap())).json();
    assert_eq!(result["missing_frames"], json!((0..140).collect::<Vec<_>>()));
}

fn find_what_is_unpaired(folder: Folder) {
    let folder = reference(folder);
    let cases: [(&str, Vec<u64>, Vec<u64>); 8] = [
        ("trim=start_frame=3", vec![0, 1, 2], vec![]),
        ("trim=start_frame=60", (0..60).collect(), vec![]),
        ("tpad=start=30", vec![], (0..30).collect()),
        ("trim=start_frame=20,setpts=N/25/TB,tpad=start=10", (0..20).collect(), (0..10).collect()),
        ("select='not(eq(n,40)+between(n,70,72))'", vec![40, 70, 71, 72], vec![]),
        ("select='mod(n+1,5)'", (4..100).step_by(5).collect(), vec![]),
        ("loop=2:1:30", vec![], vec![30, 31]),
        // The lengths are equal here, and give no hint.
        ("select='not(eq(n,20))',loop=1:1:70", vec![20], vec![70]),
    ];
    for (filters, missing, extra) in cases {
        assert_eq!(unpaired(&folder, &format!("{filters},{RESTAMP}"), "-crf 25"), [missing, extra], "{filters}");
    }
    // A constant rate fills the hole with the frame before.
    assert_eq!(unpaired(&folder, "select='not(eq(n,40))',fps=25", "-crf 25"), [[40], [40]]);
}

#[test]
fn late_dropped_and_repeated_frames_are_found() {
    find_what_is_unpaired(Folder::new());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_late_dropped_and_repeated_frames_are_found() {
    find_what_is_unpaired(Folder::with_gpu());
}

#[test]
fn a_late_start_is_found_in_footage_that_nearly_repeats() {
    let folder = Folder::new();
    let drifting_box = "geq=lum='if(between(X-N/2,0,20)*lt(Y,20),235,lum(X,Y))':cb=128:cr=128";
    folder.make(&format!("{},loop=9:25,{RESTAMP},{drifting_box}", moving("192x108", 25)), "-pix_fmt yuv420p a.y4m");
    for late in [50, 150] {
        let found = unpaired(&folder, &format!("trim=start_frame={late},{RESTAMP}"), "-crf 20");
        assert_eq!(found, [(0..late).collect(), vec![]]);
    }
}

#[test]
fn a_lower_rate_is_followed_by_content_in_slow_motion() {
    let folder = Folder::new();
    folder.make("mandelbrot=s=1920x1080", "-frames:v 1 still.png");
    folder.ffmpeg("-loop 1 -i still.png -vf crop=1700:956:n:0,scale=192:108 -frames:v 96 -pix_fmt yuv420p a.y4m");
    for every in [2, 3] {
        let found = unpaired(&folder, &format!("select='not(mod(n,{every}))',{RESTAMP}"), "-qp 8");
        assert_eq!(found, [(0..96).filter(|frame| frame % every > 0).collect(), vec![]]);
    }
}

#[test]
fn repeated_timestamps_change_neither_the_pairs_nor_the_bitrate() {
    let folder = reference(Folder::new());
    let filters = "select='not(eq(n,50))',settb=1/25,setpts='N-eq(mod(N,4),2)'";
    assert_eq!(unpaired(&folder, filters, "-fps_mode passthrough"), [vec![50], vec![]]);
    let result = judge(&folder, "a.y4m b.mp4");
    let seconds = 8.0 * result["bytes"].as_f64().unwrap() / result["bitrate"].as_f64().unwrap();
    assert!((seconds - 99.0 / 25.0).abs() < 0.05, "{seconds}");
}

#[test]
fn stills_fades_and_poor_encodes_invent_no_gap() {
    let folder = Folder::new();
    folder.make("mandelbrot=s=192x108", "-frames:v 1 still.png");
    for scene in sampled([
        "null",
        "noise=alls=8:allf=t",
        "fade=in:0:40,fade=out:60:40",
        "scale=1920:-1,crop=1700:956:n:0,scale=192:108",
    ]) {
        folder.ffmpeg(&format!("-loop 1 -i still.png -vf {scene} -frames:v 100 -pix_fmt yuv420p a.y4m"));
        for (filters, crf) in
            [("null", 20), ("null", 51), ("scale=out_range=full,setrange=tv", 30), ("eq=brightness=0.05", 30)]
        {
            assert_eq!(unpaired(&folder, filters, &format!("-crf {crf}")), [[0; 0]; 2], "{scene}, {filters}, {crf}");
        }
        assert_eq!(unpaired(&folder, "trim=end_frame=70", "-crf 45"), [(70..100).collect(), vec![]], "{scene}");
    }
}

#[test]
fn ruined_frames_are_scored_and_not_skipped() {
    let folder = reference(Folder::new());
    assert_eq!(unpaired(&folder, "drawbox=c=green:t=fill:enable='between(n,20,34)'", "-crf 25"), [[0; 0]; 2]);
    assert!((20..35).contains(&judge(&folder, "a.y4m b.mp4")["lowest_psnr_frame"]["y"].as_u64().unwrap()));
}

#[test]
fn timestamps_place_a_drop_in_a_still_scene() {
    let folder = Folder::new();
    folder.make("smptebars=s=192x108:r=25:d=4", "-pix_fmt yuv420p a.y4m");
    assert_eq!(unpaired(&folder, "select='not(eq(n,40))'", "-vsync vfr"), [vec![40], vec![]]);
}

#[test]
fn a_drop_is_reported_when_pairing_by_time() {
    let folder = reference(Folder::new());
    folder.ffmpeg("-i a.y4m -vf select='not(eq(n,40))' -vsync vfr -crf 20 b.mkv");
    let result = folder.run("compare a.y4m b.mkv --pair-by time --min-psnr 20 --json").ended_with(1).json();
    assert_eq!([&result["missing_frames"], &result["frames"]], [&json!([40]), &json!(99)]);
    assert_eq!(judge(&folder, "b.mkv a.y4m --pair-by time")["extra_frames"], json!([40]));
    // A dump at a constant rate repeats the frame, and so lacks nothing.
    folder.ffmpeg("-i b.mkv -vf fps=25 dump.y4m");
    folder.run("compare dump.y4m b.mkv --pair-by time").succeeded();
}

#[test]
fn a_wrong_rate_pairs_by_number_and_another_rate_by_time() {
    let folder = reference(Folder::new());
    folder.ffmpeg("-i a.y4m -vf settb=1/60,setpts=N -r 60 -frames:v 90 -qp 0 mislabelled.mp4");
    let result = judge(&folder, "a.y4m mislabelled.mp4");
    assert_eq!([&result["paired_by"], &result["differing_frames"]], [&json!("number"), &json!(0)]);
    folder.ffmpeg("-i a.y4m -vf trim=start_frame=4,setpts=PTS-STARTPTS,fps=50 -qp 0 late.mp4");
    let result = judge(&folder, "a.y4m late.mp4");
    assert_eq!([&result["paired_by"], &result["missing_frames"]], [&json!("time"), &json!([0, 1, 2, 3])]);
    assert_eq!(result["differing_frames"], 0);
}

#[test]
fn a_pipe_and_listed_frames_are_aligned_too() {
    let folder = reference(Folder::new());
    folder.ffmpeg(&format!("-i a.y4m -vf select='gt(n,2)*not(eq(n,50))',{RESTAMP} b.y4m"));
    let mut piped = folder.command("compare a.y4m - --allow-unpaired --json");
    let result =
        crate::common::Run::of(piped.stdin(std::fs::File::open(folder.path("b.y4m")).unwrap())).succeeded().json();
    assert_eq!([&result["missing_frames"], &result["identical"]], [&json!([0, 1, 2, 50]), &json!(false)]);
    let listed = judge(&folder, "a.y4m b.y4m --frames 90,50,10 --per-frame");
    let partners: Vec<_> =
        listed["per_frame"].as_array().unwrap().iter().map(|frame| frame["b_frame"].clone()).collect();
    assert_eq!(
        [&json!(partners), &listed["missing_frames"], &listed["differing_frames"]],
        [&json!([86, 7]), &json!([50]), &json!(0)]
    );
    for given in ["--frame-offset 0", "--pair-by number"] {
        assert_eq!(judge(&folder, &format!("a.y4m b.y4m {given}"))["missing_frames"], json!([96, 97, 98, 99]));
    }
}

#[test]
fn a_failed_check_names_its_real_cause() {
    let folder = reference(Folder::new());
    folder.ffmpeg("-i a.y4m -frames:v 60 -crf 15 cut.mp4");
    let run = folder.run("compare a.y4m cut.mp4 --min-psnr 30").ended_with(1).says("Passed --min-psnr 30");
    let run = run.says("Failed: 40 frame(s) of A missing from B (60-99)");
    assert!(run.text().lines().next().unwrap().contains("missing from B"), "{}", run.text());
    folder.run("compare a.y4m cut.mp4 --min-psnr 30 --min-ssim 0.9 --allow-unpaired").succeeded();
    folder
        .run("compare a.y4m cut.mp4 --min-ssim 0.99999 --allow-unpaired")
        .ended_with(1)
        .says("Failed --min-ssim 0.99999: SSIM of");
}

#[test]
fn unrelated_inputs_and_other_shapes_get_a_message() {
    let folder = reference(Folder::new());
    for source in ["mandelbrot=s=192x108", "testsrc=s=192x108", "color=gray:s=192x108,noise=alls=60:allf=t"] {
        folder.make(source, "-frames:v 100 -pix_fmt yuv420p other.y4m");
        folder.run("compare a.y4m other.y4m").refused("seem unrelated");
    }
    folder.run("compare a.y4m other.y4m --pair-by number").ended_with(1);
    for (filter, cause) in [("scale=144:108,setsar=1", "shapes differ"), ("pad=192:112", "padded or cropped")] {
        folder.ffmpeg(&format!("-i a.y4m -vf {filter} other.y4m"));
        folder.run("compare a.y4m other.y4m").refused(cause);
    }
}

fn scale_as_ffmpeg_does(folder: &Folder) {
    folder.make(&moving("640x360", 5), "-pix_fmt yuv420p a.y4m");
    for (size, filter) in [
        ("320x180", "bicubic"),
        ("426x240", "bicubic"),
        ("480x360", "bicubic"),
        ("1280x720", "bicubic"),
        ("320x180", "lanczos"),
        ("320x180", "bilinear"),
    ] {
        folder.ffmpeg(&format!("-i a.y4m -s {size} -crf 18 b.mp4"));
        let result = judge(folder, &format!("a.y4m b.mp4 --scale-filter {filter}"));
        assert_eq!(result["scaled"], json!({ "from": size, "to": "640x360" }));
        assert_psnr_near(
            &result,
            ffmpeg_psnr(folder, ["a.y4m", "b.mp4"], ["null", &format!("scale=640:360:flags={filter}")]),
            0.15,
        );
    }
    folder.run("compare a.y4m b.mp4").ended_with(1).says("B is scaled from 320x180 to 640x360, bicubic");
}

#[test]
fn another_size_is_scaled_as_ffmpeg_scales_it() {
    scale_as_ffmpeg_does(&Folder::new());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_another_size_is_scaled_as_ffmpeg_scales_it() {
    scale_as_ffmpeg_does(&Folder::with_gpu());
}

/// `a.y4m` has more than 60 frames of `size`.
fn judge_ladder(folder: &Folder, size: &str) {
    let (late, dropped) = ("trim=start_frame=3", "select='not(eq(n,10)+between(n,50,51))'");
    folder.ffmpeg("-i a.y4m -vf scale=iw/2:-2 -crf 24 small.mp4");
    folder.ffmpeg(&format!("-i a.y4m -pix_fmt yuv420p10le {X265} -crf 24 deep.mkv"));
    folder.ffmpeg(&format!(
        "-i a.y4m -vf {late},{RESTAMP} -r 25 -crf 24 late.mp4 -vf {dropped},{RESTAMP} -r 25 -crf 24 dropped.mp4"
    ));
    let run = folder.run("compare a.y4m small.mp4 deep.mkv late.mp4 dropped.mp4 --json -v").ended_with(1);
    let scale = format!("scale={}", size.replace('x', ":"));
    let expected = [
        ("small.mp4", ["null", &scale], json!([]), 0.15),
        ("deep.mkv", ["format=yuv420p10le", "null"], json!([]), 0.001),
        ("late.mp4", [late, "null"], json!([0, 1, 2]), 0.001),
        ("dropped.mp4", [dropped, "null"], json!([10, 50, 51]), 0.001),
    ];
    for (at, (name, graphs, missing, tolerance)) in expected.into_iter().enumerate() {
        let result = &run.json()["results"][at];
        assert_eq!(
            [&result["input"], &result["missing_frames"], &result["extra_frames"]],
            [&json!(name), &missing, &json!([])]
        );
        assert_psnr_near(result, ffmpeg_psnr(folder, ["a.y4m", name], graphs), tolerance);
        // The container adds a few kilobytes.
        let overhead = folder.read(name).len() as f64 - result["bytes"].as_f64().unwrap();
        assert!((0.0..6000.0).contains(&overhead), "{result}");
    }
}

#[test]
fn a_ladder_is_judged_by_one_command() {
    let folder = reference(Folder::new());
    judge_ladder(&folder, "192x108");
    let text =
        folder.run("compare a.y4m small.mp4 late.mp4").ended_with(1).says("late.mp4: 3 frame(s) of A missing").text();
    assert!(
        text.starts_with("Input") && text.lines().nth(1).unwrap().contains("96x54 yuv420p") && text.contains("kb/s"),
        "{text}"
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_a_ladder_is_judged_by_one_command() {
    let folder = Folder::with_gpu();
    folder.make(&moving("640x360", 100), "-pix_fmt yuv420p a.y4m");
    judge_ladder(&folder, "640x360");
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_a_ladder_of_real_footage_is_judged_by_one_command() {
    let (folder, footage) = (Folder::new(), corpus::path("test_hevc10.mkv"));
    folder.ffmpeg(&format!("-i {} -vf scale=424:232,{RESTAMP} -r 25 -pix_fmt yuv420p a.y4m", footage.display()));
    judge_ladder(&folder, "424x232");
}

#[test]
fn the_reference_is_decoded_once_for_all_encodes() {
    let folder = reference(Folder::new());
    folder.ffmpeg("-i a.y4m -crf 20 b.mp4 -crf 30 c.mp4");
    // A pipe can be read no more than once.
    let mut piped = folder.command("compare - b.mp4 c.mp4 --min-psnr 20 --json");
    let result =
        crate::common::Run::of(piped.stdin(std::fs::File::open(folder.path("a.y4m")).unwrap())).succeeded().json();
    assert_eq!(result["results"][1]["psnr"], judge(&folder, "a.y4m c.mp4")["psnr"]);
    folder.run(&format!("compare a.y4m{}", " b.mp4".repeat(33))).refused("at most 32");
}

#[test]
fn names_stay_text_in_the_report_and_in_csv() {
    let folder = reference(Folder::new());
    let names = ["=cmd|'x'!A1,\"q\".mp4", "<img&src=x>é.mp4"];
    folder.ffmpeg("-i a.y4m -crf 30 b.mp4");
    names.iter().for_each(|name| folder.write(name, folder.read("b.mp4")));
    let command = format!("compare a.y4m {} --csv s.csv --report r.html", names.join(" "));
    folder.run(&command).ended_with(1);
    let read = "import csv, html.parser\n\
        print(sorted({row['input'] for row in csv.DictReader(open('s.csv', encoding='utf-8'))}))\n\
        class Page(html.parser.HTMLParser):\n    \
            def handle_starttag(self, tag, fields): print('tag', tag, *(value[:22] for key, value in fields if key in ('src', 'href')))\n    \
            def handle_data(self, text): print('text', text)\n\
        Page().feed(open('r.html', encoding='utf-8').read())";
    let found = folder.python(read, "");
    assert!(found.starts_with(r#"['./=cmd|\'x\'!A1,"q".mp4', '<img&src=x>é.mp4']"#), "{found}");
    assert!(names.iter().all(|name| found.contains(&format!("text {name}\n"))), "{found}");
    let count = |start: &str| found.lines().filter(|line| line.starts_with(start)).count();
    // Each encode has three frames of six pictures, and PSNR, SSIM and the bitrate have a chart each.
    assert_eq!(
        [count("tag img"), count("tag img data:image/png;base64,"), count("tag svg"), count("tag script")],
        [36, 36, 3, 0]
    );
    folder.run(&command).refused("--force");
    folder.run("compare a.y4m b.mp4 --report b.mp4 --force").refused("this is an input");
}
