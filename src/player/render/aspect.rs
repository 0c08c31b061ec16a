//! An aspect ratio that the user sets in place of the file's.

use std::fmt;
use std::str::FromStr;

use crate::media::format::Size;
use crate::media::time::Ratio;

/// A key goes through these.
const USUAL: [(f64, &str); 3] = [(16.0 / 9.0, "16:9"), (4.0 / 3.0, "4:3"), (2.35, "2.35:1")];
/// Ratios are kept in these parts, in which the usual ones are exact.
const PARTS: f64 = 9000.0;

/// The value of `--video-aspect-override`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AspectOverride {
    #[default]
    Off,
    SquarePixels,
    /// The width of the whole picture over its height, before it is turned.
    Display(f64),
}

impl AspectOverride {
    pub fn next(self) -> Self {
        let present = USUAL.iter().position(|&(ratio, _)| self == Self::Display(ratio));
        USUAL.get(present.map_or(0, |at| at + 1)).map_or(Self::Off, |&(ratio, _)| Self::Display(ratio))
    }

    /// The pixel aspect for a picture of `size` that states `own`.
    pub fn pixel_aspect(self, size: Size, own: Ratio) -> Ratio {
        match self {
            Self::Off => own,
            Self::SquarePixels => Ratio::ONE,
            Self::Display(ratio) => {
                let parts = |share: f64, side: u32| (share * PARTS).round() as u64 * u64::from(side);
                Ratio::new(parts(ratio, size.height()), parts(1.0, size.width())).unwrap_or(own)
            }
        }
    }
}

impl FromStr for AspectOverride {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (width, height) = text.split_once([':', '/']).unwrap_or((text, "1"));
        match width.parse::<f64>().ok().zip(height.parse::<f64>().ok()).map(|(width, height)| width / height) {
            Some(0.0) => Ok(Self::SquarePixels),
            Some(ratio @ 0.1..=10.0) => Ok(Self::Display(ratio)),
            ratio if ratio == Some(-1.0) || text == "no" => Ok(Self::Off),
            _ => Err("write a ratio from 1:10 to 10:1, such as 16:9 or 1.85; 0 for square pixels; or no"),
        }
    }
}

impl fmt::Display for AspectOverride {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, USUAL.iter().find(|&&(ratio, _)| *self == Self::Display(ratio))) {
            (_, Some((_, name))) => f.write_str(name),
            (Self::Off, _) => f.write_str("as the file says"),
            (Self::SquarePixels, _) => f.write_str("square pixels"),
            (Self::Display(ratio), _) => write!(f, "{ratio:.2}:1"),
        }
    }
}
