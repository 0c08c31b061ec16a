//! The probe: one pixel from its stored samples to the bytes on screen, for each pane.

use std::fmt::Write;

use egui::{Align, Color32, CursorIcon, Layout, Response, RichText, Sense, Stroke, StrokeKind, Ui, vec2};

use super::style::{ACCENT, WARNING};
use super::units::Units;
use crate::media::format::{Model, PixelFormat};
use crate::player::Pane;
use crate::player::Snapshot;
use crate::process::convert::{Probe, View};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

const NAME_WIDTH: usize = 13;
const VALUE_WIDTH: usize = 9;
/// The frame round the pixel is at least this many points wide.
const SMALLEST_MARK: f32 = 9.0;

#[derive(Default)]
pub struct ProbePanel {
    /// It runs from 0 to 1 across and down the stored picture, so that it holds for panes of any size.
    position: Option<[f64; 2]>,
    is_pinned: bool,
}

/// What the probe found in one pane.
pub struct PixelReading {
    pub name: &'static str,
    pub probe: Probe,
    pub format: PixelFormat,
    /// These bytes are read back from OpenGL.
    pub texture: [u8; 3],
}

/// Returns the stored samples by name, in Y, U, V or R, G, B order.
pub fn named_samples(probe: &Probe, format: PixelFormat) -> Vec<(char, f32)> {
    let [first, second, third] = probe.stored;
    match format.model {
        Model::Yuv => vec![('Y', first), ('U', second), ('V', third)],
        Model::Gray => vec![('Y', first)],
        Model::Rgb => vec![('R', third), ('G', first), ('B', second)],
        Model::Bayer => vec![(['G', 'B', 'R'][format.color_at(probe.x as usize, probe.y as usize)], first)],
    }
}

/// Writes a value with all the decimals that it has, or as many as fit in `width` characters.
pub fn fitted(value: f32, width: usize) -> String {
    let with_decimals = (0..width).rev().map(|decimals| format!("{value:.decimals$}"));
    let with_exponent = (0..width).rev().map(|decimals| format!("{value:.decimals$e}"));
    let is_tiny = value.abs() < 1e-3;
    let mut forms = [value.to_string()].into_iter().chain(with_decimals.filter(|_| !is_tiny)).chain(with_exponent);
    forms.find(|text| text.len() <= width).unwrap_or_else(|| format!("{value:.0e}"))
}

fn line<T: ToString>(name: &str, values: impl IntoIterator<Item = T>) -> String {
    values
        .into_iter()
        .fold(format!("{name:NAME_WIDTH$}"), |line, value| format!("{line}{:>VALUE_WIDTH$}", value.to_string()))
}

impl PixelReading {
    fn title(&self) -> String {
        format!("{} x {}, y {}", self.name, self.probe.x, self.probe.y).trim().to_owned()
    }

    /// Returns lines of aligned text. Column headings start with a space.
    fn table(&self) -> Vec<String> {
        let (probe, samples) = (&self.probe, named_samples(&self.probe, self.format));
        let [first, second, third] = probe.interpolated.map(|code| format!("{code:.2}"));
        let unclipped =
            |value: f32| if value.abs() < 10.0 { format!("{value:.5}") } else { fitted(value, VALUE_WIDTH - 1) };
        let lines = [
            Some(line("", samples.iter().map(|sample| sample.0))),
            Some(line("Stored", samples.iter().map(|sample| fitted(sample.1, VALUE_WIDTH - 1)))),
            (self.format.model == Model::Yuv).then(|| line("Interpolated", ["", &second, &third])),
            Some(line("", ['R', 'G', 'B'])),
            (self.format.model == Model::Bayer).then(|| line("Demosaiced", [&third, &first, &second])),
            Some(line("Unclipped", probe.unclipped.map(unclipped))),
            Some(line("Reference", probe.reference.map(|code| format!("{code:.3}")))),
            Some(line("Texture", self.texture)),
        ];
        lines.into_iter().flatten().collect()
    }
}

/// Returns lines on how B's pixel differs from A's. Stored samples are subtracted at the greater of their depths.
fn differences(readings: &[PixelReading]) -> Vec<String> {
    let [a, b] = readings else { return Vec::new() };
    let is_yuv = |it: &PixelReading| matches!(it.format.model, Model::Yuv | Model::Gray) && !it.format.is_float();
    let depth = a.format.depth.max(b.format.depth);
    let [first, second] = [a, b].map(|it| {
        named_samples(&it.probe, it.format)
            .into_iter()
            .map(move |(_, value)| value * f32::from(1u16 << (depth - it.format.depth)))
    });
    let stored = line(&format!("YUV, {depth} bits"), first.zip(second).map(|(a, b)| format!("{:+}", b - a)));
    let shown = (0..3).map(|at| format!("{:+}", i32::from(b.probe.output[at]) - i32::from(a.probe.output[at])));
    let lines = [Some("B − A".into()), (is_yuv(a) && is_yuv(b)).then_some(stored), Some(line("RGB, 8 bits", shown))];
    lines.into_iter().flatten().collect()
}

impl ProbePanel {
    /// Follows the pointer over `picture`, the area that the panes share. A click pins the probe, or frees it.
    pub fn aim(&mut self, picture: &Response, panes: &[Pane<'_>], snapshot: &Snapshot<'_>, is_open: bool) {
        let point = picture.hover_pos().map(|pointer| Units::of(&picture.ctx).pixel_centre(pointer));
        let pointed = point.and_then(|point| {
            let framing = panes.iter().find(|pane| pane.clip.contains(point))?.framing(snapshot.settings.viewport)?;
            let (pixel, sides) = (framing.pixel_at(point)?, framing.stored_sides());
            Some([0, 1].map(|axis| (f64::from(pixel[axis]) + 0.5) / sides[axis]))
        });
        let was_pinned = self.is_pinned;
        self.is_pinned = is_open && if picture.clicked() { !was_pinned && pointed.is_some() } else { was_pinned };
        if pointed.is_some() && !(was_pinned && self.is_pinned) && self.position != pointed {
            self.position = pointed;
            // The panel was laid out before the picture.
            if is_open {
                picture.ctx.request_repaint();
            }
        }
    }

    /// Outlines the probed pixel in each pane.
    pub fn mark(&self, picture: &Response, panes: &[Pane<'_>], snapshot: &Snapshot<'_>) {
        let units = Units::of(&picture.ctx);
        if picture.hovered() && !picture.dragged() {
            picture.ctx.set_cursor_icon(CursorIcon::Crosshair);
        }
        for pane in panes {
            let Some((framing, pixel)) = pane.framing(snapshot.settings.viewport).zip(self.pixel_in(pane)) else {
                continue;
            };
            let cell = units.rect_in_points(framing.cell(pixel));
            let cell = egui::Rect::from_center_size(cell.center(), cell.size().max(egui::Vec2::splat(SMALLEST_MARK)));
            let (painter, color) =
                (units.painter(&picture.ctx, pane), if self.is_pinned { ACCENT } else { Color32::WHITE });
            painter.rect_stroke(cell, 0.0, Stroke::new(3.0, Color32::BLACK), StrokeKind::Outside);
            painter.rect_stroke(cell, 0.0, Stroke::new(2.0, color), StrokeKind::Outside);
        }
    }

    fn pixel_in(&self, pane: &Pane<'_>) -> Option<[u32; 2]> {
        let ([across, down], size) = (self.position?, pane.screen.shape()?.size);
        Some([across * f64::from(size.width()), down * f64::from(size.height())].map(|pixels| pixels as u32))
    }

    fn read(&self, panes: &[Pane<'_>], snapshot: &Snapshot<'_>) -> Vec<PixelReading> {
        let read = |pane: &Pane<'_>| {
            let ([x, y], screen) = (self.pixel_in(pane)?, pane.screen);
            let probe = *screen.probe(snapshot.converter, (x, y, 1, 1)).first()?;
            let format = screen.picture()?.0.info.source_format;
            Some(PixelReading { name: pane.name, probe, format, texture: *screen.texels((x, y, 1, 1)).first()? })
        };
        panes.iter().filter_map(read).collect()
    }

    /// Copies the values to the clipboard, and to the log, where they outlast the window. Returns what to tell the user.
    pub fn copy(&self, context: &egui::Context, panes: &[Pane<'_>], snapshot: &Snapshot<'_>) -> &'static str {
        let readings = self.read(panes, snapshot);
        let Some(showing) = snapshot.engine.showing().filter(|_| !readings.is_empty()) else {
            return "Point at the picture first";
        };
        let mut text = format!("{}, frame {}", snapshot.engine.source().name(), showing.number);
        if showing.field.is_some() {
            text += ", deinterlaced";
        }
        for reading in &readings {
            write!(text, "\n{}\n{}", reading.title(), reading.table().join("\n")).expect("a string takes any text");
        }
        differences(&readings).iter().for_each(|line| text += &format!("\n{line}"));
        for line in text.lines() {
            log::info!("{line}");
        }
        context.copy_text(text + "\n");
        "Copied the pixel's values"
    }

    pub fn show(&self, ui: &mut Ui, panes: &[Pane<'_>], snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
        let readings = self.read(panes, snapshot);
        if readings.is_empty() {
            ui.weak("Point at the picture.");
            return;
        }
        for reading in &readings {
            show_reading(ui, reading, snapshot.settings.view);
        }
        for line in differences(&readings) {
            ui.add(egui::Label::new(RichText::new(line).monospace().color(ACCENT)).extend());
        }
        if snapshot.engine.showing().is_some_and(|showing| showing.field.is_some()) {
            ui.colored_label(WARNING, "Deinterlaced: every other row is made up.");
        }
        ui.horizontal(|ui| {
            ui.weak(if self.is_pinned { "Pinned. Click the picture to free it." } else { "Click the picture to pin." });
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.button("Copy").clicked() {
                    commands.push(Action::CopyProbe.command());
                }
            });
        });
    }
}

fn show_reading(ui: &mut Ui, reading: &PixelReading, view: View) {
    ui.horizontal(|ui| {
        let ([red, green, blue], swatch) =
            (reading.texture, ui.allocate_exact_size(vec2(28.0, 14.0), Sense::empty()).0);
        let edge = Stroke::new(1.0, Color32::from_gray(90));
        ui.painter().rect(swatch, 2.0, Color32::from_rgb(red, green, blue), edge, StrokeKind::Outside);
        ui.label(RichText::new(reading.title()).monospace().strong());
    });
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for line in reading.table() {
            let text = RichText::new(&line).monospace();
            ui.add(egui::Label::new(if line.starts_with(' ') { text.weak() } else { text }).extend());
        }
    });
    if view != View::Normal {
        ui.weak("The texture holds the view, not the picture.");
    } else if reading.texture.map(u16::from) != reading.probe.output {
        ui.colored_label(WARNING, format!("The texture should hold {:?}.", reading.probe.output));
    }
}
