//! The panel that chooses B, says how it is paired and read, and gives the totals and the diagnosis in full.

use egui::{DragValue, RichText, Ui};
use strum::VariantArray;

use super::color_panel::choice;
use super::compare::verdict_color;
use super::plot::encode_button;
use super::style::WARNING;
use crate::analysis::diagnose::{Diagnosis, Verdict};
use crate::analysis::pairing::PairBy;
use crate::base::printable;
use crate::media::format::Model;
use crate::player::compare::{Comparison, PairScore, Scoreboard};
use crate::player::monitor::component_color;
use crate::player::{Change, ColorCommand, Command, CompareCommand, Snapshot};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

pub fn show(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    ui.horizontal(|ui| {
        let buttons =
            [("Choose B…", Action::ChooseB), ("A as B", Action::CompareWithItself), ("Stop", Action::StopComparing)];
        for (text, action) in buttons.into_iter().take(if snapshot.comparison.is_some() { 3 } else { 2 }) {
            if ui.button(text).on_hover_text(action.help()).clicked() {
                commands.push(action.command());
            }
        }
    });
    if let Some((frame, found)) = snapshot.comparison.and_then(Comparison::diagnosis) {
        diagnosis(ui, *frame, found);
    }
    if let Some(comparison) = snapshot.comparison.filter(|comparison| comparison.inputs().len() > 1) {
        heading(ui, "Encodes");
        comparison.with_scores(|boards| encodes(ui, comparison, boards, commands));
    }
    scores(ui, snapshot);
    settings(ui, snapshot, commands);
}

/// A row for each input, with the totals of its first plane.
fn encodes(ui: &mut Ui, comparison: &Comparison, boards: &[Scoreboard], commands: &mut Vec<UiCommand>) {
    egui::Grid::new("encodes").min_col_width(12.0).max_col_width(160.0).spacing([8.0, 1.0]).show(ui, |ui| {
        for (at, (input, board)) in comparison.inputs().iter().zip(boards).enumerate() {
            let name = format!("B{} {}", at + 1, input.source.name());
            let choice = ui.add(encode_button(at, name, at == comparison.current()).truncate());
            if choice.on_hover_text(printable(&input.source.path().to_string_lossy())).clicked() {
                commands.push(Command::Compare(CompareCommand::Choose(Change::To(at))).into());
            }
            if let Some(plane) = board.totals.planes.first() {
                ui.monospace(format!("{:.2} dB", plane.psnr()));
                ui.monospace(plane.ssim().map_or(String::new(), |ssim| format!("{ssim:.4}")));
            }
            ui.end_row();
        }
    });
}

fn scores(ui: &mut Ui, snapshot: &Snapshot<'_>) {
    let Some(comparison) = snapshot.comparison else { return };
    let frames = snapshot.engine.source().timeline().estimated_len();
    heading(ui, "Totals");
    comparison.with_scores(|boards| totals(ui, &boards[comparison.current()], frames));
    if let Some((PairScore::Failed(why), _)) = &comparison.reading {
        ui.colored_label(WARNING, format!("No score: {why}"));
    } else {
        for note in comparison.caveats(snapshot.engine, &snapshot.settings.source.color) {
            ui.weak(format!("Note: {note}"));
        }
    }
    if let Some(guess) = comparison.b().source.guess() {
        ui.weak(format!("B was {guess}"));
    }
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.strong(text);
}

fn settings(ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    let Some(comparison) = snapshot.comparison else { return };
    let against = &comparison.b().against;
    let mut send = |command| commands.push(Command::Compare(command).into());
    let partner = snapshot.engine.showing().and_then(|showing| showing.partner());
    let partner = partner.filter(|partner| partner.frame.info.source_format.model != Model::Rgb);
    heading(ui, "How B is paired and read");
    egui::Grid::new("pairing").spacing([8.0, 3.0]).show(ui, |ui| {
        ui.weak("Pair by");
        ui.horizontal(|ui| {
            for &by in PairBy::VARIANTS {
                if ui
                    .selectable_label(
                        by == against.pair_by && !(by.is_sought() && against.offset.is_some()),
                        by.to_string(),
                    )
                    .clicked()
                {
                    send(CompareCommand::PairBy(by));
                }
            }
        });
        ui.end_row();
        ui.weak("Offset");
        let mut offset =
            comparison.b().pairing.offset_at(snapshot.engine.showing().map_or(0, |showing| showing.number));
        if ui.add(DragValue::new(&mut offset).speed(0.1).suffix(" frames of B")).changed() {
            send(CompareCommand::Offset(Change::To(offset)));
        }
        ui.end_row();
        let Some(color) = partner.map(|partner| partner.frame.color(&against.source.color)) else { return };
        let mut end_row = |picked: Option<ColorCommand>, ui: &mut Ui| {
            if let Some(command) = picked {
                send(CompareCommand::ColorOfB(command));
            }
            ui.end_row();
        };
        end_row(choice(ui, "Matrix", color.matrix.value).map(ColorCommand::Matrix), ui);
        end_row(choice(ui, "Range", color.range.value).map(ColorCommand::Range), ui);
        end_row(choice(ui, "Siting", color.siting.value).map(ColorCommand::Siting), ui);
        end_row(choice(ui, "Chroma", color.chroma).map(ColorCommand::ChromaFilter), ui);
    });
    if partner.is_some()
        && ui.checkbox(&mut { against.matching.always_as_rgb }, "Score as RGB even if both are YUV").changed()
    {
        send(CompareCommand::ScoreAsRgb(!against.matching.always_as_rgb));
    }
    if ui.checkbox(&mut { comparison.scores_all }, "Score every frame in the background").changed() {
        send(CompareCommand::ScoreAll(!comparison.scores_all));
    }
}

fn totals(ui: &mut Ui, scores: &Scoreboard, frames: usize) {
    let totals = &scores.totals;
    let first = totals.first_difference.map_or(String::new(), |first| format!(", first frame {first}"));
    ui.label(format!("{} of {frames} frames scored, {} differ{first}", totals.frames, totals.differing_frames));
    if totals.differing_frames > 0 {
        egui::Grid::new("totals").min_col_width(12.0).min_row_height(16.0).spacing([14.0, 1.0]).show(ui, |ui| {
            for title in ["", "PSNR", "SSIM", "Max", "Lowest PSNR"] {
                ui.weak(title);
            }
            ui.end_row();
            for plane in &totals.planes {
                ui.label(RichText::new(plane.name.to_uppercase()).monospace().color(component_color(plane.name)));
                ui.monospace(format!("{:.2}", plane.psnr()));
                ui.monospace(plane.ssim().map_or(String::new(), |ssim| format!("{ssim:.4}")));
                ui.monospace(plane.max_difference.to_string());
                ui.monospace(plane.lowest_psnr.map_or(String::new(), |it| format!("{:.2} #{}", it.value, it.frame)));
                ui.end_row();
            }
        });
    }
    if let Some(obstacle) = &scores.obstacle {
        ui.weak(format!("Note: {obstacle}"));
    }
}

fn diagnosis(ui: &mut Ui, frame: usize, found: &Diagnosis) {
    heading(ui, &format!("Diagnosis of frame {frame}"));
    ui.label(RichText::new(found.headline()).color(verdict_color(found.verdict)));
    for finding in &found.findings {
        ui.label(format!("B {}.", finding.words.what));
        ui.weak(&finding.words.fix);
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
