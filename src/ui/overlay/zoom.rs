//! Dragging the picture, and the steps that zoom and pan.

use egui::{CursorIcon, Response};

use super::units::Units;
use crate::player::render::Viewport;
use crate::player::{Pane, Reply};
use crate::ui::command::{UiCommand, ZoomStep};

/// Each press of a key pans by this share of the area.
const PAN_STEP: f64 = 0.125;

#[derive(Default)]
pub struct ZoomGestures {
    /// Where the pointer was when the picture last followed it.
    grabbed: Option<egui::Pos2>,
    /// The pixel under the pointer, while that is over the picture.
    pointer: Option<[f64; 2]>,
}

impl ZoomGestures {
    /// `picture` is the response of the whole area that the panes share.
    pub fn answer(&mut self, picture: &Response, viewport: Viewport, commands: &mut Vec<UiCommand>) {
        let units = Units::of(&picture.ctx);
        self.pointer = picture.hover_pos().map(|pointer| units.pixel_centre(pointer));
        // A drag is measured from the press, so that the movement within the drag threshold is not lost.
        let origin = picture.ctx.input(|input| input.pointer.press_origin());
        let from = self.grabbed.take().or(origin).filter(|_| picture.dragged() && !viewport.is_fitted());
        if let Some((from, to)) = from.zip(picture.interact_pointer_pos()) {
            if from != to {
                commands.push(UiCommand::Zoom(ZoomStep::Drag(units.to_pixels((to - from).to_pos2()))));
            }
            self.grabbed = Some(to);
            picture.ctx.set_cursor_icon(CursorIcon::Grabbing);
        }
    }

    /// The viewport after `step`, in the pane that the pointer is in.
    pub fn apply(&self, step: ZoomStep, mut viewport: Viewport, panes: &[Pane<'_>]) -> Option<(Viewport, Reply)> {
        let pointed = panes.iter().find(|pane| self.pointer.is_some_and(|point| pane.clip.contains(point)));
        let pane = pointed.or(panes.first())?;
        let (shape, area) = (pane.guide.shape()?, pane.area);
        let point = self.pointer.unwrap_or(area.centre());
        match step {
            ZoomStep::In | ZoomStep::Out => viewport.step(step == ZoomStep::In, point, shape, area),
            ZoomStep::ActualSize if shape.fitting_scale(area) >= 1.0 => {
                viewport = Viewport::default();
                viewport.zoom_to(1.0, area.centre(), shape, area);
            }
            ZoomStep::ActualSize => viewport.zoom_to(1.0, point, shape, area),
            ZoomStep::Fit => viewport = Viewport::default(),
            ZoomStep::Pan(steps) => {
                viewport.pan([0, 1].map(|axis| steps[axis] * (area.sides[axis] * PAN_STEP).round()), shape, area);
            }
            ZoomStep::Drag(pixels) => {
                viewport.pan(pixels, shape, area);
                return Some((viewport, None));
            }
        }
        Some((viewport, Some(format!("Zoom {}", describe(viewport, pane)))))
    }
}

/// Formats the zoom, such as `67% (fit)`, `1:1` or `16×`.
pub fn describe(viewport: Viewport, pane: &Pane<'_>) -> String {
    match pane.guide.shape().map_or(1.0, |shape| viewport.scale(shape, pane.area)) {
        scale if viewport.is_fitted() => format!("{:.0}% (fit)", scale * 100.0),
        1.0 => "1:1".into(),
        scale @ ..1.0 => format!("{:.0}%", scale * 100.0),
        scale => format!("{scale}×"),
    }
}
