//! Everything that was decided before playing starts.

use std::path::PathBuf;
use std::time::Instant;

use super::compare::Against;
use super::playback::Goal;
use super::render::Route;
use crate::decode::Choices;
use crate::process::deinterlace::Deinterlace;
use crate::source::SourceOptions;

#[derive(Clone, Debug)]
pub struct PlayOptions {
    /// There is at least one.
    pub files: Vec<PathBuf>,
    /// Where the demo was unpacked, if that is what plays.
    pub demo: Option<PathBuf>,
    pub source: SourceOptions,
    /// The second input to start with.
    pub against: Option<Against>,
    pub choices: Choices,
    /// `None` takes the best that works.
    pub route: Option<Route>,
    /// Where the first file starts.
    pub start: Goal,
    pub speed: f64,
    pub is_paused: bool,
    pub is_untimed: bool,
    /// One file starts again at its end; several start again from the first.
    pub loops: bool,
    pub quits_at_end: bool,
    pub is_fullscreen: bool,
    /// The scopes are computed offscreen too.
    pub shows_scopes: bool,
    /// A window reads a file again when it changes, and now and then holds frames against their tags.
    pub is_interactive: bool,
    pub rotates: bool,
    pub deinterlace: Deinterlace,
    pub plays_sound: bool,
    /// The container's index of the sound.
    pub audio_track: Option<usize>,
    /// The volume runs from 0 to 100.
    pub volume: u8,
    pub is_muted: bool,
    pub snapshot_folder: PathBuf,
    /// When the process began.
    pub launched: Instant,
}
