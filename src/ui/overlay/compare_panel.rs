//! The panel that chooses B, says how it is paired and read, and gives the totals and the diagnosis in full.

use egui::{DragValue, RichText, Ui};
use strum::VariantArray;

use super::color_panel::choice;
use super::compare::verdict_color;
use super::style::WARNING;
use crate::analysis::diagnose::{Diagnosis, Verdict};
use crate::analysis::pairing::PairBy;
use crate::media::color::Origin;
use crate::media::format::Model;
use crate::ui::actions::Action;
use crate::ui::compare::{Comparison, Outcome, Scoreboard, controls};
use crate::ui::monitor::component_color;
use crate::ui::session::Session;

pub fn show(ui: &mut Ui, session: &mut Session, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        let buttons =
            [("Choose B…", Action::ChooseB), ("A as B", Action::CompareWithItself), ("Stop", Action::StopComparing)];
        for (text, action) in buttons.into_iter().take(if session.comparison.is_some() { 3 } else { 2 }) {
            actions.extend(ui.button(text).on_hover_text(action.help()).clicked().then_some(action));
        }
    });
    if let Some((frame, found)) = session.comparison.as_ref().and_then(Comparison::diagnosis) {
        diagnosis(ui, *frame, found);
    }
    scores(ui, session);
    settings(ui, session);
}

fn scores(ui: &mut Ui, session: &Session) {
    let Some(comparison) = &session.comparison else { return };
    let frames = session.engine.source().timeline().estimated_len();
    heading(ui, "Totals");
    comparison.with_scores(|scores| totals(ui, scores, frames));
    match &comparison.reading {
        Some((Outcome::Failed(why), _)) => drop(ui.colored_label(WARNING, format!("No score: {why}"))),
        _ => comparison.caveats(session).iter().for_each(|note| drop(ui.weak(format!("Note: {note}")))),
    }
    comparison.source.guess().iter().for_each(|guess| drop(ui.weak(format!("B was {guess}"))));
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.strong(text);
}

fn settings(ui: &mut Ui, session: &mut Session) {
    let Some(comparison) = &mut session.comparison else { return };
    let (pairing, against) = (comparison.pairing(), &mut comparison.against);
    let (settings_before, mut by) = (against.source.color, pairing.by);
    let partner = session.engine.showing().and_then(|showing| showing.partner.as_ref());
    let partner = partner.filter(|partner| partner.frame.info.source_format.model != Model::Rgb);
    heading(ui, "How B is paired and read");
    egui::Grid::new("pairing").spacing([8.0, 3.0]).show(ui, |ui| {
        ui.weak("Pair by");
        ui.horizontal(|ui| {
            PairBy::VARIANTS.iter().for_each(|&one| drop(ui.selectable_value(&mut by, one, one.to_string())))
        });
        ui.end_row();
        ui.weak("Offset");
        ui.add(DragValue::new(&mut against.offset).speed(0.1).suffix(" frames of B"));
        ui.end_row();
        let Some(color) = partner.map(|partner| partner.frame.color(&settings_before)) else { return };
        let overrides = &mut against.source.color.overrides;
        overrides.matrix =
            choice(ui, "Matrix", color.matrix.value).map(|it| Origin::Option.says(it)).or(overrides.matrix);
        ui.end_row();
        overrides.range = choice(ui, "Range", color.range.value).map(|it| Origin::Option.says(it)).or(overrides.range);
        ui.end_row();
        overrides.siting =
            choice(ui, "Siting", color.siting.value).map(|it| Origin::Option.says(it)).or(overrides.siting);
        ui.end_row();
        against.source.color.chroma = choice(ui, "Chroma", color.chroma).unwrap_or(color.chroma);
    });
    if partner.is_some() {
        ui.checkbox(&mut against.as_rgb, "Score as RGB even if both are YUV");
    }
    ui.checkbox(&mut comparison.scores_all, "Score every frame in the background");

    let has_new_color = against.source.color != settings_before;
    if (by, against.offset) != (pairing.by, pairing.offset) {
        against.pair_by = Some(by);
        controls::pair_anew(session);
    }
    if has_new_color {
        session.reconvert();
    }
}

fn totals(ui: &mut Ui, scores: &Scoreboard, frames: usize) {
    let totals = &scores.totals;
    let first = totals.first_difference.map_or(String::new(), |first| format!(", first frame {first}"));
    ui.label(format!("{} of {frames} frames scored, {} differ{first}", totals.frames, totals.differing_frames));
    if totals.differing_frames > 0 {
        egui::Grid::new("totals").min_col_width(12.0).min_row_height(16.0).spacing([14.0, 1.0]).show(ui, |ui| {
            ["", "PSNR", "SSIM", "Max", "Lowest PSNR"].into_iter().for_each(|title| drop(ui.weak(title)));
            ui.end_row();
            for plane in &totals.planes {
                ui.label(RichText::new(plane.name.to_uppercase()).monospace().color(component_color(plane.name)));
                ui.monospace(format!("{:.2}", plane.psnr()));
                ui.monospace(plane.ssim().map_or(String::new(), |ssim| format!("{ssim:.4}")));
                ui.monospace(plane.max_difference.to_string());
                ui.monospace(plane.worst.map_or(String::new(), |(psnr, frame)| format!("{psnr:.2} #{frame}")));
                ui.end_row();
            }
        });
    }
    scores.obstacle.iter().for_each(|obstacle| drop(ui.weak(format!("Note: {obstacle}"))));
}

fn diagnosis(ui: &mut Ui, frame: usize, found: &Diagnosis) {
    heading(ui, &format!("Diagnosis of frame {frame}"));
    ui.label(RichText::new(found.headline()).color(verdict_color(found.verdict)));
    for finding in &found.findings {
        ui.label(format!("B {}.", finding.what));
        ui.weak(&finding.fix);
    }
    for line in found.formulas().lines().filter(|_| found.verdict == Verdict::Wrong) {
        ui.label(if line.starts_with(' ') {
            RichText::new(line.trim()).size(11.0)
        } else {
            RichText::new(line).weak()
        });
    }
    if ui.button("Copy the full report").clicked() {
        ui.ctx().copy_text(format!("{found}\n"));
    }
}
