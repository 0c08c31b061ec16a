//! Gamma curves that do not belong in a conversion.

use std::sync::LazyLock;

/// An sRGB curve, or its approximation by a power of 2.2, applied to values that were already gamma-encoded.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Srgb {
    Unchanged,
    Encoded,
    Decoded,
    PowerEncoded,
    PowerDecoded,
}

impl Srgb {
    /// A search starts only from these, because each power is very near to its sRGB curve.
    pub const DISTINCT: [Self; 3] = [Self::Unchanged, Self::Encoded, Self::Decoded];

    /// Returns the curve and its inverse.
    #[inline]
    pub fn curves(self) -> Option<(&'static GammaLut, &'static GammaLut)> {
        match self {
            Self::Unchanged => None,
            Self::Encoded => Some((&ENCODE, &DECODE)),
            Self::Decoded => Some((&DECODE, &ENCODE)),
            Self::PowerEncoded => Some((&POWER_ENCODE, &POWER_DECODE)),
            Self::PowerDecoded => Some((&POWER_DECODE, &POWER_ENCODE)),
        }
    }
}

/// A look-up table of a function on 0..1, fine enough for 16-bit output.
pub struct GammaLut(Vec<f32>);

impl GammaLut {
    const STEPS: f32 = 16384.0;

    fn new(function: fn(f32) -> f32) -> Self {
        Self((0..Self::STEPS as usize + 2).map(|step| function(step as f32 / Self::STEPS)).collect())
    }

    #[inline]
    pub fn at(&self, value: f32) -> f32 {
        let position = value.clamp(0.0, 1.0) * Self::STEPS;
        let step = position as usize;
        self.0[step] + (self.0[step + 1] - self.0[step]) * (position - step as f32)
    }
}

// The sRGB curves are those of IEC 61966-2-1.
static ENCODE: LazyLock<GammaLut> =
    LazyLock::new(|| GammaLut::new(|x| if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }));
static DECODE: LazyLock<GammaLut> =
    LazyLock::new(|| GammaLut::new(|x| if x <= 0.040_45 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }));
static POWER_ENCODE: LazyLock<GammaLut> = LazyLock::new(|| GammaLut::new(|x| x.powf(1.0 / 2.2)));
static POWER_DECODE: LazyLock<GammaLut> = LazyLock::new(|| GammaLut::new(|x| x.powf(2.2)));
