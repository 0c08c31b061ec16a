//! Holds the two pictures, and measures how well a recipe turns one into the other, pixel by pixel.

use rayon::prelude::*;

use super::arithmetic::{
    Arithmetic, CHROMA_ZERO, Calculator, Clamping, Depths, LumaRange, Overflow, Precision, Rounding,
};
use super::chroma::{Chroma, FilterKernel, Upsampler};
use super::curve::Srgb;
use super::geometry::{Geometry, Point};
use super::memory::{ComponentLayout, PairIndex, ReadMode, RgbBuffer, YuvBuffer};
use super::recipe::Recipe;
use crate::frame::{FrameInfo, HostView, Scan};
use crate::media::color::{ChromaFilter, Color, Matrix, Origin, Range};
use crate::media::format::{Model, RED_GREEN_BLUE, Size};
use crate::process::convert::Reference;

/// A pixel is far off beyond this many codes of the shallower picture, which no difference in rounding reaches.
const FAR_CODES: f32 = 2.0;
/// Coarse arithmetic gets a wider margin, because swscale converts the last rows with other code than the rest.
const FAR_CODES_IF_COARSE: f32 = 4.0;
/// U and V are solved in turn. Green couples them, so they need several steps each to converge.
const BLEND_STEPS: usize = 12;

/// The source, their picture, and the recipe that a correct converter would follow.
pub struct Problem {
    pub source: YuvBuffer,
    pub output: RgbBuffer,
    pub size: Size,
    pub depths: Depths,
    pub correct: Recipe,
    /// Pixels of this colour may never have been written, so they do not guide the search. Its channels are sorted.
    pub fill: Option<[f32; 3]>,
    /// Short RGB, such as RGB565, loses up to this many codes of R, G and B in being stored, which is no error.
    storage_loss: [f32; 3],
    /// This reference takes R'G'B' in 16-bit codes, so that only its tone mapping acts.
    tone: Reference,
}

impl Problem {
    pub fn new(source: HostView<'_>, info: &FrameInfo, color: &Color, output: RgbBuffer) -> Self {
        let kernel = if color.chroma == ChromaFilter::Nearest { FilterKernel::Nearest } else { FilterKernel::Linear };
        let correct = Recipe {
            reading: ReadMode::default(),
            chroma: Chroma {
                kernels: [kernel; 2],
                siting: color.siting.value,
                is_by_field: info.scan != Scan::Progressive,
                is_unknown: false,
            },
            arithmetic: Arithmetic {
                // Grey has no chroma to mix in, whatever its tags say.
                matrix: if source.format().model == Model::Gray { Matrix::Bt601 } else { color.matrix.value },
                luma: LumaRange::of(color.range.value),
                chroma_range: color.range.value,
                mistake: None,
                fitted: None,
                swap_uv: false,
                clamping: Clamping::None,
                precision: Precision::Exact,
                rounding: Rounding::Nearest,
                loss: [0.0; 3],
                has_shifted_white: false,
                overflow: Overflow::Clip,
                srgb: Srgb::Unchanged,
                is_tone_mapped: color.is_tone_mapped(),
            },
            writing: output.declared,
            geometry: Geometry::default(),
        };
        let output_depth = if output.format.is_float() { 8 } else { output.format.depth() };
        let depths = Depths { source: source.format().depth(), output: output_depth };
        let steps = RED_GREEN_BLUE.map(|index| (depths.output_max() / output.format.max_stored(index) as f32).floor());
        let rgb =
            Color { matrix: Origin::Default.says(Matrix::Rgb), range: Origin::Default.says(Range::Full), ..*color };
        let tone =
            Reference::new("gbrp16".parse().expect("it is in the table"), source.size(), Scan::Progressive, &rgb);
        Self {
            source: YuvBuffer::new(source, info.user_layout),
            output,
            size: source.size(),
            depths,
            correct,
            fill: None,
            storage_loss: steps.map(|step| (step - 1.0).max(0.0)),
            tone,
        }
    }

    pub fn width(&self) -> usize {
        self.size.width() as usize
    }

    pub fn height(&self) -> usize {
        self.size.height() as usize
    }

    /// FCC and SMPTE 240M are nearly BT.601 and BT.709, and almost nobody means them.
    pub fn is_likely(&self, matrix: Matrix) -> bool {
        matrix == self.correct.arithmetic.matrix || !matches!(matrix, Matrix::Fcc | Matrix::Smpte240m)
    }

    pub fn evaluator(&self, recipe: &Recipe) -> Evaluator<'_> {
        Evaluator {
            problem: self,
            recipe: *recipe,
            block: self.source.format.chroma_shift.map(|shift| 1 << shift),
            inputs: self.source.layouts(recipe.reading),
            outputs: self.output.layouts(recipe.writing),
            upsampler: Upsampler::new(recipe.chroma, self.source.format, self.size, recipe.reading.pair_index),
            calculator: Calculator::new(recipe.arithmetic, self.depths),
        }
    }

    /// Compares the recipe's result with their picture at every pixel.
    pub fn tally(&self, recipe: &Recipe) -> Tally {
        let evaluator = self.evaluator(recipe);
        let code = self.depths.one_code();
        let far = code * if recipe.arithmetic.is_coarse() { FAR_CODES_IF_COARSE } else { FAR_CODES };
        let row = |y| {
            let mut tally = Tally::default();
            for x in 0..self.width() {
                let Some((error, excess)) = evaluator.error_and_excess([x, y]) else { continue };
                tally.judged += 1;
                tally.max_error = tally.max_error.max(error);
                tally.max_excess = tally.max_excess.max(excess);
                if excess > code && !evaluator.is_fill([x, y]) {
                    tally.missed += 1;
                    tally.far += usize::from(error > far);
                    // Reservoir sampling with a multiplicative hash keeps one of the row's misses as its example.
                    if (x + y * 31 + 1).wrapping_mul(2_654_435_761) / 65536 % tally.missed == 0 {
                        tally.examples = vec![[x, y]];
                    }
                }
            }
            tally
        };
        (0..self.height()).into_par_iter().map(row).reduce(Tally::default, Tally::merge)
    }
}

/// Computes single pixels of one recipe, and their errors against their picture.
pub struct Evaluator<'a> {
    problem: &'a Problem,
    recipe: Recipe,
    block: [isize; 2],
    inputs: [ComponentLayout; 3],
    outputs: [ComponentLayout; 3],
    upsampler: Upsampler,
    pub calculator: Calculator,
}

impl Evaluator<'_> {
    /// Where the pixel's luma and chroma come from.
    #[inline]
    fn places(&self, point: Point) -> Option<[Point; 2]> {
        self.recipe.geometry.places(point, self.problem.size, self.block)
    }

    #[inline]
    pub fn luma(&self, point: Point) -> f32 {
        self.places(point).map_or(f32::NAN, |[[x, y], _]| self.inputs[0].read(&self.problem.source.samples, x, y))
    }

    /// Returns the Y, U and V that the recipe reads for a pixel.
    #[inline]
    pub fn samples(&self, point: Point) -> [f32; 3] {
        let Some([[luma_x, luma_y], [x, y]]) = self.places(point) else { return [f32::NAN; 3] };
        let source = &self.problem.source;
        let [u, v] = match source.format.model {
            // The second sample of a split pair lies beyond the row there.
            _ if self.recipe.reading.pair_index == PairIndex::Column && x + 1 == self.problem.width() => [f32::NAN; 2],
            Model::Gray => [CHROMA_ZERO * self.problem.depths.source_scale(); 2],
            _ => self.upsampler.at(&source.samples, self.inputs[1], self.inputs[2], x, y),
        };
        let samples = [self.inputs[0].read(&source.samples, luma_x, luma_y), u, v];
        self.recipe.reading.sample_fault.map_or(samples, |sample_fault| sample_fault.apply(source.format, samples))
    }

    /// Their colour with its channels sorted, which is the same in every order.
    #[inline]
    pub fn sorted_color(&self, point: Point) -> [f32; 3] {
        let mut color = self.theirs(point);
        color.sort_by(f32::total_cmp);
        color
    }

    #[inline]
    pub fn is_fill(&self, point: Point) -> bool {
        self.problem.fill.is_some_and(|fill| self.sorted_color(point) == fill)
    }

    #[inline]
    pub fn theirs(&self, [x, y]: Point) -> [f32; 3] {
        self.problem.output.pixel(&self.outputs, x, y)
    }

    /// Returns R, G and B before they are clipped and rounded.
    #[inline]
    pub fn values(&self, samples: [f32; 3]) -> [f32; 3] {
        let [red, green, blue] = self.calculator.values(samples);
        if !self.recipe.arithmetic.is_tone_mapped {
            return [red, green, blue];
        }
        let max = f64::from(self.problem.depths.output_max());
        let codes = [green, blue, red].map(|value| f64::from(value) / max * f64::from(u16::MAX));
        self.problem.tone.color(codes).map(|value| (value * max) as f32)
    }

    /// Returns the error in each channel, or `None` where the recipe reads or writes memory that is in neither file.
    #[inline]
    pub fn errors(&self, samples: [f32; 3], theirs: [f32; 3]) -> Option<[f32; 3]> {
        if (samples[0] + samples[1] + samples[2] + theirs[0] + theirs[1] + theirs[2]).is_nan() {
            return None;
        }
        let (values, loss) = (self.values(samples), self.problem.storage_loss);
        let error = |at: usize| (self.calculator.error(values[at], theirs[at]) - loss[at]).max(0.0);
        Some([error(0), error(1), error(2)])
    }

    /// Returns the worst channel's error, and how much of that the pixel's allowance leaves.
    #[inline]
    pub fn error_and_excess(&self, point: Point) -> Option<(f32, f32)> {
        let (error, code) = (self.error(point)?.min(self.problem.depths.output_max()), self.problem.depths.one_code());
        Some((error, if error > code { (error - self.allowance(point)).max(code) } else { error }))
    }

    #[inline]
    fn error(&self, point: Point) -> Option<f32> {
        let (samples, theirs) = (self.samples(point), self.theirs(point));
        let worst = |samples| self.errors(samples, theirs).map(|[red, green, blue]| red.max(green).max(blue));
        let error = worst(samples)?;
        if !self.recipe.chroma.is_unknown || error <= self.problem.depths.one_code() {
            return Some(error);
        }
        worst(self.closest_blend(point, samples, theirs)).map(|blended| blended.min(error))
    }

    /// Moves U and V in `samples` towards giving `theirs`, as far as a chroma filter could have moved them. There are
    /// three channels and only two unknowns, so the matrix is still tested.
    fn closest_blend(&self, point: Point, mut samples: [f32; 3], theirs: [f32; 3]) -> [f32; 3] {
        let Some([_, place]) = self.places(point) else { return samples };
        let span = |layout| self.upsampler.span(&self.problem.source.samples, layout, place);
        let spans = [span(self.inputs[1]), span(self.inputs[2])];
        for index in [1, 2].into_iter().cycle().take(BLEND_STEPS) {
            let column = if self.recipe.arithmetic.swap_uv { 3 - index } else { index };
            let (mut pull, mut weight) = (0.0, f32::EPSILON);
            for (channel, value) in self.values(samples).into_iter().enumerate() {
                if let Some(residual) = self.calculator.residual(value, theirs[channel]) {
                    let gain = self.calculator.formula.gains[channel][column];
                    pull += gain * residual;
                    weight += gain * gain;
                }
            }
            let (low, high) = spans[index - 1];
            samples[index] = (samples[index] + pull / weight).max(low).min(high);
        }
        samples
    }

    /// Returns how many output codes this pixel may differ by between implementations of the same chroma filter.
    fn allowance(&self, point: Point) -> f32 {
        let Some([_, [x, y]]) = self.places(point) else { return 0.0 };
        let spread = |layout| self.upsampler.variation(&self.problem.source.samples, layout, x, y);
        let spread = spread(self.inputs[1]).max(spread(self.inputs[2]));
        self.calculator.formula.gains.iter().map(|row| (row[1].abs() + row[2].abs()) * spread).fold(0.0, f32::max)
    }
}

/// A recipe's errors over the whole picture.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// This counts the pixels whose source and output are both within the files.
    pub judged: usize,
    /// This counts the pixels that are more than one code off, but not those of the fill colour.
    pub missed: usize,
    /// This counts the pixels that are further off than any rounding accounts for.
    pub far: usize,
    pub max_error: f32,
    /// The largest error beyond what implementations of one chroma filter differ by.
    pub max_excess: f32,
    /// Each row that has missed pixels gives one of them.
    pub examples: Vec<Point>,
}

impl Tally {
    pub fn explained(&self) -> usize {
        self.judged - self.missed
    }

    fn merge(mut self, other: Self) -> Self {
        self.judged += other.judged;
        self.missed += other.missed;
        self.far += other.far;
        self.max_error = self.max_error.max(other.max_error);
        self.examples.extend(other.examples);
        self.max_excess = self.max_excess.max(other.max_excess);
        self
    }
}
