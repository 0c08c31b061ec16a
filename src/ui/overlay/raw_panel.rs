//! The panel that changes how a raw file is read while it is on screen.

use std::path::PathBuf;

use egui::{DragValue, RichText, Ui};

use super::style::WARNING;
use crate::base::{Error, Result};
use crate::media::format::{PixelFormat, Size};
use crate::player::Snapshot;
use crate::source::Source;
use crate::source::raw::RawOptions;
use crate::ui::command::UiCommand;

/// The values in the fields. Zero means no padding.
#[derive(Clone, Copy, PartialEq)]
struct LayoutFields {
    sides: [u32; 2],
    format: PixelFormat,
    stride: usize,
    padded_height: u32,
    offset: u64,
}

impl LayoutFields {
    fn of(options: &RawOptions) -> Option<Self> {
        Some(Self {
            sides: options.size.map(|size| [size.width(), size.height()])?,
            format: options.format?,
            stride: options.strides.first().copied().unwrap_or(0),
            padded_height: options.padded_height.unwrap_or(0),
            offset: options.offset.unwrap_or(0),
        })
    }

    fn apply_to(self, options: &RawOptions) -> Result<RawOptions> {
        Ok(RawOptions {
            size: Some(Size::new(self.sides[0], self.sides[1])?),
            format: Some(self.format),
            strides: Vec::from_iter((self.stride > 0).then_some(self.stride)),
            padded_height: (self.padded_height > 0).then_some(self.padded_height),
            offset: (self.offset > 0).then_some(self.offset),
            ..options.clone()
        })
    }

    fn edit(&mut self, ui: &mut Ui) {
        let or_none = |value: f64, _| if value == 0.0 { "none".to_owned() } else { value.to_string() };
        let [width, height] = &mut self.sides;
        let rows = [
            ("Width", DragValue::new(width).range(1..=Size::MAX_SIDE)),
            ("Height", DragValue::new(height).range(1..=Size::MAX_SIDE)),
            ("Stride in bytes", DragValue::new(&mut self.stride).custom_formatter(or_none)),
            ("Padded height", DragValue::new(&mut self.padded_height).custom_formatter(or_none)),
            ("Header bytes", DragValue::new(&mut self.offset).custom_formatter(or_none)),
        ];
        egui::Grid::new("raw").show(ui, |ui| {
            for (name, field) in rows {
                ui.weak(name);
                ui.add(field.speed(0.25).update_while_editing(false));
                ui.end_row();
            }
            ui.weak("Format");
            egui::ComboBox::from_id_salt("format").selected_text(self.format.name()).show_ui(ui, |ui| {
                let mut formats: Vec<_> = PixelFormat::all().collect();
                formats.sort_by_key(|format| (format.depth(), format.name().ends_with("be")));
                for format in formats {
                    ui.selectable_value(&mut self.format, format, format.name());
                }
            });
        });
    }
}

pub struct RawPanel {
    path: PathBuf,
    fields: LayoutFields,
    /// These are the layout that the file opened with and the next best guesses.
    readings: Vec<RawOptions>,
    /// This is the reason why the fields' values cannot be used.
    problem: Option<String>,
}

impl RawPanel {
    /// Returns `None` unless `source` is a raw file.
    pub fn of(source: &Source) -> Option<Self> {
        let raw = source.raw().filter(|raw| !raw.has_header && source.is_file())?;
        let readings = [&raw.options].into_iter().chain(&raw.runners_up).cloned().collect();
        Some(Self { path: source.path().into(), fields: LayoutFields::of(&raw.options)?, readings, problem: None })
    }

    /// Resets the panel if another file is playing. Returns false if that file is not raw.
    pub fn follow(&mut self, source: &Source) -> bool {
        source.path() == self.path || Self::of(source).map(|panel| *self = panel).is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) {
        let source = snapshot.engine.source();
        let Some(current) = source.raw().filter(|_| source.path() == self.path).map(|raw| raw.options.clone()) else {
            return;
        };
        let (before, mut picked) = (self.fields, None);
        self.fields.edit(ui);
        match &self.problem {
            Some(problem) => ui.label(RichText::new(problem).color(WARNING)),
            None => ui.add(egui::Label::new(RichText::new(current.to_string()).monospace()).selectable(true)),
        };
        for reading in self.readings.iter().filter(|&reading| *reading != current) {
            picked = picked.take().or(ui.button(format!("Try {reading}")).clicked().then(|| reading.clone()));
        }
        self.fields = picked.as_ref().and_then(LayoutFields::of).unwrap_or(self.fields);
        if picked.is_some() || self.fields != before {
            match picked.map_or_else(|| self.fields.apply_to(&current), Ok) {
                Ok(layout) => commands.push(UiCommand::TryRawLayout(layout)),
                Err(error) => self.set_problem(Some(error)),
            }
        }
    }

    pub fn set_problem(&mut self, problem: Option<Error>) {
        self.problem = problem.map(|error| error.to_string());
    }
}
