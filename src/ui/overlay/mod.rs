//! Everything drawn over the picture: the bar, messages and panels. By default there is nothing.

mod bar;
mod block_overlays;
mod coding_rows;
mod color_panel;
mod compare;
mod compare_bar;
mod compare_panel;
mod fonts;
mod go_to;
mod grids;
mod help;
mod information;
mod legend;
mod levels;
mod lists;
mod menu;
mod messages;
mod mouse;
mod open;
mod panels;
mod plot;
mod probe;
mod raw_panel;
mod scopes;
mod seek_bar;
mod style;
mod units;
mod zoom;

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{CursorIcon, Sense, ViewportId};
use egui_glium::EguiGlium;
use glium::{Display, Surface};
use glutin::surface::WindowSurface;
use winit::event::WindowEvent;
use winit::window::Window;

use self::compare_bar::CompareBar;
use self::fonts::FallbackFonts;
use self::grids::Grids;
use self::menu::Menu;
use self::messages::Messages;
use self::mouse::Mouse;
use self::panels::Panels;
use self::probe::ProbePanel;
use self::scopes::ScopeStrip;
use self::seek_bar::SeekBar;
use self::units::Units;
use self::zoom::ZoomGestures;
use super::actions::Action;
use super::bindings::Bindings;
use super::command::{PanelKind, UiCommand, ZoomStep};
use crate::base::{Error, Result, Watched};
use crate::player::monitor::Traces;
use crate::player::render::{Rect, Viewport};
use crate::player::{Command, CompareCommand, Note, Reply, Screen, Snapshot};

/// How long the bar and the pointer stay after the pointer or a seek last moved.
const LINGER: Duration = Duration::from_millis(1500);

/// What the bars take from the window while comparing, in points.
pub const COMPARING_HEIGHT: f32 = bar::HEIGHT + compare_bar::HEIGHT + compare::HEIGHT;

/// It reads a snapshot of the session, and answers with commands.
pub struct Overlay {
    egui: EguiGlium,
    /// When egui wants to be run again. It may ask from any thread.
    deadline: Arc<Watched<Option<Instant>>>,
    widgets: Widgets,
    fonts: FallbackFonts,
}

#[derive(Default)]
struct Widgets {
    bindings: Bindings,
    panels: Panels,
    messages: Messages,
    zoom: ZoomGestures,
    mouse: Mouse,
    seek_bar: SeekBar,
    grids: Grids,
    probe: ProbePanel,
    scopes: ScopeStrip,
    compare_bar: CompareBar,
    /// When the pointer last moved, or a seek did.
    last_activity: Option<Instant>,
    /// Whether the player was paused, and the seek bar held, when this was last laid out.
    was_paused: bool,
    was_scrubbing: bool,
    /// What the panels left for the picture, in pixels.
    picture_area: Rect,
    /// From this row of pixels on, the bar lies over the picture.
    first_covered_row: f64,
    should_open_menu: bool,
}

impl Overlay {
    pub fn new(display: &Display<WindowSurface>, window: &Window, bindings: Bindings) -> Result<Self> {
        let egui = EguiGlium::new(ViewportId::ROOT, display, window, window);
        style::apply(egui.egui_ctx());
        let deadline = Arc::new(Watched::new(None::<Instant>));
        let requested = deadline.clone();
        egui.egui_ctx().set_request_repaint_callback(move |request| {
            let mut deadline = requested.lock();
            *deadline = deadline.iter().copied().chain(Instant::now().checked_add(request.delay)).min();
        });
        let fonts = FallbackFonts::new(egui.egui_ctx())?;
        Ok(Self { egui, deadline, widgets: Widgets { bindings, ..Widgets::default() }, fonts })
    }

    pub fn picture_area(&self) -> Rect {
        self.widgets.picture_area
    }

    pub fn first_covered_row(&self) -> f64 {
        self.widgets.first_covered_row
    }

    /// Whether the probe or a grid is on.
    pub fn is_inspecting(&self) -> bool {
        self.widgets.grids.has_blocks() || self.widgets.panels.open().any(|kind| kind == PanelKind::Probe)
    }

    pub fn open_menu(&mut self) {
        self.widgets.should_open_menu = true;
    }

    pub fn search_help(&mut self) {
        self.widgets.panels.search_help();
    }

    pub fn clear_answer(&mut self) {
        self.widgets.messages.clear_answer();
    }

    pub fn clear_messages(&mut self) {
        self.widgets.messages = Messages::default();
    }

    pub fn bindings(&self) -> &Bindings {
        &self.widgets.bindings
    }

    pub fn deadline(&self) -> Option<Instant> {
        *self.deadline.lock()
    }

    /// Whether it would look different if it were drawn now.
    pub fn is_outdated(&self, now: Instant, snapshot: &Snapshot<'_>) -> bool {
        self.widgets.was_paused != snapshot.engine.player().is_paused()
            || self.deadline().is_some_and(|deadline| deadline <= now)
    }

    /// Whether keys are text for a field rather than commands.
    pub fn takes_keys(&self) -> bool {
        let is_a_dialog = |kind| matches!(kind, PanelKind::GoTo | PanelKind::Open | PanelKind::ChooseB);
        self.widgets.panels.is_searching()
            || self.widgets.panels.open().any(is_a_dialog)
            || self.egui.egui_ctx().wants_keyboard_input()
    }

    pub fn handle(&mut self, window: &Window, event: &WindowEvent) {
        if matches!(event, WindowEvent::CursorMoved { .. } | WindowEvent::MouseInput { .. }) {
            self.reveal_bar();
        }
        if let WindowEvent::ModifiersChanged(modifiers) = event {
            self.widgets.mouse.modifiers = modifiers.state();
        }
        if self.egui.on_event(window, event).repaint {
            window.request_redraw();
        }
    }

    pub fn reveal_bar(&mut self) {
        self.widgets.last_activity = Some(Instant::now());
    }

    pub fn show_note(&mut self, note: Note) {
        self.widgets.messages.add(note);
    }

    pub fn show_traces(&mut self, traces: Traces) {
        self.widgets.scopes.load(self.egui.egui_ctx(), traces);
    }

    pub fn toggle_panel(&mut self, kind: PanelKind, snapshot: &Snapshot<'_>) -> Reply {
        self.widgets.panels.toggle(kind, snapshot)
    }

    /// Closes a menu or the latest panel. Returns false if none was open.
    pub fn close_latest(&mut self) -> bool {
        let had_menu = egui::Popup::is_any_open(self.egui.egui_ctx());
        egui::Popup::close_all(self.egui.egui_ctx());
        had_menu || self.widgets.panels.close_latest()
    }

    pub fn set_raw_problem(&mut self, problem: Option<Error>) {
        self.widgets.panels.set_raw_problem(problem);
    }

    pub fn next_block_grid(&mut self) -> Reply {
        Some(self.widgets.grids.cycle_blocks())
    }

    pub fn next_plot_height(&mut self) -> Reply {
        self.widgets.compare_bar.next_height(self.egui.egui_ctx());
        None
    }

    pub fn copy_probe(&self, snapshot: &Snapshot<'_>, screen: &Screen) -> Reply {
        let panes = snapshot.panes(screen, self.picture_area());
        Some(self.widgets.probe.copy(self.egui.egui_ctx(), &panes, snapshot).into())
    }

    /// The viewport after `step`, about the pointer. It is `None` before the first picture.
    pub fn zoomed(&self, step: ZoomStep, snapshot: &Snapshot<'_>, screen: &Screen) -> Option<(Viewport, Reply)> {
        self.widgets.zoom.apply(step, snapshot.settings.viewport, &snapshot.panes(screen, self.picture_area()))
    }

    /// Lays everything out, and returns what the mouse and the dialogs ask for.
    pub fn run(&mut self, window: &Window, snapshot: &Snapshot<'_>, screen: &Screen) -> Vec<UiCommand> {
        *self.deadline.lock() = None;
        let (mut commands, is_fullscreen) = (Vec::new(), window.fullscreen().is_some());
        self.egui.run(window, |context| self.widgets.show(context, snapshot, screen, is_fullscreen, &mut commands));
        self.fonts.request_missing(self.egui.egui_ctx());
        commands
    }

    pub fn paint(&mut self, display: &Display<WindowSurface>, target: &mut impl Surface) {
        self.egui.paint(display, target);
    }
}

impl Widgets {
    fn show(
        &mut self,
        context: &egui::Context,
        snapshot: &Snapshot<'_>,
        screen: &Screen,
        is_fullscreen: bool,
        commands: &mut Vec<UiCommand>,
    ) {
        let linger = self.last_activity.map_or(Duration::ZERO, |last| LINGER.saturating_sub(last.elapsed()));
        if !linger.is_zero() {
            context.request_repaint_after(linger);
        }
        let is_attended = !linger.is_zero()
            || self.seek_bar.is_hovered()
            || snapshot.engine.playhead().is_none()
            || context.is_using_pointer()
            || egui::Popup::is_any_open(context);
        if snapshot.comparison.is_some_and(|comparison| comparison.is_attended != is_attended) {
            commands.push(Command::Compare(CompareCommand::SetAttended(is_attended)).into());
        }
        self.was_paused = snapshot.engine.player().is_paused();
        let (open_panels, has_blocks) = (self.panels.open().collect(), self.grids.has_blocks());
        let menu = Menu { bindings: &self.bindings, snapshot, open_panels, has_blocks };
        if snapshot.settings.wants_qp != menu.open_panels.contains(&PanelKind::Information) {
            commands.push(Command::WantQp(!snapshot.settings.wants_qp).into());
        }

        // Docked panels take their room from the picture, and then so does the bar. Alone, it lies over the picture.
        let has_docks = self.panels.has_column() || snapshot.settings.shows_scopes || snapshot.comparison.is_some();
        let mut area = context.available_rect();
        let panes = snapshot.panes(screen, self.picture_area);
        let mut is_scrubbing = false;
        // The help fills a small window, and would cut the bar in half.
        if has_docks || ((self.was_paused || is_attended) && !menu.open_panels.contains(&PanelKind::Help)) {
            is_scrubbing |= bar::show(context, snapshot, &panes[0], &menu, &mut self.seek_bar, commands);
            is_scrubbing |= self.compare_bar.show(context, snapshot, &menu, commands);
            compare::show_scores(context, snapshot, commands);
        } else {
            self.seek_bar = SeekBar::default();
        }
        self.first_covered_row = Units::of(context).to_pixels(context.available_rect().max)[1].round();
        if std::mem::replace(&mut self.was_scrubbing, is_scrubbing) != is_scrubbing {
            commands.push(Command::HoldScrubber(is_scrubbing).into());
        }
        // Whichever comes first gets the corner between them.
        let is_narrow = area.width() - panels::COLUMN_WIDTH < scopes::LEAST_WIDTH;
        if is_narrow {
            self.scopes.show(context, snapshot, commands);
        }
        if self.panels.has_column() {
            self.panels.show_column(context, snapshot, &panes, &self.probe, commands);
        }
        if !is_narrow {
            self.scopes.show(context, snapshot, commands);
        }
        if has_docks {
            area = context.available_rect();
        }
        let area_before = std::mem::replace(&mut self.picture_area, Units::of(context).rect_in_pixels(area));
        if area_before != self.picture_area {
            // The bar tells the zoom, and was laid out first.
            context.request_repaint();
        }
        let panes = snapshot.panes(screen, self.picture_area);

        // A central panel would leave no available rectangle to clip the grids to.
        let background = egui::UiBuilder::new().layer_id(egui::LayerId::background());
        let picture = egui::Ui::new(context.clone(), "picture".into(), background)
            .allocate_rect(context.available_rect(), Sense::CLICK | Sense::DRAG);
        let is_probing = menu.open_panels.contains(&PanelKind::Probe);
        commands.extend(self.mouse.actions(&picture, &self.bindings, is_probing).into_iter().map(Action::command));
        let should_open = std::mem::take(&mut self.should_open_menu);
        let order = (should_open || picture.clicked()).then_some(egui::SetOpenCommand::Bool(should_open));
        egui::Popup::menu(&picture).open_memory(order).at_pointer_fixed().show(|ui| menu.show(ui, &[], commands));
        self.zoom.answer(&picture, snapshot.settings.viewport, commands);
        self.probe.aim(&picture, &panes, snapshot, is_probing);
        let legends = block_overlays::show(context, &panes, snapshot);
        for pane in &panes {
            self.grids.show(context, pane, snapshot);
        }
        if is_probing {
            self.probe.mark(&picture, &panes, snapshot);
        }
        compare::show_divider(context, area, snapshot, !linger.is_zero(), commands);
        let legend = legend::show(context, area, snapshot, legends);
        if is_fullscreen && !is_attended && !has_docks && menu.open_panels.is_empty() {
            context.set_cursor_icon(CursorIcon::None);
        }

        self.panels.show_floating(context, snapshot, &self.bindings, commands);
        let is_demo = snapshot.options.demo.as_deref() == Some(snapshot.engine.source().path());
        let welcome = is_demo.then(|| help::welcome(&self.bindings));
        self.messages.show(context, area.with_min_y(area.top() + legend), welcome);
    }
}
