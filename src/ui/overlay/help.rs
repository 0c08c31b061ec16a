//! The help panel, made from the table of actions.

use egui::{Align2, RichText};
use strum::VariantArray;

use super::style::{self, ACCENT};
use crate::ui::actions::Group;
use crate::ui::bindings::Bindings;

const MOUSE: [(&str, &str); 7] = [
    ("Wheel", "Zoom at the pointer"),
    ("Drag", "Pan"),
    ("Drag the line", "Move the wipe"),
    ("Click", "Pin or free the probe"),
    ("Double click", "Full screen"),
    ("Right click", "Menu"),
    ("Drop files", "Play them"),
];
const COLUMN_WIDTH: f32 = 300.0;

pub fn show(context: &egui::Context, bindings: &Bindings) -> bool {
    let keys = |group: &Group| {
        (group.to_string(), group.actions().map(|action| (bindings.keys(action), action.help())).collect())
    };
    let mouse = ("Mouse".to_owned(), MOUSE.map(|(input, effect)| (input.to_owned(), effect)).to_vec());
    let sections: Vec<(String, Vec<(String, &str)>)> = Group::VARIANTS.iter().map(keys).chain([mouse]).collect();

    // Each section goes to the column that is shortest so far.
    let mut columns = vec![(0, Vec::new()); ((context.content_rect().width() / COLUMN_WIDTH) as usize).clamp(1, 4)];
    for section in &sections {
        let (rows, column) = columns.iter_mut().min_by_key(|(rows, _)| *rows).expect("there is a column");
        *rows += section.1.len() + 2;
        column.push(section);
    }
    style::panel(context, "Keys", Align2::CENTER_CENTER, |ui| {
        ui.horizontal_top(|ui| {
            for (index, (_, column)) in columns.iter().enumerate() {
                egui::Grid::new(("help", index)).min_row_height(16.0).spacing([10.0, 1.0]).show(ui, |ui| {
                    for (heading, rows) in column {
                        if *heading != column[0].0 {
                            ui.end_row();
                        }
                        ui.label(RichText::new(heading).color(ACCENT));
                        ui.end_row();
                        for (keys, effect) in rows {
                            ui.label(match keys.is_empty() {
                                true => RichText::new("menu").weak(),
                                false => RichText::new(keys).monospace().strong(),
                            });
                            ui.label(*effect);
                            ui.end_row();
                        }
                    }
                });
                ui.add_space(8.0);
            }
        });
    })
}
