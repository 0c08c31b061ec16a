//! Mistakes on the command line.

use std::process::Command;

use crate::common::Folder;

#[test]
fn a_players_option_before_a_command_is_refused() {
    let output = Command::new(env!("CARGO_BIN_EXE_lumaplay")).args(["--size", "cif", "info", "x"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("after 'info'"));
}

#[test]
fn samples_are_not_written_under_another_formats_name() {
    let folder = Folder::new();
    for name in ["a.bmp", "a.JPG", "a.mp4"] {
        folder.run(&format!("convert pattern:bars -o {name}")).refused("does not write");
        assert!(!folder.path(name).exists());
    }
    folder.run("convert pattern:bars -o bars.y4m").succeeded();
    folder.run("convert bars.y4m --to rgb565 -o a.raw").refused("rgb565le is not an output");
}

#[test]
fn rgb_is_not_written_as_yuv_or_grey() {
    let folder = Folder::new();
    folder.make("color=red:s=16x16,format=rgb24", "-frames:v 1 a.png");
    for format in ["gray", "yuv444p"] {
        folder.run(&format!("convert a.png --to {format} -o -")).refused("is RGB");
    }
}

#[test]
fn padding_does_not_become_alpha() {
    let folder = Folder::new();
    folder.write("a.raw", [1, 2, 3, 0]);
    assert_eq!(folder.convert("a.raw --size 1x1 --format bgr0 --to abgr"), [255, 1, 2, 3]);
}

#[test]
fn a_pattern_keeps_the_format_that_is_given() {
    Folder::new().run("convert pattern:bars --size 16x16 --format yuv444p --to nv12 -o -").refused("yuv444p");
}

#[test]
fn a_patterns_name_has_any_case_and_a_wrong_one_lists_them() {
    let folder = Folder::new();
    assert!(
        folder.convert("pattern:BARS --size 64x48 --to source")
            == folder.convert("pattern:bars --size 64x48 --to source")
    );
    folder.run("info pattern:bar").refused("bars, ramps, siting, diagnostic");
}

#[test]
fn bench_takes_the_route_that_is_named() {
    let folder = Folder::new();
    folder.make("color=red:s=32x32:d=0.2", "a.y4m");
    let stages = folder.json("bench a.y4m --route upload")["stages"].to_string();
    assert!(stages.contains("to the texture by upload"), "{stages}");
    folder.run("bench a.y4m --route interop").refused("NVIDIA");
}
