//! Zoom and pan. Several pictures can be seen through one viewport, each in its own area.

use std::ops::Range;

use super::{Framing, Rect, Shape};

/// The zoom steps, to which the fit-to-window scale is added. Integer scales keep all pixels equally wide.
#[rustfmt::skip]
const SCALES: [f64; 24] = [
    0.0625, 0.125, 0.1875, 0.25, 0.375, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0,
    6.0, 8.0, 12.0, 16.0, 24.0, 32.0, 48.0, 64.0, 96.0, 128.0, 192.0, 256.0,
];

/// The zoom and pan state. By default the picture is scaled to fit its area.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport(Option<ZoomState>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct ZoomState {
    scale: f64,
    /// The point of the displayed picture at the centre of the area, normalised to the range 0 to 1.
    centre: [f64; 2],
}

impl Viewport {
    pub fn is_fitted(self) -> bool {
        self.0.is_none()
    }

    /// Whether the user has made a picture pixel larger than one of the target.
    pub fn is_zoomed_in(self) -> bool {
        self.0.is_some_and(|zoom| zoom.scale > 1.0)
    }

    /// Returns the number of target pixels along the shorter side of a picture pixel.
    pub fn scale(self, shape: Shape, area: Rect) -> f64 {
        self.0.map_or_else(|| shape.fitting_scale(area), |zoom| zoom.scale)
    }

    /// Places the picture on whole target pixels. When zoomed in, the picture extends far beyond `area`.
    pub fn framing(self, shape: Shape, area: Rect) -> Framing {
        let (scale, centre) = (self.scale(shape, area), self.0.map_or([0.5; 2], |zoom| zoom.centre));
        let sides = shape.natural_sides().map(|side| (side * scale).round().max(1.0));
        // The bias makes an exact half pixel round up and to the left despite floating-point error.
        let corner = [0, 1].map(|axis| (area.centre()[axis] - centre[axis] * sides[axis] - 1e-3).round());
        Framing { size: shape.size, orientation: shape.orientation, rect: Rect { corner, sides } }
    }

    /// Zooms so that the part of the picture under `point` stays there.
    pub fn zoom_to(&mut self, scale: f64, point: [f64; 2], shape: Shape, area: Rect) {
        let (old, natural) = (self.framing(shape, area).rect, shape.natural_sides());
        self.look_at(scale, |axis| {
            let anchor = (point[axis] - old.corner[axis]) / old.sides[axis];
            anchor + (area.centre()[axis] - point[axis]) / (natural[axis] * scale).round()
        });
    }

    /// Zooms by one step. Zooming out stops once the picture fits the area and its scale is at most 1:1.
    pub fn step(&mut self, is_inward: bool, point: [f64; 2], shape: Shape, area: Rect) {
        let (now, fit) = (self.scale(shape, area), shape.fitting_scale(area));
        let stops = SCALES.into_iter().filter(|&scale| scale >= fit.min(1.0)).chain([fit]);
        let next = match is_inward {
            true => stops.filter(|&scale| scale > now).reduce(f64::min),
            false => stops.filter(|&scale| scale < now).reduce(f64::max),
        };
        match next {
            Some(scale) if scale > fit => self.zoom_to(scale, point, shape, area),
            Some(scale) if scale < fit => self.look_at(scale, |_| 0.5),
            Some(_) => self.0 = None,
            None => {}
        }
    }

    /// Zooms to these shares of the displayed picture's width and height, with as much again round them.
    pub fn show_region(&mut self, region: [Range<f64>; 2], shape: Shape, area: Rect) {
        let natural = shape.natural_sides();
        let fits = |scale: &f64| {
            (0..2).all(|axis| 2.0 * (region[axis].end - region[axis].start) * natural[axis] * scale <= area.sides[axis])
        };
        match SCALES.into_iter().rfind(fits).filter(|&scale| scale > shape.fitting_scale(area)) {
            Some(scale) => self.look_at(scale, |axis| {
                // Where it can, the picture still fills the area.
                let half = (area.sides[axis] / (2.0 * natural[axis] * scale)).min(0.5);
                region[axis].start.midpoint(region[axis].end).clamp(half, 1.0 - half)
            }),
            None => self.0 = None,
        }
    }

    /// Pans by `by` target pixels. A picture that is scaled to fit does not pan.
    pub fn pan(&mut self, by: [f64; 2], shape: Shape, area: Rect) {
        let sides = self.framing(shape, area).rect.sides;
        if let Some(ZoomState { scale, centre }) = self.0 {
            self.look_at(scale, |axis| centre[axis] - by[axis] / sides[axis]);
        }
    }

    /// Clamps the centre, so that the picture always covers the middle of the area and cannot be panned out of view.
    fn look_at(&mut self, scale: f64, centre: impl Fn(usize) -> f64) {
        self.0 = Some(ZoomState { scale, centre: [0, 1].map(|axis| centre(axis).clamp(0.0, 1.0)) });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::media::format::{Orientation, Size};
    use crate::media::time::Ratio;

    fn shape(size: &str) -> Shape {
        Shape { size: size.parse().unwrap(), aspect: Ratio::ONE, orientation: Orientation::default() }
    }

    #[test]
    fn a_widescreen_dvd_is_letterboxed() {
        let dvd = Shape { aspect: Ratio::new(64, 45).unwrap(), ..shape("720x576") };
        let framing = Viewport::default().framing(dvd, Rect::of_size(1024, 768));
        assert_eq!(framing.rect, Rect { corner: [0.0, 96.0], sides: [1024.0, 576.0] });
        assert_eq!(framing.to_picture([512.0, 96.0]), [360.0, 0.0]);
    }

    #[test]
    fn zooming_out_stops_at_the_fit_or_at_one_to_one() {
        let area = Rect::of_size(640, 360);
        for (size, smallest) in [("1920x1080", 1.0 / 3.0), ("64x36", 1.0)] {
            let mut viewport = Viewport::default();
            viewport.zoom_to(256.0, [5.0; 2], shape(size), area);
            for _ in 0..30 {
                viewport.step(false, [600.0, 20.0], shape(size), area);
            }
            assert_eq!(viewport.scale(shape(size), area), smallest);
            assert_eq!(viewport.framing(shape(size), area).rect.centre(), area.centre());
        }
    }

    proptest! {
        #[test]
        fn the_pixel_under_the_pointer_stays_there(
            (width, height) in (8..300u32, 8..300u32),
            (swaps_axes, flips) in any::<(bool, [bool; 2])>(),
            aspect in prop::sample::select(vec![(1, 1), (2, 1), (1, 2)]),
            point in [0..801u32, 0..601u32],
        ) {
            let (size, aspect) = (Size::new(width, height).unwrap(), Ratio::new(aspect.0, aspect.1).unwrap());
            let shape = Shape { size, aspect, orientation: Orientation { swaps_axes, flips } };
            let (area, point) = (Rect::of_size(801, 601), point.map(|pixels| f64::from(pixels) + 0.5));
            let mut viewport = Viewport::default();
            // The test starts at an integer scale, where no window pixel straddles two picture pixels.
            viewport.zoom_to(shape.fitting_scale(area).floor() + 1.0, area.centre(), shape, area);
            let Some(pixel) = viewport.framing(shape, area).pixel_at(point) else { return Ok(()) };
            for _ in SCALES {
                viewport.step(true, point, shape, area);
                let framing = viewport.framing(shape, area);
                prop_assert_eq!(framing.pixel_at(point), Some(pixel));
                let back = framing.to_target(framing.to_picture(point));
                prop_assert!((back[0] - point[0]).hypot(back[1] - point[1]) < 1e-6);
            }
            prop_assert_eq!(viewport.scale(shape, area), 256.0);
        }
    }
}
