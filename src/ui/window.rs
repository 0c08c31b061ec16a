//! The window's event loop. It sleeps until a key, a decoder or the next frame's time wakes it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glium::Surface;
use glutin::surface::WindowSurface;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{ElementState, KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::ModifiersState;
use winit::platform::wayland::WindowAttributesExtWayland;
use winit::window::{Fullscreen, Window, WindowId};

use super::actions::Action;
use super::awake::Awake;
use super::bindings::{Bindings, Chord};
use super::overlay::{COMPARING_HEIGHT, Overlay};
use super::pane::Pane;
use super::reload::Reloader;
use super::screen::Screen;
use super::session::Session;
use super::{PlayOptions, Summary, controls, snapshot};
use crate::base::{Error, Result};
use crate::media::format::{Orientation, Size};
use crate::player::render::{Shape, plain_texture};
use crate::sys::gl::{Gl, no_display};

/// In logical units.
const SMALLEST_AT_START: [f64; 2] = [640.0, 360.0];
/// Of the monitor, for a video that is larger than it.
const LARGEST_SHARE: f64 = 0.9;
const TRACES_WAIT: Duration = Duration::from_millis(50);

/// Plays until the user quits.
pub fn play_in_window(options: PlayOptions, bindings: Bindings) -> Result<Summary> {
    let events = EventLoop::new();
    let waker = events.as_ref().ok().map(EventLoop::create_proxy);
    // A bad file is the first thing to hear about, even with no display.
    let mut session =
        Session::start(options, Arc::new(move || waker.iter().for_each(|waker| _ = waker.send_event(()))))?;
    session.checks_tags = true;
    let events = events.map_err(|_| no_display())?;
    let mut app = App { open: None, session, bindings, failure: None };
    events.run_app(&mut app).map_err(|error| Error::Display(format!("the display was lost ({error})")))?;
    app.failure.map_or_else(|| Ok(app.session.summary()), Err)
}

struct App {
    open: Option<OpenWindow>,
    session: Session,
    bindings: Bindings,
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
    dropped: Vec<PathBuf>,
    awake: Awake,
    reloader: Reloader,
    should_quit: bool,
}

impl App {
    /// Runs `step` on the open window, and ends the loop if it fails or the user has quit.
    fn with_window(
        &mut self,
        events: &ActiveEventLoop,
        step: impl FnOnce(&mut OpenWindow, &mut Session) -> Result<()>,
    ) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        self.failure = step(open, &mut self.session).err();
        if self.failure.is_some() || open.should_quit {
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match OpenWindow::new(events, &self.session, self.bindings.clone()) {
            Ok(open) => self.open = Some(open),
            Err(error) => {
                self.failure = Some(error);
                events.exit();
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_window(events, |open, session| open.handle(event, session));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.with_window(events, |open, session| {
            events.set_control_flow(open.update(session)?.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            Ok(())
        });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // GL must be let go of while the connection to the display is still there.
        self.open = None;
    }
}

fn title_of(session: &Session) -> String {
    let against = session.comparison.as_ref().map(|comparison| format!(" against {}", comparison.source.name()));
    format!("{}{} - lumaplay", session.engine.source().name(), against.unwrap_or_default())
}

/// One pixel of the screen for each of the video, if that is neither tiny nor larger than the monitor.
/// It is in logical units, since on Wayland a window learns its scale factor only once it is open.
fn starting_size(events: &ActiveEventLoop, session: &Session) -> LogicalSize<f64> {
    let source = session.engine.source();
    let orientation = if session.options.rotates { source.orientation() } else { Orientation::default() };
    let monitor = events.primary_monitor().or_else(|| events.available_monitors().next());
    let density = monitor.as_ref().map_or(1.0, |monitor| monitor.scale_factor());
    let room: [f64; 2] = monitor.map_or([f64::INFINITY; 2], |monitor| monitor.size().to_logical::<f64>(density).into());
    let natural = source.declared_shape().map_or([0.0; 2], |(size, aspect)| {
        Shape { size, aspect, orientation }.natural_sides().map(|side| side / density)
    });
    let bars = [0.0, if session.comparison.is_some() { COMPARING_HEIGHT.into() } else { 0.0 }];
    let fit = |share: f64| [0, 1].map(|axis| (room[axis] * share - bars[axis]).max(1.0) / natural[axis]);
    let is_too_large = fit(1.0).iter().any(|&scale| scale < 1.0);
    let scale = if is_too_large { fit(LARGEST_SHARE).into_iter().fold(1.0, f64::min) } else { 1.0 };
    let side = |axis: usize| {
        let least = (SMALLEST_AT_START[axis] + bars[axis]).min(room[axis] * LARGEST_SHARE);
        (natural[axis] * scale + bars[axis]).max(least)
    };
    LogicalSize::new(side(0), side(1))
}

impl OpenWindow {
    fn new(events: &ActiveEventLoop, session: &Session, bindings: Bindings) -> Result<Self> {
        let (options, title) = (&session.options, title_of(session));
        let attributes = Window::default_attributes()
            .with_title(&title)
            .with_name("lumaplay", "lumaplay")
            .with_inner_size(starting_size(events, session))
            .with_fullscreen(options.is_fullscreen.then_some(Fullscreen::Borderless(None)));
        let (gl, window, display) = Gl::in_window(events, attributes, !options.is_untimed)?;
        let (screen, overlay) = (Screen::new(gl, options.route)?, Overlay::new(&display, &window, bindings));
        let (modifiers, dropped, awake, reloader) = Default::default();
        Ok(Self { screen, overlay, display, window, title, modifiers, dropped, awake, reloader, should_quit: false })
    }

    fn handle(&mut self, event: WindowEvent, session: &mut Session) -> Result<()> {
        match &event {
            WindowEvent::RedrawRequested => return self.draw(session),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.should_quit = true,
            WindowEvent::Resized(size) => self.display.resize((*size).into()),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::DroppedFile(path) => self.dropped.push(path.clone()),
            // Synthetic presses are keys that were already down when the window got the focus.
            WindowEvent::KeyboardInput { event, is_synthetic, .. } if !self.overlay.takes_keys() => {
                if event.state == ElementState::Pressed && !is_synthetic {
                    self.press(event, session);
                }
                return Ok(());
            }
            _ => {}
        }
        // The overlay sees only the sum of the events between two of its runs. So that a quick drag is not lost,
        // nor a key that follows the end of a dialog, it runs around each button and key.
        let is_a_press = matches!(event, WindowEvent::MouseInput { .. } | WindowEvent::KeyboardInput { .. });
        if is_a_press {
            self.run_overlay(session);
        }
        self.overlay.handle(&self.window, &event);
        if is_a_press {
            self.run_overlay(session);
        }
        Ok(())
    }

    fn run_overlay(&mut self, session: &mut Session) {
        let actions = self.overlay.run(&self.window, session, &self.screen);
        actions.into_iter().for_each(|action| self.perform(action, session));
    }

    fn press(&mut self, key: &KeyEvent, session: &mut Session) {
        let action = self.overlay.bindings().action(&Chord::new(key.logical_key.clone(), self.modifiers));
        if let Some(action) = action.filter(|action| !key.repeat || action.repeats()) {
            self.perform(action, session);
        }
    }

    /// An action that fails is reported, and playing goes on.
    fn perform(&mut self, action: Action, session: &mut Session) {
        if let Err(error) = self.try_perform(action, session) {
            session.warn(error);
        }
        self.window.request_redraw();
    }

    fn try_perform(&mut self, action: Action, session: &mut Session) -> Result<()> {
        let is_fullscreen = self.window.fullscreen().is_some();
        let saved = match action {
            Action::SaveFrame => snapshot::save_frame(session, &self.screen, self.overlay.picture_area())?,
            Action::SaveWindow => {
                let (width, height) = self.display.get_framebuffer_dimensions();
                let copy = plain_texture(&self.screen.gl, Size::new(width, height)?)?;
                self.paint(&mut copy.as_surface(), session)?;
                snapshot::save_window(session, &copy)?
            }
            _ => {
                match action {
                    Action::Quit => self.should_quit = true,
                    Action::Fullscreen if !is_fullscreen => {
                        self.window.set_fullscreen(Some(Fullscreen::Borderless(None)))
                    }
                    Action::Close if self.overlay.close_a_panel(session) => {}
                    Action::Fullscreen | Action::Close => self.window.set_fullscreen(None),
                    _ => self.overlay.perform(action, session),
                }
                return controls::perform(session, action);
            }
        };
        log::info!("saved {}", saved.display());
        session.say(format!("Saved {}", saved.display()));
        Ok(())
    }

    /// Moves playing on, and says when to do so again.
    fn update(&mut self, session: &mut Session) -> Result<Option<Instant>> {
        if !self.dropped.is_empty()
            && let Err(error) = session.open(std::mem::take(&mut self.dropped))
        {
            session.warn(error);
        }
        let now = Instant::now();
        let tick = self.reloader.update(now, session, &mut self.screen)?;
        let overlay_deadline = self.overlay.deadline();
        // Drawing twice for one frame would wait twice for the screen, so traces go with the next if that is near.
        let has_traces = session.monitor.traces.is_some() && tick.deadline.is_none_or(|next| next > now + TRACES_WAIT);
        if tick.has_changed && session.options.is_untimed {
            // A request could be merged with the next one, and every frame must be drawn.
            self.draw(session)?;
        } else if tick.has_changed || has_traces || self.overlay.is_outdated(now, session) {
            self.window.request_redraw();
        }
        if self.title != title_of(session) {
            self.title = title_of(session);
            self.window.set_title(&self.title);
        }
        self.awake.set(!session.engine.player().is_paused());
        self.should_quit |= session.options.quits_at_end && session.has_finished();
        Ok(tick.deadline.into_iter().chain(overlay_deadline.filter(|&deadline| deadline > now)).min())
    }

    fn draw(&mut self, session: &mut Session) -> Result<()> {
        let (started, mut target) = (Instant::now(), self.display.draw());
        let actions = self.paint(&mut target, session);
        let drawing = started.elapsed();
        self.window.pre_present_notify();
        target.finish().map_err(|error| Error::Display(format!("the window was lost ({error})")))?;
        session.note_drawn(&self.screen, drawing);
        actions?.into_iter().for_each(|action| self.perform(action, session));
        Ok(())
    }

    /// Draws the picture and the overlay, and returns what was clicked on it.
    fn paint(&mut self, target: &mut impl Surface, session: &mut Session) -> Result<Vec<Action>> {
        let actions = self.overlay.run(&self.window, session, &self.screen);
        target.clear_color_srgb(0.0, 0.0, 0.0, 1.0);
        for pane in Pane::arrange(&self.screen, self.overlay.picture_area(), session) {
            pane.draw(target, session.viewport)?;
        }
        self.overlay.paint(&self.display, target);
        Ok(actions)
    }
}
