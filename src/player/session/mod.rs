//! One run of the player over its playlist, the same in a window and offscreen.

mod advance;
mod chapters;
mod color;
mod comparing;
mod decoders;
mod excerpts;
mod execute;
mod files;
mod reload;
mod resume;
mod snapshot;
mod summary;
mod tracks;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Instant;

pub use color::tone_mapping_effect;
use reload::Reloader;
pub use snapshot::Snapshot;
pub use tracks::LONGEST_DELAY;

use super::PlayOptions;
use super::compare::Comparison;
use super::engine::Engine;
use super::inspector::Inspector;
use super::monitor::{Monitor, Traces};
use super::places::{Place, Places};
use super::playback::{Goal, Input, Player};
use super::playlist::Playlist;
use super::render::{AspectOverride, Scaling, Viewport};
use super::startup::Startup;
use super::statistics::Statistics;
use super::subtitles::Subtitles;
use super::track_traits::ChosenTrack;
use crate::base::{OwnedThread, Result};
use crate::decode::{Device, Wake};
use crate::live;
use crate::media::time::Time;
use crate::process::convert::{Converter, View};
use crate::process::deinterlace::Deinterlace;
use crate::source::SourceOptions;
use crate::sys::ffmpeg::Chapter;

/// Something that the user should be told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub text: String,
    pub is_warning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayerEvent {
    FileLoaded,
    /// A seek has landed, or a file's first picture is ready.
    PlaybackRestarted,
    FileEnded(EndReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndReason {
    PlayedToEnd,
    Replaced,
    Quit,
}

/// What commands can change, besides the playhead and the inputs.
pub struct Settings {
    /// How the present file is read.
    pub source: SourceOptions,
    pub deinterlace: Deinterlace,
    pub view: View,
    pub viewport: Viewport,
    pub scaling: Scaling,
    pub aspect: AspectOverride,
    /// These are in seconds.
    pub audio_delay: f64,
    pub subtitle_delay: f64,
    pub shows_scopes: bool,
    pub shows_qp: bool,
    pub shows_vectors: bool,
    /// A panel shows the QP of the frame on screen.
    pub wants_qp: bool,
    pub plays_sound: bool,
    /// The volume runs from 0 to 100.
    pub volume: f64,
    pub is_muted: bool,
}

pub struct Session {
    options: PlayOptions,
    settings: Settings,
    engine: Engine,
    playlist: Playlist,
    /// The command line named these, and they have not been counted as skipped.
    given_files: HashSet<PathBuf>,
    subtitles: Subtitles,
    /// The files that follow get the likest tracks. A file of subtitles that is dropped or resumed sets this but leaves
    /// `--sid auto` in force, so that another track takes over if it is broken.
    chosen_subtitles: Option<ChosenTrack>,
    chosen_sound: Option<ChosenTrack>,
    chapters: Vec<Chapter>,
    places: Places,
    /// The present file began at this place.
    resumed: Option<Place>,
    /// The pending seek has already been taken to the part of the file that has this time.
    sought: Option<Time>,
    /// The middle of each frame that is marked for a loop. Its number can change with the part of the file.
    loop_times: [Option<Time>; 2],
    comparison: Option<Comparison>,
    /// A and B each have one.
    inspectors: [Inspector; 2],
    monitor: Monitor,
    statistics: Statistics,
    reloader: Reloader,
    device: Device,
    converter: Converter,
    /// This is set while the CPU stands in for a GPU that is still starting.
    startup: Option<Startup>,
    /// These threads drop readers that are no longer used.
    disposals: Vec<OwnedThread>,
    wake: Wake,
    notes: Vec<Note>,
    events: Vec<PlayerEvent>,
    /// These warnings have been given, and would otherwise repeat with every frame.
    warned: HashSet<String>,
    /// The texture does not hold what the engine shows.
    needs_loading: bool,
    /// The file has ended, and none follows it.
    is_over: bool,
    has_news: bool,
    has_quit: bool,
}

impl Session {
    /// Opens the first file and sets decoding going, so that it overlaps with making a GL context.
    pub fn start(mut options: PlayOptions, wake: Wake) -> Result<Self> {
        // A live input's pictures stay on their own GPU, so it is not known until they come which one to start.
        let is_live = live::name_in(&options.files[0]).is_some();
        let begun = (!is_live).then(|| Startup::begin(options.choices, wake.clone())).transpose()?;
        options.source.partner = options.against.first().map(|against| against.path.clone());
        let mut skipped = Vec::new();
        let places = Places::of_user();
        // Subtitles that are given belong to the first file.
        let first_of = |files: &[_]| {
            (options.resumes && options.subtitles.files.is_empty()).then(|| places.latest_of(files)).flatten()
        };
        let (playlist, source) =
            Playlist::open(options.files.clone(), options.loops, &options.source, first_of, |error| {
                skipped.push(error)
            })?;
        log::debug!("the file is open");
        if matches!(options.start, Goal::Time(time) if !source.is_near(time)) {
            // The first tick will go there by the index, and until then the scan would only take the disk.
            source.limit_scan(Some(Time::ZERO));
        }
        options.choices.gpu = options.choices.gpu.or(source.gpu());
        let (device, startup) = begun.map_or_else(|| Startup::begin(options.choices, wake.clone()), Ok)?;
        let player = Player::new(options.start, options.speed, options.is_paused, options.is_untimed || is_live);
        let mut session = Self {
            settings: Settings {
                source: options.source.clone(),
                deinterlace: options.deinterlace,
                view: View::Normal,
                viewport: Viewport::default(),
                scaling: options.scaling,
                aspect: options.aspect,
                audio_delay: options.audio_delay.unwrap_or(0.0),
                subtitle_delay: options.subtitle_delay.unwrap_or(0.0),
                shows_scopes: options.shows_scopes,
                shows_qp: false,
                shows_vectors: false,
                wants_qp: false,
                plays_sound: options.plays_sound,
                volume: options.volume.into(),
                is_muted: options.is_muted,
            },
            engine: Engine::new(&source, player, &device, wake.clone()),
            given_files: playlist.files().iter().chain(playlist.failed()).cloned().collect(),
            playlist,
            subtitles: Subtitles::default(),
            chosen_subtitles: None,
            chosen_sound: None,
            chapters: Vec::new(),
            places,
            resumed: None,
            sought: None,
            loop_times: [None; 2],
            comparison: None,
            inspectors: Default::default(),
            monitor: Monitor::new(wake.clone()),
            statistics: Statistics::new(options.launched),
            reloader: Reloader::default(),
            converter: device.converter()?,
            device,
            startup,
            disposals: Vec::new(),
            wake,
            notes: Vec::new(),
            events: vec![PlayerEvent::FileLoaded],
            warned: HashSet::new(),
            needs_loading: false,
            is_over: false,
            has_news: false,
            has_quit: false,
            options,
        };
        session.note_skipped(skipped);
        session.apply_loop_option();
        session.prepare_engine(session.options.audio_track);
        session.prepare_file();
        if !session.options.against.is_empty() {
            session.compare_with(session.options.against.clone())?;
        }
        if session.may_work() {
            session.needs_loading = session.tick(Instant::now())?.has_changed;
        }
        Ok(session)
    }

    pub fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    pub fn take_events(&mut self) -> Vec<PlayerEvent> {
        std::mem::take(&mut self.events)
    }

    pub fn has_traces(&self) -> bool {
        self.monitor.traces.is_some()
    }

    /// The scopes of the newest frame that was measured. Each is given once.
    pub fn take_traces(&mut self) -> Option<Traces> {
        self.monitor.traces.take()
    }

    /// Whether there are new subtitles, scores or findings to draw since this was last asked.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news) | self.comparison.as_mut().is_some_and(Comparison::take_news)
    }

    fn say(&mut self, text: impl ToString) {
        self.notes.push(Note { text: text.to_string(), is_warning: false });
    }

    fn warn(&mut self, text: impl Display) {
        log::warn!("{text}");
        self.notes.push(Note { text: text.to_string(), is_warning: true });
    }

    fn warn_once(&mut self, text: impl Display) {
        let text = format!("{}: {text}", self.engine.source().name());
        if self.warned.insert(text.clone()) {
            self.warn(text);
        }
    }

    fn handle(&mut self, input: Input) {
        self.engine.handle(Instant::now(), input);
    }

    fn apply_volume(&mut self) {
        // Loudness follows roughly the cube root of the amplitude.
        let gain = if self.settings.is_muted { 0.0 } else { (self.settings.volume as f32 / 100.0).powi(3) };
        if let Some(sound) = self.engine.sound() {
            sound.set_volume(gain);
        }
    }

    /// The CPU may not stand in for a GPU that was asked for by name.
    fn may_work(&self) -> bool {
        self.startup.is_none() || !self.options.choices.needs_gpu()
    }
}
