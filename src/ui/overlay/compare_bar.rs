//! Above the seek bar: the comparison's buttons, and a plot of the scores along the video.

use egui::{Align, Align2, Color32, FontId, Layout, Mesh, Rangef, Rect, Sense, Stroke, Ui, vec2};
use strum::VariantArray;

use super::bar;
use super::menu::Menu;
use super::seek_bar::TimeAxis;
use crate::media::timeline::Timeline;
use crate::player::compare::{Comparison, Measure, Mode, PairScore, Scoreboard};
use crate::player::monitor::component_color;
use crate::player::{Change, Command, CompareCommand, Snapshot};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

const PLOT_HEIGHT: f32 = 44.0;
/// The height includes the buttons.
pub const HEIGHT: f32 = PLOT_HEIGHT + 30.0;
/// This gap at the top separates identical planes from the best of those that differ.
const HEADROOM: f32 = 8.0;
/// Below the first width only the mode buttons are shown. Below the second, only the offset is left to the menu.
const ROOM_FOR_MORE: f32 = 620.0;
const ROOM_FOR_OFFSET: f32 = 760.0;

#[derive(Default)]
pub struct CompareBar {
    plotted: Measure,
}

impl CompareBar {
    /// Says whether the plot is held, as the seek bar's knob can be.
    pub fn show(
        &mut self,
        context: &egui::Context,
        snapshot: &Snapshot<'_>,
        menu: &Menu<'_>,
        commands: &mut Vec<UiCommand>,
    ) -> bool {
        let Some(comparison) = snapshot.comparison else { return false };
        let panel = egui::TopBottomPanel::bottom("plot").frame(bar::frame()).show_separator_line(false);
        let contents = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 3.0);
            ui.add_space(2.0);
            ui.horizontal(|ui| buttons(ui, comparison, &mut self.plotted, menu, commands));
            plot(ui, snapshot, comparison, self.plotted, commands)
        };
        panel.exact_height(HEIGHT).show(context, contents).inner
    }
}

fn buttons(
    ui: &mut Ui,
    comparison: &Comparison,
    plotted: &mut Measure,
    menu: &Menu<'_>,
    commands: &mut Vec<UiCommand>,
) {
    ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::from_gray(44);
    let layout = comparison.against.layout;
    for &mode in Mode::VARIANTS {
        let choice = ui.selectable_label(layout.mode == mode, mode.title());
        if choice.on_hover_text(menu.hint(Action::CompareMode)).clicked() {
            commands.push(Command::Compare(CompareCommand::Mode(Change::To(mode))).into());
        }
    }
    let mut button = |ui: &mut Ui, text: &str, action: Action| {
        if ui.button(text).on_hover_text(menu.hint(action)).clicked() {
            commands.push(action.command());
        }
    };
    match layout.mode {
        Mode::Flip => button(ui, if layout.is_flipped_to_b { "Show A" } else { "Show B" }, Action::Flip),
        Mode::Difference => button(ui, &format!("×{}", layout.gain), Action::DifferenceGain),
        Mode::Wipe | Mode::SideBySide => {}
    }
    if ui.ctx().content_rect().width() < ROOM_FOR_MORE {
        return;
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        button(ui, "Details", Action::ComparePanel);
        ui.add_space(10.0);
        for &measure in Measure::VARIANTS.iter().rev() {
            ui.selectable_value(plotted, measure, measure.to_string()).on_hover_text("What is plotted");
        }
        ui.add_space(10.0);
        button(ui, "⏵", Action::NextDifference);
        button(ui, "⏴", Action::PreviousDifference);
        ui.weak("Differences");
        if ui.ctx().content_rect().width() >= ROOM_FOR_OFFSET {
            ui.add_space(10.0);
            button(ui, "+", Action::OffsetUp);
            button(ui, "−", Action::OffsetDown);
            ui.weak(format!("Offset {}", comparison.against.offset));
        }
    });
}

/// Returns whether the plot is being dragged.
fn plot(
    ui: &mut Ui,
    snapshot: &Snapshot<'_>,
    comparison: &Comparison,
    plotted: Measure,
    commands: &mut Vec<UiCommand>,
) -> bool {
    let timeline = &*snapshot.engine.source().timeline();
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), PLOT_HEIGHT), Sense::CLICK | Sense::DRAG);
    let axis = TimeAxis::new(rect, timeline);
    let rect = Rect::from_x_y_ranges(axis.span, rect.y_range());
    ui.painter().rect_filled(rect, 2.0, Color32::from_black_alpha(140));
    let pointed = response.hover_pos().map(|pointer| timeline.frame_at(axis.time_at(pointer.x)));
    let scored = comparison.with_scores(|scores| {
        (Curves::of(scores, plotted, &axis, timeline), pointed.map(|frame| describe(scores, frame)))
    });
    let Some((curves, hint)) = scored else { return false };
    curves.paint(ui, rect, plotted);
    if let Some(showing) = snapshot.engine.showing() {
        let x = axis.x_of(timeline.time_of(showing.number));
        ui.painter().vline(x, rect.y_range(), Stroke::new(1.0, Color32::from_white_alpha(110)));
    }
    if let Some(hint) = hint {
        response.clone().on_hover_text_at_pointer(hint);
    }
    axis.scrub(&response, commands)
}

fn describe(scores: &Scoreboard, frame: usize) -> String {
    let outcome = match scores.get(frame) {
        None => "not scored yet".into(),
        Some(PairScore::Unpaired) => "B has no frame".into(),
        Some(PairScore::Failed(why)) => why.clone(),
        Some(PairScore::Scored(score)) if score.is_identical() => "identical".into(),
        Some(PairScore::Scored(score)) => {
            let planes =
                score.planes.iter().map(|plane| format!("{} {:.2}  ", plane.name.to_uppercase(), plane.psnr()));
            planes.collect::<String>() + "dB"
        }
    };
    format!("Frame {frame}: {outcome}")
}

/// The lowest score of each plane, for each point across the plot.
struct Curves {
    planes: Vec<&'static str>,
    columns: Vec<Option<[f32; 3]>>,
}

impl Curves {
    fn of(scores: &Scoreboard, measure: Measure, axis: &TimeAxis, timeline: &Timeline) -> Self {
        let mut columns = vec![None::<[f32; 3]>; axis.span.span().max(1.0) as usize];
        let count = columns.len();
        let column_of = |frame| (axis.x_of(timeline.time_of(frame)) - axis.span.min) as usize;
        for (frames, values) in scores.plot(measure) {
            let first = column_of(frames.start).min(count - 1);
            for column in &mut columns[first..column_of(frames.end).clamp(first + 1, count)] {
                *column = Some(column.map_or(values, |old| [0, 1, 2].map(|plane| old[plane].min(values[plane]))));
            }
        }
        Self { planes: scores.totals.planes.iter().map(|plane| plane.name).take(3).collect(), columns }
    }

    fn paint(&self, ui: &Ui, rect: Rect, measure: Measure) {
        let finite = || self.columns.iter().flatten().flatten().copied().filter(|value| value.is_finite());
        let extremes = finite().reduce(f32::min).zip(finite().reduce(f32::max));
        let (least_span, digits, unit) = if measure == Measure::Psnr { (1.0, 1, " dB") } else { (0.001, 3, "") };
        let (low, high) = extremes.map_or((0.0, 1.0), |(low, high)| (low, high.max(low + least_span)));
        let y_of = |value: f32| match value.is_finite() {
            true => egui::remap(value, low..=high, rect.bottom() - 2.0..=rect.top() + HEADROOM).round(),
            false => rect.top() + 1.0,
        };
        let mut mesh = Mesh::default();
        // The first plane matters most, so it goes on top.
        for (plane, name) in self.planes.iter().enumerate().rev() {
            let (mut before, color) = (None, component_color(name));
            for (index, column) in self.columns.iter().enumerate() {
                let (x, y) = (rect.left() + index as f32, column.map(|values| y_of(values[plane])));
                if let Some(y) = y {
                    let rise = Rangef::new(y, before.unwrap_or(y)).as_positive();
                    mesh.add_colored_rect(Rect::from_x_y_ranges(x..=x + 1.0, rise.min..=rise.max + 1.0), color);
                }
                before = y;
            }
        }
        ui.painter().add(mesh);
        let labels = [(Align2::RIGHT_TOP, high), (Align2::RIGHT_BOTTOM, low)];
        for (corner, value) in labels.into_iter().filter(|_| extremes.is_some()) {
            let (font, color) = (FontId::proportional(10.0), Color32::from_gray(190));
            let text = ui.painter().layout_no_wrap(format!("{value:.digits$}{unit}"), font, color);
            let place = corner.align_size_within_rect(text.size(), rect.shrink2(vec2(3.0, 2.0)));
            ui.painter().rect_filled(place.expand2(vec2(2.0, 0.0)), 2.0, Color32::from_black_alpha(190));
            ui.painter().galley(place.min, text, color);
        }
    }
}
