//! A picture's dimensions.

use std::fmt;
use std::str::FromStr;

use crate::base::{Error, Result};

const NAMED: [(&str, u32, u32); 27] = [
    ("sqcif", 128, 96),
    ("qcif", 176, 144),
    ("cif", 352, 288),
    ("4cif", 704, 576),
    ("16cif", 1408, 1152),
    ("sif", 352, 240),
    ("qqvga", 160, 120),
    ("qvga", 320, 240),
    ("vga", 640, 480),
    ("svga", 800, 600),
    ("xga", 1024, 768),
    ("ntsc", 720, 480),
    ("pal", 720, 576),
    ("360p", 640, 360),
    ("480p", 720, 480),
    ("576p", 720, 576),
    ("540p", 960, 540),
    ("720p", 1280, 720),
    ("1080p", 1920, 1080),
    ("1080i", 1920, 1080),
    ("fhd", 1920, 1080),
    ("1440p", 2560, 1440),
    ("2160p", 3840, 2160),
    ("uhd", 3840, 2160),
    ("4k", 3840, 2160),
    ("4320p", 7680, 4320),
    ("8k", 7680, 4320),
];

/// A width and a height in pixels, each from 1 to [`Size::MAX_SIDE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    width: u32,
    height: u32,
}

impl Size {
    /// The longest side accepted. The limit keeps every byte count far from overflow.
    pub const MAX_SIDE: u32 = 16384;

    /// Fails if a side is zero or longer than [`Size::MAX_SIDE`].
    pub fn new(width: u32, height: u32) -> Result<Self> {
        if [width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Ok(Self { width, height });
        }
        let most = Self::MAX_SIDE;
        Err(Error::Invalid(format!("a picture of {width}x{height} is outside the limits, 1x1 to {most}x{most}")))
    }

    /// Returns the width in pixels.
    pub const fn width(self) -> u32 {
        self.width
    }

    /// Returns the height in pixels.
    pub const fn height(self) -> u32 {
        self.height
    }

    pub(crate) const fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Halves each side `shift` times, rounding up.
    pub(crate) const fn subsampled(self, shift: [u8; 2]) -> Self {
        Self { width: self.width.div_ceil(1 << shift[0]), height: self.height.div_ceil(1 << shift[1]) }
    }

    /// Looks up a name such as `cif` or `720p`, ignoring case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let &(_, width, height) = NAMED.iter().find(|row| row.0.eq_ignore_ascii_case(name))?;
        Some(Self { width, height })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// Parses `1920x1080`, or a name such as `cif` or `720p`.
impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| w.parse().ok().zip(h.parse().ok()));
        match sides {
            Some((width, height)) => Self::new(width, height),
            None => Self::named(text)
                .ok_or_else(|| Error::Invalid(format!("'{text}' is not a size; write 1920x1080, cif or 720p"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_parse_within_the_limits() {
        assert_eq!("CIF".parse::<Size>().unwrap().to_string(), "352x288");
        assert_eq!("16384X1".parse::<Size>().unwrap().to_string(), "16384x1");
        for bad in ["0x4", "16385x4", "4x", "wide", "-4x4"] {
            assert!(bad.parse::<Size>().is_err(), "{bad}");
        }
    }
}
