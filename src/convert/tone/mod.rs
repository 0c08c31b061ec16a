//! From HDR and wide gamuts to BT.709 SDR: to light, to BT.709's primaries, under white, and back to a signal.

mod curve;
mod gamut;
mod tables;

pub use curve::Curve;
pub use gamut::chromaticities;
pub use tables::Tables;

use super::vector::{Matrix3, clip, dot, multiply};
use crate::color::{Color, Transfer};

/// BT.2100's weights for the luminance that HLG's system gamma acts on.
const HLG_LUMINANCE: [f32; 3] = [0.2627, 0.6780, 0.0593];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneMap {
    pub curve: Curve,
    pub gamut: Matrix3,
}

impl ToneMap {
    pub fn new(color: &Color) -> Self {
        Self { curve: Curve::new(color.transfer.value, color.light), gamut: gamut::to_bt709(color.primaries.value) }
    }

    #[inline(always)]
    pub fn is_hlg(&self) -> bool {
        self.curve.transfer == Transfer::Hlg
    }

    /// From clipped R'G'B' to light in BT.709's primaries, where 1 is SDR white. It may lie outside 0..1.
    #[inline(always)]
    pub fn light(&self, tables: &Tables, [red, green, blue]: [f32; 3]) -> [f32; 3] {
        let mut light = [tables.light(red), tables.light(green), tables.light(blue)];
        if self.is_hlg() {
            let gain = tables.hlg_gain(dot(HLG_LUMINANCE, light));
            light = [light[0] * gain, light[1] * gain, light[2] * gain];
        }
        multiply(&self.gamut, light)
    }

    /// One gain, from the brightest channel, scales all three, so that highlights keep their hue.
    #[inline(always)]
    pub fn apply(&self, tables: &Tables, signal: [f32; 3]) -> [f32; 3] {
        let [red, green, blue] = self.light(tables, signal);
        let gain = tables.tone_gain(red.max(green.max(blue)));
        clip([tables.signal(red * gain), tables.signal(green * gain), tables.signal(blue * gain)])
    }
}
