//! The help panel, made from the table of actions: the common keys first, and then all of them.

use egui::{Align2, Key, RichText, ScrollArea, TextEdit, Ui};
use strum::VariantArray;

use super::style::{self, ACCENT};
use crate::ui::actions::{Action, Group};
use crate::ui::bindings::Bindings;

const COMMON: [(&[Action], &str); 10] = [
    (&[Action::Pause], "Pause or resume"),
    (&[Action::Back, Action::Forward], "Back or forward 5 s"),
    (&[Action::StepBack, Action::StepForward], "One frame back or forward"),
    (&[Action::VolumeDown, Action::VolumeUp], "Volume"),
    (&[Action::NextSubtitles, Action::NextAudioTrack], "Next subtitles, next sound"),
    (&[Action::Fullscreen], "Full screen"),
    (&[Action::Open], "Open files"),
    (&[Action::PreviousFile, Action::NextFile], "Previous or next file"),
    (&[Action::Probe, Action::Information], "Probe a pixel, information"),
    (&[Action::Quit, Action::QuitWatchLater], "Quit, or quit and remember"),
];
const FIXED_GESTURES: [(&str, &str); 4] = [
    ("Drag", "Pan"),
    ("Drag the line", "Move the wipe"),
    ("Click", "Pin or free the probe"),
    ("Drop files", "Play them"),
];
const COLUMN_WIDTH: f32 = 290.0;
const KEYS_WIDTH: f32 = 84.0;
/// The panel's title, its search field and its margins take this much of the window.
const DECORATIONS: egui::Vec2 = egui::vec2(50.0, 94.0);

/// A heading, and for each row its keys and what they do.
type Section = (String, Vec<(String, &'static str)>);

#[derive(Default)]
pub struct Help {
    search: String,
    /// The search field is about to get the keyboard.
    pub takes_focus: bool,
}

fn first_key(bindings: &Bindings, action: Action) -> String {
    bindings.keys(action).split(' ').next().unwrap_or_default().to_owned()
}

/// What a player with no file says.
pub fn welcome(bindings: &Bindings) -> String {
    let [open, help] = [Action::Open, Action::Help].map(|action| first_key(bindings, action));
    format!("This is a demo. To play a video, drop it here or press {open}. Press {help} for the keys.")
}

impl Help {
    pub fn searching() -> Self {
        Self { takes_focus: true, ..Self::default() }
    }

    /// Returns false once it is closed.
    pub fn show(&mut self, context: &egui::Context, bindings: &Bindings) -> bool {
        let (id, room) = (egui::Id::new("search the help"), context.content_rect().size() - DECORATIONS);
        // The first keys can come before the field has been drawn.
        if self.takes_focus {
            context.memory_mut(|memory| memory.request_focus(id));
        }
        let is_cancelled = context.input(|input| input.key_pressed(Key::Escape));
        let columns = ((room.x / COLUMN_WIDTH) as usize).clamp(1, 4);
        let is_open = style::panel(context, "Keys", Align2::CENTER_CENTER, |ui| {
            let width = columns as f32 * COLUMN_WIDTH;
            ui.set_width(width);
            let hint = format!("Search: click here, or press {}", first_key(bindings, Action::SearchHelp));
            ui.add(TextEdit::singleline(&mut self.search).id(id).hint_text(hint).desired_width(width));
            self.takes_focus &= self.search.is_empty();
            let sections = self.sections(bindings);
            let area = ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).auto_shrink(false);
            area.show(ui, |ui| {
                if sections.is_empty() {
                    ui.weak("No key does that.");
                }
                sections.iter().for_each(|section| show_section(ui, section, columns));
            });
        });
        is_open && !is_cancelled
    }

    fn sections(&self, bindings: &Bindings) -> Vec<Section> {
        let keys_of =
            |actions: &[Action]| actions.iter().map(|&it| first_key(bindings, it)).collect::<Vec<_>>().join("  ");
        let common =
            ("Common".to_owned(), COMMON.iter().map(|&(actions, effect)| (keys_of(actions), effect)).collect());
        let group = |group: &Group| {
            let actions = group.actions().filter(|action| !matches!(action, Action::Menu | Action::Stop));
            (group.to_string(), actions.map(|action| (bindings.keys(action), action.help())).collect())
        };
        let gestures = bindings.gestures().map(|(gesture, action)| (gesture, action.help()));
        let mouse =
            ("Mouse".to_owned(), gestures.chain(FIXED_GESTURES.map(|(how, effect)| (how.into(), effect))).collect());

        let words: Vec<_> = self.search.split_whitespace().map(str::to_lowercase).collect();
        let all =
            words.is_empty().then_some(common).into_iter().chain(Group::VARIANTS.iter().map(group)).chain([mouse]);
        let narrowed = all.map(|(heading, mut rows): Section| {
            rows.retain(|(keys, effect)| {
                words.iter().all(|word| format!("{heading} {keys} {effect}").to_lowercase().contains(word))
            });
            (heading, rows)
        });
        narrowed.filter(|(_, rows)| !rows.is_empty()).collect()
    }
}

fn show_section(ui: &mut Ui, (heading, rows): &Section, columns: usize) {
    ui.label(RichText::new(heading).color(ACCENT));
    ui.columns(columns, |columns| {
        let per_column = rows.len().div_ceil(columns.len());
        for (index, (ui, rows)) in columns.iter_mut().zip(rows.chunks(per_column)).enumerate() {
            let grid = egui::Grid::new((heading, index)).min_row_height(16.0).min_col_width(KEYS_WIDTH);
            grid.spacing([8.0, 1.0]).show(ui, |ui| {
                for (keys, effect) in rows {
                    ui.label(if keys.is_empty() {
                        RichText::new("menu").weak()
                    } else {
                        RichText::new(keys).monospace().strong()
                    });
                    ui.label(*effect);
                    ui.end_row();
                }
            });
        }
    });
    ui.add_space(6.0);
}
