//! Coordinate mapping between a stored picture and its render target.

use std::ops::Range;

use crate::media::format::{Orientation, Size};
use crate::media::time::Ratio;

/// A rectangle in target pixels, measured from the target's top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub corner: [f64; 2],
    pub sides: [f64; 2],
}

impl Rect {
    pub fn of_size(width: u32, height: u32) -> Self {
        Self { corner: [0.0; 2], sides: [width.into(), height.into()] }
    }

    pub fn far_corner(self) -> [f64; 2] {
        [0, 1].map(|axis| self.corner[axis] + self.sides[axis])
    }

    pub fn centre(self) -> [f64; 2] {
        [0, 1].map(|axis| self.corner[axis] + self.sides[axis] / 2.0)
    }

    pub fn contains(self, point: [f64; 2]) -> bool {
        (0..2).all(|axis| (self.corner[axis]..self.far_corner()[axis]).contains(&point[axis]))
    }

    pub fn intersection(self, other: Self) -> Self {
        let corner = [0, 1].map(|axis| self.corner[axis].max(other.corner[axis]));
        let sides = [0, 1].map(|axis| (self.far_corner()[axis].min(other.far_corner()[axis]) - corner[axis]).max(0.0));
        Self { corner, sides }
    }
}

/// The properties that determine a picture's display geometry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub size: Size,
    /// The pixel aspect ratio: a stored pixel's width over its height.
    pub aspect: Ratio,
    pub orientation: Orientation,
}

impl Shape {
    /// Returns the display width and height. Non-square pixels are stretched along one axis, never shrunk.
    pub fn natural_sides(self) -> [f64; 2] {
        let Self { size, aspect, orientation } = self;
        let stretch = [aspect.value().max(1.0), aspect.inverse().value().max(1.0)];
        orientation.swap([f64::from(size.width()) * stretch[0], f64::from(size.height()) * stretch[1]])
    }

    /// Returns the largest scale at which the picture fits in `area`.
    pub fn fitting_scale(self, area: Rect) -> f64 {
        let natural = self.natural_sides();
        (area.sides[0] / natural[0]).min(area.sides[1] / natural[1])
    }
}

/// The placement of a picture of `size`, rotated by `orientation` and scaled to fill `rect`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    pub size: Size,
    pub orientation: Orientation,
    pub rect: Rect,
}

impl Framing {
    pub fn stored_sides(&self) -> [f64; 2] {
        [self.size.width().into(), self.size.height().into()]
    }

    /// Maps a point of the target to a position in the stored picture, in pixels.
    pub fn to_picture(self, point: [f64; 2]) -> [f64; 2] {
        let stored = self
            .orientation
            .to_stored([0, 1].map(|axis| (point[axis] - self.rect.corner[axis]) / self.rect.sides[axis]));
        [0, 1].map(|axis| stored[axis] * self.stored_sides()[axis])
    }

    /// The inverse of [`Self::to_picture`].
    pub fn to_target(self, position: [f64; 2]) -> [f64; 2] {
        let shown = self.orientation.to_shown([0, 1].map(|axis| position[axis] / self.stored_sides()[axis]));
        [0, 1].map(|axis| self.rect.corner[axis] + shown[axis] * self.rect.sides[axis])
    }

    /// The column and row of the stored pixel under a point of the target, if the picture is there.
    pub fn pixel_at(self, point: [f64; 2]) -> Option<[u32; 2]> {
        let position = self.to_picture(point);
        Rect { corner: [0.0; 2], sides: self.stored_sides() }.contains(position).then(|| position.map(|at| at as u32))
    }

    /// Returns the rectangle that a stored pixel covers on the target.
    pub fn cell(self, pixel: [u32; 2]) -> Rect {
        let [one, other] = [0, 1].map(|step| self.to_target(pixel.map(|at| f64::from(at + step))));
        Rect {
            corner: [0, 1].map(|axis| one[axis].min(other[axis])),
            sides: [0, 1].map(|axis| (one[axis] - other[axis]).abs()),
        }
    }

    /// Returns the stored columns and rows that are at least partly inside `clip`.
    pub fn pixels_within(self, clip: Rect) -> [Range<u32>; 2] {
        let visible = self.rect.intersection(clip);
        if visible.sides.contains(&0.0) {
            return [0..0, 0..0];
        }
        let [one, other] = [visible.corner, visible.far_corner()].map(|corner| self.to_picture(corner));
        [0, 1].map(|axis| {
            one[axis].min(other[axis]) as u32..one[axis].max(other[axis]).ceil().min(self.stored_sides()[axis]) as u32
        })
    }

    /// Places a second picture for comparison. It covers this picture, or is fitted inside it if the sizes differ.
    pub fn for_companion(self, shape: Shape) -> Self {
        let Shape { size, orientation, .. } = shape;
        if orientation.shown_size(size) == self.orientation.shown_size(self.size) {
            return Self { size, orientation, ..self };
        }
        let sides = shape.natural_sides().map(|side| (side * shape.fitting_scale(self.rect)).round().max(1.0));
        let corner = [0, 1].map(|axis| (self.rect.centre()[axis] - sides[axis] / 2.0).floor());
        Self { size, orientation, rect: Rect { corner, sides } }
    }

    /// Returns the number of target pixels per picture pixel, along the picture's stored axes.
    pub fn scale(&self) -> [f64; 2] {
        let sides = self.orientation.swap(self.rect.sides);
        [0, 1].map(|axis| sides[axis] / self.stored_sides()[axis])
    }
}
