//! Rotation and mirroring from the stored picture to the displayed one.

use std::fmt;
use std::io::Cursor;

use super::Size;

/// One of the eight orientations of a picture. The axes are swapped first, and flipped afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub swaps_axes: bool,
    /// The horizontal and vertical flips apply to the displayed picture.
    pub flips: [bool; 2],
}

impl Orientation {
    /// Returns the orientation nearest to an ISO 14496-12 display matrix, which maps (x, y) to (a·x + c·y, b·x + d·y).
    pub fn nearest([a, b, c, d]: [i32; 4]) -> Self {
        let swaps_axes = b.unsigned_abs() > a.unsigned_abs();
        Self { swaps_axes, flips: if swaps_axes { [c < 0, b < 0] } else { [a < 0, d < 0] } }
    }

    /// Flips the stored picture horizontally and vertically and then rotates it anticlockwise, in the order of H.264's
    /// display orientation SEI message.
    pub fn flipped_and_turned(flips: [bool; 2], quarter_turns: u32) -> Self {
        (0..quarter_turns % 4).fold(
            Self { swaps_axes: false, flips },
            |Self { swaps_axes, flips: [across, down] }, _| Self { swaps_axes: !swaps_axes, flips: [down, !across] },
        )
    }

    /// Reads the Exif orientation of a JPEG, PNG, TIFF, WebP or HEIF file.
    pub fn from_exif_in(image: &[u8]) -> Option<Self> {
        // Cameras often write malformed private fields, which must not prevent reading the orientation.
        let exif = exif::Reader::new().continue_on_error(true).read_from_container(&mut Cursor::new(image));
        let exif = exif.or_else(|error| error.distill_partial_result(drop)).ok()?;
        let code = exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)?;
        Self::from_exif(code)
    }

    /// Converts a value of Exif's `Orientation` field.
    pub fn from_exif(code: u32) -> Option<Self> {
        let flips = [[false, false], [true, false], [true, true], [false, true]];
        (1..=8).contains(&code).then(|| Self { swaps_axes: code > 4, flips: flips[(code as usize - 1) % 4] })
    }

    pub fn shown_size(self, stored: Size) -> Size {
        if self.swaps_axes { Size::new(stored.height(), stored.width()).expect("the same sides") } else { stored }
    }

    /// Maps a displayed point to its stored position. Coordinates are normalised to the range 0 to 1.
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

    /// Maps a stored pixel to its displayed position.
    pub fn shown_pixel(self, pixel: [usize; 2], stored: Size) -> [usize; 2] {
        let (at, sides) = (self.swap(pixel), self.swap([stored.width(), stored.height()]));
        [0, 1].map(|axis| if self.flips[axis] { sides[axis] as usize - 1 - at[axis] } else { at[axis] })
    }

    /// Maps a displayed pixel to its stored position.
    pub fn stored_pixel(self, pixel: [usize; 2], shown: Size) -> [usize; 2] {
        let sides = [shown.width() as usize, shown.height() as usize];
        self.swap([0, 1].map(|axis| if self.flips[axis] { sides[axis] - 1 - pixel[axis] } else { pixel[axis] }))
    }

    /// Rotates and mirrors a tightly packed picture of `stored` size for display.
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
