//! What is drawn over a picture block by block: the heat map of the error, the QP, and the motion vectors.

use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Stroke};

use super::legend::Legend;
use super::style::WARNING;
use super::units::Units;
use crate::analysis::metrics::ErrorMap;
use crate::media::coding::{MotionVector, QuantizedBlock};
use crate::player::render::Framing;
use crate::player::{Pane, Snapshot};
use crate::source::Source;
use crate::sys::ffmpeg::Track;

/// These run from the least value to the greatest.
const HEAT: [[u8; 3]; 4] = [[90, 60, 200], [210, 60, 130], [255, 140, 30], [255, 250, 140]];
const QUANTIZERS: [[u8; 3]; 4] = [[70, 130, 255], [40, 200, 170], [240, 220, 60], [255, 70, 50]];
const FROM_PAST: Color32 = Color32::from_rgb(90, 220, 255);
const FROM_FUTURE: Color32 = Color32::from_rgb(255, 130, 220);
/// A block of this many points has its QP written in it.
const NUMBERS_FROM: f32 = 22.0;
/// A vector shorter than this many points is left out, and one longer than the second gets a head.
const VECTOR_LENGTHS: [f32; 2] = [0.75, 6.0];
/// QPs closer than this are not spread over the whole scale.
const LEAST_QP_SPAN: i16 = 4;

/// Returns the legends of what it has drawn.
pub fn show(context: &egui::Context, panes: &[Pane<'_>], snapshot: &Snapshot<'_>) -> Vec<Legend> {
    let (units, settings, mut legends) = (Units::of(context), snapshot.settings, Vec::new());
    let canvas = |pane: &Pane<'_>| {
        Some(Canvas { painter: units.painter(context, pane), units, framing: pane.framing(settings.viewport)? })
    };
    let canvases: Vec<_> = panes.iter().map_while(canvas).collect();
    let codings = || canvases.iter().zip(snapshot.codings).filter_map(|(canvas, coding)| Some((canvas, coding?)));

    if let Some(comparison) = snapshot.comparison.filter(|comparison| comparison.shows_heat_map) {
        let most = comparison.heat_map().map(|map| map.blocks().map(|(_, error)| error).fold(0.0, f32::max));
        for (canvas, (map, most)) in
            canvases.iter().filter_map(|canvas| Some((canvas, comparison.heat_map().zip(most)?)))
        {
            canvas.heat(map, most);
        }
        let key = most.map_or(Vec::new(), |most| scale_key(&HEAT, |share| format!("{:.1}", share * most)));
        legends.push(Legend { title: "RMS error by block, in 8-bit codes".into(), key });
    }
    if settings.shows_qp {
        let blocks = || codings().filter_map(|(canvas, coding)| Some((canvas, coding.blocks.as_deref()?)));
        let values = || blocks().flat_map(|(_, blocks)| blocks).map(|block| block.qp);
        let range =
            values().min().zip(values().max()).map(|(low, high)| [low, high.max(low + LEAST_QP_SPAN)].map(f32::from));
        for ((canvas, blocks), range) in blocks().filter_map(|drawn| Some((drawn, range?))) {
            canvas.quantizers(blocks, range);
        }
        let key = range.map_or(Vec::new(), |[low, high]| {
            scale_key(&QUANTIZERS, |share| format!("{:.0}", low + share * (high - low)))
        });
        legends.push(Legend { title: "QP".into(), key: [key, refusals(snapshot, Track::exports_qp)].concat() });
    }
    if settings.shows_vectors {
        codings().for_each(|(canvas, coding)| canvas.vectors(coding.vectors.as_deref().unwrap_or_default()));
        let key = [("from an earlier frame".into(), FROM_PAST), ("from a later one".into(), FROM_FUTURE)];
        let key = key
            .into_iter()
            .filter(|_| snapshot.sides().any(|(_, source, _)| source.track().is_some_and(Track::exports_vectors)));
        legends.push(Legend {
            title: "Motion vectors".into(),
            key: key.chain(refusals(snapshot, Track::exports_vectors)).collect(),
        });
    }
    legends
}

/// Says which inputs have nothing to show, and why.
fn refusals(snapshot: &Snapshot<'_>, exports: fn(&Track) -> bool) -> Vec<(String, Color32)> {
    let refusal = |(side, source, _): (&str, &Source, _)| {
        let why = match source.track() {
            Some(track) if exports(track) => return None,
            Some(track) => format!("FFmpeg's {} decoder exports none", track.codec),
            None => "not a compressed video".into(),
        };
        Some((if side.is_empty() { why } else { format!("{side}: {why}") }, WARNING))
    };
    snapshot.sides().filter_map(refusal).collect()
}

fn scale_key(scale: &[[u8; 3]; 4], label: impl Fn(f32) -> String) -> Vec<(String, Color32)> {
    (0..4).map(|at| at as f32 / 3.0).map(|share| (label(share), color_at(scale, share))).collect()
}

fn color_at(scale: &[[u8; 3]; 4], share: f32) -> Color32 {
    let place = share.clamp(0.0, 1.0) * 3.0;
    let [from, to] =
        [place.floor(), place.ceil()].map(|at| scale[at as usize]).map(|[r, g, b]| Color32::from_rgb(r, g, b));
    from.lerp_to_gamma(to, place.fract())
}

struct Canvas {
    painter: Painter,
    units: Units,
    framing: Framing,
}

impl Canvas {
    /// `position` is in stored pixels.
    fn point(&self, position: [f64; 2]) -> Pos2 {
        self.units.to_points(self.framing.to_target(position))
    }

    fn fill(&self, rects: impl Iterator<Item = (Rect, Color32)>) {
        let mut mesh = Mesh::default();
        rects
            .filter(|(rect, _)| rect.intersects(self.painter.clip_rect()))
            .for_each(|(rect, color)| mesh.add_colored_rect(rect, color));
        self.painter.add(mesh);
    }

    fn heat(&self, map: &ErrorMap, most: f32) {
        let whole = self.units.rect_in_points(self.framing.rect);
        let point = |x: u32, y: u32| {
            whole.lerp_inside(egui::vec2(x as f32 / map.size().width() as f32, y as f32 / map.size().height() as f32))
        };
        self.fill(map.blocks().filter(|&(_, error)| error > 0.0).map(|([columns, rows], error)| {
            let rect = Rect::from_min_max(point(columns.start, rows.start), point(columns.end, rows.end));
            // The picture shows through where the error is small.
            (rect, color_at(&HEAT, error / most).gamma_multiply(0.25 + 0.5 * error / most))
        }));
    }

    fn quantizers(&self, blocks: &[QuantizedBlock], [low, high]: [f32; 2]) {
        let sides = self.framing.stored_sides();
        let rect = |block: &QuantizedBlock| {
            let corner = |far: i32| {
                [0, 1].map(|axis| f64::from(block.corner[axis] + far * i32::from(block.sides[axis])).min(sides[axis]))
            };
            Rect::from_two_pos(self.point(corner(0)), self.point(corner(1)))
        };
        let color = |block: &QuantizedBlock| {
            color_at(&QUANTIZERS, (f32::from(block.qp) - low) / (high - low)).gamma_multiply(0.45)
        };
        self.fill(blocks.iter().map(|block| (rect(block), color(block))));
        for (rect, qp) in blocks.iter().map(|block| (rect(block), block.qp)) {
            if rect.size().min_elem() >= NUMBERS_FROM && rect.intersects(self.painter.clip_rect()) {
                for (offset, color) in [(1.0, Color32::BLACK), (0.0, Color32::WHITE)] {
                    self.painter.text(
                        rect.center() + egui::Vec2::splat(offset),
                        Align2::CENTER_CENTER,
                        qp,
                        FontId::monospace(11.0),
                        color,
                    );
                }
            }
        }
    }

    /// Each runs from where its block is predicted from, to the block.
    fn vectors(&self, vectors: &[MotionVector]) {
        for vector in vectors {
            let to = self.point(vector.at.map(f64::from));
            let from = self.point([0, 1].map(|axis| f64::from(f32::from(vector.at[axis]) + vector.shift[axis])));
            if from.distance(to) < VECTOR_LENGTHS[0] || !self.painter.clip_rect().contains(to) {
                continue;
            }
            // No one colour shows on every picture, so a dark line lies under it.
            self.painter.line_segment([from, to], Stroke::new(3.0, Color32::from_black_alpha(170)));
            let stroke = Stroke::new(1.2, if vector.is_from_future { FROM_FUTURE } else { FROM_PAST });
            match from.distance(to) > VECTOR_LENGTHS[1] {
                true => self.painter.arrow(from, to - from, stroke),
                false => drop(self.painter.line_segment([from, to], stroke)),
            }
        }
    }
}
