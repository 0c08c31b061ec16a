//! How stored rows and columns are turned and mirrored for display.

use std::fmt;
use std::io::Cursor;

use super::Size;

/// One of the eight ways to lay a rectangle down: first the axes may swap, then each may flip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub swaps_axes: bool,
    /// Across and down the displayed picture.
    pub flips: [bool; 2],
}

impl Orientation {
    /// The nearest to a display matrix of ISO 14496-12, which shows (x, y) at (a·x + c·y, b·x + d·y).
    pub fn nearest([a, b, c, d]: [i32; 4]) -> Self {
        let swaps_axes = b.unsigned_abs() > a.unsigned_abs();
        Self { swaps_axes, flips: if swaps_axes { [c < 0, b < 0] } else { [a < 0, d < 0] } }
    }

    /// Flipped across and down the stored picture, and then turned anticlockwise, as H.264's message has it.
    pub fn flipped_and_turned(flips: [bool; 2], quarter_turns: u32) -> Self {
        (0..quarter_turns % 4).fold(
            Self { swaps_axes: false, flips },
            |Self { swaps_axes, flips: [across, down] }, _| Self { swaps_axes: !swaps_axes, flips: [down, !across] },
        )
    }

    /// What the Exif data in a JPEG, PNG, TIFF, WebP or HEIF file says, if anything.
    pub fn from_exif_in(image: &[u8]) -> Option<Self> {
        // A camera's private fields are often malformed, and the orientation is good without them.
        let exif = exif::Reader::new().continue_on_error(true).read_from_container(&mut Cursor::new(image));
        let exif = exif.or_else(|error| error.distill_partial_result(drop)).ok()?;
        let code = exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)?;
        Self::from_exif(code)
    }

    /// The orientation that a value of Exif's `Orientation` field stands for.
    pub fn from_exif(code: u32) -> Option<Self> {
        let flips = [[false, false], [true, false], [true, true], [false, true]];
        (1..=8).contains(&code).then(|| Self { swaps_axes: code > 4, flips: flips[(code as usize - 1) % 4] })
    }

    pub fn shown_size(self, stored: Size) -> Size {
        if self.swaps_axes { Size::new(stored.height(), stored.width()).expect("the same sides") } else { stored }
    }

    /// Where a displayed point is stored. Both run from 0 to 1 across the picture.
    pub fn to_stored(self, shown: [f64; 2]) -> [f64; 2] {
        self.swap(self.flip(shown))
    }

    /// The inverse of [`Self::to_stored`].
    pub fn to_shown(self, stored: [f64; 2]) -> [f64; 2] {
        self.flip(self.swap(stored))
    }

    pub fn swap<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.swaps_axes { [y, x] } else { [x, y] }
    }

    fn flip(self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| if self.flips[axis] { 1.0 - point[axis] } else { point[axis] })
    }

    /// Where a pixel of a picture of `stored` size is displayed.
    pub fn shown_pixel(self, pixel: [usize; 2], stored: Size) -> [usize; 2] {
        let (at, sides) = (self.swap(pixel), self.swap([stored.width(), stored.height()]));
        [0, 1].map(|axis| if self.flips[axis] { sides[axis] as usize - 1 - at[axis] } else { at[axis] })
    }

    /// Where a pixel of a picture that is displayed at `shown` size is stored.
    pub fn stored_pixel(self, pixel: [usize; 2], shown: Size) -> [usize; 2] {
        let sides = [shown.width() as usize, shown.height() as usize];
        self.swap([0, 1].map(|axis| if self.flips[axis] { sides[axis] - 1 - pixel[axis] } else { pixel[axis] }))
    }

    /// Tightly packed pixels of `stored` size, as they are displayed.
    pub fn apply(self, pixels: Vec<u8>, stored: Size) -> Vec<u8> {
        if self == Self::default() {
            return pixels;
        }
        let (pixel_bytes, shown) = (pixels.len() / stored.pixels(), self.shown_size(stored));
        let sides = [shown.width() as usize, shown.height() as usize];
        let mut turned = Vec::with_capacity(pixels.len());
        for at in (0..sides[1]).flat_map(|y| (0..sides[0]).map(move |x| [x, y])) {
            let [x, y] = self.stored_pixel(at, shown);
            turned.extend_from_slice(&pixels[(y * stored.width() as usize + x) * pixel_bytes..][..pixel_bytes]);
        }
        turned
    }
}

impl fmt::Display for Orientation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match (self.swaps_axes, self.flips) {
            (false, [false, false]) => "upright",
            (false, [true, false]) => "mirrored left to right",
            (false, [false, true]) => "mirrored top to bottom",
            (false, [true, true]) => "turned 180°",
            (true, [true, false]) => "turned 90° clockwise",
            (true, [false, true]) => "turned 90° anticlockwise",
            (true, [false, false]) => "turned 90° clockwise and mirrored",
            (true, [true, true]) => "turned 90° anticlockwise and mirrored",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phone_held_upright_turns_clockwise() {
        let orientation = Orientation::nearest([0, 65536, -65536, 0]);
        assert_eq!(orientation.to_shown([0.0, 0.0]), [1.0, 0.0]);
        assert_eq!(orientation.to_stored([1.0, 0.0]), [0.0, 0.0]);
        assert_eq!(orientation.apply(vec![1, 2, 3, 4, 5, 6], Size::new(3, 2).unwrap()), [4, 1, 5, 2, 6, 3]);
    }
}
