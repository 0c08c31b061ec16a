//! The `lumaplay` command.

fn main() {
    lumaplay::run_command_line()
}
