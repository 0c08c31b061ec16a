//! Starts the window that shows a name's pictures.

use std::env;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::OnceLock;

use crate::base::{Error, Result};
use crate::sys::process::spawn_detached;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Names the `lumaplay` program that [`show`](crate::show) starts, for a package that carries its own. By default it is
/// looked for on `PATH`. The variable `LUMAPLAY_VIEWER` overrides both. Only the first call counts.
pub fn set_viewer_program(program: impl Into<PathBuf>) {
    PROGRAM.get_or_init(|| program.into());
}

pub fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

pub fn start(name: &str) -> Result<Child> {
    let named = env::var_os("LUMAPLAY_VIEWER").map(PathBuf::from).or_else(|| PROGRAM.get().cloned());
    let program = named.unwrap_or("lumaplay".into());
    spawn_detached(Command::new(&program).arg(format!("live:{name}"))).map_err(|error| {
        let cure = "put lumaplay on PATH, or name it in LUMAPLAY_VIEWER";
        Error::Display(format!("the viewer, {}, could not be started ({error}); {cure}", program.display()))
    })
}
