//! The user's black level, white level, white balance and gamma, which develop a sensor's or a tensor's values.

use crate::media::format::PixelFormat;

/// The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    /// The values of black and white, in place of those of the range. They are codes, or floats as they are stored.
    pub black: Option<f32>,
    pub white: Option<f32>,
    /// The gains of R, G and B, which apply before clipping.
    pub balance: [f32; 3],
    /// The result is raised to the power of 1 / `gamma`.
    pub gamma: f32,
}

impl Default for Levels {
    fn default() -> Self {
        Self { black: None, white: None, balance: [1.0; 3], gamma: 1.0 }
    }
}

impl Levels {
    /// The gains, the gamma and their inverses stay within this, so that single precision is enough.
    pub const MAX_FACTOR: f32 = 100.0;
    /// No level is further from zero, and black and white are no closer than its inverse.
    pub const MAX_LEVEL: f32 = 1e9;

    /// Returns black and white, given those of the range. A code is a whole number, and so is its black.
    pub fn black_and_white(&self, format: PixelFormat, [black, white]: [f64; 2]) -> [f64; 2] {
        let rounded = |level: f32| f64::from(if format.is_float() { level } else { level.round() });
        [self.black.map_or(black, rounded), self.white.map_or(white, f64::from)]
    }

    /// Whether pictures of `format` can be shown with these levels in place of `range`.
    pub(super) fn suit(&self, format: PixelFormat, range: [f64; 2]) -> bool {
        let [black, white] = self.black_and_white(format, range);
        let allowed =
            if format.is_float() { -Self::MAX_LEVEL..=Self::MAX_LEVEL } else { 0.0..=format.max_sample().into() };
        let is_factor = |factor: &f32| (Self::MAX_FACTOR.recip()..=Self::MAX_FACTOR).contains(factor);
        allowed.contains(&(black as f32))
            && (Self::MAX_LEVEL.recip()..=2.0 * Self::MAX_LEVEL).contains(&((white - black) as f32))
            && self.balance.iter().chain([&self.gamma]).all(is_factor)
    }
}
