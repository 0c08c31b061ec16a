//! Mistakes on the command line.

use std::process::Command;

#[test]
fn a_players_option_before_a_command_is_refused() {
    let output = Command::new(env!("CARGO_BIN_EXE_lumaplay")).args(["--size", "cif", "info", "x"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("after 'info'"));
}
