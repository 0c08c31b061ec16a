//! The dialog that opens files.

use std::path::{Path, PathBuf};

use egui::{Align2, PointerButton, Vec2, vec2};
use egui_file_dialog::{DialogState, FileDialog};

use crate::base::Result;
use crate::ui::session::Session;

const LARGEST: Vec2 = vec2(760.0, 440.0);
/// For its title and edges, and a margin.
const TRIMMINGS: Vec2 = vec2(50.0, 70.0);

pub struct OpenDialog(Box<FileDialog>);

impl OpenDialog {
    /// In the folder of the file that is playing, or else the working one.
    pub fn new(session: &Session, title: &str, pick: fn(&mut FileDialog)) -> Self {
        let source = session.engine.source();
        let is_users = source.is_file() && Some(source.path()) != session.options.demo.as_deref();
        let folder = source.path().parent().filter(|_| is_users).unwrap_or(Path::new(""));
        let mut dialog = FileDialog::new()
            .title(title)
            .initial_directory(Path::new(".").join(folder))
            .anchor(Align2::CENTER_CENTER, Vec2::ZERO)
            .show_new_folder_button(false);
        pick(&mut dialog);
        Self(Box::new(dialog))
    }

    /// Gives `open` the files that are picked, at least one. False once it is done with.
    pub fn show(
        &mut self,
        context: &egui::Context,
        session: &mut Session,
        open: fn(&mut Session, Vec<PathBuf>) -> Result<()>,
    ) -> bool {
        let (dialog, size) = (&mut self.0, (context.content_rect().size() - TRIMMINGS).clamp(TRIMMINGS, LARGEST));
        let config = dialog.config_mut();
        (config.default_size, config.min_size, config.max_size) = (size, size, Some(size));
        dialog.update(context);
        // The dialog itself misses a double click when it may pick several files.
        let is_double_click = context.input(|input| input.pointer.button_double_clicked(PointerButton::Primary))
            && !context.wants_keyboard_input();
        let clicked = dialog.selected_entry().filter(|entry| is_double_click && entry.is_file());
        let single = clicked.map(|entry| entry.to_path_buf()).or(dialog.take_picked()).map(|file| vec![file]);
        let Some(files) = dialog.take_picked_multiple().or(single).filter(|files| !files.is_empty()) else {
            return *dialog.state() == DialogState::Open;
        };
        if let Err(error) = open(session, files) {
            session.warn(error);
        }
        false
    }
}
