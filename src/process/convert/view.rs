//! The views that the inspector can show in place of the picture. `kernels/views.cuh` does the same arithmetic.

use super::Conversion;
use super::reference::{Equations, error_bound};
use super::tone::{Tables, ToneMapper};
use super::vector::{Colors, clip, colors, dot, largest, multiply, quantize, smallest};
use crate::media::color::{Matrix, Range};
use crate::media::format::Model;

/// Rounding a legal colour to 8-bit YUV moves it by up to 0.7% of white, which is not worth a highlight.
const GAMUT_MARGIN: f32 = 0.01;

/// What a conversion draws. Highlights are red for too high, blue for too low and magenta for both, on a dim grey
/// picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[repr(u32)]
pub enum View {
    #[default]
    Normal,
    /// `Y`, `U` and `V` show a component as grey, with its largest code as white, whatever the range.
    Y,
    U,
    V,
    /// `R`, `G` and `B` show a channel of the output as grey.
    R,
    G,
    B,
    /// Highlights pixels with a stored sample outside the legal range.
    OutOfRange,
    /// Highlights colours that have to be clipped.
    OutOfGamut,
    /// Shows the matrix's largest error against the reference: black is exact, mid-grey is half a code, and red is past
    /// the bound.
    Error,
}

/// A view with the constants that it needs. It mirrors `Shading` in `kernels/views.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shading {
    reference: Equations,
    max_code: f64,
    bound: f64,
    /// `lowest` and `highest` bound the legal samples, after each component's zero is subtracted.
    lowest: [f32; 3],
    highest: [f32; 3],
    /// `scale` and `offset` map the component shown to its grey level.
    scale: f32,
    offset: f32,
    view: View,
}

impl Shading {
    pub fn new(plan: &Conversion) -> Self {
        let max_sample = f32::from(plan.format.max_sample());
        let is_gray = plan.format.model == Model::Gray;
        let legal = |index: usize| {
            let codes = match plan.color.range.value {
                _ if index == 0 || is_gray || plan.color.matrix.value == Matrix::Rgb => return [0.0, plan.span[index]],
                Range::Limited => [16, 240].map(|code| (code << (plan.format.depth - 8)) as f32),
                Range::Full => [0.0, max_sample],
            };
            codes.map(|code| code - plan.zero[index])
        };
        let as_gray = |index: usize| (plan.format.white(index).recip(), plan.zero[index] / plan.format.white(index));
        let (scale, offset) = match plan.view {
            View::U | View::V if is_gray => (0.0, 0.5),
            View::U => as_gray(1),
            View::V => as_gray(2),
            _ => as_gray(0),
        };
        Self {
            reference: Equations::new(plan.format, &plan.color),
            max_code: plan.output.max_code().into(),
            bound: error_bound(plan.output),
            lowest: std::array::from_fn(|index| legal(index)[0]),
            highest: std::array::from_fn(|index| legal(index)[1]),
            scale,
            offset,
            view: plan.view,
        }
    }

    /// Returns the colours, in 0..1, of samples whose zeros have been subtracted. `tables` are the plan's, if it is
    /// tone mapped.
    #[inline(always)]
    pub fn shade(&self, plan: &Conversion, tables: Option<&Tables>, samples: &Colors) -> Colors {
        if let View::Y | View::U | View::V = self.view {
            let component = &samples.0[self.view as usize - View::Y as usize];
            return colors!(lane => clip([component[lane].mul_add(self.scale, self.offset); 3]));
        }
        let signal = colors!(lane => multiply(&plan.matrix, samples.at(lane)));
        let clipped = colors!(lane => clip(signal.at(lane)));
        if self.view == View::Error {
            return colors!(lane => self.error(plan, samples.at(lane), clipped.at(lane)));
        }
        let (light, color) = match plan.tone.as_ref().zip(tables) {
            Some((tone, tables)) => {
                let light = tone.light(tables, &clipped);
                (light, ToneMapper::signal(tables, &light))
            }
            None => (clipped, clipped),
        };
        match self.view {
            View::R | View::G | View::B => Colors([color.0[self.view as usize - View::R as usize]; 3]),
            View::OutOfRange => colors!(lane => {
                let [y, u, v] = samples.at(lane);
                let Self { lowest, highest, .. } = self;
                let is_above = (y > highest[0]) | (u > highest[1]) | (v > highest[2]);
                highlight(is_above, (y < lowest[0]) | (u < lowest[1]) | (v < lowest[2]), color.at(lane))
            }),
            View::OutOfGamut => colors!(lane => {
                let (signal, light) = (signal.at(lane), light.at(lane));
                let is_below = (smallest(signal) < -GAMUT_MARGIN) | (smallest(light) < -GAMUT_MARGIN * largest(light));
                highlight(largest(signal) > 1.0 + GAMUT_MARGIN, is_below, color.at(lane))
            }),
            _ => color,
        }
    }

    #[inline(always)]
    fn error(&self, plan: &Conversion, [y, u, v]: [f32; 3], color: [f32; 3]) -> [f32; 3] {
        let stored = [(y + plan.zero[0]).into(), (u + plan.zero[1]).into(), (v + plan.zero[2]).into()];
        let exact = self.reference.signal(stored);
        let mut worst = 0.0;
        for channel in 0..3 {
            let code = f64::from(quantize(color[channel], self.max_code as f32) as u16);
            worst = (code - exact[channel].clamp(0.0, 1.0) * self.max_code).abs().max(worst);
        }
        if worst > self.bound { [1.0, 0.0, 0.0] } else { [worst as f32; 3] }
    }
}

#[inline(always)]
fn highlight(is_above: bool, is_below: bool, color: [f32; 3]) -> [f32; 3] {
    const DIMMED_LUMA: [f32; 3] = [0.125, 0.3125, 0.0625];
    if is_above || is_below { [is_above.into(), 0.0, is_below.into()] } else { [dot(DIMMED_LUMA, color); 3] }
}
