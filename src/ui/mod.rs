//! The player's front ends: a window with keys and panels, and a socket. Events come in, and commands go out.

mod actions;
mod awake;
mod bindings;
mod command;
mod config;
mod draft;
mod headless;
mod mpris;
mod overlay;
mod remote;
mod window;
mod window_size;

pub use config::Config;
pub use headless::play_headless;
pub use window::play_in_window;
