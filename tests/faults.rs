//! Injected GPU faults. Each falls back at the same frame with the same pixels, or ends with a clear message when the
//! route was asked for by name.

use std::process::Command;

use crate::common::clips::moving;
use crate::common::{Folder, Run, Window, worst_difference};
use serde_json::Value;

const FRAMES: usize = 40;

fn with_clip(folder: Folder) -> Folder {
    folder.make(&moving("640x360", FRAMES), "-c:v libx264 -preset veryfast -g 15 -sc_threshold 0 a.mp4");
    folder
}

fn faulty(folder: &Folder, fault: &str, arguments: &str) -> Command {
    let mut command = folder.command(arguments);
    command.env("LUMAPLAY_FAULT", fault);
    command
}

#[track_caller]
fn run(folder: &Folder, fault: &str, arguments: &str) -> Run {
    Run::of(&mut faulty(folder, fault, arguments))
}

/// Converts every frame in spite of the fault, to the bytes of the CPU alone.
#[track_caller]
fn convert_through(folder: &Folder, fault: &str) -> Run {
    let run = run(folder, fault, "convert a.mp4 -o - --json").succeeded();
    assert_eq!(worst_difference(&run.stdout, &folder.convert("a.mp4 --backend cpu")), 0, "{run}");
    assert_eq!(run.json_aside()["damaged_frames"], Value::Array(Vec::new()), "{run}");
    run
}

/// Shows every frame once in spite of the fault, and ends on `path` with the picture of the CPU alone.
#[track_caller]
fn play_through(folder: &Folder, fault: &str, path: [&str; 3], reason: &str) {
    let window = Window::open_with(folder, &mut faulty(folder, fault, "a.mp4 --untimed"));
    window.wait_for_picture(&folder.picture(&format!("a.mp4 --backend cpu --frames {}", FRAMES - 1)));
    let summary = window.quit();
    assert_eq!(["decoder", "converter", "route"].map(|key| summary[key].as_str().unwrap()), path, "{summary}");
    assert!(summary["frames_shown"] == FRAMES && summary["frames_dropped"] == 0, "{summary}");
    assert!(summary["frames_damaged"] == 0 && summary["fallbacks"].to_string().contains(reason), "{summary}");
}

fn without_a_usable_driver(folder: &Folder) {
    for (fault, reason) in [("no-driver", "no NVIDIA driver"), ("old-driver", "install version 520 or later")] {
        assert_eq!(convert_through(folder, fault).says(reason).json_aside()["converter"], "cpu");
        play_through(folder, fault, ["software", "cpu", "upload"], reason);
        for named in ["convert a.mp4 -o out.rgb --backend cuda", "a.mp4 --headless --decoder nvdec"] {
            run(folder, fault, named).refused(reason);
        }
        assert!(!folder.path("out.rgb").exists());
    }
}

#[test]
fn the_cpu_stands_in_for_a_missing_or_old_driver() {
    without_a_usable_driver(&with_clip(Folder::new()));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_goes_unused_with_a_missing_or_old_driver() {
    let folder = with_clip(Folder::with_gpu());
    assert_eq!(convert_through(&folder, "").json_aside()["converter"], "cuda");
    without_a_usable_driver(&folder);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_memory_running_out_hands_over_to_the_cpu() {
    let (folder, reason) = (with_clip(Folder::with_gpu()), "memory is full");
    convert_through(&folder, "gpu-memory").says("using the CPU").says(reason);
    let midway = convert_through(&folder, "gpu-memory:4").says("the CPU takes over at frame").says(reason);
    assert_eq!(midway.json_aside()["converter"], "cpu");
    play_through(&folder, "gpu-memory:3", ["software", "cpu", "upload"], reason);
    run(&folder, "gpu-memory:4", "convert a.mp4 -o out.rgb --backend cuda").refused(reason);
    assert!(!folder.path("out.rgb").exists());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_decoder_refusing_midway_hands_over_to_software() {
    let (folder, fault, reason) = (with_clip(Folder::with_gpu()), "nvdec:9", "NVDEC failed");
    let summary = convert_through(&folder, fault).says(reason).json_aside();
    assert!(summary["decoder"] == "software" && summary["converter"] == "cuda", "{summary}");
    play_through(&folder, fault, ["software", "cuda", "interop"], reason);
    let named = run(&folder, fault, "convert a.mp4 -o - --decoder nvdec").refused(reason);
    assert!(!named.stdout.is_empty(), "NVDEC gave no frame before the fault: {named}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_interop_failing_hands_over_to_readback() {
    let folder = with_clip(Folder::with_gpu());
    play_through(&folder, "interop-register", ["nvdec", "cuda", "readback"], "share a buffer with OpenGL");
    play_through(&folder, "interop-map:2", ["nvdec", "cuda", "readback"], "map the pixel buffer");
    run(&folder, "interop-map:2", "a.mp4 --headless --untimed --route interop").refused("map the pixel buffer");
}
