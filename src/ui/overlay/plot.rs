//! The plot of the scores or of the bitrate along the video.

use std::ops::Range;

use egui::{Align2, Color32, FontId, Mesh, Rangef, Rect, RichText, Sense, Stroke, Ui, vec2};

use super::seek_bar::TimeAxis;
use crate::analysis::coding::{bitrate_text, bitrates};
use crate::analysis::plot::{color_of_encode, plotted_range};
use crate::media::timeline::Timeline;
use crate::player::Snapshot;
use crate::player::compare::{Comparison, Measure, PairScore, Scoreboard, SecondInput};
use crate::player::monitor::component_color;
use crate::source::Source;
use crate::ui::command::UiCommand;

/// This gap at the top separates identical planes from the best of those that differ.
const HEADROOM: f32 = 8.0;
const MARK_HEIGHT: f32 = 5.0;
const UNPAIRED: Color32 = Color32::from_rgba_premultiplied(130, 30, 30, 150);

#[derive(Clone, Copy, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum Plotted {
    #[default]
    #[strum(to_string = "PSNR")]
    Psnr,
    #[strum(to_string = "SSIM")]
    Ssim,
    Bitrate,
}

pub fn encode_color(index: usize) -> Color32 {
    let [red, green, blue] = color_of_encode(index);
    Color32::from_rgb(red, green, blue)
}

/// A button for an input, in the colour of its curve.
pub fn encode_button(index: usize, text: String, is_chosen: bool) -> egui::Button<'static> {
    let text = RichText::new(text).color(if is_chosen { Color32::BLACK } else { encode_color(index) });
    let button = egui::Button::selectable(is_chosen, text);
    if is_chosen { button.fill(encode_color(index)) } else { button }
}

/// A value for each point across the plot.
struct Curve {
    color: Color32,
    values: Vec<Option<f32>>,
    /// These columns have a keyframe.
    marks: Vec<usize>,
}

/// Maps A's frames to the points across the plot.
struct Columns {
    axis: TimeAxis,
    count: usize,
}

impl Columns {
    fn of(&self, frames: Range<usize>, timeline: &Timeline) -> Range<usize> {
        let [first, end] = [frames.start, frames.end]
            .map(|frame| (self.axis.x_of(timeline.time_of(frame)) - self.axis.span.min) as usize);
        let first = first.min(self.count - 1);
        first..end.clamp(first + 1, self.count)
    }

    fn lowest(&self, scores: &Scoreboard, measure: Measure, plane: usize, timeline: &Timeline) -> Vec<Option<f32>> {
        let mut values = vec![None::<f32>; self.count];
        for (frames, planes) in scores.plot(measure) {
            values[self.of(frames, timeline)]
                .iter_mut()
                .for_each(|old| *old = Some(old.map_or(planes[plane], |old| old.min(planes[plane]))));
        }
        values
    }

    /// An input other than A is plotted at the places of its partners.
    fn bitrate(&self, a: &Source, other: Option<&SecondInput>, color: Color32) -> Option<Curve> {
        let rates = bitrates(other.map_or(a, |input| &input.source))?;
        let (timeline, own_timeline) = (a.timeline(), other.map(|input| input.source.timeline()));
        let own_timeline = own_timeline.as_deref().unwrap_or(&timeline);
        let own_frame = |column: usize| {
            let frame = timeline.frame_at(self.axis.time_at(self.axis.span.min + column as f32 + 0.5));
            other.map_or(Some(frame), |input| input.pairing.partner(frame, &timeline, own_timeline).frame())
        };
        let frames: Vec<_> = (0..self.count).map(own_frame).collect();
        let keyframe = |column: Option<usize>| Some(own_timeline.group_of(frames[column?]?).start);
        let begins_group = |&column: &usize| {
            keyframe(Some(column)).is_some_and(|own| {
                keyframe(column.checked_sub(1)).map_or(frames[column] == Some(own), |before| before != own)
            })
        };
        let values = frames.iter().map(|&frame| rates.get(frame?).copied()).collect();
        Some(Curve { color, values, marks: (0..self.count).filter(begins_group).collect() })
    }
}

/// Returns whether the plot is being dragged.
pub fn show(
    ui: &mut Ui,
    snapshot: &Snapshot<'_>,
    comparison: &Comparison,
    plotted: Plotted,
    height: f32,
    commands: &mut Vec<UiCommand>,
) -> bool {
    let (a, b) = (snapshot.engine.source(), comparison.b());
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::CLICK | Sense::DRAG);
    let axis = TimeAxis::new(rect, &a.timeline());
    let rect = Rect::from_x_y_ranges(axis.span, rect.y_range());
    let columns = Columns { count: axis.span.span().max(1.0) as usize, axis };
    ui.painter().rect_filled(rect, 2.0, Color32::from_black_alpha(140));
    for gap in b.pairing.gaps.iter() {
        let Range { start, end } = columns.of(gap.missing.clone(), &a.timeline());
        let across = rect.left() + start as f32..=rect.left() + end.max(start + 2) as f32;
        ui.painter().rect_filled(Rect::from_x_y_ranges(across, rect.y_range()), 0.0, UNPAIRED);
    }
    paint(ui, rect, &curves(&columns, a, comparison, plotted), plotted);

    if let Some(showing) = snapshot.engine.showing() {
        let x = columns.axis.x_of(a.timeline().time_of(showing.number));
        ui.painter().vline(x, rect.y_range(), Stroke::new(1.0, Color32::from_white_alpha(110)));
    }
    let pointed = response.hover_pos().map(|pointer| a.timeline().frame_at(columns.axis.time_at(pointer.x)));
    if let Some(hint) = pointed.and_then(|frame| comparison.with_scores(|boards| describe(comparison, boards, frame))) {
        response.clone().on_hover_text_at_pointer(hint);
    }
    columns.axis.scrub(&response, commands)
}

/// One B has a curve for each plane. Several have one each, for their first plane. The curve that matters most is last.
fn curves(columns: &Columns, a: &Source, comparison: &Comparison, plotted: Plotted) -> Vec<Curve> {
    let (inputs, current) = (comparison.inputs(), comparison.current());
    let order = (0..inputs.len()).filter(|&at| at != current).chain([current]);
    let color = |at: usize| encode_color(at).gamma_multiply(if at == current { 1.0 } else { 0.6 });
    let measure = match plotted {
        Plotted::Psnr => Measure::Psnr,
        Plotted::Ssim => Measure::Ssim,
        Plotted::Bitrate => {
            let of_others = order.filter_map(|at| columns.bitrate(a, Some(&inputs[at]), color(at)));
            return columns
                .bitrate(a, None, Color32::GRAY)
                .filter(|_| inputs.len() == 1)
                .into_iter()
                .chain(of_others)
                .collect();
        }
    };
    let of_boards = |boards: &[Scoreboard]| {
        let curve = |at: usize, plane, color| Curve {
            color,
            values: columns.lowest(&boards[at], measure, plane, &a.timeline()),
            marks: Vec::new(),
        };
        match boards {
            [only] => only
                .totals
                .planes
                .iter()
                .enumerate()
                .take(3)
                .rev()
                .map(|(at, plane)| curve(0, at, component_color(plane.name)))
                .collect(),
            _ => order.map(|at| curve(at, 0, color(at))).collect(),
        }
    };
    comparison.with_scores(of_boards).unwrap_or_default()
}

fn describe(comparison: &Comparison, boards: &[Scoreboard], frame: usize) -> String {
    let outcome = |board: &Scoreboard| match board.get(frame) {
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
    let of_input = |(input, board): (&SecondInput, _)| format!("\n{}: {}", input.source.name(), outcome(board));
    match boards {
        [only] => format!("Frame {frame}: {}", outcome(only)),
        _ => format!("Frame {frame}{}", comparison.inputs().iter().zip(boards).map(of_input).collect::<String>()),
    }
}

fn paint(ui: &Ui, rect: Rect, curves: &[Curve], plotted: Plotted) {
    let (least_span, label): (f32, fn(f32) -> String) = match plotted {
        Plotted::Psnr => (1.0, |value| format!("{value:.1} dB")),
        Plotted::Ssim => (0.001, |value| format!("{value:.3}")),
        Plotted::Bitrate => (10_000.0, |value| bitrate_text(value.into())),
    };
    let range = plotted_range(curves.iter().map(|curve| curve.values.iter().flatten().copied().collect()), least_span);
    let (is_scaled, range) = (range.is_some(), range.unwrap_or(0.0..=1.0));
    let floor = rect.bottom() - 2.0 - if plotted == Plotted::Bitrate { MARK_HEIGHT } else { 0.0 };
    let y_of = |value: f32| match value.is_finite() {
        true => egui::remap_clamp(value, range.clone(), floor..=rect.top() + HEADROOM).round(),
        false => rect.top() + 1.0,
    };
    let mut mesh = Mesh::default();
    for Curve { color, values, .. } in curves {
        let mut before = None;
        for (column, value) in values.iter().enumerate() {
            let (x, y) = (rect.left() + column as f32, value.map(y_of));
            if let Some(y) = y {
                let rise = Rangef::new(y, before.unwrap_or(y)).as_positive();
                // An outlier lies on the edge, where it is drawn thick to show that it goes further.
                let is_outlier = value.is_some_and(|value| value.is_finite() && !range.contains(&value));
                let line = Rect::from_x_y_ranges(x..=x + 1.0, rise.min..=rise.max + 1.0);
                mesh.add_colored_rect(if is_outlier { line.expand(1.0) } else { line }, *color);
            }
            before = y;
        }
    }
    for (x, color) in
        curves.iter().flat_map(|curve| curve.marks.iter().map(|&column| (rect.left() + column as f32, curve.color)))
    {
        mesh.add_colored_rect(Rect::from_x_y_ranges(x..=x + 2.0, rect.bottom() - MARK_HEIGHT..=rect.bottom()), color);
    }
    ui.painter().add(mesh);
    let labels = match is_scaled {
        true => vec![(Align2::RIGHT_TOP, label(*range.end())), (Align2::RIGHT_BOTTOM, label(*range.start()))],
        false if plotted == Plotted::Bitrate => vec![(Align2::CENTER_CENTER, "No input is compressed".into())],
        false => Vec::new(),
    };
    for (corner, text) in labels {
        let (font, color) = (FontId::proportional(10.0), Color32::from_gray(190));
        let text = ui.painter().layout_no_wrap(text, font, color);
        let place = corner.align_size_within_rect(text.size(), rect.shrink2(vec2(3.0, 2.0)));
        ui.painter().rect_filled(place.expand2(vec2(2.0, 0.0)), 2.0, Color32::from_black_alpha(190));
        ui.painter().galley(place.min, text, color);
    }
}
