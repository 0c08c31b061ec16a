//! The menu, made from the table of actions.

use egui::{Atom, Button, Ui, vec2};
use strum::VariantArray;

use super::style::ACCENT;
use crate::ui::actions::{Action, Group};
use crate::ui::bindings::Bindings;

pub struct Menu<'a> {
    pub bindings: &'a Bindings,
    /// The actions that switch something which is now on.
    pub lit: Vec<Action>,
}

impl Menu<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.set_min_width(110.0);
        for group in Group::VARIANTS {
            ui.menu_button(group.to_string(), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                actions.extend(group.actions().filter(|&action| self.item(ui, action)));
            });
        }
    }

    /// Says whether it was clicked.
    fn item(&self, ui: &mut Ui, action: Action) -> bool {
        let lamp = egui::Id::new("lamp");
        let button = Button::new((Atom::custom(lamp, vec2(8.0, 8.0)), action.help()));
        let item = button.shortcut_text(format!("    {}", self.bindings.keys(action))).atom_ui(ui);
        if let Some(rect) = item.rect(lamp).filter(|_| self.lit.contains(&action)) {
            ui.painter().circle_filled(rect.center(), 3.0, ACCENT);
        }
        item.response.clicked()
    }

    /// What `action` does and its keys, for a tooltip.
    pub fn hint(&self, action: Action) -> String {
        format!("{}   {}", action.help(), self.bindings.keys(action))
    }
}
