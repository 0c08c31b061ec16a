//! The menu, made from the table of actions.

use egui::{Align, Atom, Button, Layout, ScrollArea, Ui, vec2};
use strum::VariantArray;

use super::style::{ACCENT, MARGIN};
use crate::player::{Change, ColorCommand, Command, CompareCommand, Snapshot};
use crate::ui::actions::{Action, Group};
use crate::ui::bindings::Bindings;
use crate::ui::command::{PanelKind, UiCommand, ZoomStep};

const WIDTH: f32 = 110.0;

pub struct Menu<'a> {
    pub bindings: &'a Bindings,
    pub snapshot: &'a Snapshot<'a>,
    pub open_panels: Vec<PanelKind>,
    pub has_blocks: bool,
}

impl Menu<'_> {
    /// Whether `action` switches something that is now on.
    pub fn is_on(&self, action: Action) -> bool {
        let (settings, player) = (self.snapshot.settings, self.snapshot.engine.player());
        match action.command() {
            UiCommand::TogglePanel(kind) => self.open_panels.contains(&kind),
            UiCommand::NextBlockGrid => self.has_blocks,
            UiCommand::Zoom(ZoomStep::Fit) => settings.viewport.is_fitted(),
            UiCommand::Player(Command::Reverse) => player.speed() < 0.0,
            UiCommand::Player(Command::LoopFile(_)) => player.loops_file(),
            UiCommand::Player(Command::Mute(_)) => settings.is_muted,
            UiCommand::Player(Command::Scopes(_)) => settings.shows_scopes,
            UiCommand::Player(Command::QpOverlay(_)) => settings.shows_qp,
            UiCommand::Player(Command::VectorOverlay(_)) => settings.shows_vectors,
            UiCommand::Player(Command::Compare(CompareCommand::HeatMap(_))) => {
                self.snapshot.comparison.is_some_and(|comparison| comparison.shows_heat_map)
            }
            UiCommand::Player(Command::View(Change::To(view))) => view == settings.view,
            UiCommand::Player(Command::Color(ColorCommand::ToggleToneMapping)) => settings.source.color.tone_map,
            _ => false,
        }
    }

    /// `folded` are the buttons that the bar has no room for, each with its name.
    pub fn show(&self, ui: &mut Ui, folded: &[(&str, Action)], commands: &mut Vec<UiCommand>) {
        let tallest = ui.ctx().content_rect().height() - 2.0 * MARGIN;
        let scrolling = || ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest);
        ui.horizontal_top(|ui| {
            if !folded.is_empty() {
                ui.vertical(|ui| {
                    for &(name, action) in folded {
                        if ui.selectable_label(self.is_on(action), name).on_hover_text(self.hint(action)).clicked() {
                            commands.push(action.command());
                        }
                    }
                });
            }
            ui.allocate_ui_with_layout(vec2(WIDTH, 0.0), Layout::top_down_justified(Align::Min), |ui| {
                for group in Group::VARIANTS {
                    ui.menu_button(group.to_string(), |ui| {
                        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                        let items = group.actions().filter(|action| !matches!(action, Action::Menu | Action::Stop));
                        scrolling().show(ui, |ui| {
                            commands.extend(items.filter(|&action| self.item(ui, action)).map(Action::command))
                        });
                    });
                }
            });
        });
    }

    /// Returns whether the item was clicked.
    fn item(&self, ui: &mut Ui, action: Action) -> bool {
        let lamp = egui::Id::new("lamp");
        let button = Button::new((Atom::custom(lamp, vec2(8.0, 8.0)), action.help()));
        let item = button.shortcut_text(format!("    {}", self.bindings.keys(action))).atom_ui(ui);
        if let Some(rect) = item.rect(lamp).filter(|_| self.is_on(action)) {
            ui.painter().circle_filled(rect.center(), 3.0, ACCENT);
        }
        item.response.clicked()
    }

    /// What `action` does and its keys, for a tooltip.
    pub fn hint(&self, action: Action) -> String {
        format!("{}   {}", action.help(), self.bindings.keys(action))
    }
}
