//! One run of the player over its playlist, the same in a window and offscreen.

mod chapters;
mod color;
mod comparing;
mod excerpts;
mod execute;
mod files;
mod reload;
mod resume;
mod snapshot;
mod tracks;

use std::collections::HashSet;
use std::fmt::Display;
use std::time::{Duration, Instant};

pub use color::tone_mapping_effect;
use reload::Reloader;
pub use snapshot::Snapshot;
pub use tracks::LONGEST_DELAY;

use super::PlayOptions;
use super::compare::Comparison;
use super::engine::{Engine, Showing, Tick};
use super::inspector::Inspector;
use super::monitor::{Coverage, Monitor, Traces};
use super::places::{Place, Places};
use super::playback::{Goal, Input, Player};
use super::playlist::Playlist;
use super::render::{AspectOverride, Scaling, Viewport};
use super::screen::Screen;
use super::startup::Startup;
use super::statistics::{FramePath, Statistics, Summary};
use super::subtitles::Subtitles;
use crate::analysis::pairing::Turning;
use crate::base::{Error, OwnedThread, Result};
use crate::decode::{Device, FrameReader, Wake};
use crate::live;
use crate::media::time::Time;
use crate::process::convert::{Converter, View};
use crate::process::deinterlace::Deinterlace;
use crate::source::{DecoderKind, SourceOptions};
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
    /// The volume runs from 0 to 100.
    pub volume: f64,
    pub is_muted: bool,
}

pub struct Session {
    options: PlayOptions,
    settings: Settings,
    engine: Engine,
    playlist: Playlist,
    subtitles: Subtitles,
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
                volume: options.volume.into(),
                is_muted: options.is_muted,
            },
            engine: Engine::new(&source, player, &device, wake.clone()),
            playlist,
            subtitles: Subtitles::default(),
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
        session.prepare_engine(session.options.loops && session.playlist.len() == 1, session.options.audio_track);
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

    /// Goes on from the same frame, with new decoders for the present device and inputs.
    fn restart_decoding(&mut self) {
        self.monitor.forget();
        self.comparison.iter_mut().for_each(Comparison::forget_results);
        self.restart_engine();
    }

    fn restart_engine(&mut self) {
        self.needs_loading = false;
        let others = self.comparison.iter().map(Comparison::engine_input).collect();
        let old = self.engine.restart(Instant::now(), &self.device, others);
        self.dispose_of(old);
    }

    /// NVDEC takes up to half a second to shut down, and the picture must not wait for that.
    fn dispose_of(&mut self, readers: Vec<FrameReader>) {
        self.disposals.retain(|thread| !thread.is_finished());
        self.disposals.extend(OwnedThread::spawn("dispose", move |_| drop(readers)).ok());
    }

    /// Moves on to `now` and brings the screen's texture up to date.
    pub fn update(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        if self.options.is_interactive {
            self.update_and_reload(now, screen)
        } else {
            self.advance_or_retreat(now, screen)
        }
    }

    fn advance_or_retreat(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        self.advance(now, screen).or_else(|error| {
            self.retreat(error)?;
            Ok(Tick { has_changed: false, deadline: Some(now) })
        })
    }

    fn retreat(&mut self, error: Error) -> Result<()> {
        self.note_traffic();
        // Decoders that are on their way out may be all that stands in the way.
        let may_pass = error.is_gpu_memory_full() && self.disposals.iter().any(|thread| !thread.is_finished());
        if !may_pass && let Some(notice) = self.device.retreat(error, self.engine.playhead().unwrap_or(0))? {
            self.warn(notice);
        }
        if !self.device.converts_on_gpu() {
            self.converter = Converter::cpu();
        }
        self.restart_decoding();
        // The new decoders need the memory of the old ones.
        self.disposals.clear();
        Ok(())
    }

    fn tick(&mut self, now: Instant) -> Result<Tick> {
        self.choose_part_of_file(now);
        let player = self.engine.player();
        let (was_seeking, had_ended) = (player.goal().is_some(), player.has_ended());
        let tick = self.engine.tick(now, self.settings.deinterlace, self.startup.is_some())?;
        if was_seeking && self.engine.player().goal().is_none() {
            self.events.push(PlayerEvent::PlaybackRestarted);
        }
        if !had_ended && self.engine.player().has_ended() {
            self.events.push(PlayerEvent::FileEnded(EndReason::PlayedToEnd));
            self.forget_place();
        }
        self.pace_scans();
        Ok(tick)
    }

    fn advance(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        if let Some(started) = self.startup.as_ref().map(Startup::poll).transpose()?.flatten() {
            (self.device, self.converter) = started;
            self.startup = None;
            self.restart_decoding();
            // This tick only sets the decoders going, as their cache is empty.
            self.tick(now)?;
            screen.video.prepare_for(&self.converter);
            if let Some(gpu) = self.device.context().filter(|_| self.options.is_interactive) {
                self.monitor.prepare(gpu)?;
            }
        }
        if !self.may_work() {
            return Ok(Tick::default());
        }
        if self.engine.player().has_ended() && self.playlist.len() > 1 && !self.is_over {
            self.is_over = !self.step_file(self.engine.player().speed() > 0.0, Playlist::step);
        }
        let mut tick = self.tick(now)?;
        if let Some(note) = self.engine.sound().and_then(|sound| sound.take_note()) {
            log::info!("{note}");
            self.say(note);
        }
        self.is_over &= self.engine.player().has_ended();
        if self.engine.player().has_ended() && !self.snapshot().has_finished {
            tick.deadline = Some(now);
        }
        tick.has_changed |= std::mem::take(&mut self.needs_loading);
        if let Some(showing) = self.engine.showing().filter(|_| tick.has_changed).cloned() {
            self.load(screen, &showing)?;
            self.note_loaded(screen, &showing);
        }
        self.follow_subtitles();
        self.follow_comparison(screen);
        self.inspect();
        self.measure()?;
        Ok(tick)
    }

    fn inspect(&mut self) {
        let (&Settings { shows_qp, shows_vectors, wants_qp, .. }, player) = (&self.settings, self.engine.player());
        let is_wanted = shows_qp || shows_vectors || (wants_qp && player.is_paused());
        // Until a seek lands, the picture on screen may be one of another input.
        if is_wanted && player.goal().is_some() {
            return;
        }
        let a = self.engine.showing().filter(|_| is_wanted);
        let b = self.comparison.as_ref().map(|comparison| &comparison.b().source).zip(a.and_then(Showing::partner));
        for (inspector, shown) in self.inspectors.iter_mut().zip([a.map(|a| (self.engine.source(), a)), b]) {
            let wanted = shown.map(|(source, showing)| (source, showing.number));
            self.has_news |= inspector.follow(wanted, !player.is_paused(), &self.wake);
        }
    }

    fn measure(&mut self) -> Result<()> {
        let Some(showing) = self.engine.showing() else { return Ok(()) };
        let coverage = match (self.settings.shows_scopes, self.options.is_untimed) {
            (true, true) => Coverage::Every,
            (true, false) => Coverage::Newest,
            (false, false) if self.options.is_interactive => Coverage::SpotChecks,
            (false, _) => Coverage::None,
        };
        if self.monitor.follow(&showing.frame, self.device.context(), coverage)?
            && let Some(doubt) = self.monitor.latest.as_ref().and_then(|it| it.contradiction(&self.settings.source.color))
            // Its figure changes from frame to frame, so it is not the text that is remembered.
            && self.warned.insert(format!("{}: range", self.engine.source().name()))
        {
            self.warn(doubt);
        }
        Ok(())
    }

    /// Converts the picture and its partner into the screen's textures.
    fn load(&mut self, screen: &mut Screen, showing: &Showing) -> Result<()> {
        let alone = if self.options.rotates { Turning::Own } else { Turning::Off };
        let turning = self.comparison.as_ref().map_or(alone, |comparison| comparison.b().turning);
        let of_partner = showing.partner().map(|partner| partner.frame.info.orientation).unwrap_or_default();
        let [own, of_partner] = turning.orientations([showing.frame.info.orientation, of_partner]);
        let (Settings { source, view, aspect, .. }, may_dither) = (&self.settings, self.options.is_interactive);
        screen.aspect = *aspect;
        screen.load(&mut self.converter, showing, &source.color, *view, own, may_dither)?;
        let Some((comparison, partner)) = self.comparison.as_ref().zip(showing.partner()) else {
            screen.unload_second();
            return Ok(());
        };
        let second = screen.second_mut(self.options.route);
        second.aspect = *aspect;
        second.load(
            &mut self.converter,
            partner,
            &comparison.b().against.source.color,
            *view,
            of_partner,
            may_dither,
        )?;
        screen.show_difference(comparison.layout.difference_gain())
    }

    fn note_loaded(&mut self, screen: &Screen, showing: &Showing) {
        let route = screen.video.route().expect("a frame was loaded");
        let path = FramePath { decoder: showing.decoder, converter: self.converter.name(), route };
        self.statistics.note_loaded(path, showing);
        if self.startup.is_none() && self.statistics.final_path.replace(path) != Some(path) {
            let refusal = self.engine.source().nvdec_refusal().filter(|_| path.decoder == DecoderKind::Software);
            let reasons = [self.device.fallback(), refusal, screen.video.interop_failure()];
            let reasons: Vec<String> = reasons.into_iter().flatten().map(str::to_owned).collect();
            log::info!("{path}{}", reasons.iter().map(|why| format!("; {why}")).collect::<String>());
            self.statistics.summary.fallbacks = reasons;
        }
        if showing.frame.info.is_damaged {
            self.warn_once("some frames are damaged; playing on");
        }
        if let Some(warning) = showing.frame.color(&self.settings.source.color).unsupported_warning() {
            self.warn_once(warning);
        }
    }

    /// Call after drawing, which took `time`.
    pub fn note_drawn(&mut self, screen: &Screen, time: Duration) {
        self.statistics.summary.gl_errors += screen.gl.take_errors();
        if screen.picture().is_some() {
            self.statistics.note_drawn(Instant::now(), self.engine.player());
            let [fill, copy] = screen.video.times();
            self.statistics.note_times([self.engine.load().decode_time, fill, copy, time]);
        }
        self.note_traffic();
    }

    fn note_traffic(&mut self) {
        if let Some(context) = self.device.context() {
            self.statistics.summary.pixel_bytes_to_host = context.pixel_bytes_to_host();
            self.statistics.summary.pixel_bytes_to_device = context.pixel_bytes_to_device();
        }
    }

    /// Waits for the measuring and scoring that is under way. The process must end soon: the decoders are not shut
    /// down in order, because the user would have to wait for that.
    pub fn finish(mut self) -> Summary {
        self.note_traffic();
        self.monitor.finish().ok();
        self.statistics.summary.skipped_calls = self.engine.source().skipped_calls();
        self.statistics.summary.last_frame_is_estimate = self.engine.source().timeline().has_estimated_numbers();
        self.statistics.summary.frames_measured = self.monitor.count;
        self.statistics.summary.frames_scored = self.comparison.as_ref().map(Comparison::finish);
        std::mem::forget((self.engine.into_readers(), self.disposals));
        self.statistics.summary
    }
}
