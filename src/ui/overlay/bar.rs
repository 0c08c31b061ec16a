//! The bar along the bottom: the seek bar, the time and the frame number, and as many buttons as fit.

use std::time::Duration;

use egui::{Align, Button, Color32, FontId, Layout, RichText, Sense, Shape, Slider, Stroke, Ui, vec2};

use super::menu::Menu;
use super::seek_bar::SeekBar;
use super::style::{ACCENT, BACKDROP};
use super::{lists, zoom};
use crate::player::{Change, Command, Pane, Snapshot};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

/// The totals are refreshed at this interval while the index grows.
const INDEX_REFRESH: Duration = Duration::from_millis(250);
pub const HEIGHT: f32 = 42.0;
const GAP: f32 = 4.0;
const ICON_WIDTH: f32 = 22.0;
const SLIDER_WIDTH: f32 = 56.0;
/// The play button and the menu's take this much.
const FIXED_WIDTH: f32 = 80.0;
const TRACKS_WIDTH: f32 = 260.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    Fullscreen,
    Files,
    Volume,
    Tracks,
    Zoom,
    Switch(&'static str, Action),
}

/// The last are the first to fold into the menu.
const CONTROLS: [Control; 10] = [
    Control::Fullscreen,
    Control::Files,
    Control::Volume,
    Control::Tracks,
    Control::Zoom,
    Control::Switch("List", Action::Playlist),
    Control::Switch("Info", Action::Information),
    Control::Switch("Colour", Action::ColorPanel),
    Control::Switch("Scopes", Action::Scopes),
    Control::Switch("Probe", Action::Probe),
];

impl Control {
    /// What stands for it in the menu.
    fn folded(self, snapshot: &Snapshot<'_>) -> Vec<(&'static str, Action)> {
        match self {
            Self::Fullscreen => vec![("Full screen", Action::Fullscreen)],
            Self::Files => vec![("Previous", Action::PreviousFile), ("Next", Action::NextFile)],
            Self::Volume => vec![("Mute", Action::Mute)],
            Self::Tracks => vec![("Tracks", Action::Tracks)],
            Self::Zoom if snapshot.settings.viewport.is_fitted() => vec![("1:1", Action::ActualSize)],
            Self::Zoom => vec![("Fit", Action::Fit)],
            Self::Switch(name, action) => vec![(name, action)],
        }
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
    seek_bar: &mut SeekBar,
    commands: &mut Vec<UiCommand>,
) -> bool {
    let panel = egui::TopBottomPanel::bottom("bar").frame(frame()).show_separator_line(false).exact_height(HEIGHT);
    let contents = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing = vec2(GAP, 1.0);
        let is_held = seek_bar.show(ui, snapshot, commands);
        ui.horizontal(|ui| buttons(ui, snapshot, &zoom::describe(snapshot.settings.viewport, pane), menu, commands));
        is_held
    };
    panel.show(context, contents).inner
}

fn buttons(ui: &mut Ui, snapshot: &Snapshot<'_>, zoom: &str, menu: &Menu<'_>, commands: &mut Vec<UiCommand>) {
    let width_in = |text: &str, font| ui.painter().layout_no_wrap(text.into(), font, Color32::WHITE).size().x;
    let width_of = |text: &str| width_in(text, FontId::proportional(13.0)) + 2.0 * ui.spacing().button_padding.x + GAP;
    let (modes, [long, short]) = (modes(snapshot), readouts(ui.ctx(), snapshot));
    let room = ui.available_width() - FIXED_WIDTH - if modes.is_empty() { 0.0 } else { width_of(&modes) };
    // The long readout is measured at its longest, so that no button comes and goes as the digits grow.
    let has_room = |text: &str| room - width_in(text, FontId::monospace(12.0));
    let (readout, mut room) = match has_room(&long.1) >= 3.0 * (ICON_WIDTH + GAP) {
        true => (long.0, has_room(&long.1)),
        false => (short.0, has_room(&short.1)),
    };
    let fitting = CONTROLS.iter().take_while(|control| {
        room -= match control {
            Control::Fullscreen => ICON_WIDTH + GAP,
            Control::Files => 2.0 * (ICON_WIDTH + GAP),
            Control::Volume => ICON_WIDTH + SLIDER_WIDTH + 2.0 * GAP,
            Control::Tracks => width_of("Tracks"),
            Control::Zoom => width_of(zoom),
            Control::Switch(name, _) => width_of(name),
        };
        room >= 0.0
    });
    let (shown, folded) = CONTROLS.split_at(fitting.count());
    let folded: Vec<_> = folded.iter().flat_map(|control| control.folded(snapshot)).collect();

    ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
    let icon = |ui: &mut Ui, commands: &mut Vec<UiCommand>, glyph: &str, action: Action| {
        let button = ui.add_sized([ICON_WIDTH, 20.0], Button::new(glyph).frame(false));
        commands.extend(button.on_hover_text(menu.hint(action)).clicked().then(|| action.command()));
    };
    if play_button(ui, snapshot.engine.player().is_paused()).clicked() {
        commands.push(Action::Pause.command());
    }
    if shown.contains(&Control::Files) {
        icon(ui, commands, "⏮", Action::PreviousFile);
        icon(ui, commands, "⏭", Action::NextFile);
    }
    ui.label(RichText::new(readout).monospace());
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.menu_button("Menu", |ui| menu.show(ui, &folded, commands));
        for &control in shown {
            match control {
                Control::Files => {}
                Control::Fullscreen => icon(ui, commands, "⛶", Action::Fullscreen),
                Control::Volume => {
                    volume_slider(ui, snapshot, commands);
                    icon(ui, commands, if snapshot.settings.is_muted { "🔇" } else { "🔊" }, Action::Mute);
                }
                Control::Tracks => drop(ui.menu_button("Tracks", |ui| {
                    ui.set_max_width(TRACKS_WIDTH);
                    egui::ScrollArea::vertical().show(ui, |ui| lists::tracks(ui, snapshot, commands));
                })),
                Control::Zoom | Control::Switch(..) => {
                    let (name, action) = control.folded(snapshot)[0];
                    let (name, is_on) =
                        if control == Control::Zoom { (zoom, false) } else { (name, menu.is_on(action)) };
                    if ui.selectable_label(is_on, name).on_hover_text(menu.hint(action)).clicked() {
                        commands.push(action.command());
                    }
                }
            }
        }
        ui.add(egui::Label::new(RichText::new(modes).color(ACCENT)).truncate());
    });
}

fn volume_slider(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    let mut volume = snapshot.settings.volume;
    ui.spacing_mut().slider_width = SLIDER_WIDTH;
    ui.spacing_mut().slider_rail_height = 4.0;
    let slider = ui.add(Slider::new(&mut volume, 0.0..=100.0).show_value(false).trailing_fill(true));
    // With the focus, it would take the keys from the player.
    slider.surrender_focus();
    if slider.changed() {
        commands.push(Command::Volume(Change::To(volume.round())).into());
    }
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

/// The time and number of the frame on screen, with totals and without. Each comes with the longest that it can get.
/// A number carries a `~` until the scan has confirmed it.
fn readouts(context: &egui::Context, snapshot: &Snapshot<'_>) -> [(String, String); 2] {
    let (source, showing) = (snapshot.engine.source(), snapshot.engine.showing());
    let (frame, time) = showing.map(|showing| (showing.number, showing.time)).unwrap_or_default();
    let mark = |is_estimate: bool| if is_estimate { "~" } else { "" };
    let (skipped, near) = (source.skipped_calls(), mark(source.timeline().has_estimated_numbers()));
    let timeline = source.whole().timeline();
    if let Some((call, skipped)) = timeline.call_of(frame).zip(skipped) {
        let texts =
            [format!("frame {frame} of {}   call {call}   {skipped} skipped", timeline.len()), format!("call {call}")];
        return texts.map(|text| (text.clone(), text));
    }
    if !timeline.is_complete() && source.is_file() {
        context.request_repaint_after(INDEX_REFRESH);
    }
    let (about, end, total) = (mark(!timeline.is_complete()), timeline.estimated_end(), timeline.estimated_len());
    let long = |time, frame| format!("{time} / {about}{end}   frame {near}{frame} of {about}{total}");
    let short = |time, frame| format!("{time}  frame {near}{frame}");
    [(long(time, frame), long(end, total)), (short(time, frame), short(end, total))]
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
