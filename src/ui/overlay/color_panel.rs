//! The panel that shows how the samples are read and who said so, and changes it.

use std::fmt::Display;

use egui::{RichText, Ui};
use strum::VariantArray;

use super::style::{ACCENT, WARNING};
use crate::media::color::{Color, ColorSettings, Origin};
use crate::ui::actions::Action;
use crate::ui::interpretation::{self, MATRIX, PRIMARIES, RANGE, SITING, TRANSFER, Tag, color_of};
use crate::ui::session::Session;

pub fn show(ui: &mut Ui, session: &mut Session, actions: &mut Vec<Action>) {
    let Some(color) = color_of(session) else { return };
    egui::Grid::new("colour").spacing([8.0, 3.0]).show(ui, |ui| {
        tag(ui, session, &color, &MATRIX);
        tag(ui, session, &color, &RANGE);
        tag(ui, session, &color, &SITING);
        tag(ui, session, &color, &TRANSFER);
        tag(ui, session, &color, &PRIMARIES);

        actions.extend(choice(ui, "Chroma", color.chroma).map(|_| Action::NextChromaFilter));
        let is_usual = color.chroma == ColorSettings::default().chroma;
        remark(ui, if is_usual { "the default" } else { Origin::Option.phrase() }, !is_usual);

        ui.weak("Tone map");
        actions.extend(ui.checkbox(&mut { color.tone_map }, "auto").changed().then_some(Action::ToneMapping));
        let effect = if color.tone_map { interpretation::tone_mapping(&color) } else { Origin::Option.phrase() };
        remark(ui, effect, !color.tone_map);
    });
    let settings = &session.options.source.color;
    let contradiction = session.monitor.latest.as_ref().and_then(|latest| latest.contradiction(settings));
    for warning in color.unsupported_warning().into_iter().chain(contradiction) {
        ui.colored_label(WARNING, warning);
    }
    if *settings != ColorSettings::default() && ui.button(Action::ResetColor.help()).clicked() {
        actions.push(Action::ResetColor);
    }
}

fn tag<T: Copy + PartialEq + Display + VariantArray>(ui: &mut Ui, session: &mut Session, color: &Color, tag: &Tag<T>) {
    let used = (tag.used)(color);
    if let Some(value) = choice(ui, tag.name, used.value) {
        tag.set(session, value);
    }
    remark(ui, used.from.phrase(), used.from == Origin::Option);
}

/// Returns another value, if one was picked.
pub fn choice<T: Copy + PartialEq + Display + VariantArray>(ui: &mut Ui, name: &str, value: T) -> Option<T> {
    let mut picked = value;
    ui.weak(name);
    egui::ComboBox::from_id_salt(name).width(92.0).selected_text(value.to_string()).show_ui(ui, |ui| {
        for &variant in T::VARIANTS {
            ui.selectable_value(&mut picked, variant, variant.to_string());
        }
    });
    (picked != value).then_some(picked)
}

fn remark(ui: &mut Ui, text: &str, is_users: bool) {
    ui.label(if is_users { RichText::new(text).color(ACCENT) } else { RichText::new(text).weak() });
    ui.end_row();
}
