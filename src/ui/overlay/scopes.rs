//! The strip of scopes under the picture: histogram, waveform and vectorscope.

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Mesh, Painter, Rect, Sense, Stroke, StrokeKind, TextureHandle, Ui, pos2, vec2};

use super::style::{self, ACCENT, WARNING};
use crate::analysis::scopes::{LEVELS, bar_targets};
use crate::media::color::{Color, Range};
use crate::player::Snapshot;
use crate::player::monitor::{Traces, component_color};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

/// All three scopes can still be read at this width.
pub const LEAST_WIDTH: f32 = 600.0;
const GAP: f32 = 10.0;
const CAPTION: f32 = 17.0;
/// The numbers beside the waveform take this width.
const AXIS: f32 = 24.0;
const GRATICULE: Stroke = Stroke { width: 1.0, color: Color32::from_rgba_premultiplied(52, 52, 52, 70) };
const LABEL: Color32 = Color32::from_gray(165);
const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

#[derive(Default)]
pub struct ScopeStrip {
    shown: Option<LoadedTraces>,
}

struct LoadedTraces {
    /// The images of these traces have been moved into the textures.
    traces: Traces,
    waveform: TextureHandle,
    vectorscope: Option<TextureHandle>,
}

/// The middle of a level's bin, from 0 to 1.
fn place(level: f32) -> f32 {
    (level + 0.5) / LEVELS as f32
}

/// The levels that get a line: black, white and the middle, or chroma's limits and neutral.
fn marked_levels(name: &str, range: Range) -> [f32; 3] {
    match range {
        Range::Full => [0.0, 128.0, 255.0],
        Range::Limited => [16.0, 128.0, if matches!(name, "u" | "v") { 240.0 } else { 235.0 }],
    }
}

fn label(painter: &Painter, at: egui::Pos2, anchor: Align2, text: impl ToString, color: Color32) {
    let text = painter.layout_no_wrap(text.to_string(), FontId::proportional(11.0), color);
    let place = anchor.anchor_size(at, text.size());
    painter.rect_filled(place, 2.0, Color32::from_black_alpha(180));
    painter.galley(place.min, text, color);
}

/// Draws a scope's caption and background, and returns the area to plot in.
fn plot_area(painter: &Painter, rect: Rect, caption: &str) -> Rect {
    painter.text(rect.min, Align2::LEFT_TOP, caption, FontId::proportional(13.0), ACCENT);
    let ground = rect.with_min_y(rect.top() + CAPTION).round_to_pixels(painter.pixels_per_point());
    painter.rect_filled(ground, 0.0, Color32::BLACK);
    ground
}

impl ScopeStrip {
    pub fn load(&mut self, context: &egui::Context, mut traces: Traces) {
        let load = |image| context.load_texture("scope", image, egui::TextureOptions::LINEAR);
        let waveform = load(std::mem::take(&mut traces.waveform));
        let vectorscope = traces.vectorscope.take().map(load);
        self.shown = Some(LoadedTraces { traces, waveform, vectorscope });
    }

    pub fn show(&self, context: &egui::Context, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
        if !snapshot.settings.shows_scopes {
            return;
        }
        let height = (context.content_rect().height() * 0.29).clamp(130.0, 290.0).round();
        let strip = egui::TopBottomPanel::bottom("scopes").frame(style::dock()).exact_height(height);
        let contents = |ui: &mut Ui| {
            let rect = ui.allocate_exact_size(ui.available_size(), Sense::empty()).0;
            if let Some((shown, color)) = self.shown.as_ref().zip(snapshot.color()) {
                shown.draw(ui.painter(), rect, &color);
            }
            style::close_button(ui, Align2::RIGHT_TOP.align_size_within_rect(vec2(16.0, 16.0), rect))
        };
        if strip.show(context, contents).inner {
            commands.push(Action::Scopes.command());
        }
    }
}

impl LoadedTraces {
    fn draw(&self, painter: &Painter, mut rect: Rect, color: &Color) {
        if let Some(texture) = &self.vectorscope {
            let square = rect.with_min_x(rect.right() - (rect.height() - CAPTION).min(rect.width() / 3.0).max(0.0));
            let square = square.with_max_y(square.top() + CAPTION + square.width());
            vectorscope(painter, plot_area(painter, square, "Vectorscope"), texture, color);
            rect.max.x = square.left() - GAP;
        }
        let (left, right) = rect.split_left_right_at_fraction(0.36);
        self.histograms(painter, plot_area(painter, left, "Histogram"), color.range.value);
        let right = right.with_min_x(right.left() + GAP + AXIS);
        self.waveform(painter, plot_area(painter, right, "Waveform"), color.range.value);
    }

    /// Draws the histograms one above the other, on a square-root scale so that a flat area does not hide the rest.
    fn histograms(&self, painter: &Painter, ground: Rect, range: Range) {
        let Traces { names, histograms, outside, .. } = &self.traces;
        let size = vec2(ground.width(), ground.height() / names.len() as f32);
        for (index, name) in names.iter().enumerate() {
            let rect = Rect::from_min_size(ground.min + vec2(0.0, size.y * index as f32), size).shrink2(vec2(0.0, 2.0));
            let x_of = |level: f32| rect.left() + rect.width() * place(level);
            for level in marked_levels(name, range) {
                painter.vline(x_of(level), rect.y_range(), GRATICULE);
            }
            let (tallest, mut bars) = (*histograms[index].iter().max().unwrap_or(&1) as f32, Mesh::default());
            for (level, &count) in histograms[index].iter().enumerate().filter(|(_, count)| **count > 0) {
                let top = rect.bottom() - (rect.height() * (count as f32 / tallest).sqrt()).max(1.0);
                let bar = egui::Rangef::point(x_of(level as f32)).expand((rect.width() / LEVELS as f32).max(1.0) / 2.0);
                let fill = component_color(name).lerp_to_gamma(Color32::BLACK, 0.25);
                bars.add_colored_rect(Rect::from_x_y_ranges(bar, top..=rect.bottom()), fill);
            }
            painter.add(bars);
            label(painter, rect.min + vec2(3.0, 0.0), Align2::LEFT_TOP, name.to_uppercase(), component_color(name));
            let ends = [(20.0, Align2::LEFT_TOP, "below"), (232.0, Align2::RIGHT_TOP, "above")];
            for ((level, anchor, side), share) in ends.into_iter().zip(outside[index]) {
                if range == Range::Limited && share >= 0.0005 {
                    label(
                        painter,
                        pos2(x_of(level), rect.top()),
                        anchor,
                        format!("{:.1}% {side}", share * 100.0),
                        WARNING,
                    );
                }
            }
        }
    }

    fn waveform(&self, painter: &Painter, ground: Rect, range: Range) {
        painter.image(self.waveform.id(), ground, WHOLE, Color32::WHITE);
        let (names, y_of) = (&self.traces.names, |level: f32| ground.bottom() - ground.height() * place(level));
        let width = ground.width() / names.len() as f32;
        for (index, name) in names.iter().enumerate() {
            let left = ground.left() + width * index as f32;
            for level in marked_levels(name, range) {
                painter.hline(left..=left + width, y_of(level), GRATICULE);
            }
            if index > 0 {
                painter.vline(left, ground.y_range(), Stroke::new(2.0, style::DOCK));
            }
            let corner = pos2(left + width - 4.0, ground.top());
            label(painter, corner, Align2::RIGHT_TOP, name.to_uppercase(), component_color(name));
        }
        for level in marked_levels(names[0], range) {
            label(painter, pos2(ground.left() - 4.0, y_of(level)), Align2::RIGHT_CENTER, level, LABEL);
        }
    }
}

/// Boxes are the targets of 75% colour bars, and rings those of 100%.
fn vectorscope(painter: &Painter, ground: Rect, texture: &TextureHandle, color: &Color) {
    painter.image(texture.id(), ground, WHOLE, Color32::WHITE);
    let point = |[u, v]: [f32; 2]| ground.lerp_inside(vec2(place(u), 1.0 - place(v)));
    let (centre, reach) = (point([128.0; 2]), (ground.width() / 40.0).max(3.0));
    painter.hline(ground.x_range(), centre.y, GRATICULE);
    painter.vline(centre.x, ground.y_range(), GRATICULE);
    painter.circle_stroke(centre, ground.width() * 0.49, GRATICULE);
    let targets = |level| bar_targets(color.matrix.value, color.range.value, level).into_iter().flatten();
    for (name, target) in targets(0.75) {
        let (at, edge) = (point(target), Stroke::new(1.0, LABEL));
        painter.rect_stroke(Rect::from_pos(at).expand(reach), 0.0, edge, StrokeKind::Outside);
        label(painter, at + (centre - at).normalized() * (reach + 10.0), Align2::CENTER_CENTER, name, LABEL);
    }
    for (_, target) in targets(1.0) {
        painter.circle_stroke(point(target), reach, Stroke::new(1.0, Color32::from_gray(110)));
    }
}
