//! Where a picture lands on its target.

use crate::format::{Orientation, Size};
use crate::time::Ratio;

/// In pixels of the target, from its top left corner.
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

    pub fn intersection(self, other: Self) -> Self {
        let corner = [0, 1].map(|axis| self.corner[axis].max(other.corner[axis]));
        let sides = [0, 1].map(|axis| (self.far_corner()[axis].min(other.far_corner()[axis]) - corner[axis]).max(0.0));
        Self { corner, sides }
    }
}

/// A picture of `size`, turned by `orientation` and stretched over `rect`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    pub size: Size,
    pub orientation: Orientation,
    pub rect: Rect,
}

impl Framing {
    /// The width and height at which a picture looks right. Pixels that are not square are stretched, never squeezed.
    pub fn natural_sides(size: Size, aspect: Ratio, orientation: Orientation) -> [f64; 2] {
        let stretch = [aspect.value().max(1.0), aspect.inverse().value().max(1.0)];
        orientation.swap([f64::from(size.width()) * stretch[0], f64::from(size.height()) * stretch[1]])
    }

    /// As large as fits in `area`, centred, on whole pixels.
    pub fn fitted(size: Size, aspect: Ratio, orientation: Orientation, area: Rect) -> Self {
        let natural = Self::natural_sides(size, aspect, orientation);
        let scale = (area.sides[0] / natural[0]).min(area.sides[1] / natural[1]);
        let sides = natural.map(|side| (side * scale).round().max(1.0));
        let corner = [0, 1].map(|axis| (area.corner[axis] + (area.sides[axis] - sides[axis]) / 2.0).floor());
        Self { size, orientation, rect: Rect { corner, sides } }
    }

    fn stored_sides(&self) -> [f64; 2] {
        [self.size.width().into(), self.size.height().into()]
    }

    /// The position in the stored picture, in its pixels, that is under a point of the target.
    pub fn to_picture(self, point: [f64; 2]) -> [f64; 2] {
        let stored = self
            .orientation
            .to_stored([0, 1].map(|axis| (point[axis] - self.rect.corner[axis]) / self.rect.sides[axis]));
        [0, 1].map(|axis| stored[axis] * self.stored_sides()[axis])
    }

    /// Pixels of the target for each of the picture, along the picture's stored axes.
    pub fn scale(&self) -> [f64; 2] {
        let sides = self.orientation.swap(self.rect.sides);
        [0, 1].map(|axis| sides[axis] / self.stored_sides()[axis])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_widescreen_dvd_is_letterboxed() {
        let (size, aspect) = (Size::new(720, 576).unwrap(), Ratio::new(64, 45).unwrap());
        let framing = Framing::fitted(size, aspect, Orientation::default(), Rect::of_size(1024, 768));
        assert_eq!(framing.rect, Rect { corner: [0.0, 96.0], sides: [1024.0, 576.0] });
        assert_eq!(framing.to_picture([512.0, 96.0]), [360.0, 0.0]);
    }
}
