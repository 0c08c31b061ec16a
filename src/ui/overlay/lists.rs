//! The lists to choose from: files, chapters and tracks.

use egui::{Button, ScrollArea, TextWrapMode, Ui};

use crate::base::printable;
use crate::player::{Change, Command, Snapshot};
use crate::sys::ffmpeg::TrackKind;
use crate::ui::command::UiCommand;

/// A list takes the window's height, less this.
const OTHER_HEIGHT: f32 = 100.0;

/// Returns whether the row was clicked.
fn row(ui: &mut Ui, is_present: bool, text: String) -> bool {
    ui.add(Button::selectable(is_present, text).wrap_mode(TextWrapMode::Truncate)).clicked()
}

/// Lays out only the rows that are in sight, and scrolls to the present one whenever that changes.
fn long_list(ui: &mut Ui, count: usize, present: Option<usize>, text_of: impl Fn(usize) -> String) -> Option<usize> {
    let (id, height) = (ui.id().with("present"), ui.spacing().interact_size.y);
    let tallest = (ui.ctx().content_rect().height() - OTHER_HEIGHT).max(height);
    let mut area = ScrollArea::vertical().max_height(tallest).auto_shrink([false, true]);
    if ui.data(|data| data.get_temp(id)) != Some(present) {
        ui.data_mut(|data| data.insert_temp(id, present));
        let top = present.unwrap_or(0) as f32 * (height + ui.spacing().item_spacing.y);
        area = area.vertical_scroll_offset((top - tallest / 2.0).max(0.0));
    }
    let rows = |ui: &mut Ui, rows: std::ops::Range<usize>| {
        rows.fold(None, |clicked, at| row(ui, Some(at) == present, text_of(at)).then_some(at).or(clicked))
    };
    area.show_rows(ui, height, count, rows).inner
}

pub fn playlist(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    let files = snapshot.playlist.files();
    let name = |at: usize| printable(&files[at].file_name().unwrap_or(files[at].as_os_str()).to_string_lossy());
    let clicked = long_list(ui, files.len(), Some(snapshot.playlist.position()), name);
    // A pipe cannot be opened again.
    let clicked = clicked.filter(|&at| at != snapshot.playlist.position());
    commands.extend(clicked.map(|at| Command::PlayFile(Change::To(at)).into()));
}

pub fn chapters(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    if snapshot.chapters.is_empty() {
        ui.weak("This file has no chapters.");
    }
    let text = |at: usize| format!("{}   {}", snapshot.chapters[at].time, chapter_name(snapshot, at));
    let clicked = long_list(ui, snapshot.chapters.len(), snapshot.chapter(), text);
    commands.extend(clicked.map(|at| Command::Chapter(Change::To(at)).into()));
}

pub fn chapter_name(snapshot: &Snapshot<'_>, at: usize) -> String {
    snapshot.chapters[at].title.clone().unwrap_or_else(|| format!("Chapter {}", at + 1))
}

pub fn tracks(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    let mut section = |title, tracks: Vec<(usize, String)>, present, command: fn(Change<Option<usize>>) -> Command| {
        ui.strong(title);
        let off = if tracks.is_empty() { "None" } else { "Off" };
        let numbered = (1..).zip(tracks).map(|(number, (key, name))| (Some(key), format!("{number}   {name}")));
        for (key, name) in numbered.chain([(None, off.into())]) {
            if row(ui, key == present, name) && key != present {
                commands.push(command(Change::To(key)).into());
            }
        }
    };
    let sounds = snapshot.engine.source().tracks_of(TrackKind::Audio);
    let heard = snapshot.engine.audio_track().map(|(track, _)| track.index);
    section("Sound", sounds.map(|track| (track.index, track.label())).collect(), heard, Command::AudioTrack);
    let subtitles = snapshot.subtitles.tracks().iter().map(|track| track.label()).enumerate().collect();
    section("Subtitles", subtitles, snapshot.subtitles.selected(), Command::Subtitles);
}
