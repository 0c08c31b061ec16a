//! The bar along the bottom: a seek bar to click or drag, the time, the frame number and the menu.

use std::time::{Duration, Instant};

use egui::{Align, Color32, Layout, Rangef, Rect, RichText, Sense, Shape, Stroke, Ui, pos2, vec2};

use super::menu::Menu;
use super::style::{ACCENT, BACKDROP};
use super::zoom;
use crate::media::time::Time;
use crate::media::timeline::Timeline;
use crate::player::Command;
use crate::player::Pane;
use crate::player::Snapshot;
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

/// The totals are refreshed at this interval while the index grows.
const INDEX_REFRESH: Duration = Duration::from_millis(250);
pub const HEIGHT: f32 = 42.0;
const TRACK_HEIGHT: f32 = 14.0;
const KNOB_RADIUS: f32 = 6.0;
/// These panels have their own buttons if the window is at least `ROOM_FOR_SWITCHES` wide.
const SWITCHES: [(&str, Action); 4] = [
    ("Probe", Action::Probe),
    ("Scopes", Action::Scopes),
    ("Colour", Action::ColorPanel),
    ("Info", Action::Information),
];
const ROOM_FOR_SWITCHES: f32 = 860.0;
const ROOM_FOR_ZOOM: f32 = 560.0;

/// Maps between times and x positions on the bar.
pub struct TimeAxis {
    pub span: Rangef,
    seconds: f64,
}

impl TimeAxis {
    pub fn new(rect: Rect, timeline: &Timeline) -> Self {
        Self { span: rect.x_range().shrink(KNOB_RADIUS), seconds: timeline.estimated_end().seconds() }
    }

    pub fn x_of(&self, time: Time) -> f32 {
        egui::remap_clamp((time.seconds() / self.seconds) as f32, 0.0..=1.0, self.span)
    }

    pub fn time_at(&self, x: f32) -> Time {
        Time::from_seconds(f64::from(egui::remap_clamp(x, self.span, 0.0..=1.0)) * self.seconds)
    }

    /// Seeks to a click or a drag along it, and says whether it is still held.
    pub fn scrub(&self, response: &egui::Response, commands: &mut Vec<UiCommand>) -> bool {
        let has_moved =
            response.ctx.input(|input| input.pointer.any_pressed() || input.pointer.delta() != egui::Vec2::ZERO);
        let pointer =
            response.interact_pointer_pos().filter(|_| has_moved || response.clicked() || response.drag_stopped());
        if let Some(pointer) = pointer {
            commands.push(Command::ScrubTo(self.time_at(pointer.x)).into());
        }
        response.is_pointer_button_down_on()
    }
}

pub fn frame() -> egui::Frame {
    egui::Frame::NONE.fill(BACKDROP).inner_margin(egui::Margin::symmetric(8, 2))
}

/// Returns whether the seek bar's knob is held.
pub fn show(
    context: &egui::Context,
    snapshot: &Snapshot<'_>,
    pane: &Pane<'_>,
    menu: &Menu<'_>,
    commands: &mut Vec<UiCommand>,
) -> bool {
    let panel = egui::TopBottomPanel::bottom("bar").frame(frame()).show_separator_line(false).exact_height(HEIGHT);
    panel
        .show(context, |ui| {
            ui.spacing_mut().item_spacing = vec2(12.0, 1.0);
            let is_held = track(ui, snapshot, commands);
            ui.horizontal(|ui| {
                if play_button(ui, snapshot.engine.player().is_paused()).clicked() {
                    commands.push(Action::Pause.command());
                }
                ui.label(RichText::new(readout(context, snapshot)).monospace());
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
                    ui.spacing_mut().item_spacing.x = 6.0;
                    ui.menu_button("Menu", |ui| menu.show(ui, commands));
                    let has_room = context.content_rect().width() >= ROOM_FOR_SWITCHES;
                    for (name, action) in SWITCHES.into_iter().rev().filter(|_| has_room) {
                        let switch = ui.selectable_label(menu.is_on(action), name);
                        if switch.on_hover_text(menu.hint(action)).clicked() {
                            commands.push(action.command());
                        }
                    }
                    if context.content_rect().width() < ROOM_FOR_ZOOM {
                        return;
                    }
                    let other = if snapshot.settings.viewport.is_fitted() { Action::ActualSize } else { Action::Fit };
                    let zoom =
                        ui.button(zoom::describe(snapshot.settings.viewport, pane)).on_hover_text(menu.hint(other));
                    if zoom.clicked() {
                        commands.push(other.command());
                    }
                    ui.label(RichText::new(modes(snapshot)).color(ACCENT));
                });
            });
            is_held
        })
        .inner
}

fn track(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), TRACK_HEIGHT), Sense::CLICK | Sense::DRAG);
    let (player, timeline) = (snapshot.engine.player(), snapshot.engine.source().timeline());
    let axis = TimeAxis::new(rect, &timeline);
    let (span, x_of, time_at) = (axis.span, |time| axis.x_of(time), |x| axis.time_at(x));

    let (painter, y) = (ui.painter(), rect.center().y);
    let knob = x_of(player.position(Instant::now(), &timeline));
    for (end, color) in
        [(span.max, Color32::from_gray(60)), (x_of(timeline.end()), Color32::from_gray(110)), (knob, ACCENT)]
    {
        painter.rect_filled(Rect::from_x_y_ranges(span.min..=end, Rangef::point(y).expand(2.0)), 2.0, color);
    }
    for mark in player.loop_marks().into_iter().flatten() {
        painter.vline(x_of(timeline.time_of(mark)), rect.y_range(), Stroke::new(2.0, Color32::LIGHT_BLUE));
    }
    painter.circle_filled(pos2(knob, y), KNOB_RADIUS, Color32::WHITE);

    if let Some(time) = response.hover_pos().map(|pointer| time_at(pointer.x)).filter(|&time| time <= timeline.end()) {
        response.clone().on_hover_text_at_pointer(format!("{time}  frame {}", timeline.frame_at(time)));
    }
    axis.scrub(&response, commands)
}

fn play_button(ui: &mut Ui, is_paused: bool) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(18.0, 20.0), Sense::CLICK);
    let (icon, color) = (rect.shrink2(vec2(4.0, 4.0)), if response.hovered() { ACCENT } else { Color32::WHITE });
    if is_paused {
        ui.painter().add(Shape::convex_polygon(
            vec![icon.left_top(), icon.right_center(), icon.left_bottom()],
            color,
            Stroke::NONE,
        ));
    } else {
        for x in [icon.left() + 2.0, icon.right() - 2.0] {
            ui.painter().vline(x, icon.y_range(), Stroke::new(3.0, color));
        }
    }
    response
}

/// Formats the time and number of the frame on screen. Totals carry a `~` until the index is complete.
fn readout(context: &egui::Context, snapshot: &Snapshot<'_>) -> String {
    let skipped = snapshot.engine.source().skipped_calls();
    let (timeline, frame) =
        (snapshot.engine.source().timeline(), snapshot.engine.showing().map_or(0, |showing| showing.number));
    if let Some((call, skipped)) = timeline.call_of(frame).zip(skipped) {
        return format!("frame {frame} of {}   call {call}   {skipped} skipped", timeline.len());
    }
    let about = if timeline.is_complete() { "" } else { "~" };
    if !timeline.is_complete() && snapshot.engine.source().is_file() {
        context.request_repaint_after(INDEX_REFRESH);
    }
    let (time, end, total) = (timeline.time_of(frame), timeline.estimated_end(), timeline.estimated_len());
    format!("{time} / {about}{end}   frame {frame} of {about}{total}")
}

/// Lists the playback states that differ from the default.
fn modes(snapshot: &Snapshot<'_>) -> String {
    let player = snapshot.engine.player();
    let modes = [
        snapshot
            .engine
            .playhead()
            .is_none()
            .then(|| if snapshot.engine.source().is_live() { "waiting" } else { "indexing" }.to_owned()),
        snapshot.engine.showing().filter(|showing| showing.frame.info.is_damaged).map(|_| "damaged".into()),
        (player.speed() != 1.0).then(|| format!("{}×", player.speed())),
        player.loops_file().then(|| "loop".into()),
        snapshot.settings.is_muted.then(|| "muted".into()),
    ];
    modes.into_iter().flatten().collect::<Vec<_>>().join("   ")
}
