//! The `lumaplay` command.

fn main() {}
