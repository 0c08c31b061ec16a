//! The two pictures, and how well a recipe turns one into the other: on a sample of pixels, or on all.

use rayon::prelude::*;

use super::arithmetic::{Arithmetic, Calculator, Depths, Luma, Overflow, Precision, Rounding};
use super::chroma::{Chroma, Kernel, Upsampler};
use super::curve::Srgb;
use super::memory::{Output, Reading, Source, Track, Writing};
use super::recipe::Recipe;
use crate::frame::{HostView, Scan};
use crate::media::color::{ChromaFilter, Color, Matrix, Origin, Range};
use crate::media::format::{Model, Size};
use crate::process::convert::Reference;

/// A pixel of their picture: across and down.
pub type Point = [usize; 2];

/// What is to be explained.
pub struct Case {
    pub source: Source,
    pub output: Output,
    pub size: Size,
    pub depths: Depths,
    pub right: Recipe,
    /// Converts R'G'B' in 16-bit codes, so that only its tone mapping acts.
    tone: Reference,
}

impl Case {
    pub fn new(source: HostView<'_>, color: &Color, is_interlaced: bool, output: Output) -> Self {
        let kernel = if color.chroma == ChromaFilter::Nearest { Kernel::Nearest } else { Kernel::Linear };
        let right = Recipe {
            reading: Reading::default(),
            chroma: Chroma {
                kernels: [kernel; 2],
                siting: color.siting.value,
                is_by_field: is_interlaced,
                is_unknown: false,
            },
            arithmetic: Arithmetic {
                // Grey has no chroma to mix in, whatever its tags say.
                matrix: if source.format().model == Model::Gray { Matrix::Bt601 } else { color.matrix.value },
                luma: Luma::of(color.range.value),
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
        Self { source: Source::new(source), output, size: source.size(), depths, right, tone }
    }

    pub fn width(&self) -> usize {
        self.size.width() as usize
    }

    pub fn height(&self) -> usize {
        self.size.height() as usize
    }

    pub fn run(&self, recipe: &Recipe) -> Run<'_> {
        Run {
            case: self,
            recipe: *recipe,
            inputs: self.source.tracks(recipe.reading),
            outputs: self.output.tracks(recipe.writing),
            upsampler: Upsampler::new(recipe.chroma, self.source.format, self.size, recipe.reading.splits_pairs),
            calculator: Calculator::new(recipe.arithmetic, self.depths),
        }
    }

    /// Judges every pixel.
    pub fn tally(&self, recipe: &Recipe) -> Tally {
        let (run, tolerance) = (self.run(recipe), self.depths.tolerance());
        // swscale does the last rows with other code than the rest.
        let far = tolerance * if recipe.arithmetic.is_coarse() { 4.0 } else { 2.0 };
        let row = |y| {
            let mut tally = Tally::default();
            for x in 0..self.width() {
                let Some(error) = run.error([x, y]) else { continue };
                tally.judged += 1;
                tally.max_error = tally.max_error.max(error);
                if error > tolerance && error > tolerance + run.allowance([x, y]) {
                    tally.missed += 1;
                    tally.far += usize::from(error > far);
                    // A pseudo-random one of the row's misses stands for them all.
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

/// A recipe made ready to run on a case.
pub struct Run<'a> {
    case: &'a Case,
    recipe: Recipe,
    inputs: [Track; 3],
    outputs: [Track; 3],
    upsampler: Upsampler,
    pub calculator: Calculator,
}

impl Run<'_> {
    #[inline]
    fn source_row(&self, y: usize) -> usize {
        if self.recipe.flip { self.case.height() - 1 - y } else { y }
    }

    #[inline]
    pub fn luma(&self, [x, y]: Point) -> f32 {
        self.inputs[0].read(&self.case.source.samples, x, self.source_row(y))
    }

    /// The Y, U and V that went into a pixel.
    #[inline]
    pub fn samples(&self, [x, y]: Point) -> [f32; 3] {
        let source = &self.case.source;
        let [u, v] = match source.format.model {
            Model::Gray => [128.0 * self.case.depths.source_scale(); 2],
            _ => self.upsampler.at(&source.samples, self.inputs[1], self.inputs[2], x, self.source_row(y)),
        };
        let samples = [self.luma([x, y]), u, v];
        self.recipe.reading.slip.map_or(samples, |slip| slip.apply(source.format, samples))
    }

    #[inline]
    pub fn theirs(&self, [x, y]: Point) -> [f32; 3] {
        self.case.output.pixel(&self.outputs, x, y)
    }

    /// R, G and B before they are clipped and rounded.
    #[inline]
    pub fn values(&self, samples: [f32; 3]) -> [f32; 3] {
        let [red, green, blue] = self.calculator.values(samples);
        if !self.recipe.arithmetic.is_tone_mapped {
            return [red, green, blue];
        }
        let max = f64::from(self.case.depths.output_max());
        let codes = [green, blue, red].map(|value| f64::from(value) / max * f64::from(u16::MAX));
        self.case.tone.color(codes).map(|value| (value * max) as f32)
    }

    /// The error in each channel, or `None` where the recipe reads or writes memory that we do not have.
    #[inline]
    fn errors(&self, samples: [f32; 3], theirs: [f32; 3]) -> Option<[f32; 3]> {
        if (samples[0] + samples[1] + samples[2] + theirs[0] + theirs[1] + theirs[2]).is_nan() {
            return None;
        }
        let (calculator, [red, green, blue]) = (&self.calculator, self.values(samples));
        Some([calculator.error(red, theirs[0]), calculator.error(green, theirs[1]), calculator.error(blue, theirs[2])])
    }

    #[inline]
    fn error(&self, point: Point) -> Option<f32> {
        let (samples, theirs) = (self.samples(point), self.theirs(point));
        let worst = |samples| self.errors(samples, theirs).map(|[red, green, blue]| red.max(green).max(blue));
        let error = worst(samples)?;
        if !self.recipe.chroma.is_unknown || error <= self.case.depths.tolerance() {
            return Some(error);
        }
        worst(self.closest_blend(point, samples, theirs)).map(|blended| blended.min(error))
    }

    /// `samples` with U and V moved towards giving `theirs`, as far as a chroma filter could have moved them.
    /// Three channels and two unknowns leave the matrix still to be tested.
    fn closest_blend(&self, [x, y]: Point, mut samples: [f32; 3], theirs: [f32; 3]) -> [f32; 3] {
        let span = |track| self.upsampler.span(&self.case.source.samples, track, [x, self.source_row(y)]);
        let spans = [span(self.inputs[1]), span(self.inputs[2])];
        for index in [1, 2].into_iter().cycle().take(12) {
            let column = if self.recipe.arithmetic.swap_uv { 3 - index } else { index };
            let (mut pull, mut weight) = (0.0, f32::EPSILON);
            for (channel, value) in self.values(samples).into_iter().enumerate() {
                if let Some(lack) = self.calculator.shortfall(value, theirs[channel]) {
                    let gain = self.calculator.formula.gains[channel][column];
                    (pull, weight) = (pull + gain * lack, weight + gain * gain);
                }
            }
            let (low, high) = spans[index - 1];
            samples[index] = (samples[index] + pull / weight).max(low).min(high);
        }
        samples
    }

    /// How far the details in which chroma filters of one kind differ could move this pixel.
    fn allowance(&self, [x, y]: Point) -> f32 {
        let spread = |track| self.upsampler.latitude(&self.case.source.samples, track, x, self.source_row(y));
        let spread = spread(self.inputs[1]).max(spread(self.inputs[2]));
        self.calculator.formula.gains.iter().map(|row| (row[1].abs() + row[2].abs()) * spread).fold(0.0, f32::max)
    }
}

/// How a recipe fares on the whole picture.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub judged: usize,
    /// Pixels more than one code off.
    pub missed: usize,
    /// Pixels further off than any rounding accounts for.
    pub far: usize,
    pub max_error: f32,
    /// The top left and bottom right corners around the missed pixels.
    pub bounds: Option<[Point; 2]>,
    /// One missed pixel from each row that has any.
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

/// How a recipe fares on a sample.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// Roughly the bits a pixel needed to get from the recipe's result to theirs. A logarithm lets exact
    /// matches decide between near recipes, still ranks far ones, and is not swayed by a few wild pixels.
    pub cost: f32,
    /// The share of judged pixels that are more than one code off.
    pub missed: f32,
}

/// Three values for each point, and what they were read with.
type Kept<Key> = (Option<Key>, Vec<[f32; 3]>);

/// Pixels to try recipes on. It keeps the samples last read, which most recipes in a row share.
#[derive(Clone)]
pub struct Sample<'a> {
    pub case: &'a Case,
    pub points: Vec<Point>,
    samples: Kept<(Reading, Chroma, bool)>,
    theirs: Kept<Writing>,
}

impl<'a> Sample<'a> {
    /// The same pixels on every run, so that a diagnosis can be repeated.
    pub fn random(case: &'a Case, count: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        Self::of(case, (0..count).map(|_| [random.usize(..case.width()), random.usize(..case.height())]).collect())
    }

    pub fn of(case: &'a Case, points: Vec<Point>) -> Self {
        Self { case, points, samples: (None, Vec::new()), theirs: (None, Vec::new()) }
    }

    /// The share of pixels that a recipe misses. Unlike [`Self::score`], this lets an unknown filter choose its chroma.
    pub fn missed_by(&self, recipe: &Recipe) -> f32 {
        let (run, tolerance) = (self.case.run(recipe), self.case.depths.tolerance());
        let is_missed =
            |&&point: &&Point| run.error(point).is_some_and(|error| error > tolerance + run.allowance(point));
        self.points.iter().filter(is_missed).count() as f32 / self.points.len() as f32
    }

    pub fn score(&mut self, recipe: &Recipe) -> Score {
        let (run, tolerance) = (self.case.run(recipe), self.case.depths.tolerance());
        let geometry = Some((recipe.reading, recipe.chroma, recipe.flip));
        if self.samples.0 != geometry {
            self.samples = (geometry, self.points.iter().map(|&point| run.samples(point)).collect());
        }
        if self.theirs.0 != Some(recipe.writing) {
            self.theirs = (Some(recipe.writing), self.points.iter().map(|&point| run.theirs(point)).collect());
        }
        let (mut bits, mut missed, mut judged) = (0.0, 0.0, 0.0);
        for (&samples, &theirs) in self.samples.1.iter().zip(&self.theirs.1) {
            let Some([red, green, blue]) = run.errors(samples, theirs) else { continue };
            bits += rough_log2((1.0 + red) * (1.0 + green) * (1.0 + blue));
            missed += f32::from(red.max(green).max(blue) > tolerance);
            judged += 1.0;
        }
        // A recipe must not win by putting the pixels out of reach.
        match judged / self.points.len() as f32 {
            ..0.2 => Score { cost: f32::INFINITY, missed: 1.0 },
            share => Score { cost: bits / judged + (1.0 - share) / 4.0, missed: missed / judged },
        }
    }
}

/// Exact at powers of two and straight between them, read from the float's own bits.
#[inline]
pub fn rough_log2(value: f32) -> f32 {
    (value.to_bits() as i32 - 1f32.to_bits() as i32) as f32 / (1 << 23) as f32
}
