//! The rows of the colour panel for the black level, the white level, the white balance and the gamma.

use egui::{DragValue, Ui};

use crate::media::color::{Levels, Range};
use crate::media::format::PixelFormat;

/// These are the starting points when a setting is switched on. They suit most sensors in daylight.
const USUAL_BALANCE: [f32; 3] = [2.0, 1.0, 1.6];
const USUAL_GAMMA: f32 = 2.2;
const USUAL_BLACK_SHARE: f32 = 1.0 / 16.0;

/// Returns the levels if they were changed.
pub fn edit(ui: &mut Ui, before: Levels, format: PixelFormat, range: Range) -> Option<Levels> {
    let (mut levels, neutral) = (before, Levels::default());
    let [black, white] = range.black_and_white(format).map(|level| level as f32);
    let usual_black = if format.is_float() || black > 0.0 { black } else { (white * USUAL_BLACK_SHARE).round() };
    egui::Grid::new("levels").spacing([8.0, 3.0]).show(ui, |ui| {
        for (name, level, usual) in
            [("Black level", &mut levels.black, usual_black), ("White level", &mut levels.white, white)]
        {
            switch(ui, name, level, None, Some(usual));
            if let Some(level) = level {
                ui.add(DragValue::new(level).speed(white / 1000.0).max_decimals(if format.is_float() { 4 } else { 0 }));
            }
            ui.end_row();
        }
        if switch(ui, "White balance", &mut levels.balance, neutral.balance, USUAL_BALANCE) {
            ui.horizontal(|ui| {
                for (gain, name) in levels.balance.iter_mut().zip(["R ", "G ", "B "]) {
                    ui.add(factor(gain).prefix(name));
                }
            });
        }
        ui.end_row();
        if switch(ui, "Gamma", &mut levels.gamma, neutral.gamma, USUAL_GAMMA) {
            ui.add(factor(&mut levels.gamma));
        }
        ui.end_row();
    });
    (levels != before).then_some(levels)
}

/// Returns whether the setting is on.
fn switch<T: PartialEq>(ui: &mut Ui, name: &str, value: &mut T, off: T, on: T) -> bool {
    let mut is_on = *value != off;
    if ui.checkbox(&mut is_on, name).changed() {
        *value = if is_on { on } else { off };
    }
    is_on
}

fn factor(value: &mut f32) -> DragValue<'_> {
    DragValue::new(value).speed(0.01).range(Levels::MAX_FACTOR.recip()..=Levels::MAX_FACTOR).update_while_editing(false)
}
