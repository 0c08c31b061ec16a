//! Above the seek bar: the comparison's buttons, and under them its plot.

use egui::{Align, Color32, CursorIcon, Layout, Rangef, Rect, Sense, Ui, vec2};
use strum::VariantArray;

use super::bar;
use super::menu::Menu;
use super::plot::{self, Plotted, encode_button};
use crate::player::compare::{Comparison, Mode};
use crate::player::{Change, Command, CompareCommand, Snapshot};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

const LEAST_PLOT_HEIGHT: f32 = 44.0;
const BUTTONS_HEIGHT: f32 = 30.0;
pub const HEIGHT: f32 = LEAST_PLOT_HEIGHT + BUTTONS_HEIGHT;
/// The key makes the plot these shares of the window's height in turn. It can be dragged up to the last.
const TALLER: [f32; 2] = [0.25, 0.5];
/// The upper edge can be dragged from this near.
const GRIP: f32 = 4.0;

pub struct CompareBar {
    plotted: Plotted,
    plot_height: f32,
}

impl Default for CompareBar {
    fn default() -> Self {
        Self { plotted: Plotted::default(), plot_height: LEAST_PLOT_HEIGHT }
    }
}

impl CompareBar {
    pub fn next_height(&mut self, context: &egui::Context) {
        let heights = TALLER.map(|share| (share * context.content_rect().height()).floor());
        self.plot_height = heights.into_iter().find(|&height| height > self.plot_height).unwrap_or(LEAST_PLOT_HEIGHT);
    }

    /// Says whether the plot is held, as the seek bar's knob can be.
    pub fn show(
        &mut self,
        context: &egui::Context,
        snapshot: &Snapshot<'_>,
        menu: &Menu<'_>,
        commands: &mut Vec<UiCommand>,
    ) -> bool {
        let Some(comparison) = snapshot.comparison else { return false };
        self.plot_height = self.plot_height.min(TALLER[1] * context.content_rect().height()).max(LEAST_PLOT_HEIGHT);
        let panel = egui::TopBottomPanel::bottom("plot").frame(bar::frame()).show_separator_line(false);
        let (height, frame) = (self.plot_height.floor(), snapshot.engine.showing().map_or(0, |showing| showing.number));
        let contents = |ui: &mut Ui| {
            let edge = Rect::from_x_y_ranges(ui.max_rect().x_range(), Rangef::point(ui.max_rect().top()).expand(GRIP));
            let edge = ui.interact(edge, ui.id().with("edge"), Sense::DRAG).on_hover_cursor(CursorIcon::ResizeVertical);
            self.plot_height -= edge.drag_delta().y;
            ui.spacing_mut().item_spacing = vec2(4.0, 3.0);
            ui.add_space(2.0);
            ui.horizontal(|ui| Buttons { comparison, menu, commands }.show(ui, &mut self.plotted, frame));
            plot::show(ui, snapshot, comparison, self.plotted, height, commands)
        };
        panel.exact_height(height + BUTTONS_HEIGHT).show(context, contents).inner
    }
}

struct Buttons<'a> {
    comparison: &'a Comparison,
    menu: &'a Menu<'a>,
    commands: &'a mut Vec<UiCommand>,
}

impl Buttons<'_> {
    fn button(&mut self, ui: &mut Ui, text: &str, action: Action) {
        if ui
            .add(egui::Button::new(text).selected(self.menu.is_on(action)))
            .on_hover_text(self.menu.hint(action))
            .clicked()
        {
            self.commands.push(action.command());
        }
    }

    /// Those that do not fit are left to the keys and the menu.
    fn show(&mut self, ui: &mut Ui, plotted: &mut Plotted, frame: usize) {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::from_gray(44);
        let layout = self.comparison.layout;
        for &mode in Mode::VARIANTS {
            let choice = ui.selectable_label(layout.mode == mode, mode.title());
            if choice.on_hover_text(self.menu.hint(Action::CompareMode)).clicked() {
                self.commands.push(Command::Compare(CompareCommand::Mode(Change::To(mode))).into());
            }
        }
        match layout.mode {
            Mode::Flip => self.button(ui, if layout.is_flipped_to_b { "Show A" } else { "Show B" }, Action::Flip),
            Mode::Difference => self.button(ui, &format!("×{}", layout.gain), Action::DifferenceGain),
            Mode::Wipe | Mode::SideBySide => {}
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let has_room = |ui: &mut Ui, width: f32| {
                ui.add_space(6.0);
                ui.available_width() >= width
            };
            if has_room(ui, 165.0) {
                self.button(ui, "Details", Action::ComparePanel);
                self.button(ui, "Heat", Action::HeatMap);
                self.button(ui, "Worst", Action::WorstFrame);
            }
            let count = self.comparison.inputs().len();
            if count > 1 && has_room(ui, 34.0 * count as f32) {
                (0..count).rev().for_each(|at| self.encode(ui, at));
            }
            if has_room(ui, 150.0) {
                for &choice in Plotted::VARIANTS.iter().rev() {
                    ui.selectable_value(plotted, choice, choice.to_string()).on_hover_text("What is plotted");
                }
            }
            if has_room(ui, 130.0) {
                self.button(ui, "⏵", Action::NextDifference);
                self.button(ui, "⏴", Action::PreviousDifference);
                ui.weak("Differences");
            }
            if has_room(ui, 120.0) {
                self.button(ui, "+", Action::OffsetUp);
                self.button(ui, "−", Action::OffsetDown);
                ui.weak(format!("Offset {}", self.comparison.b().pairing.offset_at(frame)));
            }
        });
    }

    fn encode(&mut self, ui: &mut Ui, at: usize) {
        let choice = ui.add(encode_button(at, format!("B{}", at + 1), at == self.comparison.current()));
        if choice.on_hover_text(self.comparison.inputs()[at].source.name()).clicked() {
            self.commands.push(Command::Compare(CompareCommand::Choose(Change::To(at))).into());
        }
    }
}
