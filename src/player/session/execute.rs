//! What each command does, and the short answer that it gets.

use std::path::PathBuf;
use std::time::Instant;

use super::files::refuse_pipe;
use super::{EndReason, Session, color};
use crate::base::{Error, Result};
use crate::media::time::Time;
use crate::output::{Inputs, free_name};
use crate::player::playback::{Goal, Input};
use crate::player::playlist::Playlist;
use crate::player::render::Rect;
use crate::player::screenshot::{draw_what_is_shown, save_texture};
use crate::player::{Change, Command, Reply, Screen};
use crate::process::convert::View;
use crate::process::deinterlace::Deinterlace;
use crate::source::SourceOptions;

const SPEED_STEPS: [f64; 13] = [0.0625, 0.125, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0];
const VOLUME_STEP: f64 = 5.0;

impl Session {
    /// After an error, playing goes on as it was.
    pub fn execute(&mut self, command: Command, screen: &Screen) -> Result<Reply> {
        Ok(match command {
            Command::Pause(change) => {
                let is_paused = change.switch(self.engine.player().is_paused());
                self.handle(Input::SetPaused(is_paused));
                Some(if is_paused { "Paused" } else { "Playing" }.into())
            }
            Command::Speed(change) => self.change_speed(change),
            Command::Reverse => self.change_speed(Change::To(-self.engine.player().speed())),
            Command::MarkLoop => self.mark_loop(),
            Command::LoopFile(change) => {
                let loops = change.switch(self.engine.player().loops_file());
                self.handle(Input::LoopFile(loops));
                Some(format!("Loop the file: {}", on_or_off(loops)))
            }
            // A paused viewer collects no pictures, so the newest comes only by playing.
            Command::Seek(Goal::LAST) if self.engine.source().is_live() => {
                self.handle(Input::Seek(Goal::LAST));
                self.handle(Input::SetPaused(false));
                Some("Playing".into())
            }
            // A frame's number must be exact, and so waits for the scan.
            Command::Seek(goal @ Goal::Frame(_)) if goal != Goal::LAST && self.engine.source().is_excerpt() => {
                self.use_whole_file(Some(goal));
                self.move_playhead(Input::Seek(goal))
            }
            Command::Seek(goal) => self.move_playhead(Input::Seek(goal)),
            Command::SeekBy(seconds) => self.move_playhead(Input::SeekBy(Time::from_seconds(seconds).nanos())),
            Command::Step(frames) => self.move_playhead(Input::Step(frames)),
            Command::ScrubTo(time) => {
                self.handle(Input::Seek(Goal::Time(time)));
                None
            }
            Command::HoldScrubber(is_held) => {
                self.handle(Input::SetScrubbing(is_held));
                None
            }
            Command::Volume(Change::To(volume)) => self.set_volume(volume, self.settings.is_muted),
            Command::Volume(Change::Next) => self.set_volume(self.settings.volume + VOLUME_STEP, false),
            Command::Volume(Change::Previous) => self.set_volume(self.settings.volume - VOLUME_STEP, false),
            Command::Mute(change) => self.set_volume(self.settings.volume, change.switch(self.settings.is_muted)),
            Command::AudioTrack(change) => self.change_audio_track(change)?,
            Command::AudioDelay(change) => self.change_audio_delay(change),
            Command::Subtitles(change) => self.change_subtitles(change)?,
            Command::AddSubtitles(file) => self.add_subtitles(file)?,
            Command::SubtitleDelay(change) => self.change_subtitle_delay(change),
            Command::Chapter(change) => self.go_to_chapter(change)?,
            Command::Aspect(change) => {
                self.settings.aspect =
                    if let Change::To(aspect) = change { aspect } else { self.settings.aspect.next() };
                self.needs_loading = true;
                Some(format!("Aspect: {}", self.settings.aspect))
            }
            Command::Scaling(change) => {
                self.settings.scaling = change.cycle(self.settings.scaling);
                Some(format!("Scaling: {}", self.settings.scaling))
            }
            Command::NextVideoStream => self.next_video_stream()?,
            Command::NextDeinterlaceMode => {
                self.settings.deinterlace = match self.settings.deinterlace {
                    Deinterlace::Auto => Deinterlace::Off,
                    Deinterlace::Off => Deinterlace::On,
                    Deinterlace::On => Deinterlace::Auto,
                };
                self.needs_loading = true;
                Some(format!("Deinterlace: {}", self.settings.deinterlace))
            }
            Command::ToggleNvdec => Some(match self.device.toggle_nvdec() {
                Some(is_on) => {
                    self.restart_decoding();
                    format!("NVDEC: {}", on_or_off(is_on))
                }
                None => "NVDEC needs an NVIDIA GPU, and none is in use".into(),
            }),
            Command::ReadAs(raw) => {
                let frame = self.engine.showing().map_or(0, |showing| showing.number);
                self.reopen(SourceOptions { raw, ..self.settings.source.clone() }, Goal::Frame(frame))?;
                None
            }
            Command::Color(command) => {
                self.needs_loading = true;
                let settings = &mut self.settings.source.color;
                self.engine.showing().and_then(|showing| color::apply(command, settings, &showing.frame))
            }
            // A view has its legend on screen for as long as it is shown.
            Command::View(change) => {
                let view = change.cycle(self.settings.view);
                self.settings.view = if view == self.settings.view { View::Normal } else { view };
                self.needs_loading = true;
                None
            }
            Command::SetViewport(viewport) => {
                self.settings.viewport = viewport;
                None
            }
            Command::Scopes(change) => {
                self.settings.shows_scopes = change.switch(self.settings.shows_scopes);
                None
            }
            Command::QpOverlay(change) => {
                self.settings.shows_qp = change.switch(self.settings.shows_qp);
                None
            }
            Command::VectorOverlay(change) => {
                self.settings.shows_vectors = change.switch(self.settings.shows_vectors);
                None
            }
            Command::WantQp(is_wanted) => {
                self.settings.wants_qp = is_wanted;
                None
            }
            Command::CompareWith(path) => self.choose_b(path).map(|()| None)?,
            Command::StopComparing => {
                self.comparison = None;
                self.restart_decoding();
                None
            }
            Command::Compare(command) => self.change_comparison(command),
            Command::Open(files) => self.open(files)?,
            Command::Append(file) => {
                refuse_pipe(&file)?;
                self.playlist.append(file)?;
                self.apply_loop_option();
                self.is_over = false;
                None
            }
            Command::PlayFile(Change::To(position)) => {
                let source = self.playlist.jump(position, &self.options.source)?;
                self.begin_file(&source);
                None
            }
            Command::PlayFile(step) => {
                let is_forward = step == Change::Next;
                if !self.step_file(is_forward, Playlist::step) {
                    return Err(Error::Invalid(no_file(is_forward)));
                }
                None
            }
            Command::PlayNeighbour { is_forward } => {
                (!self.step_file(is_forward, Playlist::step_to_neighbour)).then(|| no_file(is_forward))
            }
            Command::SaveFrame { path, with_subtitles } => {
                let (snapshot, look) = (self.snapshot(), self.settings.scaling.look(false));
                let drawn = draw_what_is_shown(snapshot.panes(screen, screen.area), self.settings.viewport, look)?;
                if with_subtitles {
                    let whole = Rect::of_size(drawn.width(), drawn.height());
                    snapshot.draw_subtitles(screen, &mut drawn.as_surface(), whole, f64::INFINITY)?;
                }
                self.save("frame", path, &drawn)?
            }
            Command::QuitAndRemember => {
                self.remember_place()?;
                self.execute(Command::Quit, screen)?
            }
            Command::Quit => {
                self.note_end(EndReason::Quit);
                self.has_quit = true;
                None
            }
        })
    }

    /// Forgets every decoded frame, so that the next seek can be timed cold.
    pub fn empty_cache(&self) {
        self.engine.empty_cache();
    }

    /// Saves `drawn` at `path`, where it may replace any file but an input, or else under a free name with `kind` in it.
    pub fn save(&self, kind: &str, path: Option<PathBuf>, drawn: &glium::Texture2d) -> Result<Reply> {
        let b = self.comparison.iter().flat_map(|comparison| comparison.inputs()).map(|input| &input.against.path);
        let inputs: Vec<_> = self.playlist.files().iter().chain(b).map(PathBuf::as_path).collect();
        let protected = path.as_ref().map(|_| Inputs::new(&inputs));
        let path = path.unwrap_or_else(|| {
            let number = self.engine.showing().map_or(0, |showing| showing.number);
            let mut name = self.engine.source().path().file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{kind}{number:06}.png"));
            free_name(&self.options.save_folder.join(name))
        });
        save_texture(drawn, &path, protected.as_ref())?;
        log::info!("saved {}", path.display());
        Ok(Some(format!("Saved {}", path.display())))
    }

    fn change_speed(&mut self, change: Change<f64>) -> Reply {
        let old = self.engine.player().speed();
        let stepped = |step: Option<f64>| step.unwrap_or(old).copysign(old);
        let speed = match change {
            Change::To(speed) => speed,
            Change::Next => stepped(SPEED_STEPS.into_iter().find(|&step| step > old.abs())),
            Change::Previous => stepped(SPEED_STEPS.into_iter().rfind(|&step| step < old.abs())),
        };
        self.handle(Input::SetSpeed(speed));
        Some(format!("Speed {}×{}", speed.abs(), if speed < 0.0 { " in reverse" } else { "" }))
    }

    fn mark_loop(&mut self) -> Reply {
        self.handle(Input::MarkLoop);
        let time_of = |mark: Option<usize>| Some(self.engine.source().timeline().middle_of(mark?));
        self.loop_times = self.engine.player().loop_marks().map(time_of);
        Some(match self.engine.player().loop_marks() {
            [Some(first), Some(last)] => format!("Looping frames {first} to {last}"),
            [Some(first), None] => format!("Loop from frame {first}"),
            [None, _] => "Loop cleared".into(),
        })
    }

    fn move_playhead(&mut self, input: Input) -> Reply {
        self.handle(input);
        self.choose_part_of_file(Instant::now());
        let (playhead, timeline) = (self.engine.playhead(), self.engine.source().timeline());
        let about = if timeline.has_estimated_numbers() { "~" } else { "" };
        // While the scan is waited for, the bar says so.
        playhead.map(|frame| format!("Frame {about}{frame}  {}", timeline.time_of(frame)))
    }

    pub(super) fn set_volume(&mut self, volume: f64, is_muted: bool) -> Reply {
        self.settings.volume = volume.clamp(0.0, 100.0);
        self.settings.is_muted = is_muted;
        self.apply_volume();
        Some(if is_muted { "Muted".into() } else { format!("Volume {:.0}%", self.settings.volume) })
    }
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

fn no_file(is_forward: bool) -> String {
    format!("There is no {} file", if is_forward { "next" } else { "previous" })
}
