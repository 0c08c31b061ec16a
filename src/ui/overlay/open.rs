//! The dialog that opens files.

use std::path::{Path, PathBuf};

use egui::{Align2, PointerButton, Vec2, vec2};
use egui_file_dialog::{DialogState, FileDialog};

use crate::player::Command;
use crate::player::Snapshot;
use crate::ui::command::UiCommand;

const LARGEST: Vec2 = vec2(760.0, 440.0);
/// The dialog's title, its edges and a margin take this much.
const DECORATIONS: Vec2 = vec2(50.0, 70.0);

pub struct OpenDialog(Box<FileDialog>);

impl OpenDialog {
    /// It starts in the folder of the file that is playing, or else the working one.
    pub fn new(snapshot: &Snapshot<'_>, title: &str, pick: fn(&mut FileDialog)) -> Self {
        let source = snapshot.engine.source();
        let is_users = source.is_file() && Some(source.path()) != snapshot.options.demo.as_deref();
        let folder = source.path().parent().filter(|_| is_users).unwrap_or(Path::new(""));
        let mut dialog = FileDialog::new()
            .title(title)
            .initial_directory(Path::new(".").join(folder))
            .anchor(Align2::CENTER_CENTER, Vec2::ZERO)
            .show_new_folder_button(false);
        pick(&mut dialog);
        Self(Box::new(dialog))
    }

    /// `command` is given the picked files, of which there is at least one. Returns false once the dialog is closed.
    pub fn show(
        &mut self,
        context: &egui::Context,
        command: fn(Vec<PathBuf>) -> Command,
        commands: &mut Vec<UiCommand>,
    ) -> bool {
        let (dialog, size) = (&mut self.0, (context.content_rect().size() - DECORATIONS).clamp(DECORATIONS, LARGEST));
        let config = dialog.config_mut();
        config.default_size = size;
        config.min_size = size;
        config.max_size = Some(size);
        dialog.update(context);
        // The dialog itself misses a double click when it may pick several files.
        let is_double_click = context.input(|input| input.pointer.button_double_clicked(PointerButton::Primary))
            && !context.wants_keyboard_input();
        let clicked = dialog.selected_entry().filter(|entry| is_double_click && entry.is_file());
        let single = clicked.map(|entry| entry.to_path_buf()).or(dialog.take_picked()).map(|file| vec![file]);
        let Some(files) = dialog.take_picked_multiple().or(single).filter(|files| !files.is_empty()) else {
            return *dialog.state() == DialogState::Open;
        };
        commands.push(command(files).into());
        false
    }
}
