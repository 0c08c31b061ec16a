//! The wheel, dragging and the keys that zoom and pan.

use egui::{CursorIcon, Event, MouseWheelUnit, Response};

use super::units::Units;
use crate::player::render::Viewport;
use crate::ui::actions::Action;
use crate::ui::pane::Pane;
use crate::ui::session::Session;

/// How far two fingers move on a touchpad for one notch of a wheel, in points.
const NOTCH: f32 = 40.0;
/// Of the area, for each press of a key.
const PAN_STEP: f64 = 0.125;

#[derive(Default)]
pub struct Zoom {
    /// Notches that do not yet add up to a step.
    turned: f32,
    /// Where the pointer was when the picture last followed it.
    grabbed: Option<egui::Pos2>,
}

impl Zoom {
    /// `picture` is the response of the whole area that the panes share. `actions` came since the last call.
    pub fn answer(&mut self, picture: &Response, panes: &[Pane<'_>], actions: &[Action], session: &mut Session) {
        let units = Units::of(&picture.ctx);
        let pointer = picture.hover_pos().map(|pointer| units.pixel_centre(pointer));
        let pane = panes.iter().find(|pane| pointer.is_some_and(|point| pane.clip.contains(point)));
        let Some((pane, shape)) = pane.or(panes.first()).and_then(|pane| Some((pane, pane.guide.shape()?))) else {
            return;
        };
        let (area, viewport) = (pane.area, &mut session.viewport);
        let (point, mut was_asked) = (pointer.unwrap_or(area.centre()), false);
        // Measured from the press, so that the picture catches up with the way that it took to count as a drag.
        let origin = picture.ctx.input(|input| input.pointer.press_origin());
        let from = self.grabbed.take().or(origin).filter(|_| picture.dragged() && !viewport.is_fitted());
        if let Some((from, to)) = from.zip(picture.interact_pointer_pos()) {
            viewport.pan(units.to_pixels((to - from).to_pos2()), shape, area);
            self.grabbed = Some(to);
            picture.ctx.set_cursor_icon(CursorIcon::Grabbing);
        }
        let step = area.sides.map(|side| (side * PAN_STEP).round());
        for action in self.wheel(picture).chain(actions.iter().copied()) {
            match action {
                Action::ZoomIn | Action::ZoomOut => viewport.step(action == Action::ZoomIn, point, shape, area),
                Action::ActualSize if shape.fitting_scale(area) >= 1.0 => {
                    *viewport = Viewport::default();
                    viewport.zoom_to(1.0, area.centre(), shape, area);
                }
                Action::ActualSize => viewport.zoom_to(1.0, point, shape, area),
                Action::Fit => *viewport = Viewport::default(),
                Action::PanLeft => viewport.pan([step[0], 0.0], shape, area),
                Action::PanRight => viewport.pan([-step[0], 0.0], shape, area),
                Action::PanUp => viewport.pan([0.0, step[1]], shape, area),
                Action::PanDown => viewport.pan([0.0, -step[1]], shape, area),
                _ => continue,
            }
            was_asked = true;
        }
        if was_asked {
            let answer = format!("Zoom {}", describe(*viewport, pane));
            session.say(answer);
        }
    }

    fn wheel(&mut self, picture: &Response) -> impl Iterator<Item = Action> + use<> {
        let notches = |event: &Event| match event {
            Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => delta.y / NOTCH,
            Event::MouseWheel { delta, .. } => delta.y,
            _ => 0.0,
        };
        if picture.hovered() {
            self.turned += picture.ctx.input(|input| input.events.iter().map(notches).sum::<f32>());
        }
        let steps = self.turned.trunc();
        self.turned -= steps;
        std::iter::repeat_n(if steps > 0.0 { Action::ZoomIn } else { Action::ZoomOut }, steps.abs() as usize)
    }
}

/// Such as `67% (fit)`, `1:1` or `16×`.
pub fn describe(viewport: Viewport, pane: &Pane<'_>) -> String {
    match pane.guide.shape().map_or(1.0, |shape| viewport.scale(shape, pane.area)) {
        scale if viewport.is_fitted() => format!("{:.0}% (fit)", scale * 100.0),
        1.0 => "1:1".into(),
        scale @ ..1.0 => format!("{:.0}%", scale * 100.0),
        scale => format!("{scale}×"),
    }
}
