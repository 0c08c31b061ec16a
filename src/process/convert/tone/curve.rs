//! The transfer functions and the tone curve that the tables are sampled from. Light is in units of SDR white.

use crate::media::color::{Light, Transfer};

/// The level of diffuse white in HDR, in cd/m² (ITU-R BT.2408).
const SDR_WHITE: f64 = 203.0;
/// Shadows are shown as on an SDR display of this peak, in cd/m². It is half a stop above diffuse white, which leaves
/// room for the highlights.
const EXPOSURE_WHITE: f64 = 290.0;
const PQ_PEAK: f64 = 10_000.0;
/// BT.2100 gives HLG a system gamma of 1.2 on a display with this peak, in cd/m².
const HLG_PEAK: f64 = 1000.0;

const PQ_M1: f64 = 2610.0 / 16384.0;
const PQ_M2: f64 = 2523.0 / 32.0;
const PQ_C1: f64 = 3424.0 / 4096.0;
const PQ_C2: f64 = 2413.0 / 128.0;
const PQ_C3: f64 = 2392.0 / 128.0;

/// A transfer function and a range of luminance, which together determine the tone-mapping tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    pub transfer: Transfer,
    /// The source's darkest and brightest light, in cd/m².
    pub black: f64,
    pub peak: f64,
    /// The output signal is raised to the power of 1 / `gamma`.
    pub gamma: f64,
}

impl Curve {
    pub fn new(transfer: Transfer, light: Light) -> Self {
        // Encoders write zeros, and values in the wrong unit, where they do not know.
        let plausible = |value: Option<f32>, range: std::ops::RangeInclusive<f64>| {
            value.map(f64::from).filter(|value| range.contains(value))
        };
        let peak = |value| plausible(value, Light::PEAKS).unwrap_or(PQ_PEAK);
        let (black, peak) = match transfer {
            Transfer::Pq => (
                plausible(light.mastering_black, 0.0..=0.1).unwrap_or(0.0),
                peak(light.mastering_peak).min(peak(light.content_peak)).max(SDR_WHITE),
            ),
            Transfer::Hlg => (0.0, HLG_PEAK),
            _ => (0.0, SDR_WHITE),
        };
        Self { transfer, black, peak, gamma: 1.0 }
    }

    /// Converts a signal to display light or, for HLG, to scene light in 0..1.
    pub fn light(&self, signal: f64) -> f64 {
        match self.transfer {
            Transfer::Pq => pq_to_nits(signal) / SDR_WHITE,
            Transfer::Hlg if signal <= 0.5 => signal * signal / 3.0,
            Transfer::Hlg => (((signal - 0.559_910_73) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
            Transfer::Srgb if signal <= 0.04045 => signal / 12.92,
            Transfer::Srgb => ((signal + 0.055) / 1.055).powf(2.4),
            _ => signal.powf(self.power()),
        }
    }

    /// Converts light to the output signal. HDR is encoded for a BT.1886 display. SDR goes back through its own curve,
    /// so that only its gamut changes.
    pub fn signal(&self, light: f64) -> f64 {
        let signal = match self.transfer {
            Transfer::Srgb if light <= 0.04045 / 12.92 => light * 12.92,
            Transfer::Srgb => light.powf(1.0 / 2.4) * 1.055 - 0.055,
            _ => light.powf(1.0 / self.power()),
        };
        signal.powf(self.gamma.recip())
    }

    fn power(&self) -> f64 {
        match self.transfer {
            Transfer::Linear => 1.0,
            Transfer::Gamma22 => 2.2,
            Transfer::Gamma28 => 2.8,
            _ => 2.4,
        }
    }

    /// Returns the gain of HLG's OOTF, which takes scene light to display light.
    pub fn hlg_gain(&self, luminance: f64) -> f64 {
        HLG_PEAK / SDR_WHITE * luminance.powf(0.2)
    }

    /// Returns the gain that takes `light` to the display's range of 0..1. The curve is Reinhard's x / (1 + ax), with
    /// `a` such that the source's peak reaches 1. Its slope is never zero, so highlights keep their texture.
    pub fn tone_gain(&self, light: f64) -> f64 {
        if !matches!(self.transfer, Transfer::Pq | Transfer::Hlg) {
            return 1.0;
        }
        let exposed = |nits: f64| (nits - self.black) / (EXPOSURE_WHITE.min(self.peak) - self.black);
        let peak = exposed(self.peak);
        let level = exposed(light * SDR_WHITE).clamp(0.0, peak);
        level / (1.0 + (1.0 - 1.0 / peak) * level) / light
    }
}

fn pq_to_nits(signal: f64) -> f64 {
    let root = signal.max(0.0).powf(1.0 / PQ_M2);
    PQ_PEAK * ((root - PQ_C1).max(0.0) / (PQ_C2 - PQ_C3 * root)).powf(1.0 / PQ_M1)
}
