//! The menu, made from the table of actions.

use egui::{Atom, Button, Ui, vec2};
use strum::VariantArray;

use super::style::ACCENT;
use crate::player::{Change, ColorCommand, Command, Snapshot};
use crate::ui::actions::{Action, Group};
use crate::ui::bindings::Bindings;
use crate::ui::command::{PanelKind, UiCommand, ZoomStep};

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
            UiCommand::Player(Command::View(Change::To(view))) => view == settings.view,
            UiCommand::Player(Command::Color(ColorCommand::ToggleToneMapping)) => settings.source.color.tone_map,
            _ => false,
        }
    }

    pub fn show(&self, ui: &mut Ui, commands: &mut Vec<UiCommand>) {
        ui.set_min_width(110.0);
        for group in Group::VARIANTS {
            ui.menu_button(group.to_string(), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                commands.extend(group.actions().filter(|&action| self.item(ui, action)).map(Action::command));
            });
        }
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
