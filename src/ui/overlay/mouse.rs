//! Turns clicks and the wheel on the picture into the actions that they are bound to.

use std::iter;

use egui::{Event, MouseWheelUnit, PointerButton, Response, Vec2};
use winit::keyboard::ModifiersState;

use crate::ui::actions::Action;
use crate::ui::bindings::{Bindings, Gesture};

/// How far two fingers move on a touchpad for one notch of a wheel, in points.
const NOTCH: f32 = 40.0;
const BUTTONS: [(PointerButton, Gesture); 5] = [
    (PointerButton::Primary, Gesture::MouseLeft),
    (PointerButton::Middle, Gesture::MouseMiddle),
    (PointerButton::Secondary, Gesture::MouseRight),
    (PointerButton::Extra1, Gesture::MouseBack),
    (PointerButton::Extra2, Gesture::MouseForward),
];

#[derive(Default)]
pub struct Mouse {
    /// egui does not report the Super key.
    pub modifiers: ModifiersState,
    /// These notches do not yet add up to a step.
    turned: Vec2,
}

impl Mouse {
    pub fn actions(&mut self, picture: &Response, bindings: &Bindings, is_probing: bool) -> Vec<Action> {
        let clicks = BUTTONS.into_iter().filter(|&(button, _)| picture.clicked_by(button)).map(|(_, gesture)| gesture);
        let clicks = clicks.chain(picture.double_clicked().then_some(Gesture::DoubleClick));
        // The left button belongs to the probe while that is open.
        let clicks = clicks.filter(|click| !(is_probing && matches!(click, Gesture::MouseLeft | Gesture::DoubleClick)));

        let modifiers = self.modifiers;
        clicks.chain(self.wheel(picture)).filter_map(|gesture| bindings.action_of_gesture(gesture, modifiers)).collect()
    }

    fn wheel(&mut self, picture: &Response) -> impl Iterator<Item = Gesture> + use<> {
        let notches = |event: &Event| match event {
            Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => *delta / NOTCH,
            Event::MouseWheel { delta, .. } => *delta,
            _ => Vec2::ZERO,
        };
        if picture.hovered() {
            self.turned =
                picture.ctx.input(|input| input.events.iter().map(notches).fold(self.turned, |sum, more| sum + more));
        }
        let steps = Vec2::new(self.turned.x.trunc(), self.turned.y.trunc());
        self.turned -= steps;
        let along = |steps: f32, positive, negative| {
            iter::repeat_n(if steps > 0.0 { positive } else { negative }, steps.abs() as usize)
        };
        along(steps.y, Gesture::WheelUp, Gesture::WheelDown).chain(along(
            steps.x,
            Gesture::WheelLeft,
            Gesture::WheelRight,
        ))
    }
}
