//! Holds the two pictures, and measures how well a recipe turns one into the other, on a subset of pixels or on all.

use rayon::prelude::*;

use super::arithmetic::{Arithmetic, Calculator, Depths, LumaRange, Overflow, Precision, Rounding};
use super::chroma::{Chroma, FilterKernel, Upsampler};
use super::curve::Srgb;
use super::memory::{ComponentLayout, ReadMode, RgbBuffer, WriteMode, YuvBuffer};
use super::recipe::Recipe;
use crate::frame::{HostView, Scan};
use crate::media::color::{ChromaFilter, Color, Matrix, Origin, Range};
use crate::media::format::{Model, Size};
use crate::process::convert::Reference;

/// A pixel is far off beyond this many times the tolerance, which no difference in rounding reaches.
const FAR_TOLERANCES: f32 = 2.0;
/// Coarse arithmetic gets a wider margin, because swscale converts the last rows with other code than the rest.
const FAR_TOLERANCES_IF_COARSE: f32 = 4.0;
/// U and V are solved in turn. Green couples them, so they need several steps each to converge.
const BLEND_STEPS: usize = 12;
/// A recipe must judge at least this share of a subset, or it could win by putting the pixels out of reach.
const MIN_JUDGED: f32 = 0.2;
/// A pixel out of reach costs this many bits, so that of two exact recipes the one that judges more pixels wins.
const UNJUDGED_COST: f32 = 0.25;

/// The x and y of a pixel in their picture.
pub type Point = [usize; 2];

/// The source, their picture, and the recipe that a correct converter would follow.
pub struct Problem {
    pub source: YuvBuffer,
    pub output: RgbBuffer,
    pub size: Size,
    pub depths: Depths,
    pub correct: Recipe,
    /// This reference takes R'G'B' in 16-bit codes, so that only its tone mapping acts.
    tone: Reference,
}

impl Problem {
    pub fn new(source: HostView<'_>, color: &Color, is_interlaced: bool, output: RgbBuffer) -> Self {
        let kernel = if color.chroma == ChromaFilter::Nearest { FilterKernel::Nearest } else { FilterKernel::Linear };
        let correct = Recipe {
            reading: ReadMode::default(),
            chroma: Chroma {
                kernels: [kernel; 2],
                siting: color.siting.value,
                is_by_field: is_interlaced,
                is_unknown: false,
            },
            arithmetic: Arithmetic {
                // Grey has no chroma to mix in, whatever its tags say.
                matrix: if source.format().model == Model::Gray { Matrix::Bt601 } else { color.matrix.value },
                luma: LumaRange::of(color.range.value),
                chroma_range: color.range.value,
                fitted: None,
                swap_uv: false,
                precision: Precision::Exact,
                rounding: Rounding::Nearest,
                loss: [0.0; 3],
                has_shifted_white: false,
                overflow: Overflow::Clip,
                srgb: Srgb::Unchanged,
                is_tone_mapped: color.is_tone_mapped(),
            },
            writing: output.declared,
            flip: false,
        };
        let depths = Depths { source: source.format().depth(), output: output.format.depth() };
        let rgb =
            Color { matrix: Origin::Default.says(Matrix::Rgb), range: Origin::Default.says(Range::Full), ..*color };
        let tone =
            Reference::new("gbrp16".parse().expect("it is in the table"), source.size(), Scan::Progressive, &rgb);
        Self { source: YuvBuffer::new(source), output, size: source.size(), depths, correct, tone }
    }

    pub fn width(&self) -> usize {
        self.size.width() as usize
    }

    pub fn height(&self) -> usize {
        self.size.height() as usize
    }

    pub fn evaluator(&self, recipe: &Recipe) -> Evaluator<'_> {
        Evaluator {
            problem: self,
            recipe: *recipe,
            inputs: self.source.layouts(recipe.reading),
            outputs: self.output.layouts(recipe.writing),
            upsampler: Upsampler::new(recipe.chroma, self.source.format, self.size, recipe.reading.splits_pairs),
            calculator: Calculator::new(recipe.arithmetic, self.depths),
        }
    }

    /// Compares the recipe's result with their picture at every pixel.
    pub fn tally(&self, recipe: &Recipe) -> Tally {
        let evaluator = self.evaluator(recipe);
        let tolerance = self.depths.tolerance();
        let far = tolerance * if recipe.arithmetic.is_coarse() { FAR_TOLERANCES_IF_COARSE } else { FAR_TOLERANCES };
        let row = |y| {
            let mut tally = Tally::default();
            for x in 0..self.width() {
                let Some(error) = evaluator.error([x, y]) else { continue };
                tally.judged += 1;
                tally.max_error = tally.max_error.max(error);
                if error > tolerance && error > tolerance + evaluator.allowance([x, y]) {
                    tally.missed += 1;
                    tally.far += usize::from(error > far);
                    // Reservoir sampling with a multiplicative hash keeps one of the row's misses as its example.
                    if (x + y * 31 + 1).wrapping_mul(2_654_435_761) / 65536 % tally.missed == 0 {
                        tally.examples = vec![[x, y]];
                    }
                    tally.include([[x, y]; 2]);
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
    inputs: [ComponentLayout; 3],
    outputs: [ComponentLayout; 3],
    upsampler: Upsampler,
    pub calculator: Calculator,
}

impl Evaluator<'_> {
    #[inline]
    fn source_row(&self, y: usize) -> usize {
        if self.recipe.flip { self.problem.height() - 1 - y } else { y }
    }

    #[inline]
    pub fn luma(&self, [x, y]: Point) -> f32 {
        self.inputs[0].read(&self.problem.source.samples, x, self.source_row(y))
    }

    /// Returns the Y, U and V that the recipe reads for a pixel.
    #[inline]
    pub fn samples(&self, [x, y]: Point) -> [f32; 3] {
        let source = &self.problem.source;
        let [u, v] = match source.format.model {
            Model::Gray => [128.0 * self.problem.depths.source_scale(); 2],
            _ => self.upsampler.at(&source.samples, self.inputs[1], self.inputs[2], x, self.source_row(y)),
        };
        let samples = [self.luma([x, y]), u, v];
        self.recipe.reading.sample_fault.map_or(samples, |sample_fault| sample_fault.apply(source.format, samples))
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
    fn errors(&self, samples: [f32; 3], theirs: [f32; 3]) -> Option<[f32; 3]> {
        if (samples[0] + samples[1] + samples[2] + theirs[0] + theirs[1] + theirs[2]).is_nan() {
            return None;
        }
        let calculator = &self.calculator;
        let [red, green, blue] = self.values(samples);
        Some([calculator.error(red, theirs[0]), calculator.error(green, theirs[1]), calculator.error(blue, theirs[2])])
    }

    #[inline]
    fn error(&self, point: Point) -> Option<f32> {
        let (samples, theirs) = (self.samples(point), self.theirs(point));
        let worst = |samples| self.errors(samples, theirs).map(|[red, green, blue]| red.max(green).max(blue));
        let error = worst(samples)?;
        if !self.recipe.chroma.is_unknown || error <= self.problem.depths.tolerance() {
            return Some(error);
        }
        worst(self.closest_blend(point, samples, theirs)).map(|blended| blended.min(error))
    }

    /// Moves U and V in `samples` towards giving `theirs`, as far as a chroma filter could have moved them. There are
    /// three channels and only two unknowns, so the matrix is still tested.
    fn closest_blend(&self, [x, y]: Point, mut samples: [f32; 3], theirs: [f32; 3]) -> [f32; 3] {
        let span = |layout| self.upsampler.span(&self.problem.source.samples, layout, [x, self.source_row(y)]);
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
    fn allowance(&self, [x, y]: Point) -> f32 {
        let spread = |layout| self.upsampler.variation(&self.problem.source.samples, layout, x, self.source_row(y));
        let spread = spread(self.inputs[1]).max(spread(self.inputs[2]));
        self.calculator.formula.gains.iter().map(|row| (row[1].abs() + row[2].abs()) * spread).fold(0.0, f32::max)
    }
}

/// A recipe's errors over the whole picture.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// This counts the pixels whose source and output are both within the files.
    pub judged: usize,
    /// This counts the pixels that are more than one code off.
    pub missed: usize,
    /// This counts the pixels that are further off than any rounding accounts for.
    pub far: usize,
    pub max_error: f32,
    /// These are the top left and bottom right corners of the missed pixels' bounding box.
    pub bounds: Option<[Point; 2]>,
    /// Each row that has missed pixels gives one of them.
    pub examples: Vec<Point>,
}

impl Tally {
    pub fn explained(&self) -> usize {
        self.judged - self.missed
    }

    fn include(&mut self, [first, last]: [Point; 2]) {
        let [low, high] = self.bounds.unwrap_or([first, last]);
        self.bounds =
            Some([[low[0].min(first[0]), low[1].min(first[1])], [high[0].max(last[0]), high[1].max(last[1])]]);
    }

    fn merge(mut self, other: Self) -> Self {
        self.judged += other.judged;
        self.missed += other.missed;
        self.far += other.far;
        self.max_error = self.max_error.max(other.max_error);
        self.examples.extend(other.examples);
        if let Some(bounds) = other.bounds {
            self.include(bounds);
        }
        self
    }
}

/// A recipe's errors over a subset of the pixels.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// The cost is roughly the bits per pixel needed to code the difference from their picture. The logarithm lets
    /// exact matches decide between near recipes, still ranks far ones, and is not swayed by a few outliers.
    pub cost: f32,
    /// The share of judged pixels that are more than one code off.
    pub missed: f32,
}

/// Three values for each point, and the settings that they were read with.
type Cached<Key> = (Option<Key>, Vec<[f32; 3]>);

/// The pixels that recipes are tried on. It caches the samples last read, which consecutive recipes mostly share.
#[derive(Clone)]
pub struct PixelSubset<'a> {
    pub problem: &'a Problem,
    pub points: Vec<Point>,
    samples: Cached<(ReadMode, Chroma, bool)>,
    theirs: Cached<WriteMode>,
}

impl<'a> PixelSubset<'a> {
    /// Picks the same pixels on every run, so that a diagnosis is repeatable.
    pub fn random(problem: &'a Problem, count: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        Self::of(
            problem,
            (0..count).map(|_| [random.usize(..problem.width()), random.usize(..problem.height())]).collect(),
        )
    }

    pub fn of(problem: &'a Problem, points: Vec<Point>) -> Self {
        Self { problem, points, samples: (None, Vec::new()), theirs: (None, Vec::new()) }
    }

    /// Returns the share of pixels that a recipe misses. Unlike [`Self::score`], this lets an unknown filter choose its
    /// chroma.
    pub fn missed_by(&self, recipe: &Recipe) -> f32 {
        let evaluator = self.problem.evaluator(recipe);
        let tolerance = self.problem.depths.tolerance();
        let is_missed = |&&point: &&Point| {
            evaluator.error(point).is_some_and(|error| error > tolerance + evaluator.allowance(point))
        };
        self.points.iter().filter(is_missed).count() as f32 / self.points.len() as f32
    }

    pub fn score(&mut self, recipe: &Recipe) -> Score {
        let evaluator = self.problem.evaluator(recipe);
        let tolerance = self.problem.depths.tolerance();
        let geometry = Some((recipe.reading, recipe.chroma, recipe.flip));
        if self.samples.0 != geometry {
            self.samples = (geometry, self.points.iter().map(|&point| evaluator.samples(point)).collect());
        }
        if self.theirs.0 != Some(recipe.writing) {
            self.theirs = (Some(recipe.writing), self.points.iter().map(|&point| evaluator.theirs(point)).collect());
        }
        let (mut bits, mut missed, mut judged) = (0.0, 0.0, 0.0);
        for (&samples, &theirs) in self.samples.1.iter().zip(&self.theirs.1) {
            let Some([red, green, blue]) = evaluator.errors(samples, theirs) else { continue };
            bits += rough_log2((1.0 + red) * (1.0 + green) * (1.0 + blue));
            missed += f32::from(red.max(green).max(blue) > tolerance);
            judged += 1.0;
        }
        match judged / self.points.len() as f32 {
            ..MIN_JUDGED => Score { cost: f32::INFINITY, missed: 1.0 },
            share => Score { cost: bits / judged + (1.0 - share) * UNJUDGED_COST, missed: missed / judged },
        }
    }
}

/// Approximates log2 from the float's bits. It is exact at powers of two and linear between them.
#[inline]
pub fn rough_log2(value: f32) -> f32 {
    (value.to_bits() as i32 - 1f32.to_bits() as i32) as f32 / (1 << 23) as f32
}
