//! Everything drawn over the picture: the bar, messages and panels. By default there is nothing.

mod bar;
mod go_to;
mod help;
mod information;
mod messages;
mod raw_panel;
mod style;
mod units;
mod zoom;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use egui::{CursorIcon, Sense, ViewportId};
use egui_file_dialog::{DialogState, FileDialog};
use egui_glium::EguiGlium;
use glium::{Display, Surface};
use glutin::surface::WindowSurface;
use winit::event::WindowEvent;
use winit::window::Window;

use self::go_to::GoTo;
use self::messages::Messages;
use self::raw_panel::RawPanel;
use self::units::Units;
use self::zoom::Zoom;
use super::actions::{Action, Group};
use super::bindings::Bindings;
use super::pane::Pane;
use super::screen::Screen;
use super::session::Session;
use crate::render::Rect;

/// How long the bar and the pointer stay after the pointer or a seek last moved.
const LINGER: Duration = Duration::from_millis(1500);

/// The open panels, the latest last.
enum Panel {
    Help,
    Information,
    GoTo(GoTo),
    Raw(RawPanel),
    Open(Box<FileDialog>),
}

pub struct Overlay {
    egui: EguiGlium,
    /// When egui wants to be run again. It may ask from any thread.
    deadline: Arc<Mutex<Option<Instant>>>,
    state: State,
}

#[derive(Default)]
struct State {
    bindings: Bindings,
    panels: Vec<Panel>,
    messages: Messages,
    stirred: Option<Instant>,
    /// Whether the player was paused when this was last drawn.
    was_paused: bool,
    /// What the panels left for the picture, in pixels.
    picture_area: Rect,
    zoom: Zoom,
    /// Actions wait here until it is known what is under the pointer.
    waiting: Vec<Action>,
}

impl Overlay {
    pub fn new(display: &Display<WindowSurface>, window: &Window, bindings: Bindings) -> Self {
        let egui = EguiGlium::new(ViewportId::ROOT, display, window, window);
        style::apply(egui.egui_ctx());
        let deadline = Arc::new(Mutex::new(None::<Instant>));
        let requested = deadline.clone();
        egui.egui_ctx().set_request_repaint_callback(move |request| {
            let mut deadline = requested.lock().expect("no holder panics");
            *deadline = deadline.iter().copied().chain(Instant::now().checked_add(request.delay)).min();
        });
        Self { egui, deadline, state: State { bindings, ..State::default() } }
    }

    pub fn picture_area(&self) -> Rect {
        self.state.picture_area
    }

    pub fn bindings(&self) -> &Bindings {
        &self.state.bindings
    }

    pub fn deadline(&self) -> Option<Instant> {
        *self.deadline.lock().expect("no holder panics")
    }

    /// Whether it would look different if it were drawn now.
    pub fn is_outdated(&self, now: Instant, session: &Session) -> bool {
        let has_news = !session.notes.is_empty() || self.state.was_paused != session.engine.player().is_paused();
        has_news || self.deadline().is_some_and(|deadline| deadline <= now)
    }

    /// Whether keys are text for a field rather than commands.
    pub fn takes_keys(&self) -> bool {
        let is_a_dialog = |panel: &Panel| matches!(panel, Panel::GoTo(_) | Panel::Open(_));
        self.state.panels.iter().any(is_a_dialog) || self.egui.egui_ctx().wants_keyboard_input()
    }

    pub fn handle(&mut self, window: &Window, event: &WindowEvent) {
        if matches!(event, WindowEvent::CursorMoved { .. } | WindowEvent::MouseInput { .. }) {
            self.state.stirred = Some(Instant::now());
        }
        if self.egui.on_event(window, event).repaint {
            window.request_redraw();
        }
    }

    /// False if none was open.
    pub fn close_a_panel(&mut self) -> bool {
        self.state.panels.pop().is_some()
    }

    /// Opens or closes the panel that `action` is for, if any.
    pub fn perform(&mut self, action: Action, session: &mut Session) {
        if action.group() == Group::Seek {
            self.state.stirred = Some(Instant::now());
        }
        let panel = match action {
            Action::Help => Panel::Help,
            Action::Information => Panel::Information,
            Action::GoTo => Panel::GoTo(GoTo::default()),
            Action::RawPanel => match RawPanel::of(session.engine.source()) {
                Some(panel) => Panel::Raw(panel),
                None => return session.say("Only a raw file's size and format can be changed"),
            },
            Action::Open => {
                let folder = std::path::absolute(session.engine.source().path())
                    .ok()
                    .and_then(|path| Some(path.parent()?.to_owned()));
                let mut dialog = FileDialog::new()
                    .title("Open")
                    .initial_directory(folder.unwrap_or_default())
                    .default_size([600.0, 300.0]);
                dialog.pick_multiple();
                Panel::Open(Box::new(dialog))
            }
            _ => return self.state.waiting.push(action),
        };
        let panels = &mut self.state.panels;
        match panels.iter().position(|open| std::mem::discriminant(open) == std::mem::discriminant(&panel)) {
            Some(at) => drop(panels.remove(at)),
            None => panels.push(panel),
        }
    }

    /// Lays everything out and answers the mouse. Returns the actions that were clicked.
    pub fn run(&mut self, window: &Window, session: &mut Session, screen: &Screen) -> Vec<Action> {
        *self.deadline.lock().expect("no holder panics") = None;
        let (mut actions, is_fullscreen) = (Vec::new(), window.fullscreen().is_some());
        self.egui.run(window, |context| self.state.show(context, session, screen, is_fullscreen, &mut actions));
        actions
    }

    pub fn paint(&mut self, display: &Display<WindowSurface>, target: &mut impl Surface) {
        self.egui.paint(display, target);
    }
}

impl State {
    fn show(
        &mut self,
        context: &egui::Context,
        session: &mut Session,
        screen: &Screen,
        is_fullscreen: bool,
        actions: &mut Vec<Action>,
    ) {
        let lingers =
            self.stirred.map(|stirred| LINGER.saturating_sub(stirred.elapsed())).filter(|left| !left.is_zero());
        lingers.inspect(|&left| context.request_repaint_after(left));
        let is_busy = context.is_using_pointer() || context.is_popup_open();
        if is_fullscreen && lingers.is_none() && !is_busy && self.panels.is_empty() {
            context.set_cursor_icon(CursorIcon::None);
        }
        self.picture_area = Units::of(context).rect_in_pixels(context.available_rect());
        let (panes, waiting) = (Pane::arrange(screen, self.picture_area), std::mem::take(&mut self.waiting));
        self.was_paused = session.engine.player().is_paused();
        if self.was_paused || lingers.is_some() || is_busy {
            bar::show(context, session, &self.bindings, actions);
        }

        egui::CentralPanel::default().frame(egui::Frame::NONE).show(context, |ui| {
            let picture = ui.allocate_response(ui.available_size(), Sense::CLICK | Sense::DRAG);
            actions.extend(picture.double_clicked().then_some(Action::Fullscreen));
            self.zoom.answer(&picture, &panes, &waiting, session);
            picture.context_menu(|ui| help::menu(ui, &self.bindings, actions));
        });

        self.panels.retain_mut(|panel| match panel {
            Panel::Help => help::show(context, &self.bindings),
            Panel::Information => information::show(context, session, screen),
            Panel::GoTo(dialog) => dialog.show(context, session),
            Panel::Raw(panel) => panel.show(context, session),
            Panel::Open(dialog) => {
                dialog.update(context);
                if let Some(Err(error)) =
                    dialog.take_picked_multiple().filter(|files| !files.is_empty()).map(|files| session.open(files))
                {
                    session.warn(error);
                }
                *dialog.state() == DialogState::Open
            }
        });
        self.messages.show(context, session.notes.drain(..));
    }
}
