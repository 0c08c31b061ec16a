//! The panel that shows and overrides the colour tags, and says where each came from.

use std::fmt::Display;

use egui::{RichText, Ui};
use strum::VariantArray;

use super::levels;
use super::style::{ACCENT, WARNING};
use crate::media::color::{ColorSettings, Levels, Origin, Sourced};
use crate::media::format::Model;
use crate::player::{Change, ColorCommand, Command, Snapshot, tone_mapping_effect};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

pub fn show(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    let Some(color) = snapshot.color() else { return };
    let mut picked = Vec::new();
    egui::Grid::new("colour").spacing([8.0, 3.0]).show(ui, |ui| {
        picked.extend(tag(ui, "Matrix", color.matrix).map(ColorCommand::Matrix));
        picked.extend(tag(ui, "Range", color.range).map(ColorCommand::Range));
        picked.extend(tag(ui, "Siting", color.siting).map(ColorCommand::Siting));
        picked.extend(tag(ui, "Transfer", color.transfer).map(ColorCommand::Transfer));
        picked.extend(tag(ui, "Primaries", color.primaries).map(ColorCommand::Primaries));

        picked.extend(choice(ui, "Chroma", color.chroma).map(ColorCommand::ChromaFilter));
        let is_usual = color.chroma == ColorSettings::default().chroma;
        remark(ui, if is_usual { "the default" } else { Origin::Option.phrase() }, !is_usual);

        ui.weak("Tone map");
        if ui.checkbox(&mut { color.tone_map }, "auto").changed() {
            picked.push(ColorCommand::ToggleToneMapping);
        }
        let effect = if color.tone_map { tone_mapping_effect(&color) } else { Origin::Option.phrase() };
        remark(ui, effect, !color.tone_map);
    });
    let settings = &snapshot.settings.source.color;
    // Video has its levels in its tags.
    let format = snapshot.engine.showing().map(|showing| showing.frame.info.source_format);
    if let Some(format) = format.filter(|format| format.model != Model::Yuv || settings.levels != Levels::default()) {
        picked.extend(levels::edit(ui, settings.levels, format, color.range.value).map(ColorCommand::Levels));
    }
    let contradiction = snapshot.measurement.and_then(|latest| latest.contradiction(settings));
    for warning in color.unsupported_warning().into_iter().chain(contradiction) {
        ui.colored_label(WARNING, warning);
    }
    if *settings != ColorSettings::default() && ui.button(Action::ResetColor.help()).clicked() {
        picked.push(ColorCommand::Reset);
    }
    commands.extend(picked.into_iter().map(|command| Command::Color(command).into()));
}

fn tag<T: Copy + PartialEq + Display + VariantArray>(ui: &mut Ui, name: &str, used: Sourced<T>) -> Option<Change<T>> {
    let picked = choice(ui, name, used.value);
    remark(ui, used.from.phrase(), used.from == Origin::Option);
    picked
}

/// Returns a change if another value was picked.
pub fn choice<T: Copy + PartialEq + Display + VariantArray>(ui: &mut Ui, name: &str, value: T) -> Option<Change<T>> {
    let mut picked = value;
    ui.weak(name);
    egui::ComboBox::from_id_salt(name).width(92.0).selected_text(value.to_string()).show_ui(ui, |ui| {
        for &variant in T::VARIANTS {
            ui.selectable_value(&mut picked, variant, variant.to_string());
        }
    });
    (picked != value).then_some(Change::To(picked))
}

fn remark(ui: &mut Ui, text: &str, is_users: bool) {
    ui.label(if is_users { RichText::new(text).color(ACCENT) } else { RichText::new(text).weak() });
    ui.end_row();
}
