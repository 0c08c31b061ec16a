//! Everything drawn over the picture: the bar, messages and panels. By default there is nothing.

mod bar;
mod color_panel;
mod compare;
mod compare_bar;
mod compare_panel;
mod go_to;
mod grids;
mod help;
mod information;
mod legend;
mod menu;
mod messages;
mod open;
mod panels;
mod probe;
mod raw_panel;
mod scopes;
mod style;
mod units;
mod zoom;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use egui::{CursorIcon, Sense, ViewportId};
use egui_glium::EguiGlium;
use glium::{Display, Surface};
use glutin::surface::WindowSurface;
use winit::event::WindowEvent;
use winit::window::Window;

use self::grids::Grids;
use self::menu::Menu;
use self::messages::Messages;
use self::panels::Panels;
use self::probe::ProbePanel;
use self::scopes::ScopeStrip;
use self::units::Units;
use self::zoom::Zoom;
use super::actions::{Action, Group};
use super::bindings::Bindings;
use super::interpretation::VIEWS;
use super::pane::Pane;
use super::screen::Screen;
use super::session::Session;
use crate::player::playback::Input;
use crate::player::render::Rect;

/// How long the bar and the pointer stay after the pointer or a seek last moved.
const LINGER: Duration = Duration::from_millis(1500);

/// What the bars take from the window while comparing, in points.
pub const COMPARING_HEIGHT: f32 = bar::HEIGHT + compare_bar::HEIGHT;

pub struct Overlay {
    egui: EguiGlium,
    /// When egui wants to be run again. It may ask from any thread.
    deadline: Arc<Mutex<Option<Instant>>>,
    state: State,
}

#[derive(Default)]
struct State {
    bindings: Bindings,
    panels: Panels,
    messages: Messages,
    last_activity: Option<Instant>,
    /// Whether the player was paused when this was last drawn.
    was_paused: bool,
    /// What the panels left for the picture, in pixels.
    picture_area: Rect,
    zoom: Zoom,
    grids: Grids,
    probe: ProbePanel,
    scopes: ScopeStrip,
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
        let has_scores = session.comparison.as_ref().is_some_and(|comparison| comparison.has_news);
        has_news || has_scores || self.deadline().is_some_and(|deadline| deadline <= now)
    }

    /// Whether keys are text for a field rather than commands.
    pub fn takes_keys(&self) -> bool {
        let is_a_dialog = |action| matches!(action, Action::GoTo | Action::Open | Action::ChooseB);
        self.state.panels.open().any(is_a_dialog) || self.egui.egui_ctx().wants_keyboard_input()
    }

    pub fn handle(&mut self, window: &Window, event: &WindowEvent) {
        if matches!(event, WindowEvent::CursorMoved { .. } | WindowEvent::MouseInput { .. }) {
            self.state.last_activity = Some(Instant::now());
        }
        if self.egui.on_event(window, event).repaint {
            window.request_redraw();
        }
    }

    /// False if none was open.
    pub fn close_a_panel(&mut self, session: &mut Session) -> bool {
        let had_menu = egui::Popup::is_any_open(self.egui.egui_ctx());
        egui::Popup::close_all(self.egui.egui_ctx());
        had_menu || self.state.panels.close_latest() || std::mem::take(&mut session.options.shows_scopes)
    }

    /// Does `action` if it concerns a panel, or how the picture is looked at.
    pub fn perform(&mut self, action: Action, session: &mut Session) {
        if action.group() == Group::Seek {
            self.state.last_activity = Some(Instant::now());
        }
        match action {
            Action::Scopes => session.options.shows_scopes ^= true,
            Action::BlockGrid => session.say(self.state.grids.cycle_blocks()),
            _ => self.state.panels.toggle(action, session),
        }
        self.state.waiting.push(action);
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
        let lingers = self
            .last_activity
            .map(|last_activity| LINGER.saturating_sub(last_activity.elapsed()))
            .filter(|left| !left.is_zero());
        lingers.inspect(|&left| context.request_repaint_after(left));
        let is_busy = context.is_using_pointer() || egui::Popup::is_any_open(context);
        self.was_paused = session.engine.player().is_paused();
        let (units, menu) = (Units::of(context), Menu { bindings: &self.bindings, lit: self.lit(session) });

        // Docked panels take their room from the picture, and then so does the bar. Alone, it lies over the picture.
        let has_plot = session.comparison.is_some() && !is_fullscreen;
        let has_docks = self.panels.has_column() || session.options.shows_scopes || has_plot;
        let mut area = context.available_rect();
        let panes = Pane::arrange(screen, self.picture_area, session);
        session.comparison.iter_mut().for_each(|comparison| comparison.is_attended = lingers.is_some() || is_busy);
        let mut is_scrubbing = false;
        if has_docks || self.was_paused || lingers.is_some() || is_busy {
            is_scrubbing |= bar::show(context, session, &panes[0], &menu, actions);
            is_scrubbing |= compare_bar::show(context, session, &menu, actions);
        }
        session.handle(Input::SetScrubbing(is_scrubbing));
        // Whichever comes first gets the corner between them.
        let is_narrow = area.width() - panels::COLUMN_WIDTH < scopes::LEAST_WIDTH;
        if is_narrow {
            self.scopes.show(context, session, actions);
        }
        if self.panels.has_column() {
            self.panels.show_column(context, session, &panes, &self.probe, actions);
        }
        if !is_narrow {
            self.scopes.show(context, session, actions);
        }
        if has_docks {
            area = context.available_rect();
        }
        let area_before = std::mem::replace(&mut self.picture_area, units.rect_in_pixels(area));
        let (panes, viewport_before) = (Pane::arrange(screen, self.picture_area, session), session.viewport);

        // Not a central panel, which would leave no available rectangle to clip the grids to.
        let background = egui::UiBuilder::new().layer_id(egui::LayerId::background());
        let picture = egui::Ui::new(context.clone(), "picture".into(), background)
            .allocate_rect(context.available_rect(), Sense::CLICK | Sense::DRAG);
        let (waiting, is_probing) = (std::mem::take(&mut self.waiting), menu.lit.contains(&Action::Probe));
        picture.context_menu(|ui| menu.show(ui, actions));
        // Two clicks of the probe move its pin.
        actions.extend((picture.double_clicked() && !is_probing).then_some(Action::Fullscreen));
        self.zoom.answer(&picture, &panes, &waiting, session);
        self.probe.aim(&picture, &panes, session, is_probing);
        panes.iter().for_each(|pane| self.grids.show(context, pane, session));
        if is_probing {
            self.probe.mark(&picture, &panes, session);
        }
        if waiting.contains(&Action::CopyProbe) {
            self.probe.copy(context, &panes, session);
        }
        let header = compare::show(context, area, session, lingers.is_some(), actions);
        legend::show(context, area.with_min_y(area.top() + header), session);
        if (area_before, viewport_before) != (self.picture_area, session.viewport) {
            // The bar tells the zoom, and was laid out first.
            context.request_repaint();
        }
        if is_fullscreen && lingers.is_none() && !is_busy && !has_docks && self.panels.open().next().is_none() {
            context.set_cursor_icon(CursorIcon::None);
        }

        self.panels.show_floating(context, session, &self.bindings);
        self.messages.show(context, area.with_min_y(area.top() + header), session.notes.drain(..));
    }

    /// The actions that switch something which is now on.
    fn lit(&self, session: &Session) -> Vec<Action> {
        let player = session.engine.player();
        let switches = [
            (Action::Reverse, player.speed() < 0.0),
            (Action::LoopFile, player.loops_file()),
            (Action::Mute, session.options.is_muted),
            (Action::Fit, session.viewport.is_fitted()),
            (Action::Scopes, session.options.shows_scopes),
            (Action::BlockGrid, self.grids.has_blocks()),
            (Action::ToneMapping, session.options.source.color.tone_map),
        ];
        let switches = switches.into_iter().chain(VIEWS.map(|(action, view)| (action, view == session.view)));
        switches.filter_map(|(action, is_on)| is_on.then_some(action)).chain(self.panels.open()).collect()
    }
}
