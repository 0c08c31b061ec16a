//! Playing files. It needs OpenGL, but no window.
//!
//! A [`Session`] changes only through [`Session::execute`] and the passing of time, and is read through a [`Snapshot`].

mod audio;
mod command;
pub mod compare;
mod engine;
mod folder;
mod inspector;
pub mod monitor;
mod offscreen;
mod options;
mod pane;
mod places;
mod playback;
mod playlist;
pub mod render;
mod round_trip;
mod screen;
mod screenshot;
mod session;
mod startup;
mod statistics;
pub mod subtitles;
pub mod thumbnails;
mod track_traits;
mod verification;

pub use command::{Change, ColorCommand, Command, CompareCommand, Reply};
pub use engine::Showing;
pub use offscreen::Offscreen;
pub use options::PlayOptions;
pub use pane::Pane;
pub use playback::{Goal, SPEEDS};
pub use round_trip::RoundTrip;
pub use screen::Screen;
pub use session::{EndReason, LONGEST_DELAY, Note, PlayerEvent, Session, Snapshot, tone_mapping_effect};
pub use statistics::Summary;
pub use verification::Verification;
