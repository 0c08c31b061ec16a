//! One run of the player over its playlist, the same in a window and offscreen.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::PlayOptions;
use super::compare::{self, Comparison};
use super::monitor::{Coverage, Monitor};
use super::playlist::Playlist;
use super::processors::Processors;
use super::screen::Screen;
use super::statistics::{Path, Statistics, Summary};
use crate::base::{Error, Result};
use crate::player::engine::{Engine, Tick, Wake};
use crate::player::playback::{Goal, Input, Player};
use crate::player::render::Viewport;
use crate::process::convert::View;
use crate::source::{DecoderKind, Source, SourceOptions};

/// Something that the user should be told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub text: String,
    pub is_warning: bool,
}

pub struct Session {
    /// As they are now: keys and panels change them.
    pub options: PlayOptions,
    pub engine: Engine,
    pub processors: Processors,
    pub playlist: Playlist,
    pub statistics: Statistics,
    pub comparison: Option<Comparison>,
    pub viewport: Viewport,
    pub view: View,
    pub monitor: Monitor,
    /// Whether frames are now and then held against their tags, even with the scopes closed.
    pub checks_tags: bool,
    /// For the window to take and show.
    pub notes: Vec<Note>,
    pub wake: Wake,
    /// What the command line said, which each new file starts from.
    given: SourceOptions,
    /// The texture does not hold what the engine shows.
    needs_loading: bool,
    /// The file has ended, and none follows it.
    is_over: bool,
    /// That of the last frame, unless a stand-in made it.
    path: Option<Path>,
    /// Frames shown and dropped in the files before this one.
    earlier: [u64; 2],
    /// Warnings that would otherwise repeat with every frame.
    warned: HashSet<String>,
}

impl Session {
    /// Opens the first file and sets decoding going, so that it overlaps with making a GL context.
    pub fn start(options: PlayOptions, wake: Wake) -> Result<Self> {
        let processors = Processors::start(options.choices, wake.clone())?;
        let mut skipped = Vec::new();
        let (playlist, source) =
            Playlist::open(options.files.clone(), options.loops, &options.source, |error| skipped.push(error))?;
        log::debug!("the file is open");
        let player = Player::new(options.start, options.speed, options.is_paused, options.is_untimed);
        let mut session = Self {
            engine: Engine::new(source, player, &processors.setup.decoding, options.budget, wake.clone())?,
            statistics: Statistics::new(options.launched),
            given: options.source.clone(),
            options,
            processors,
            playlist,
            monitor: Monitor::new(wake.clone()),
            checks_tags: false,
            wake,
            comparison: None,
            viewport: Viewport::default(),
            view: View::Normal,
            notes: Vec::new(),
            needs_loading: false,
            is_over: false,
            path: None,
            earlier: [0; 2],
            warned: HashSet::new(),
        };
        session.note_skipped(skipped);
        session.prepare_engine(session.options.loops && session.playlist.len() == 1);
        if let Some(against) = session.options.against.take() {
            Comparison::begin(&mut session, against)?;
        }
        if session.processors.may_work() {
            session.needs_loading = session.engine.tick(Instant::now())?.has_changed;
        }
        Ok(session)
    }

    pub fn say(&mut self, text: impl ToString) {
        self.notes.push(Note { text: text.to_string(), is_warning: false });
    }

    pub fn warn(&mut self, text: impl ToString) {
        log::warn!("{}", text.to_string());
        self.notes.push(Note { text: text.to_string(), is_warning: true });
    }

    fn warn_once(&mut self, text: impl std::fmt::Display) {
        let text = format!("{}: {text}", self.engine.source().name());
        if self.warned.insert(text.clone()) {
            self.warn(text);
        }
    }

    fn note_skipped(&mut self, errors: Vec<Error>) {
        self.statistics.summary.files_skipped += errors.len() as u64;
        errors.into_iter().for_each(|error| self.warn(error));
    }

    pub fn handle(&mut self, input: Input) {
        self.engine.handle(Instant::now(), input);
    }

    /// Converts the picture again, after a change to how it is converted.
    pub fn reconvert(&mut self) {
        self.needs_loading = true;
    }

    /// Passes the volume, and whether it is muted, on to the sound.
    pub fn apply_volume(&mut self) {
        // Loudness follows roughly the cube root of the amplitude.
        let gain = if self.options.is_muted { 0.0 } else { (f32::from(self.options.volume) / 100.0).powi(3) };
        self.engine.sound().into_iter().for_each(|sound| sound.set_volume(gain));
    }

    fn prepare_engine(&mut self, loops_file: bool) {
        self.engine.deinterlace = self.options.deinterlace;
        self.handle(Input::LoopFile(loops_file));
        if self.options.plays_sound && !self.options.is_untimed {
            self.engine.open_sound(self.options.audio_track);
            self.apply_volume();
        }
        self.mention_doubts(&self.engine.source().clone());
    }

    /// Tells what was guessed about a raw file, and what is odd about it.
    pub fn mention_doubts(&mut self, source: &Source) {
        source.log_doubts();
        if let Some(raw) = source.raw() {
            self.notes.extend(source.guess().map(|text| Note { text, is_warning: false }));
            self.notes.extend(raw.warnings.iter().map(|text| Note { text: text.clone(), is_warning: true }));
        }
    }

    /// Plays `source` in place of the present one, at the same speed.
    pub fn switch_to(&mut self, source: Source, start: Option<Goal>, is_paused: bool) -> Result<()> {
        let old = self.engine.player();
        let (speed, loops_file) = (old.speed(), old.loops_file());
        let earlier = [self.earlier[0] + old.frames_shown(), self.earlier[1] + old.frames_dropped()];
        let start = start.unwrap_or(if speed < 0.0 { Goal::LAST } else { Goal::Frame(0) });
        let player = Player::new(start, speed, is_paused, self.options.is_untimed);
        self.engine =
            Engine::new(source, player, &self.processors.setup.decoding, self.options.budget, self.wake.clone())?;
        (self.earlier, self.needs_loading) = (earlier, false);
        self.monitor.forget();
        self.prepare_engine(loops_file);
        compare::attach(self)
    }

    fn begin_file(&mut self, source: Source) -> Result<()> {
        let (player, name) = (self.engine.player(), source.name());
        self.options.source = SourceOptions { color: self.options.source.color, ..self.given.clone() };
        self.switch_to(source, None, player.is_paused() && !player.has_ended())?;
        match self.playlist.len() {
            1 => self.say(name),
            len => self.say(format!("{name} ({} of {len})", self.playlist.position() + 1)),
        }
        Ok(())
    }

    /// Goes to the next or the previous file, and says whether there was one that opens.
    pub fn step_file(&mut self, forward: bool) -> Result<bool> {
        let mut skipped = Vec::new();
        let source = self.playlist.step(forward, &self.given, |error| skipped.push(error));
        let source = source.map_err(|error| skipped.push(error)).ok().flatten();
        self.note_skipped(skipped);
        Ok(source.map(|source| self.begin_file(source)).transpose()?.is_some())
    }

    /// Replaces the playlist. What the command line said about its own files no longer holds.
    pub fn open(&mut self, files: Vec<PathBuf>) -> Result<()> {
        let mut skipped = Vec::new();
        let opened = Playlist::open(files, self.options.loops, &SourceOptions::default(), |error| skipped.push(error));
        skipped.into_iter().for_each(|error| self.warn(error));
        let (playlist, source) = opened?;
        (self.playlist, self.given, self.options.source, self.options.audio_track) =
            (playlist, Default::default(), Default::default(), None);
        self.viewport = Viewport::default();
        self.begin_file(source)
    }

    /// Reads the present file anew with `options`, from `start`.
    pub fn reopen(&mut self, options: SourceOptions, start: Goal) -> Result<()> {
        let source = Source::open(self.engine.source().path(), &options)?;
        self.options.source = options;
        // The track that was picked holds for this file, and not for those after it.
        let picked = self.engine.sound().and_then(|sound| sound.track()).or(self.options.audio_track);
        let given = std::mem::replace(&mut self.options.audio_track, picked);
        let switched = self.switch_to(source, Some(start), self.engine.player().is_paused());
        self.options.audio_track = given;
        switched
    }

    /// Goes on from the same frame with whatever `processors` now holds.
    pub fn restart_decoding(&mut self) -> Result<()> {
        self.needs_loading = false;
        self.monitor.forget();
        self.comparison.iter_mut().for_each(Comparison::forget);
        self.engine.set_decoding(Instant::now(), &self.processors.setup.decoding)
    }

    /// Moves on to `now` and brings the screen's texture up to date. If the GPU fails, the CPU takes over.
    pub fn update(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        self.advance(now, screen).or_else(|error| {
            self.note_traffic();
            self.processors.fall_back(error)?;
            self.restart_decoding()?;
            self.warn(format!("the CPU takes over: {}", self.processors.setup.fallback.as_deref().unwrap_or_default()));
            Ok(Tick { has_changed: false, deadline: Some(now) })
        })
    }

    fn advance(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        if self.processors.poll()? {
            self.restart_decoding()?;
            // The tick only sets the decoders going: their cache is empty.
            self.engine.tick(now)?;
            screen.video.prepare_for(&self.processors.setup.converter);
        }
        if !self.processors.may_work() {
            return Ok(Tick { has_changed: false, deadline: None });
        }
        if self.engine.player().has_ended() && self.playlist.len() > 1 && !self.is_over {
            self.is_over = !self.step_file(self.engine.player().speed() > 0.0)?;
        }
        self.engine.is_held = self.processors.is_starting();
        let mut tick = self.engine.tick(now)?;
        if let Some(note) = self.engine.sound().and_then(|sound| sound.take_note()) {
            log::info!("{note}");
            self.say(note);
        }
        self.is_over &= self.engine.player().has_ended();
        if self.engine.player().has_ended() && !self.has_finished() {
            tick.deadline = Some(now);
        }
        tick.has_changed |= std::mem::take(&mut self.needs_loading);
        if tick.has_changed {
            self.load(screen)?;
        }
        compare::follow(self);
        self.measure()?;
        Ok(tick)
    }

    fn measure(&mut self) -> Result<()> {
        let Some(showing) = self.engine.showing() else { return Ok(()) };
        let coverage = match (self.options.shows_scopes, self.options.is_untimed) {
            (true, true) => Coverage::Every,
            (true, false) => Coverage::Newest,
            (false, false) if self.checks_tags => Coverage::SpotChecks,
            (false, _) => Coverage::None,
        };
        let gpu = self.processors.setup.decoding.gpu.as_ref().map(|(context, _)| context);
        if self.monitor.follow(&showing.frame, gpu, coverage)?
            && let Some(doubt) = self.monitor.latest.as_ref().and_then(|it| it.contradiction(&self.options.source.color))
            // Its figure changes from frame to frame, so it is not the text that is remembered.
            && self.warned.insert(format!("{}: range", self.engine.source().name()))
        {
            self.warn(doubt);
        }
        Ok(())
    }

    fn load(&mut self, screen: &mut Screen) -> Result<()> {
        let Some(showing) = self.engine.showing().cloned() else { return Ok(()) };
        let [orientation, _] = compare::orientations(self, &showing);
        let (converter, color) = (&mut self.processors.setup.converter, self.options.source.color);
        screen.load(converter, &showing, &color, self.view, orientation)?;
        compare::load(self, screen, &showing)?;

        let route = screen.video.route().expect("a frame was loaded");
        let path = Path { decoder: showing.decoder, converter: self.processors.setup.converter.name(), route };
        let summary = &mut self.statistics.summary;
        (summary.decoder, summary.converter, summary.route) = (Some(path.decoder), Some(path.converter), Some(route));
        let is_new = summary.last_frame.replace(showing.number) != Some(showing.number);
        summary.last_b_frame = showing.partner.as_ref().map(|partner| partner.number);
        summary.frames_damaged += u64::from(is_new && showing.frame.info.is_damaged);
        if !self.processors.is_starting() && self.path.replace(path) != Some(path) {
            self.statistics.summary.fallbacks = self.fallbacks(path, screen);
            log::info!(
                "{path}{}",
                self.statistics.summary.fallbacks.iter().map(|why| format!("; {why}")).collect::<String>()
            );
        }
        if showing.frame.info.is_damaged {
            self.warn_once("some frames are damaged; playing on");
        }
        showing.frame.color(&color).unsupported_warning().into_iter().for_each(|warning| self.warn_once(warning));
        Ok(())
    }

    fn fallbacks(&self, path: Path, screen: &Screen) -> Vec<String> {
        let refusal = self.engine.source().nvdec_refusal().filter(|_| path.decoder == DecoderKind::Software);
        let reasons = [self.processors.setup.fallback.as_deref(), refusal, screen.video.interop_failure()];
        reasons.into_iter().flatten().map(str::to_owned).collect()
    }

    /// Call after drawing, which took `time`.
    pub fn note_drawn(&mut self, screen: &Screen, time: Duration) {
        self.statistics.summary.gl_errors += screen.gl.take_errors();
        let player = self.engine.player();
        if screen.picture().is_some() {
            self.statistics.note_drawn(Instant::now(), self.earlier[0] + player.frames_shown(), self.path.is_some());
            self.statistics.summary.frames_dropped = self.earlier[1] + player.frames_dropped();
            let [fill, copy] = screen.video.times();
            self.statistics.note_times([self.engine.load().decode_time, fill, copy, time]);
        }
        self.note_traffic();
    }

    fn note_traffic(&mut self) {
        if let Some((context, _)) = &self.processors.setup.decoding.gpu {
            let summary = &mut self.statistics.summary;
            (summary.pixel_bytes_to_host, summary.pixel_bytes_to_device) =
                (context.pixel_bytes_to_host(), context.pixel_bytes_to_device());
        }
    }

    /// The last file has played to its end.
    pub fn has_finished(&self) -> bool {
        self.engine.player().has_ended() && (self.is_over || self.playlist.len() == 1)
    }

    /// Paused on the frame that was asked for, drawn by the final route.
    pub fn is_at_rest(&self) -> bool {
        let player = self.engine.player();
        player.is_paused() && !player.has_ended() && player.goal().is_none() && !self.processors.is_starting()
    }

    pub fn summary(&mut self) -> Summary {
        self.note_traffic();
        self.monitor.finish().ok();
        self.statistics.summary.frames_measured = self.monitor.count;
        self.statistics.summary.frames_scored = self.comparison.as_ref().map(Comparison::finish);
        self.statistics.summary.clone()
    }
}
