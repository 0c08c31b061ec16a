//! How two pictures share the window.

use crate::player::render::Rect;

/// The difference can be amplified by these gains. At the last, a difference of one code value is white.
const GAINS: [u8; 8] = [1, 2, 4, 8, 16, 32, 64, 255];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    /// A is shown to the left of a divider, and B to its right.
    #[default]
    Wipe,
    SideBySide,
    /// One input is shown at a time, in the same place.
    Flip,
    Difference,
}

impl Mode {
    pub fn title(self) -> &'static str {
        match self {
            Self::Wipe => "Wipe",
            Self::SideBySide => "Side by side",
            Self::Flip => "Flip",
            Self::Difference => "Difference",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CompareLayout {
    pub mode: Mode,
    /// The divider runs from 0 to 1 across the window, so that it stays in reach at any zoom.
    pub divider: f64,
    pub is_flipped_to_b: bool,
    pub gain: u8,
    /// Leaving the difference mode returns to this mode.
    earlier_mode: Mode,
}

impl CompareLayout {
    pub fn new(mode: Mode) -> Self {
        let earlier_mode = if mode == Mode::Difference { Mode::default() } else { mode };
        Self { mode, divider: 0.5, is_flipped_to_b: false, gain: 8, earlier_mode }
    }

    pub fn toggle_difference(&mut self) {
        self.set_mode(if self.mode == Mode::Difference { self.earlier_mode } else { Mode::Difference });
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        if mode != Mode::Difference {
            self.earlier_mode = mode;
        }
    }

    pub fn flip(&mut self) {
        self.is_flipped_to_b = self.mode != Mode::Flip || !self.is_flipped_to_b;
        self.set_mode(Mode::Flip);
    }

    pub fn next_gain(&mut self) {
        if self.mode == Mode::Difference {
            self.gain = GAINS.into_iter().find(|&gain| gain > self.gain).unwrap_or(GAINS[0]);
        }
        self.set_mode(Mode::Difference);
    }

    pub fn difference_gain(self) -> Option<u8> {
        (self.mode == Mode::Difference).then_some(self.gain)
    }

    /// Returns, for A and for B, the area that the picture is fitted to and its clip rectangle.
    pub fn places(self, area: Rect, has_partner: bool) -> [(Rect, Rect); 2] {
        let width = area.sides[0];
        let columns = |from: f64, to: f64| Rect {
            corner: [area.corner[0] + from, area.corner[1]],
            sides: [to - from, area.sides[1]],
        };
        let split = match self.mode {
            Mode::SideBySide => {
                let half = (width / 2.0).floor().max(1.0);
                return [columns(0.0, half), columns(width - half, width)].map(|half| (half, half));
            }
            Mode::Wipe => (width * self.divider).round(),
            Mode::Flip if self.is_flipped_to_b => 0.0,
            // The difference takes A's place, and A by itself must not pass for it.
            Mode::Difference if !has_partner => 0.0,
            Mode::Flip | Mode::Difference => width,
        };
        [(area, columns(0.0, split)), (area, columns(split, width))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaving_the_difference_returns_to_the_first_mode() {
        let mut layout = CompareLayout::new(Mode::SideBySide);
        layout.toggle_difference();
        layout.toggle_difference();
        assert_eq!(layout.mode, Mode::SideBySide);
    }
}
