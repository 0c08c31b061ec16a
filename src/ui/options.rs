//! Everything that was decided before playing starts.

use std::path::PathBuf;
use std::time::Instant;

use super::Against;
use crate::decode::extract::Deinterlace;
use crate::decode::route::Choices;
use crate::player::engine::Budget;
use crate::player::playback::Goal;
use crate::player::render::Route;
use crate::source::SourceOptions;

#[derive(Clone, Debug)]
pub struct PlayOptions {
    /// At least one.
    pub files: Vec<PathBuf>,
    /// Where the demo was unpacked, if that is what plays.
    pub demo: Option<PathBuf>,
    pub source: SourceOptions,
    /// The second input to start with.
    pub against: Option<Against>,
    pub choices: Choices,
    /// `None` takes the best that works.
    pub route: Option<Route>,
    pub budget: Budget,
    /// Where the first file starts.
    pub start: Goal,
    pub speed: f64,
    pub is_paused: bool,
    pub is_untimed: bool,
    /// One file starts again at its end; several start again from the first.
    pub loops: bool,
    pub quits_at_end: bool,
    pub is_fullscreen: bool,
    /// They are computed offscreen too.
    pub shows_scopes: bool,
    pub rotates: bool,
    pub deinterlace: Deinterlace,
    pub plays_sound: bool,
    /// The container's index.
    pub audio_track: Option<usize>,
    /// From 0 to 100.
    pub volume: u8,
    pub is_muted: bool,
    pub snapshot_folder: PathBuf,
    /// When the process began.
    pub launched: Instant,
}
