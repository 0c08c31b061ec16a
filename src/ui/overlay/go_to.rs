//! The field for going to a frame or a time.

use egui::{Align2, Key};

use super::style::{self, WARNING};
use crate::player::{Command, Goal};
use crate::ui::command::UiCommand;

#[derive(Default)]
pub struct GoTo {
    text: String,
}

/// A whole number is a frame, and anything else a time.
fn parse(text: &str) -> Option<Goal> {
    text.trim().parse().map(Goal::Frame).ok().or_else(|| text.parse().map(Goal::Time).ok())
}

impl GoTo {
    /// Returns false once the dialog is closed.
    pub fn show(&mut self, context: &egui::Context, commands: &mut Vec<UiCommand>) -> bool {
        // The first keys can come before the field has been drawn and has the focus.
        let id = egui::Id::new("go to");
        context.memory_mut(|memory| memory.request_focus(id));
        let (is_entered, is_cancelled) =
            context.input(|input| (input.key_pressed(Key::Enter), input.key_pressed(Key::Escape)));
        let is_open = style::panel(context, "Go to", Align2::CENTER_TOP, |ui| {
            ui.add(egui::TextEdit::singleline(&mut self.text).id(id).desired_width(250.0));
            let hint = egui::RichText::new("A frame (250) or a time (1:30, 12.5s)");
            ui.label(if self.text.is_empty() || parse(&self.text).is_some() {
                hint.weak()
            } else {
                hint.color(WARNING)
            });
        });
        match parse(&self.text).filter(|_| is_entered) {
            Some(goal) => {
                commands.push(Command::Seek(goal).into());
                false
            }
            None => is_open && !is_cancelled,
        }
    }
}
