//! Models the correct and incorrect arithmetic that a converter may apply to one pixel's Y, U and V.

use super::curve::Srgb;
use super::mistakes::Mistake;
use crate::media::color::{Matrix, Range};

/// How luma's range is expanded before the matrix.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum LumaRange {
    Limited,
    Full,
    /// Black is subtracted and nothing is stretched.
    OffsetOnly,
    /// The range is stretched and black is not subtracted.
    ScaleOnly,
}

impl LumaRange {
    pub fn of(range: Range) -> Self {
        if range == Range::Limited { Self::Limited } else { Self::Full }
    }

    /// Returns the range that has the same scale factor.
    pub fn range(self) -> Range {
        if matches!(self, Self::Limited | Self::ScaleOnly) { Range::Limited } else { Range::Full }
    }
}

/// How real numbers become codes.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Rounding {
    Nearest,
    Truncate,
    /// Each product is truncated before they are added, as in swscale's x86 code.
    TruncateTerms,
    /// Half a code of luma and a quarter of chroma are added before the products are truncated, as in swscale's x86
    /// code for other layouts.
    TruncateRaisedTerms,
    /// Chroma moves a look-up in a table of luma by whole entries, as in swscale's portable code.
    Tables,
}

impl Rounding {
    /// Whether this is one of swscale's modes, which are up to three codes off.
    pub fn is_coarse(self) -> bool {
        !matches!(self, Self::Nearest | Self::Truncate)
    }
}

/// The precision of the samples, interpolated chroma included, when they reach the matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Exact,
    Rounded { bits: u8 },
    Truncated { bits: u8 },
}

/// How results outside the output's range are handled.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Overflow {
    Clip,
    Wrap,
    WrapBelow,
    WrapAbove,
    /// Only floats can hold such results.
    Unclipped,
}

/// Which samples are clamped to limited range before the matrix.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Clamping {
    None,
    /// Luma is raised to black, as in OpenCV.
    LumaFloor,
    Luma,
    All,
    Chroma,
}

impl Clamping {
    /// The lowest and highest luma, and then chroma, in 8-bit codes.
    fn bounds(self) -> [[f32; 2]; 2] {
        let (any, luma, chroma) = ([f32::MIN / 256.0, f32::MAX / 256.0], [16.0, 235.0], [16.0, 240.0]);
        match self {
            Self::None => [any, any],
            Self::LumaFloor => [[luma[0], any[1]], any],
            Self::Luma => [luma, any],
            Self::All => [luma, chroma],
            Self::Chroma => [any, chroma],
        }
    }
}

/// The 8-bit codes of limited-range black and of neutral chroma.
pub const BLACK: f32 = 16.0;
pub const CHROMA_ZERO: f32 = 128.0;

/// The bit depths of the source and of the output.
#[derive(Clone, Copy, Debug)]
pub struct Depths {
    pub source: u8,
    pub output: u8,
}

impl Depths {
    /// Returns the number of source codes in one 8-bit code.
    pub fn source_scale(self) -> f32 {
        f32::from(1u16 << (self.source - 8))
    }

    pub fn output_max(self) -> f32 {
        ((1u32 << self.output) - 1) as f32
    }

    /// The gain, in output codes per source code, that is 1 in an 8-bit conversion.
    pub fn unit_gain(self) -> f32 {
        self.output_max() / 255.0 / self.source_scale()
    }

    pub fn shifted_white(self) -> f32 {
        (255u32 << (self.output - 8)) as f32
    }

    /// Returns one code of the shallower picture, in output codes. A deeper output is no more exact than its source.
    pub fn one_code(self) -> f32 {
        (self.output_max() / ((1u32 << self.source) - 1) as f32).round().max(1.0)
    }
}

/// R, G and B in output codes are `gains * (samples - origin) + offsets`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Formula {
    pub gains: [[f32; 3]; 3],
    pub origin: [f32; 3],
    pub offsets: [f32; 3],
}

impl Formula {
    pub fn standard(matrix: Matrix, luma: LumaRange, chroma: Range, mistake: Option<&Mistake>, depths: Depths) -> Self {
        let scale = depths.source_scale();
        let full = ((1u32 << depths.source) - 1) as f32;
        let black = if matches!(luma, LumaRange::Limited | LumaRange::OffsetOnly) { BLACK * scale } else { 0.0 };
        let luma = (black, if luma.range() == Range::Limited { 219.0 * scale } else { full });
        // H.273 makes YCgCo from R, G and B that are already in the range of luma.
        let limited = if matrix == Matrix::Ycgco { 219.0 } else { 224.0 };
        let chroma = (CHROMA_ZERO * scale, if chroma == Range::Limited { limited * scale } else { full });
        let columns = if matrix == Matrix::Rgb { [luma; 3] } else { [luma, chroma, chroma] };
        let rows = match matrix.luma_weights() {
            Some((kr, kb)) => {
                let kg = 1.0 - kr - kb;
                let (red, blue) = (2.0 - 2.0 * kr, 2.0 - 2.0 * kb);
                [[1.0, 0.0, red], [1.0, -blue * kb / kg, -red * kr / kg], [1.0, blue, 0.0]]
            }
            None if matrix == Matrix::Ycgco => [[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]],
            None => [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        };
        let mut rows = rows.map(|row| row.map(|gain| gain as f32));
        if let Some(mistake) = mistake {
            (mistake.apply)(&mut rows, columns.map(|column| 255.0 * scale / column.1));
        }
        let gains = rows.map(|row| std::array::from_fn(|i| row[i] * depths.output_max() / columns[i].1));
        Self { gains, origin: columns.map(|column| column.0), offsets: [0.0; 3] }
    }

    #[inline]
    fn terms(&self, channel: usize, [y, u, v]: [f32; 3]) -> [f32; 3] {
        let (gains, origin) = (&self.gains[channel], &self.origin);
        [gains[0] * (y - origin[0]), gains[1] * (u - origin[1]), gains[2] * (v - origin[2])]
    }

    #[inline]
    pub fn apply(&self, channel: usize, samples: [f32; 3]) -> f32 {
        let [y, u, v] = self.terms(channel, samples);
        y + u + v + self.offsets[channel]
    }
}

/// Every step from a pixel's samples to its output codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arithmetic {
    pub matrix: Matrix,
    pub luma: LumaRange,
    pub chroma_range: Range,
    pub mistake: Option<&'static Mistake>,
    /// These coefficients match no standard. When they are set, the matrix and the ranges only name the nearest one.
    pub fitted: Option<Formula>,
    pub swap_uv: bool,
    pub clamping: Clamping,
    pub precision: Precision,
    pub rounding: Rounding,
    /// R, G and B lose this many output codes on average to truncations at further stages.
    pub loss: [f32; 3],
    /// White is 255 shifted up to the output's depth, which is short of its largest code.
    pub has_shifted_white: bool,
    pub overflow: Overflow,
    pub srgb: Srgb,
    pub is_tone_mapped: bool,
}

impl Arithmetic {
    pub fn set_range(&mut self, range: Range) {
        self.luma = LumaRange::of(range);
        self.chroma_range = range;
    }

    pub fn is_coarse(&self) -> bool {
        self.rounding.is_coarse() || self.loss != [0.0; 3]
    }
}

/// Applies an [`Arithmetic`], whose formula it works out once.
pub struct Calculator {
    arithmetic: Arithmetic,
    pub formula: Formula,
    depths: Depths,
    max: f32,
    /// The bounds of [`Clamping`], in source codes.
    bounds: [[f32; 2]; 2],
}

impl Calculator {
    pub fn new(arithmetic: Arithmetic, depths: Depths) -> Self {
        let standard = || {
            Formula::standard(arithmetic.matrix, arithmetic.luma, arithmetic.chroma_range, arithmetic.mistake, depths)
        };
        let mut formula = arithmetic.fitted.unwrap_or_else(standard);
        let max = depths.output_max();
        if arithmetic.fitted.is_none() {
            let white = if arithmetic.has_shifted_white { depths.shifted_white() / max } else { 1.0 };
            formula.gains = formula.gains.map(|row| row.map(|gain| gain * white));
            formula.offsets = arithmetic.loss.map(|loss| -loss);
        }
        let bounds = arithmetic.clamping.bounds().map(|bounds| bounds.map(|code| code * depths.source_scale()));
        Self { arithmetic, formula, depths, max, bounds }
    }

    /// Returns the samples as they reach the matrix.
    #[inline]
    pub fn inputs(&self, [y, u, v]: [f32; 3]) -> [f32; 3] {
        let mut samples = if self.arithmetic.swap_uv { [y, v, u] } else { [y, u, v] };
        if self.arithmetic.clamping != Clamping::None {
            for (sample, [low, high]) in samples.iter_mut().zip([self.bounds[0], self.bounds[1], self.bounds[1]]) {
                *sample = sample.clamp(low, high);
            }
        }
        let (bits, half) = match self.arithmetic.precision {
            Precision::Exact => return samples,
            Precision::Rounded { bits } => (bits, 0.5),
            Precision::Truncated { bits } => (bits, 0.0),
        };
        let step = f32::from(1u16 << (self.depths.source - bits));
        samples.map(|sample| floor(sample / step + half) * step)
    }

    /// Returns R, G and B before they are clipped.
    #[inline]
    pub fn values(&self, samples: [f32; 3]) -> [f32; 3] {
        let inputs = self.inputs(samples);
        let formula = &self.formula;
        match self.arithmetic.rounding {
            Rounding::TruncateTerms => self.truncate_terms(inputs),
            Rounding::TruncateRaisedTerms => {
                let scale = self.depths.source_scale();
                let [y, u, v] = inputs;
                self.truncate_terms([y + scale / 2.0, u + scale / 4.0, v + scale / 4.0])
            }
            Rounding::Tables => [0, 1, 2].map(|channel| self.look_up(channel, inputs)),
            _ => [formula.apply(0, inputs), formula.apply(1, inputs), formula.apply(2, inputs)],
        }
    }

    fn truncate_terms(&self, inputs: [f32; 3]) -> [f32; 3] {
        [0, 1, 2].map(|channel| {
            let [y, u, v] = self.formula.terms(channel, inputs);
            floor(y) + floor(u) + floor(v) + self.formula.offsets[channel]
        })
    }

    fn look_up(&self, channel: usize, inputs: [f32; 3]) -> f32 {
        let scale = self.depths.source_scale();
        let [luma, u, v] = self.formula.gains[channel];
        let code = |index: usize| floor(inputs[index] / scale + 0.5);
        let entries = |gain: f32, code: f32| floor(gain / luma * code) - floor(gain / luma * CHROMA_ZERO);
        // swscale's table starts 400 codes below black and is entered 326 entries in, which is not quite the same.
        let base = if self.arithmetic.luma == LumaRange::Limited {
            (326.0 * 255.0 / 219.0 - 400.0) / 255.0 * self.max
        } else {
            0.0
        };
        luma * scale * (code(0) + entries(u, code(1)) + entries(v, code(2))) + base + self.formula.offsets[channel]
    }

    #[inline]
    fn quantise(&self, value: f32) -> f32 {
        if self.arithmetic.rounding == Rounding::Truncate { value as i32 as f32 } else { floor(value + 0.5) }
    }

    /// Returns the code that `theirs` was before any sRGB curve.
    #[inline]
    pub fn before_curve(&self, theirs: f32) -> f32 {
        self.arithmetic.srgb.curves().map_or(theirs, |(_, inverse)| inverse.at(theirs / self.max) * self.max)
    }

    /// Returns what must be added to `value` to give `theirs`, or `None` if both are clipped at the same end.
    #[inline]
    pub fn residual(&self, value: f32, theirs: f32) -> Option<f32> {
        let truncated = if self.arithmetic.rounding == Rounding::Truncate { 0.5 } else { 0.0 };
        let residual = self.before_curve(theirs) + truncated - value;
        let modulus = self.max + 1.0;
        match self.arithmetic.overflow {
            Overflow::Wrap => Some(residual - floor(residual / modulus + 0.5) * modulus),
            Overflow::Unclipped => Some(residual),
            _ if (theirs <= 0.0 && value <= 0.0) || (theirs >= self.max && value >= self.max) => None,
            _ => Some(residual),
        }
    }

    /// Returns how many codes `theirs` is from the output that this arithmetic gives for `value`.
    #[inline]
    pub fn error(&self, value: f32, theirs: f32) -> f32 {
        if self.arithmetic.overflow == Overflow::Clip && self.arithmetic.srgb == Srgb::Unchanged {
            return (self.quantise(value.clamp(0.0, self.max)) - theirs).abs();
        }
        let error = self.error_past_wrap_and_curve(value, theirs);
        // A cast truncates a negative value up to zero and a shift truncates it down.
        let may_be_lower = value < 0.0 && self.arithmetic.rounding == Rounding::Truncate;
        if may_be_lower { error.min(self.error_past_wrap_and_curve(value - 1.0, theirs)) } else { error }
    }

    #[inline]
    fn error_past_wrap_and_curve(&self, value: f32, theirs: f32) -> f32 {
        let (wraps_below, wraps_above) = match self.arithmetic.overflow {
            Overflow::Unclipped => return (self.quantise(value) - theirs).abs(),
            // What has wrapped is within the range.
            _ if !(0.0..=self.max).contains(&theirs) => (false, false),
            Overflow::Clip => (false, false),
            Overflow::Wrap => (true, true),
            Overflow::WrapBelow => (true, false),
            Overflow::WrapAbove => (false, true),
        };
        let value = if wraps_below { value } else { value.max(0.0) };
        let value = if wraps_above { value } else { value.min(self.max) };
        let code = self.quantise(value);
        let modulus = self.max + 1.0;
        // A code that is one off can land on the other side of the wrap.
        let apart = code - floor(self.before_curve(theirs) + 0.5);
        let may_wrap = if apart < 0.0 { wraps_below } else { wraps_above };
        let before = if may_wrap { apart.abs().min((apart.abs() - modulus).abs()) } else { apart.abs() };
        // Either side of a curve may have been rounded, and its steep parts magnify that.
        let Some((curve, _)) = self.arithmetic.srgb.curves() else { return before };
        let kept = value - floor(code / modulus) * modulus;
        before.min((self.quantise(curve.at(kept / self.max) * self.max) - theirs).abs())
    }
}

/// `f32::floor` is a call into the C library on plain x86-64, and this runs tens of millions of times.
#[inline]
fn floor(value: f32) -> f32 {
    let whole = value as i32 as f32;
    if whole > value { whole - 1.0 } else { whole }
}
