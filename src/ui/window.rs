//! The window's event loop. It sleeps until a key, a client, a decoder or the next frame's time wakes it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use glium::Surface;
use glutin::surface::WindowSurface;
use winit::application::ApplicationHandler;
use winit::event::{ElementState, KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::ModifiersState;
use winit::platform::wayland::WindowAttributesExtWayland;
use winit::window::{Fullscreen, Window, WindowId};

use super::awake::Awake;
use super::bindings::{Bindings, Chord};
use super::command::{Frontend, UiCommand};
use super::draft::DraftMode;
use super::mpris::Mpris;
use super::overlay::Overlay;
use super::remote::Remote;
use super::window_size::starting_size;
use crate::base::{Error, Result};
use crate::decode::Wake;
use crate::media::format::Size;
use crate::player::render::{Look, Scaling, plain_texture};
use crate::player::{
    Change, Command, CompareCommand, EndReason, Note, PlayOptions, PlayerEvent, Reply, Screen, Session, Snapshot,
    Summary,
};
use crate::process::convert::View;
use crate::sys::gl::{Gl, no_display};

/// Drawing twice for one frame would wait twice for the screen, so new scopes go with a frame that is this near.
const TRACES_WAIT: Duration = Duration::from_millis(50);

/// Plays until the user quits.
pub fn play_in_window(options: PlayOptions, bindings: Bindings, socket: Option<&Path>) -> Result<Summary> {
    let events = EventLoop::new();
    let proxy = events.as_ref().ok().map(EventLoop::create_proxy);
    let wake: Wake = Arc::new(move || {
        if let Some(proxy) = &proxy {
            proxy.send_event(()).ok();
        }
    });
    let remote = socket.map(|path| Remote::listen(path, wake.clone())).transpose()?;
    // A bad file is the first thing to hear about, even with no display.
    let session = Session::start(options, wake.clone())?;
    let events = events.map_err(|_| no_display())?;
    let mut app = App { open: None, session, remote, bindings, wake, failure: None };
    events.run_app(&mut app).map_err(|error| Error::Display(format!("the display was lost ({error})")))?;
    if let Some(remote) = app.remote {
        remote.close(&app.session.take_events());
    }
    app.failure.map_or_else(|| Ok(app.session.finish()), Err)
}

struct App {
    open: Option<OpenWindow>,
    session: Session,
    remote: Option<Remote>,
    bindings: Bindings,
    wake: Wake,
    failure: Option<Error>,
}

/// GL objects come before the display, and that before the window, so that they are dropped in that order.
struct OpenWindow {
    screen: Screen,
    overlay: Overlay,
    display: glium::Display<WindowSurface>,
    window: Window,
    title: String,
    modifiers: ModifiersState,
    /// Files that were dropped together arrive as one event each, and wait here.
    dropped: Vec<PathBuf>,
    awake: Awake,
    draft: DraftMode,
    /// A viewer of live pictures leaves the media keys to other programs.
    mpris: Option<Mpris>,
}

/// The window with the session that it shows.
struct WindowFrontend<'a> {
    open: &'a mut OpenWindow,
    session: &'a mut Session,
}

impl App {
    /// Runs `step` on the open window, and ends the loop if it fails or playing is over.
    fn with_window(
        &mut self,
        events: &ActiveEventLoop,
        step: impl FnOnce(&mut WindowFrontend<'_>, Option<&mut Remote>) -> Result<()>,
    ) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        self.failure = step(&mut WindowFrontend { open, session: &mut self.session }, self.remote.as_mut()).err();
        let snapshot = self.session.snapshot();
        if self.failure.is_some() || snapshot.has_quit || (snapshot.has_finished && snapshot.options.quits_at_end) {
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match OpenWindow::new(events, &self.session.snapshot(), self.bindings.clone(), &self.wake) {
            Ok(open) => self.open = Some(open),
            Err(error) => {
                self.failure = Some(error);
                events.exit();
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_window(events, |frontend, _| frontend.handle(&event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.with_window(events, |frontend, remote| {
            events.set_control_flow(frontend.update(remote)?.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            Ok(())
        });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // GL must be let go of while the connection to the display is still there.
        self.open = None;
    }
}

fn title_of(snapshot: &Snapshot<'_>) -> String {
    let against = snapshot.comparison.map(|comparison| format!(" against {}", comparison.b().source.name()));
    format!("{}{} - lumaplay", snapshot.engine.source().name(), against.unwrap_or_default())
}

impl OpenWindow {
    fn new(events: &ActiveEventLoop, snapshot: &Snapshot<'_>, bindings: Bindings, wake: &Wake) -> Result<Self> {
        let (options, title) = (snapshot.options, title_of(snapshot));
        let attributes = Window::default_attributes()
            .with_title(&title)
            .with_name("lumaplay", "lumaplay")
            .with_inner_size(starting_size(events, snapshot))
            .with_fullscreen(options.is_fullscreen.then_some(Fullscreen::Borderless(None)));
        let (gl, window, display) = Gl::in_window(events, attributes, !options.is_untimed)?;
        Ok(Self {
            screen: Screen::new(gl, options.route),
            overlay: Overlay::new(&display, &window, bindings)?,
            display,
            window,
            title,
            modifiers: ModifiersState::default(),
            dropped: Vec::new(),
            awake: Awake::default(),
            draft: DraftMode::default(),
            mpris: (!snapshot.engine.source().is_live()).then(|| Mpris::start(wake.clone())),
        })
    }
}

impl Frontend for WindowFrontend<'_> {
    fn execute(&mut self, command: UiCommand) -> Result<Reply> {
        let (OpenWindow { screen, overlay, window, display, .. }, session) = (&mut *self.open, &mut *self.session);
        window.request_redraw();
        match command {
            UiCommand::Player(command) => {
                if matches!(command, Command::Seek(_) | Command::SeekBy(_) | Command::Step(_) | Command::Chapter(_)) {
                    overlay.reveal_bar();
                }
                // An earlier answer may no longer be true after this.
                if !matches!(command, Command::Compare(CompareCommand::SetAttended(_)) | Command::WantQp(_)) {
                    overlay.clear_answer();
                }
                session.execute(command, screen)
            }
            UiCommand::TogglePanel(kind) => Ok(overlay.toggle_panel(kind, &session.snapshot())),
            UiCommand::Zoom(step) => {
                let Some((viewport, reply)) = overlay.zoomed(step, &session.snapshot(), screen) else {
                    return Ok(None);
                };
                session.execute(Command::SetViewport(viewport), screen).map(|_| reply)
            }
            UiCommand::NextBlockGrid => Ok(overlay.next_block_grid()),
            UiCommand::NextPlotHeight => Ok(overlay.next_plot_height()),
            UiCommand::CopyProbe => Ok(overlay.copy_probe(&session.snapshot(), screen)),
            UiCommand::TryRawLayout(layout) => {
                overlay.set_raw_problem(session.execute(Command::ReadAs(layout), screen).err());
                Ok(None)
            }
            UiCommand::SaveWindow(path) => {
                let (width, height) = display.get_framebuffer_dimensions();
                let copy = plain_texture(&screen.gl, Size::new(width, height)?)?;
                self.run_overlay();
                self.paint(&mut copy.as_surface())?;
                self.session.save("window", path, &copy)
            }
            UiCommand::ToggleFullscreen => {
                window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)));
                Ok(None)
            }
            UiCommand::OpenMenu => {
                overlay.open_menu();
                Ok(None)
            }
            UiCommand::SearchHelp => {
                overlay.search_help();
                Ok(None)
            }
            UiCommand::Close => {
                if overlay.close_latest() {
                    return Ok(None);
                }
                if !session.snapshot().settings.shows_scopes {
                    window.set_fullscreen(None);
                }
                session.execute(Command::Scopes(Change::To(false)), screen)
            }
        }
    }

    fn show_reply(&mut self, reply: Reply) {
        if let Some(text) = reply {
            self.open.overlay.show_note(Note { text, is_warning: false });
        }
    }

    fn snapshot(&self) -> Snapshot<'_> {
        self.session.snapshot()
    }
}

impl WindowFrontend<'_> {
    /// Executes a command of the user's. One that fails is reported, and playing goes on.
    fn perform(&mut self, command: UiCommand) {
        match self.execute(command) {
            Ok(reply) => self.show_reply(reply),
            Err(error) => {
                log::warn!("{error}");
                self.open.overlay.show_note(Note { text: error.to_string(), is_warning: true });
            }
        }
    }

    fn handle(&mut self, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.draw(),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.perform(Command::Quit.into()),
            WindowEvent::Resized(size) => {
                self.open.display.resize((*size).into());
                self.open.draft = DraftMode::default();
            }
            WindowEvent::ModifiersChanged(modifiers) => self.open.modifiers = modifiers.state(),
            WindowEvent::DroppedFile(path) => self.open.dropped.push(path.clone()),
            // Synthetic presses are keys that were already down when the window got the focus.
            WindowEvent::KeyboardInput { event, is_synthetic, .. } if !self.open.overlay.takes_keys() => {
                if event.state == ElementState::Pressed && !is_synthetic {
                    self.press(event);
                }
                return Ok(());
            }
            _ => {}
        }
        // The overlay sees only the sum of the events between two of its runs, and finds what they hit in its last
        // layout. It runs around each button, key and notch, so that each keeps its own place and modifiers.
        let is_a_press = matches!(
            event,
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } | WindowEvent::KeyboardInput { .. }
        );
        if is_a_press {
            self.run_overlay();
        }
        self.open.overlay.handle(&self.open.window, event);
        if is_a_press {
            self.run_overlay();
        }
        Ok(())
    }

    fn press(&mut self, key: &KeyEvent) {
        let action = self.open.overlay.bindings().action(&Chord::new(key.logical_key.clone(), self.open.modifiers));
        if let Some(action) = action.filter(|action| !key.repeat || action.repeats()) {
            // Zooming and the probe go by what is under the pointer now.
            self.run_overlay();
            self.perform(action.command());
        }
    }

    /// Lays the overlay out and executes what was clicked on it. Says whether there was anything.
    fn run_overlay(&mut self) -> bool {
        let OpenWindow { overlay, window, screen, .. } = &mut *self.open;
        if let Some(traces) = self.session.take_traces() {
            overlay.show_traces(traces);
        }
        let commands = overlay.run(window, &self.session.snapshot(), screen);
        screen.area = overlay.picture_area();
        let has_commands = !commands.is_empty();
        for command in commands {
            self.perform(command);
        }
        has_commands
    }

    /// Moves playing on, and says when to do so again.
    fn update(&mut self, remote: Option<&mut Remote>) -> Result<Option<Instant>> {
        if !self.open.dropped.is_empty() {
            let files = std::mem::take(&mut self.open.dropped);
            self.perform(Command::Open(files).into());
        }
        let from_desktop = self.open.mpris.as_mut().map(|mpris| mpris.exchange(&self.session.snapshot()));
        for command in from_desktop.into_iter().flatten() {
            self.perform(command.into());
        }
        let now = Instant::now();
        let tick = self.session.update(now, &mut self.open.screen)?;
        let (mut has_news, events) = (self.session.take_news(), self.session.take_events());
        if events.iter().any(|event| matches!(event, PlayerEvent::FileEnded(EndReason::Replaced))) {
            self.open.overlay.clear_messages();
        }
        for note in self.session.take_notes() {
            self.open.overlay.show_note(note);
            has_news = true;
        }
        has_news |= self.session.has_traces() && tick.deadline.is_none_or(|next| next > now + TRACES_WAIT);
        let overlay_deadline = self.open.overlay.deadline().filter(|&deadline| deadline > now);
        if tick.has_changed && self.snapshot().options.is_untimed {
            // A request could be merged with the next one, and every frame must be drawn.
            self.draw()?;
        } else if tick.has_changed || has_news || self.open.overlay.is_outdated(now, &self.snapshot()) {
            self.open.window.request_redraw();
        }

        let title = title_of(&self.snapshot());
        if self.open.title != title {
            self.open.window.set_title(&title);
            self.open.title = title;
        }
        self.open.awake.set(!self.session.snapshot().engine.player().is_paused());
        if let Some(remote) = remote {
            remote.serve(self, &events);
        }
        Ok(tick.deadline.into_iter().chain(overlay_deadline).min())
    }

    fn draw(&mut self) -> Result<()> {
        let started = Instant::now();
        // The overlay's grids must be laid out for the zoom that its own commands leave.
        if self.run_overlay() {
            self.run_overlay();
        }
        let engine = self.session.snapshot().engine;
        let (is_paused, rate) = (engine.player().is_paused(), engine.source().timeline().rate().value());
        let rate = rate * engine.player().speed().abs();
        if is_paused {
            self.open.draft = DraftMode::default();
        }
        let mut target = self.open.display.draw();
        let painted = self.paint(&mut target);
        if self.open.screen.gl.is_software() && self.snapshot().settings.scaling == Scaling::Auto {
            self.open.screen.gl.finish();
            self.open.draft.note_drawn(started.elapsed(), rate);
        }
        let drawing = started.elapsed();
        self.open.window.pre_present_notify();
        target.finish().map_err(|error| Error::Display(format!("the window was lost ({error})")))?;
        self.session.note_drawn(&self.open.screen, drawing);
        painted
    }

    /// Draws the picture, and the overlay as it was last laid out.
    fn paint(&mut self, target: &mut impl Surface) -> Result<()> {
        let (OpenWindow { screen, overlay, display, draft, .. }, snapshot) = (&mut *self.open, self.session.snapshot());
        target.clear_color_srgb(0.0, 0.0, 0.0, 1.0);
        let (settings, panes) = (snapshot.settings, snapshot.panes(screen, screen.area));
        let is_difference = snapshot.comparison.is_some_and(|it| it.layout.difference_gain().is_some());
        let shows_values = is_difference || settings.view != View::Normal;
        let is_inspecting = shows_values || settings.viewport.is_zoomed_in() || overlay.is_inspecting();
        for pane in &panes {
            pane.draw(
                target,
                settings.viewport,
                Look { is_draft: draft.is_on(), ..settings.scaling.look(is_inspecting) },
            )?;
        }
        if !shows_values {
            snapshot.draw_subtitles(screen, target, panes[0].area, overlay.first_covered_row())?;
        }
        overlay.paint(display, target);
        Ok(())
    }
}
