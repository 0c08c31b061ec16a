//! Maps HDR and wide gamuts to BT.709 SDR. The steps are: linearise, convert to BT.709's primaries, compress the
//! highlights to SDR white, and encode again.

mod curve;
mod gamut;
mod tables;

pub use curve::Curve;
pub use gamut::chromaticities;
pub use tables::Tables;

use super::vector::{Block, Colors, Matrix3, block, clip, colors, dot, largest, multiply};
use crate::media::color::{Color, Transfer};

/// BT.2100's weights for the luminance that HLG's system gamma acts on.
const HLG_LUMINANCE: [f32; 3] = [0.2627, 0.6780, 0.0593];

/// A channel takes the gain of this share of the brightest at most. Otherwise the hue of a very bright, pure colour would
/// swing with the noise in its faintest channel.
const DIMMEST_SHARE: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneMapper {
    pub curve: Curve,
    pub gamut: Matrix3,
}

impl ToneMapper {
    /// Returns `None` if the matrix alone gives the result.
    pub fn new(color: &Color) -> Option<Self> {
        let gamma = color.levels.gamma.into();
        if color.is_tone_mapped() {
            let curve = Curve { gamma, ..Curve::new(color.transfer.value, color.light) };
            return Some(Self { curve, gamut: gamut::to_bt709(color.primaries.value) });
        }
        let curve = Curve { gamma, ..Curve::new(Transfer::Linear, color.light) };
        (gamma != 1.0).then_some(Self { curve, gamut: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] })
    }

    #[inline(always)]
    pub fn is_hlg(&self) -> bool {
        self.curve.transfer == Transfer::Hlg
    }

    /// Converts clipped R'G'B' to linear light in BT.709's primaries, where 1 is SDR white. The result may lie outside
    /// 0..1.
    #[inline(always)]
    pub fn light(&self, tables: &Tables, Colors([red, green, blue]): &Colors) -> Colors {
        let mut light = Colors([tables.light(red), tables.light(green), tables.light(blue)]);
        if self.is_hlg() {
            light = scaled(&light, &tables.hlg_gain(&block!(lane => dot(HLG_LUMINANCE, light.at(lane)))));
        }
        colors!(lane => multiply(&self.gamut, light.at(lane)))
    }

    /// Converts linear light to the output signal. In the shadows, the brightest channel sets one gain for all three,
    /// which keeps the hue. The brighter the result, the more each channel takes its own, so highlights go toward white.
    #[inline(always)]
    pub fn signal(tables: &Tables, light: &Colors) -> Colors {
        let brightest: Block = block!(lane => largest(light.at(lane)));
        let common = tables.tone_gain(&brightest);
        let mut mapped = *light;
        for channel in &mut mapped.0 {
            let own = tables.tone_gain(&block!(lane => channel[lane].max(brightest[lane] * DIMMEST_SHARE)));
            let gain: Block =
                block!(lane => (own[lane] - common[lane]).mul_add(brightest[lane] * common[lane], common[lane]));
            *channel = block!(lane => channel[lane] * gain[lane]);
        }
        let Colors([red, green, blue]) = &mapped;
        let signal = Colors([tables.signal(red), tables.signal(green), tables.signal(blue)]);
        colors!(lane => clip(signal.at(lane)))
    }
}

#[inline(always)]
fn scaled(Colors([red, green, blue]): &Colors, gain: &Block) -> Colors {
    colors!(lane => [red[lane] * gain[lane], green[lane] * gain[lane], blue[lane] * gain[lane]])
}
