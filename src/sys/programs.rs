//! Runs the programs that unit tests take their inputs and expected values from.

use std::process::{Command, Output};

/// The `ffmpeg` program. It prints errors only, and replaces its output file.
pub fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-v", "error", "-y"]);
    command
}

/// Runs `command` to its end. If it fails, so does the test, with the command and its errors.
pub fn output_of(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}
