//! The panel that changes how a raw file is read while it is on screen.

use std::path::PathBuf;

use egui::emath::Numeric;
use egui::{DragValue, RichText, Ui};

use super::style::WARNING;
use crate::base::{Error, Result};
use crate::media::format::{MAX_PLANES, PixelFormat, Size};
use crate::player::Snapshot;
use crate::source::Source;
use crate::source::raw::RawOptions;
use crate::ui::command::UiCommand;

/// The values in the fields. Zero means no padding.
#[derive(Clone, Copy, PartialEq)]
struct LayoutFields {
    sides: [u32; 2],
    format: PixelFormat,
    strides: [usize; MAX_PLANES],
    padded_height: u32,
    plane_offsets: [usize; MAX_PLANES],
    frame_stride: u64,
    offset: u64,
}

impl LayoutFields {
    fn of(options: &RawOptions) -> Option<Self> {
        Some(Self {
            sides: options.size.map(|size| [size.width(), size.height()])?,
            format: options.format?,
            strides: std::array::from_fn(|plane| options.strides.get(plane).copied().unwrap_or(0)),
            plane_offsets: std::array::from_fn(|plane| options.plane_offsets.get(plane).copied().unwrap_or(0)),
            frame_stride: options.frame_stride.unwrap_or(0),
            padded_height: options.padded_height.unwrap_or(0),
            offset: options.offset.unwrap_or(0),
        })
    }

    fn apply_to(self, options: &RawOptions) -> Result<RawOptions> {
        let (size, planes) = (Size::new(self.sides[0], self.sides[1])?, self.format.plane_count());
        let up_to_last_set = |values: &[usize]| {
            values[..values.iter().rposition(|&value| value > 0).map_or(0, |last| last + 1)].to_vec()
        };
        Ok(RawOptions {
            size: Some(size),
            format: Some(self.format),
            strides: self.strides.into_iter().take(planes).take_while(|&stride| stride > 0).collect(),
            plane_offsets: up_to_last_set(&self.plane_offsets[..planes]),
            frame_stride: (self.frame_stride > 0).then_some(self.frame_stride),
            padded_height: (self.padded_height > 0).then_some(self.padded_height),
            offset: (self.offset > 0).then_some(self.offset),
            ..options.clone()
        })
    }

    fn edit(&mut self, ui: &mut Ui) {
        fn side(value: &mut u32) -> DragValue<'_> {
            DragValue::new(value).range(1..=Size::MAX_SIDE)
        }
        fn optional<T: Numeric>(value: &mut T) -> DragValue<'_> {
            DragValue::new(value)
                .custom_formatter(|value, _| if value == 0.0 { "none".into() } else { value.to_string() })
        }
        let planes = self.format.plane_count();
        let [width, height] = &mut self.sides;
        let rows = [
            ("Width", vec![side(width)]),
            ("Height", vec![side(height)]),
            ("Strides in bytes", self.strides.iter_mut().take(planes).map(optional).collect()),
            ("Padded height", vec![optional(&mut self.padded_height)]),
            ("Plane offsets", self.plane_offsets.iter_mut().take(planes).map(optional).collect()),
            ("Frame stride", vec![optional(&mut self.frame_stride)]),
            ("Header bytes", vec![optional(&mut self.offset)]),
        ];
        egui::Grid::new("raw").show(ui, |ui| {
            for (name, fields) in rows {
                ui.weak(name);
                ui.horizontal(|ui| {
                    for field in fields {
                        ui.add(field.speed(0.25).update_while_editing(false));
                    }
                });
                ui.end_row();
            }
            ui.weak("Format");
            egui::ComboBox::from_id_salt("format").selected_text(self.format.name()).show_ui(ui, |ui| {
                let mut formats: Vec<_> = PixelFormat::all().collect();
                formats.sort_by_key(|format| (!format.is_plain(), format.depth(), format.name().ends_with("be")));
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
        let raw = source.raw().filter(|raw| !raw.is_y4m() && source.is_file())?;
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
