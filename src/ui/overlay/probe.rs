//! The probe: one pixel from its stored samples to the bytes on screen, for each pane.

use std::fmt::Write;

use egui::{Align, Color32, CursorIcon, Layout, Response, RichText, Sense, Stroke, StrokeKind, Ui, vec2};

use super::style::{ACCENT, WARNING};
use super::units::Units;
use crate::media::format::Model;
use crate::process::convert::{Probe, View};
use crate::ui::actions::Action;
use crate::ui::pane::Pane;
use crate::ui::session::Session;

const NAME_WIDTH: usize = 13;
const VALUE_WIDTH: usize = 9;
/// Of the frame round the pixel, in points.
const SMALLEST_MARK: f32 = 9.0;

#[derive(Default)]
pub struct ProbePanel {
    /// From 0 to 1 across and down the stored picture, so that it holds for panes of any size.
    position: Option<[f64; 2]>,
    is_pinned: bool,
}

/// What the probe found in one pane.
pub struct Reading {
    pub name: &'static str,
    pub probe: Probe,
    pub model: Model,
    /// As read back from OpenGL.
    pub texture: [u8; 3],
}

/// The stored samples by name, in the order in which people say them.
pub fn named_samples(probe: &Probe, model: Model) -> Vec<(char, u16)> {
    let [first, second, third] = probe.stored;
    match model {
        Model::Yuv => vec![('Y', first), ('U', second), ('V', third)],
        Model::Gray => vec![('Y', first)],
        Model::Rgb => vec![('R', third), ('G', first), ('B', second)],
    }
}

fn line<T: ToString>(name: &str, values: impl IntoIterator<Item = T>) -> String {
    values
        .into_iter()
        .fold(format!("{name:NAME_WIDTH$}"), |line, value| format!("{line}{:>VALUE_WIDTH$}", value.to_string()))
}

impl Reading {
    fn title(&self) -> String {
        format!("{} x {}, y {}", self.name, self.probe.x, self.probe.y).trim().to_owned()
    }

    /// Lines of aligned text. Those that head columns start with a space.
    fn table(&self) -> Vec<String> {
        let (probe, samples) = (&self.probe, named_samples(&self.probe, self.model));
        let [u, v] = probe.chroma.map(|code| format!("{code:.2}"));
        let lines = [
            Some(line("", samples.iter().map(|sample| sample.0))),
            Some(line("Stored", samples.iter().map(|sample| sample.1))),
            (self.model == Model::Yuv).then(|| line("Interpolated", ["", &u, &v])),
            Some(line("", ['R', 'G', 'B'])),
            Some(line("Unclipped", probe.unclipped.map(|value| format!("{value:.5}")))),
            Some(line("Reference", probe.reference.map(|code| format!("{code:.3}")))),
            Some(line("Texture", self.texture)),
        ];
        lines.into_iter().flatten().collect()
    }
}

impl ProbePanel {
    /// Follows the pointer over `picture`, the area that the panes share. A click pins the probe, or frees it.
    pub fn aim(&mut self, picture: &Response, panes: &[Pane<'_>], session: &Session, is_open: bool) {
        let point = picture.hover_pos().map(|pointer| Units::of(&picture.ctx).pixel_centre(pointer));
        let pointed = point.and_then(|point| {
            let framing = panes.iter().find(|pane| pane.clip.contains(point))?.framing(session.viewport)?;
            let (pixel, sides) = (framing.pixel_at(point)?, framing.stored_sides());
            Some([0, 1].map(|axis| (f64::from(pixel[axis]) + 0.5) / sides[axis]))
        });
        let was_pinned = self.is_pinned;
        self.is_pinned = is_open && if picture.clicked() { !was_pinned && pointed.is_some() } else { was_pinned };
        if pointed.is_some() && !(was_pinned && self.is_pinned) && self.position != pointed {
            self.position = pointed;
            // The panel was laid out before the picture.
            is_open.then(|| picture.ctx.request_repaint());
        }
    }

    /// Frames the pixel in each pane.
    pub fn mark(&self, picture: &Response, panes: &[Pane<'_>], session: &Session) {
        let units = Units::of(&picture.ctx);
        if picture.hovered() && !picture.dragged() {
            picture.ctx.set_cursor_icon(CursorIcon::Crosshair);
        }
        for pane in panes {
            let Some((framing, pixel)) = pane.framing(session.viewport).zip(self.pixel_in(pane)) else { continue };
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

    fn read(&self, panes: &[Pane<'_>], session: &mut Session) -> Vec<Reading> {
        let read = |pane: &Pane<'_>| {
            let ([x, y], screen) = (self.pixel_in(pane)?, pane.screen);
            let probe = *screen.probe(&mut session.processors.setup.converter, (x, y, 1, 1)).first()?;
            let model = screen.picture()?.0.info.source_format.model;
            Some(Reading { name: pane.name, probe, model, texture: *screen.texels((x, y, 1, 1)).first()? })
        };
        panes.iter().filter_map(read).collect()
    }

    /// To the clipboard, and to the log, where it outlasts the window.
    pub fn copy(&self, context: &egui::Context, panes: &[Pane<'_>], session: &mut Session) {
        let readings = self.read(panes, session);
        let Some(showing) = session.engine.showing().filter(|_| !readings.is_empty()) else {
            return session.say("Point at the picture first");
        };
        let mut text = format!("{}, frame {}", session.engine.source().name(), showing.number);
        text.extend(showing.field.map(|_| ", deinterlaced"));
        for reading in &readings {
            write!(text, "\n{}\n{}", reading.title(), reading.table().join("\n")).expect("a string takes any text");
        }
        text.lines().for_each(|line| log::info!("{line}"));
        context.copy_text(text + "\n");
        session.say("Copied the pixel's values");
    }

    pub fn show(&self, ui: &mut Ui, panes: &[Pane<'_>], session: &mut Session, actions: &mut Vec<Action>) {
        let readings = self.read(panes, session);
        if readings.is_empty() {
            ui.weak("Point at the picture.");
            return;
        }
        readings.iter().for_each(|reading| show_reading(ui, reading, session.view));
        if let [a, b] = &readings[..] {
            let change =
                (0..3).map(|at| format!("{:+}", i32::from(b.probe.output[at]) - i32::from(a.probe.output[at])));
            ui.add(egui::Label::new(RichText::new(line("RGB, B − A", change)).monospace().color(ACCENT)).extend());
        }
        if session.engine.showing().is_some_and(|showing| showing.field.is_some()) {
            ui.colored_label(WARNING, "Deinterlaced: every other row is made up.");
        }
        ui.horizontal(|ui| {
            ui.weak(if self.is_pinned { "Pinned. Click the picture to free it." } else { "Click the picture to pin." });
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                actions.extend(ui.button("Copy").clicked().then_some(Action::CopyProbe));
            });
        });
    }
}

fn show_reading(ui: &mut Ui, reading: &Reading, view: View) {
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
