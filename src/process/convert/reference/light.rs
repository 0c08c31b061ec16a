//! The reference for tone and gamut mapping. It works step by step in cd/m², with no tables.

use std::array::from_fn;

use crate::media::color::{Color, Primaries, Transfer};
use crate::process::convert::tone::{Curve, chromaticities};

/// Shadows are shown as on an SDR display of this peak, in cd/m².
const EXPOSURE_WHITE: f64 = 290.0;

pub struct LightMapping {
    transfer: Transfer,
    black: f64,
    peak: f64,
    /// The source's red, green and blue primaries, in linear BT.709 RGB.
    primaries: [[f64; 3]; 3],
}

impl LightMapping {
    pub fn new(color: &Color) -> Self {
        // The choice among the metadata is policy and not arithmetic, so the reference shares it with the plan.
        let Curve { transfer, black, peak, .. } = Curve::new(color.transfer.value, color.light);
        let (source, source_white) = in_xyz(color.primaries.value);
        let (target, target_white) = in_xyz(Primaries::Bt709);
        let primaries = source.map(|primary| solve(target, adapt(primary, source_white, target_white)));
        Self { transfer, black, peak, primaries }
    }

    pub fn apply(&self, signal: [f64; 3]) -> [f64; 3] {
        let in_bt709 = |light| linear_combination(self.primaries, light);
        let through = |decode: &dyn Fn(f64) -> f64, encode: &dyn Fn(f64) -> f64| {
            in_bt709(signal.map(decode)).map(|light| encode(light.clamp(0.0, 1.0)))
        };
        let power = |gamma: f64| through(&|value| value.powf(gamma), &|light| light.powf(gamma.recip()));
        let nits = match self.transfer {
            Transfer::Pq => signal.map(pq_eotf),
            Transfer::Hlg => hlg_eotf(signal),
            Transfer::Bt709 => return power(2.4),
            Transfer::Gamma22 => return power(2.2),
            Transfer::Gamma28 => return power(2.8),
            Transfer::Linear => return power(1.0),
            Transfer::Srgb => {
                return through(
                    &|value| if value > 0.04045 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 },
                    &|light| if light > 0.003_130_8 { 1.055 * light.powf(1.0 / 2.4) - 0.055 } else { 12.92 * light },
                );
            }
        };
        let nits = in_bt709(nits);
        let brightest = nits.into_iter().fold(f64::MIN_POSITIVE, f64::max);
        let level = self.tone_curve(brightest);
        nits.map(|channel| {
            let (channel, floored) = (channel.max(0.0), channel.max(brightest / 4.0));
            let (hue_kept, alone) = (channel / brightest * level, channel / floored * self.tone_curve(floored));
            ((1.0 - level) * hue_kept + level * alone).powf(1.0 / 2.4)
        })
    }

    /// Takes cd/m² to the display's light. Between black and the peak, the reciprocals of the two differ by a constant.
    fn tone_curve(&self, nits: f64) -> f64 {
        let white = EXPOSURE_WHITE.min(self.peak) - self.black;
        let [level, peak] = [nits.clamp(self.black, self.peak), self.peak].map(|nits| nits - self.black);
        (white / level - white / peak + 1.0).recip()
    }
}

fn pq_eotf(signal: f64) -> f64 {
    let root = signal.powf(1.0 / 78.84375);
    10_000.0 * ((root - 0.835_937_5).max(0.0) / (18.851_562_5 - 18.6875 * root)).powf(1.0 / 0.159_301_757_812_5)
}

/// Applies the HLG EOTF of ITU-R BT.2100 for a display of 1000 cd/m².
fn hlg_eotf(signal: [f64; 3]) -> [f64; 3] {
    let a = 0.178_832_77_f64;
    let (b, c) = (1.0 - 4.0 * a, 0.5 - a * (4.0 * a).ln());
    let scene =
        signal.map(|value| if value <= 0.5 { value.powi(2) / 3.0 } else { (((value - c) / a).exp() + b) / 12.0 });
    let luminance = 0.2627 * scene[0] + 0.6780 * scene[1] + 0.0593 * scene[2];
    scene.map(|channel| 1000.0 * luminance.powf(1.2 - 1.0) * channel)
}

/// Returns the XYZ of full red, green and blue, and of the white that they add up to.
fn in_xyz(primaries: Primaries) -> ([[f64; 3]; 3], [f64; 3]) {
    let [red, green, blue, white] = chromaticities(primaries).map(|[x, y]| [x / y, 1.0, (1.0 - x - y) / y]);
    let colors = [red, green, blue];
    let shares = solve(colors, white);
    (from_fn(|index| colors[index].map(|value| value * shares[index])), white)
}

/// Applies the Bradford chromatic adaptation from one white point to another.
fn adapt(color: [f64; 3], from: [f64; 3], to: [f64; 3]) -> [f64; 3] {
    let cones = [[0.8951, -0.7502, 0.0389], [0.2664, 1.7135, -0.0685], [-0.1614, 0.0367, 1.0296]];
    let [color, from, to] = [color, from, to].map(|xyz| linear_combination(cones, xyz));
    solve(cones, from_fn(|cone| color[cone] * to[cone] / from[cone]))
}

fn linear_combination(basis: [[f64; 3]; 3], weights: [f64; 3]) -> [f64; 3] {
    from_fn(|axis| (0..3).map(|index| basis[index][axis] * weights[index]).sum())
}

/// Solves for the weights with which [`linear_combination`] gives `target`, by Cramer's rule.
fn solve(basis: [[f64; 3]; 3], target: [f64; 3]) -> [f64; 3] {
    let determinant = |[a, b, c]: [[f64; 3]; 3]| {
        a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0])
    };
    from_fn(|replaced| {
        determinant(from_fn(|index| if index == replaced { target } else { basis[index] })) / determinant(basis)
    })
}
