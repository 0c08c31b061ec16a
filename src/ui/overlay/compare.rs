//! The comparison overlay: the wipe's divider, and under the picture the inputs' names, their scores and any notices.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, CursorIcon, FontId, Rangef, Rect, Sense, Stroke, TextFormat, Ui, pos2, vec2};

use super::plot::encode_color;
use super::style::{ACCENT, DOCK, WARNING};
use crate::analysis::diagnose::Verdict;
use crate::analysis::metrics::FrameScore;
use crate::player::Showing;
use crate::player::compare::{Comparison, Mode, PairScore};
use crate::player::monitor::component_color;
use crate::player::{Command, CompareCommand, Snapshot};
use crate::source::Source;
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

pub const GOOD: Color32 = Color32::from_rgb(130, 220, 140);
const FAINT: Color32 = Color32::from_gray(165);
const PADDING: egui::Vec2 = vec2(8.0, 4.0);
const GAP: f32 = 4.0;
/// The strip has two lines for the names and the scores, and one for notices.
pub const HEIGHT: f32 = 56.0;
const NOTICE_HEIGHT: f32 = 22.0;
/// In a narrower window, the names are left to the title.
const ROOM_FOR_NAMES: f32 = 440.0;
const NARROWEST_TEXT: f32 = 40.0;
/// How near the pointer must be to take hold of the divider, in points.
const GRIP: f32 = 8.0;
const HANDLE_RADIUS: f32 = 11.0;

pub fn verdict_color(verdict: Verdict) -> Color32 {
    if verdict == Verdict::Correct { GOOD } else { WARNING }
}

/// The divider has a handle while `is_pointer_active`.
pub fn show_divider(
    context: &egui::Context,
    area: Rect,
    snapshot: &Snapshot<'_>,
    is_pointer_active: bool,
    commands: &mut Vec<UiCommand>,
) {
    let Some(comparison) = snapshot.comparison else { return };
    let background = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(context.available_rect());
    let ui = Ui::new(context.clone(), "comparison".into(), background);
    match comparison.layout.mode {
        Mode::Wipe => divider(&ui, area, comparison.layout.divider, is_pointer_active, commands),
        Mode::SideBySide => drop(ui.painter().vline(area.center().x, area.y_range(), (2.0, Color32::from_gray(90)))),
        Mode::Flip | Mode::Difference => {}
    }
}

/// The strip has a fixed height, so that the picture stays still as notices come and go.
pub fn show_scores(context: &egui::Context, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
    let Some(comparison) = snapshot.comparison else { return };
    let panel = egui::TopBottomPanel::bottom("scores").frame(egui::Frame::NONE.fill(DOCK)).show_separator_line(false);
    panel.exact_height(HEIGHT).show(context, |ui| {
        if let Some(showing) = snapshot.engine.showing() {
            strip(ui, snapshot, comparison, showing, commands);
        }
    });
}

fn strip(ui: &Ui, snapshot: &Snapshot<'_>, comparison: &Comparison, showing: &Showing, commands: &mut Vec<UiCommand>) {
    let (whole, layout) = (ui.max_rect(), comparison.layout);
    let (row, notice_row) = whole.split_top_bottom_at_y(whole.bottom() - NOTICE_HEIGHT);
    let middle = chip(ui, scores(comparison, snapshot.engine.player().is_paused()), Align2::CENTER_CENTER, row);
    let [shows_a, shows_b] = [false, true].map(|is_b| layout.mode != Mode::Flip || layout.is_flipped_to_b == is_b);
    if row.width() >= ROOM_FOR_NAMES {
        let numbered = format!("B{}", comparison.current() + 1);
        let b_label = if comparison.inputs().len() > 1 {
            (&*numbered, encode_color(comparison.current()))
        } else {
            ("B", ACCENT)
        };
        let [left, right] = [row.with_max_x(middle.left() - GAP), row.with_min_x(middle.right() + GAP)];
        chip(ui, name(("A", ACCENT), snapshot.engine.source(), Some(showing), shows_a), Align2::LEFT_CENTER, left);
        chip(ui, name(b_label, &comparison.b().source, showing.partner(), shows_b), Align2::RIGHT_CENTER, right);
    }

    let mut notices = Vec::new();
    notices.extend(layout.difference_gain().map(|gain| (format!("Difference ×{gain}"), ACCENT)));
    notices.extend(comparison.activity(snapshot.engine).map(|text| (text, ACCENT)));
    notices.extend(comparison.mismatches(snapshot.engine).into_iter().map(|text| (text, WARNING)));
    notices.extend(comparison.diagnosis().map(|(frame, found)| {
        let about = if *frame == showing.number { String::new() } else { format!(" (frame {frame})") };
        (found.headline() + &about, verdict_color(found.verdict))
    }));
    let mut line = LayoutJob { wrap: TextWrapping::truncate_at_width(f32::INFINITY), ..LayoutJob::default() };
    for (text, color) in &notices {
        line.append(
            text,
            if line.is_empty() { 0.0 } else { 16.0 },
            TextFormat::simple(FontId::proportional(13.0), *color),
        );
    }
    let taken = middle.union(chip(ui, line, Align2::CENTER_CENTER, notice_row));
    let mut details =
        ui.interact(taken, ui.id().with("details"), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
    for (text, _) in notices {
        details = details.on_hover_text(text);
    }
    if details.clicked() {
        commands.push(Action::ComparePanel.command());
    }
}

fn divider(ui: &Ui, area: Rect, place: f64, is_pointer_active: bool, commands: &mut Vec<UiCommand>) {
    let x_of = |place: f64| egui::lerp(area.x_range(), place as f32);
    let grip = Rect::from_x_y_ranges(Rangef::point(x_of(place)).expand(GRIP), ui.max_rect().y_range());
    let response = ui.interact(grip, ui.id().with("divider"), Sense::DRAG);
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
        let pointed = egui::remap_clamp(pointer.x, area.x_range(), 0.0..=1.0).into();
        if pointed != place {
            commands.push(Command::Compare(CompareCommand::MoveDivider(pointed)).into());
        }
    }
    let is_held = response.hovered() || response.dragged();
    let (painter, color) = (ui.painter_at(ui.max_rect()), if is_held { ACCENT } else { Color32::WHITE });
    let centre = pos2(x_of(place).round() - 0.5, area.center().y);
    painter.vline(centre.x, area.y_range(), Stroke::new(3.0, Color32::from_black_alpha(110)));
    painter.vline(centre.x, area.y_range(), Stroke::new(1.0, color));
    if is_held {
        ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
    }
    if is_held || is_pointer_active {
        painter.circle(centre, HANDLE_RADIUS, DOCK, Stroke::new(1.0, color));
        for side in [-1.0, 1.0] {
            let corners = [vec2(2.5, -4.0), vec2(7.5, 0.0), vec2(2.5, 4.0)].map(|corner| centre + corner * side);
            painter.add(egui::Shape::convex_polygon(corners.to_vec(), color, Stroke::NONE));
        }
    }
}

/// Draws text at one side of `room`, and returns the rectangle that it takes.
fn chip(ui: &Ui, mut job: LayoutJob, corner: Align2, room: Rect) -> Rect {
    job.wrap.max_width = job.wrap.max_width.min(room.width() - 2.0 * PADDING.x).max(NARROWEST_TEXT);
    let text = ui.painter().layout_job(job);
    let frame = corner.align_size_within_rect(text.size() + 2.0 * PADDING, room);
    ui.painter().galley(frame.min + PADDING, text, Color32::WHITE);
    frame
}

/// The name comes last, as the part that may be cut short.
fn name((letter, color): (&str, Color32), source: &Source, showing: Option<&Showing>, is_shown: bool) -> LayoutJob {
    let format = |font, color| TextFormat {
        valign: egui::Align::Center,
        ..TextFormat::simple(font, if is_shown { color } else { Color32::from_gray(90) })
    };
    let mut job = LayoutJob { wrap: TextWrapping::truncate_at_width(f32::INFINITY), ..LayoutJob::default() };
    job.append(letter, 0.0, format(FontId::proportional(15.0), color));
    match showing {
        Some(showing) => job.append(&format!("#{}", showing.number), 8.0, format(FontId::monospace(12.0), FAINT)),
        None => job.append("no frame", 8.0, format(FontId::proportional(13.0), WARNING)),
    }
    job.append(&source.name(), 8.0, format(FontId::proportional(13.0), Color32::WHITE));
    job
}

fn scores(comparison: &Comparison, is_paused: bool) -> LayoutJob {
    // The score may lag a frame during playback. When paused, another pair's score is greyed out.
    let is_stale = is_paused && comparison.reading.as_ref().is_some_and(|(_, is_current)| !is_current);
    let word = |text: &str, color: Color32| {
        let color = if is_stale { Color32::from_gray(90) } else { color };
        LayoutJob::simple_singleline(text.into(), FontId::proportional(15.0), color)
    };
    match comparison.reading.as_ref().map(|(outcome, _)| outcome) {
        None => word("Scoring", FAINT),
        Some(PairScore::Unpaired | PairScore::Failed(_)) => word("No score", FAINT),
        Some(PairScore::Scored(score)) if score.is_identical() => word("Identical", GOOD),
        Some(PairScore::Scored(score)) => score_table(score, is_stale),
    }
}

fn score_table(score: &FrameScore, is_stale: bool) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut write = |text: &str, color| {
        let color = if is_stale { Color32::from_gray(90) } else { color };
        job.append(text, 0.0, TextFormat::simple(FontId::monospace(12.0), color));
    };
    write("PSNR", FAINT);
    for plane in &score.planes {
        write(&format!("   {}", plane.name.to_uppercase()), component_color(plane.name));
        write(&format!(" {:>5.2}", plane.psnr()), Color32::WHITE);
    }
    write("\nSSIM", FAINT);
    for plane in &score.planes {
        write(&plane.ssim.map_or(format!("{:10}", ""), |ssim| format!("{ssim:>10.4}")), Color32::WHITE);
    }
    job
}
