//! The options that are fixed before playback starts.

use std::path::PathBuf;
use std::time::Instant;

use super::compare::{Against, CompareLayout};
use super::playback::Goal;
use super::render::{AspectOverride, Route, Scaling};
use super::subtitles::SubtitleOptions;
use crate::decode::Choices;
use crate::process::deinterlace::Deinterlace;
use crate::source::SourceOptions;

#[derive(Clone, Debug)]
pub struct PlayOptions {
    /// There is at least one file.
    pub files: Vec<PathBuf>,
    /// Where the demo was unpacked, if that is what plays.
    pub demo: Option<PathBuf>,
    pub source: SourceOptions,
    /// These inputs are compared with the first from the start.
    pub against: Vec<Against>,
    pub compare_layout: CompareLayout,
    pub choices: Choices,
    /// With `None`, the best route that works is used.
    pub route: Option<Route>,
    /// Where the first file starts.
    pub start: Goal,
    /// Files start at the places that were remembered for them.
    pub resumes: bool,
    pub speed: f64,
    pub is_paused: bool,
    pub is_untimed: bool,
    /// One file starts again at its end; several start again from the first.
    pub loops: bool,
    pub quits_at_end: bool,
    pub is_fullscreen: bool,
    /// The scopes are computed offscreen too.
    pub shows_scopes: bool,
    /// An interactive player reloads a file when it changes, and periodically checks frames against their colour tags.
    pub is_interactive: bool,
    pub rotates: bool,
    pub deinterlace: Deinterlace,
    pub scaling: Scaling,
    pub aspect: AspectOverride,
    pub subtitles: SubtitleOptions,
    /// These are in seconds. With a positive one, the subtitles or the sound come later.
    pub subtitle_delay: Option<f64>,
    pub audio_delay: Option<f64>,
    pub plays_sound: bool,
    /// This is the audio stream's index in the container.
    pub audio_track: Option<usize>,
    /// The volume runs from 0 to 100.
    pub volume: u8,
    /// A volume from the command line wins over a remembered one.
    pub is_volume_given: bool,
    pub is_muted: bool,
    pub save_folder: PathBuf,
    /// When the process began.
    pub launched: Instant,
}
