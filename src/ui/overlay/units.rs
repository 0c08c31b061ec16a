//! Converts between the overlay's points and the window's pixels, in which pictures are placed. They differ on HiDPI.

use egui::{Pos2, pos2};

use crate::player::Pane;
use crate::player::render::Rect;

#[derive(Clone, Copy)]
pub struct Units {
    pixels_per_point: f64,
}

impl Units {
    pub fn of(context: &egui::Context) -> Self {
        Self { pixels_per_point: context.pixels_per_point().into() }
    }

    pub fn to_pixels(self, point: Pos2) -> [f64; 2] {
        [point.x, point.y].map(|points| f64::from(points) * self.pixels_per_point)
    }

    pub fn to_points(self, pixel: [f64; 2]) -> Pos2 {
        let [x, y] = pixel.map(|pixels| (pixels / self.pixels_per_point) as f32);
        pos2(x, y)
    }

    /// The middle of the window's pixel that the pointer is on.
    pub fn pixel_centre(self, pointer: Pos2) -> [f64; 2] {
        // A round trip through points can leave a value just below a whole number.
        self.to_pixels(pointer).map(|pixels| (pixels + 0.01).floor() + 0.5)
    }

    pub fn rect_in_pixels(self, rect: egui::Rect) -> Rect {
        let [corner, far] = [rect.min, rect.max].map(|point| self.to_pixels(point).map(f64::round));
        Rect { corner, sides: [0, 1].map(|axis| (far[axis] - corner[axis]).max(1.0)) }
    }

    /// Paints on the pane's picture, under all panels.
    pub fn painter(self, context: &egui::Context, pane: &Pane<'_>) -> egui::Painter {
        let clip = self.rect_in_points(pane.clip).intersect(context.available_rect());
        context.layer_painter(egui::LayerId::background()).with_clip_rect(clip)
    }

    pub fn rect_in_points(self, rect: Rect) -> egui::Rect {
        egui::Rect::from_min_max(self.to_points(rect.corner), self.to_points(rect.far_corner()))
    }
}
