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
