//! Above the seek bar: the comparison's buttons, and a plot of the scores along the video.

use egui::{Align, Align2, Color32, FontId, Layout, Mesh, Rangef, Rect, Sense, Stroke, Ui, vec2};
use strum::VariantArray;

use super::bar::{self, Ruler, Scrub};
use super::menu::Menu;
use crate::media::timeline::Timeline;
use crate::ui::actions::Action;
use crate::ui::compare::{Comparison, Measure, Mode, Outcome, Scoreboard, controls};
use crate::ui::monitor::component_color;
use crate::ui::session::Session;

const PLOT_HEIGHT: f32 = 44.0;
/// With the buttons.
pub const HEIGHT: f32 = PLOT_HEIGHT + 30.0;
/// At the top, between identical planes and the best of those that differ.
const HEADROOM: f32 = 8.0;
/// Narrower windows leave all but the modes to the menu; or only the offset.
const ROOM_FOR_MORE: f32 = 620.0;
const ROOM_FOR_OFFSET: f32 = 760.0;

/// Says whether the plot is held, as the seek bar's knob can be.
pub fn show(context: &egui::Context, session: &mut Session, menu: &Menu<'_>, actions: &mut Vec<Action>) -> bool {
    let Some(comparison) = &mut session.comparison else { return false };
    let panel = egui::TopBottomPanel::bottom("plot").frame(bar::frame()).show_separator_line(false);
    let (mode, scrub) = panel
        .exact_height(HEIGHT)
        .show(context, |ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 3.0);
            ui.add_space(2.0);
            let mode = ui.horizontal(|ui| buttons(ui, comparison, menu, actions)).inner;
            let timeline = session.engine.source().timeline();
            let shown = session.engine.showing().map(|showing| showing.number);
            (mode, plot(ui, comparison, &timeline, shown))
        })
        .inner;
    mode.into_iter().for_each(|mode| controls::set_mode(session, mode));
    scrub.unwrap_or_default().apply(session)
}

/// Returns the mode that was picked.
fn buttons(ui: &mut Ui, comparison: &mut Comparison, menu: &Menu<'_>, actions: &mut Vec<Action>) -> Option<Mode> {
    ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::from_gray(44);
    let (layout, mut picked) = (comparison.against.layout, None);
    let mut button = |ui: &mut Ui, text: &str, action| {
        actions.extend(ui.button(text).on_hover_text(menu.hint(action)).clicked().then_some(action));
    };
    for &mode in Mode::VARIANTS {
        let choice =
            ui.selectable_label(layout.mode == mode, mode.title()).on_hover_text(menu.hint(Action::CompareMode));
        picked = picked.or(choice.clicked().then_some(mode));
    }
    match layout.mode {
        Mode::Flip => button(ui, if layout.is_flipped_to_b { "Show A" } else { "Show B" }, Action::Flip),
        Mode::Difference => button(ui, &format!("×{}", layout.gain), Action::DifferenceGain),
        Mode::Wipe | Mode::SideBySide => {}
    }
    if ui.ctx().content_rect().width() < ROOM_FOR_MORE {
        return picked;
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        button(ui, "Details", Action::ComparePanel);
        ui.add_space(10.0);
        for &measure in Measure::VARIANTS.iter().rev() {
            ui.selectable_value(&mut comparison.plotted, measure, measure.to_string()).on_hover_text("What is plotted");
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
    picked
}

/// `None` until there are scores.
fn plot(ui: &mut Ui, comparison: &Comparison, timeline: &Timeline, shown: Option<usize>) -> Option<Scrub> {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), PLOT_HEIGHT), Sense::CLICK | Sense::DRAG);
    let ruler = Ruler::new(rect, timeline);
    let rect = Rect::from_x_y_ranges(ruler.span, rect.y_range());
    ui.painter().rect_filled(rect, 2.0, Color32::from_black_alpha(140));
    let pointed = response.hover_pos().map(|pointer| timeline.frame_at(ruler.time_at(pointer.x)));
    let (curves, hint) = comparison.with_scores(|scores| {
        (Curves::of(scores, comparison.plotted, &ruler, timeline), pointed.map(|frame| describe(scores, frame)))
    })?;
    curves.paint(ui, rect, comparison.plotted);
    if let Some(frame) = shown {
        let x = ruler.x_of(timeline.time_of(frame));
        ui.painter().vline(x, rect.y_range(), Stroke::new(1.0, Color32::from_white_alpha(110)));
    }
    hint.map(|hint| response.clone().on_hover_text_at_pointer(hint));
    Some(ruler.scrub(&response))
}

fn describe(scores: &Scoreboard, frame: usize) -> String {
    let outcome = match scores.get(frame) {
        None => "not scored yet".into(),
        Some(Outcome::Unpaired) => "B has no frame".into(),
        Some(Outcome::Failed(why)) => why.clone(),
        Some(Outcome::Scored(score)) if score.is_identical() => "identical".into(),
        Some(Outcome::Scored(score)) => {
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
    fn of(scores: &Scoreboard, measure: Measure, ruler: &Ruler, timeline: &Timeline) -> Self {
        let mut columns = vec![None::<[f32; 3]>; ruler.span.span().max(1.0) as usize];
        let count = columns.len();
        let column_of = |frame| (ruler.x_of(timeline.time_of(frame)) - ruler.span.min) as usize;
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
