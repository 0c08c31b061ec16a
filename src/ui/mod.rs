//! Playing files: in a window with keys and panels, or offscreen.

mod actions;
mod awake;
mod bindings;
mod compare;
mod config;
mod controls;
mod headless;
mod interpretation;
mod monitor;
mod options;
mod overlay;
mod pane;
mod playlist;
mod processors;
mod reload;
mod screen;
mod session;
mod snapshot;
mod statistics;
mod window;

pub use compare::{Against, Layout, Mode};
pub use config::Config;
pub use headless::{Headless, play_headless};
pub use options::PlayOptions;
pub use statistics::Summary;
pub use window::play_in_window;
