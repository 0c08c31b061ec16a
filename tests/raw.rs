//! Raw files as a user meets them: no options, and whatever name they happen to have.

use std::fs::File;

use crate::common::clips::moving;
use crate::common::{Folder, Run};
use serde_json::{Value, json};

/// Soft shapes with grain on top: a stand-in for a photograph.
const SCENE: &str = "color=gray:s=24x16,format=yuv444p,noise=c0s=100:c1s=30:c2s=30,scale=250:140,noise=c0s=6:c0f=t";

fn scene(folder: &Folder, format: &str, name: &str) {
    folder.make(SCENE, &format!("-frames:v 3 -pix_fmt {format} -f rawvideo {name}"));
}

fn reading(info: &Value) -> Value {
    json!([info["width"], info["height"], info["format"], info["frames"], info["ambiguous"]])
}

#[test]
fn a_guess_is_shown_with_the_options_that_reproduce_it() {
    let folder = Folder::new();
    for format in ["nv12", "yuv422p10le", "uyvy422"] {
        scene(&folder, format, "frame.raw");
        let options = format!("--size 250x140 --format {format}");
        let info = folder.run("info frame.raw --json").succeeded().json();
        assert_eq!((reading(&info), &info["raw"]["options"]), (json!([250, 140, format, 3, false]), &json!(options)));
        let guessed = folder.run("convert frame.raw -o -").succeeded().says(&format!("guessed {options}"));
        let given = folder.run(&format!("convert frame.raw {options} -o -")).succeeded();
        assert!(guessed.stdout == given.stdout && !given.log.contains("guess"), "{given}");
    }
}

#[test]
fn the_name_and_the_folder_say_what_they_can() {
    let folder = Folder::new();
    folder.write("320x180_nv21/.keep", "");
    for (name, format) in [
        ("CAM_1700000000123_0_320X180_[2]_(0,0,320,190).NV21", "nv21"),
        ("z0008_320x180_gray16le.yuv", "gray16le"),
        ("320x180_444p_8bit-board_16m16.yuv", "yuv444p"),
        ("grab_320x180_NV12.yuv", "nv12"),
        ("320x180_nv21/0001.raw", "nv21"),
    ] {
        folder.make(&moving("320x180", 3), &format!("-pix_fmt {format} -f rawvideo {name}"));
        assert_eq!(reading(&folder.json(&format!("info {name}"))), json!([320, 180, format, 3, false]), "{name}");
    }
    scene(&folder, "yuv420p", "a_250x140_50fps_bt709_full.yuv");
    let info = folder.json("info a_250x140_50fps_bt709_full.yuv");
    assert_eq!(info["fps"], 50.0);
    assert_eq!(info["matrix"], json!({ "value": "bt709", "from": "name" }));
    assert_eq!(info["range"], json!({ "value": "full", "from": "name" }));
}

#[test]
fn ten_bits_are_found_whatever_the_name_says() {
    let folder = Folder::new();
    for name in ["quiet_250x140_420.yuv", "wrong_250x140_8bit.yuv"] {
        scene(&folder, "yuv420p10le", name);
        assert_eq!(reading(&folder.json(&format!("info {name}"))), json!([250, 140, "yuv420p10le", 3, false]));
    }
    folder.run("info wrong_250x140_8bit.yuv").succeeded().says("but the content does not");
}

#[test]
fn an_unsure_guess_says_so_and_names_the_options() {
    let folder = Folder::new();
    folder.write("frame.raw", vec![128; 352 * 288 * 3 / 2]);
    assert_eq!(folder.json("info frame.raw")["ambiguous"], true);
    folder.run("convert frame.raw -o -").succeeded().says("if the picture looks wrong, try --size");
}

#[test]
fn a_partial_frame_is_a_warning_and_no_whole_one_an_error() {
    let folder = Folder::new();
    folder.write("a.yuv", vec![128; 2 * 6144 + 100]);
    let run = folder.run("convert a.yuv --size 64x64 --format yuv420p --to source -o -").succeeded().says("100 bytes");
    assert_eq!(run.stdout.len(), 2 * 6144);
    folder.run("info a.yuv --size 128x128 --format yuv420p").refused("24576 bytes").says("12388");
}

#[test]
fn a_pipe_carries_y4m_or_raw_frames_with_options() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 3), "a.y4m");
    folder.ffmpeg("-i a.y4m a.yuv");
    let piped = |name: &str, options: &str| {
        let mut command = folder.command(&format!("convert - {options} --to source -o -"));
        Run::of(command.stdin(File::open(folder.path(name)).unwrap()))
    };
    assert!(piped("a.y4m", "").succeeded().stdout == folder.read("a.yuv"));
    assert!(piped("a.yuv", "--size 64x48").succeeded().stdout == folder.read("a.yuv"));
    piped("a.yuv", "").refused("--size");
}

#[test]
fn raw_options_leave_a_container_as_it_is() {
    let folder = Folder::new();
    folder.make(&moving("192x160", 3), "-c:v libx264 a.mp4");
    folder.ffmpeg("-i a.mp4 a.yuv");
    let run = folder.run("compare a.mp4 a.yuv --size 96x80 --format yuv420p --json").succeeded();
    assert_eq!(run.says("a.mp4: this is not a raw file").json()["identical"], true);
    for (name, options) in [
        ("a.wmv", ""),
        ("a.nut", ""),
        ("a.gif", ""),
        ("a.webp", "-frames:v 1"),
        ("a.obu", "-c:v libaom-av1 -cpu-used 8"),
    ] {
        folder.ffmpeg(&format!("-i a.mp4 {options} {name}"));
        assert_eq!(folder.json(&format!("info {name} --size 96x80 --format yuv420p"))["width"], 192, "{name}");
    }
}

/// They spell a temporal delimiter, a sequence header and a frame, each with its size (AV1, 5.3).
#[test]
fn dark_pixels_that_begin_like_av1_are_pixels() {
    let folder = Folder::new();
    let mut pixels = vec![0x12, 0, 0x0a, 1, 16, 0x32, 1];
    pixels.resize(64 * 48, 16);
    for name in ["a.bin", "a.yuv"] {
        folder.write(name, &pixels);
        assert!(folder.convert(&format!("{name} --size 64x48 --format gray --to source")) == pixels, "{name}");
    }
    folder.write("a_64x48.gray", &pixels);
    assert!(folder.convert("a_64x48.gray --to source") == pixels);
}

#[test]
fn an_option_that_does_not_apply_gets_a_warning() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 3), "a.y4m -c:v libx264 a.mp4");
    folder.run("info a.mp4 --fps 50").succeeded().says("--fps 50 is ignored");
    folder.run("info a.y4m --offset 8").succeeded().says("--offset 8 is ignored");
    folder.run("info a.y4m --stream 1").succeeded().says("--stream is ignored");
}

#[test]
fn padding_in_the_name_holds_when_the_size_and_format_are_given() {
    let folder = Folder::new();
    let padded = format!("{},pad=128:48", moving("96x48", 3));
    folder.make(&padded, "-pix_fmt nv12 -f rawvideo a_96x48_stride128.nv12");
    let expected = folder.make(&moving("96x48", 3), "-pix_fmt nv12 -f rawvideo -");
    assert!(folder.convert("a_96x48_stride128.nv12 --size 96x48 --format nv12 --to source") == expected);
}

#[test]
fn samples_that_are_deeper_than_the_given_format_get_a_warning() {
    let folder = Folder::new();
    folder.write("a.raw", 3000u16.to_le_bytes().repeat(64 * 48));
    folder.run("info a.raw --size 64x48 --format bayer_rggb10le").succeeded().says("samples reach 3000");
    assert_eq!(folder.run("info a.raw --size 64x48 --format bayer_rggb12le").succeeded().log, "");

    for number in 0..3u16 {
        folder.write(&format!("f{number}.raw"), (1000 + 20 * number).to_le_bytes().repeat(64 * 48));
    }
    assert_eq!(folder.json("info f%d.raw --size 64x48 --format bayer_rggb10le")["frames"], 3);
}

#[test]
fn a_name_is_not_read_for_more_than_it_says() {
    let folder = Folder::new();
    for (name, size, frames, format) in [
        ("a_352x288_frame_444.yuv", "352x288", 2, "yuv420p"),
        ("b_352x288_frame_444.yuv", "352x288", 1, "yuv444p"),
        ("a_352x288_bgr.rgb", "352x288", 1, "bgr24"),
        ("a_352x288_NV-21.yuv", "352x288", 1, "nv21"),
        ("part_509x335_8u.raw", "509x335", 1, "gray"),
        ("part_509x335.raw", "509x335", 1, "gray"),
        ("part_509x335_16u.raw", "509x335", 1, "gray16le"),
    ] {
        for source in ["testsrc2", "mandelbrot"] {
            folder.make(source, &format!("-s {size} -frames:v {frames} -pix_fmt {format} -f rawvideo {name}"));
            let info = folder.json(&format!("info {name}"));
            assert!(info["format"] == format && info["frames"] == frames, "{name} of {source}: {info}");
        }
    }
}

#[test]
fn a_pipe_of_tiny_frames_keeps_to_its_memory() {
    let folder = Folder::new();
    let mut command = folder.command("convert - --size 32x32 --format gray --to source -o /dev/null");
    let (reader, mut writer) = std::io::pipe().unwrap();
    let mut process = crate::common::Process::start(command.stdin(reader));
    drop(command);
    std::io::Write::write_all(&mut writer, &vec![0; 1024 * 500_000]).unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() < 512 << 10, "{peak}");
    drop(writer);
    process.wait().succeeded();
}
