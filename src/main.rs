//! The `lumaplay` command.

fn main() -> std::process::ExitCode {
    lumaplay::run_command_line()
}
