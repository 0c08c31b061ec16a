//! Overlays for a magnified picture: the grids, each pixel's values, and the chroma sample positions.

use std::ops::Range;

use egui::{Align2, Color32, FontId, Painter, Stroke, vec2};

use super::probe::{fitted, named_samples};
use super::style::ACCENT;
use super::units::Units;
use crate::frame::Frame;
use crate::media::format::Model;
use crate::player::Pane;
use crate::player::Snapshot;
use crate::player::render::Framing;
use crate::process::convert::{Probe, chroma_position};

/// These on-screen sizes, in points, are the least for block outlines, pixel outlines and pixel values.
const BLOCKS_FROM: f32 = 4.0;
const GRID_FROM: f32 = 16.0;
const VALUES_FROM: f32 = 60.0;

const BLOCK_SIZES: [u32; 3] = [8, 16, 64];
const BLOCK_LINE: Color32 = Color32::from_rgba_premultiplied(0, 130, 150, 160);
/// A monospaced character's width over the font's size.
const ADVANCE: f32 = 0.6;

#[derive(Default)]
pub struct Grids {
    block_size: Option<u32>,
}

/// The part of a picture that is on screen.
struct VisibleRegion {
    painter: Painter,
    units: Units,
    framing: Framing,
    /// The ranges count stored columns and rows.
    pixels: [Range<u32>; 2],
}

impl Grids {
    pub fn has_blocks(&self) -> bool {
        self.block_size.is_some()
    }

    /// Goes on to the next size of block, and says which.
    pub fn cycle_blocks(&mut self) -> String {
        self.block_size = BLOCK_SIZES.into_iter().find(|&size| Some(size) > self.block_size);
        self.block_size.map_or("Block grid: off".into(), |size| format!("Block grid: {size}×{size}"))
    }

    pub fn show(&self, context: &egui::Context, pane: &Pane<'_>, snapshot: &Snapshot<'_>) {
        let (Some(framing), Some((frame, _))) = (pane.framing(snapshot.settings.viewport), pane.screen.picture())
        else {
            return;
        };
        let (units, pixels) = (Units::of(context), framing.pixels_within(pane.clip));
        if pixels.iter().any(Range::is_empty) {
            return;
        }
        let visible = VisibleRegion { painter: units.painter(context, pane), units, framing, pixels };
        let side = units.to_points(framing.scale()).to_vec2().min_elem();
        // A small picture that merely fills the window stays clean.
        let is_close = !snapshot.settings.viewport.is_fitted() && side >= GRID_FROM;
        if is_close {
            // No one colour shows on every pixel, so a light line has a dark one beside it.
            let is_bold = side >= VALUES_FROM;
            visible.lines(1, Color32::from_black_alpha(60), if is_bold { 3.0 } else { 2.0 });
            visible.lines(1, Color32::from_white_alpha(if is_bold { 110 } else { 70 }), 1.0);
        }
        if let Some(size) = self.block_size.filter(|&size| size as f32 * side >= BLOCKS_FROM) {
            visible.lines(size, BLOCK_LINE, if is_close { 3.0 } else { 1.0 });
        }
        if is_close && side >= VALUES_FROM {
            let [columns, rows] = &visible.pixels;
            let region = (columns.start, rows.start, columns.len() as u32, rows.len() as u32);
            let shades = pane.screen.shades(region);
            for (probe, shade) in pane.screen.probe(snapshot.converter, region).iter().zip(shades) {
                visible.values(probe, frame, shade, side);
            }
            visible.chroma_marks(pane, frame, side);
        }
    }
}

impl VisibleRegion {
    fn point(&self, position: [f64; 2]) -> egui::Pos2 {
        self.units.to_points(self.framing.to_target(position))
    }

    /// Draws the edges of blocks of `size` stored pixels. `width` is in window pixels.
    fn lines(&self, size: u32, color: Color32, width: f64) {
        for (axis, edges) in self.pixels.iter().enumerate() {
            let along = &self.pixels[1 - axis];
            for edge in (edges.start.next_multiple_of(size)..=edges.end).step_by(size as usize) {
                let [from, to] = [along.start, along.end].map(|end| {
                    let position = if axis == 0 { [edge, end] } else { [end, edge] };
                    // The line is snapped to whole pixels, so that it does not blur.
                    self.units.to_points(
                        self.framing.to_target(position.map(f64::from)).map(|at| at.round() + width % 2.0 / 2.0),
                    )
                });
                self.painter.line_segment([from, to], Stroke::new(self.units.to_points([width; 2]).x, color));
            }
        }
    }

    /// Draws the stored samples on the left and the output on the right. The middle is left for a chroma mark.
    fn values(&self, probe: &Probe, frame: &Frame, [red, green, blue]: [u8; 3], side: f32) {
        let is_light = 2 * u32::from(red) + 7 * u32::from(green) + u32::from(blue) > 1200;
        let color = if is_light { Color32::BLACK } else { Color32::WHITE };
        let digits = if frame.format().is_float() { 6 } else { frame.format().max_stored(0).ilog10() as usize + 1 };
        let size_for = |characters: usize| (side * 0.36 / (characters as f32 * ADVANCE)).min(18.0).floor();
        let is_named = size_for(digits + 2) >= 10.0;
        let font = FontId::monospace(size_for(if is_named { digits + 2 } else { digits }).min(side / 5.5));
        let column = |values: Vec<(char, f32)>, digits: usize| {
            let line = |(name, value)| {
                let value = format!("{:>digits$}", fitted(value, digits));
                if is_named { format!("{name} {value}") } else { value }
            };
            values.into_iter().map(line).collect::<Vec<_>>().join("\n")
        };
        let (centre, gap) = (self.point([probe.x, probe.y].map(|at| f64::from(at) + 0.5)), vec2(side * 0.06, 0.0));
        let stored = column(named_samples(probe, frame.info.source_format), digits);
        self.painter.text(centre - gap, Align2::RIGHT_CENTER, stored, font.clone(), color);
        let output = column("RGB".chars().zip(probe.output.map(f32::from)).collect(), 3);
        self.painter.text(centre + gap, Align2::LEFT_CENTER, output, font, color.gamma_multiply(0.85));
    }

    fn chroma_marks(&self, pane: &Pane<'_>, frame: &Frame, side: f32) {
        let (format, is_yuv) = (frame.format(), frame.info.source_format.model == Model::Yuv);
        let Some(color) = pane.screen.color().filter(|_| is_yuv && format.chroma_shift != [0, 0]) else { return };
        let [columns, rows] = [0, 1].map(|axis| {
            let (pixels, shift) = (&self.pixels[axis], format.chroma_shift[axis]);
            pixels.start as usize >> shift..=(pixels.end as usize - 1) >> shift
        });
        for (i, j) in rows.flat_map(|j| columns.clone().map(move |i| (i, j))) {
            let centre = self.point(chroma_position(format, color.siting.value, i, j).map(|at| at + 0.5));
            self.painter.circle(centre, (side * 0.035).clamp(2.5, 5.0), ACCENT, Stroke::new(1.0, Color32::BLACK));
        }
    }
}
