//! Measures recipes on a few pixels, which is quick enough to try thousands.

use super::chroma::Chroma;
use super::geometry::{Geometry, Point};
use super::memory::{ReadMode, WriteMode};
use super::problem::Problem;
use super::recipe::Recipe;

/// A recipe must judge at least this share of a subset, or it could win by putting the pixels out of reach.
const MIN_JUDGED: f32 = 0.2;
/// A pixel out of reach costs this many bits, so that of two exact recipes the one that judges more pixels wins.
const UNJUDGED_COST: f32 = 0.25;
/// A pixel that may never have been written is drawn again, up to this many times.
const MAX_DRAWS: usize = 16;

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
    samples: Cached<(ReadMode, Chroma, Geometry)>,
    theirs: Cached<WriteMode>,
}

impl<'a> PixelSubset<'a> {
    /// Picks the same pixels on every run, so that a diagnosis is repeatable.
    pub fn random(problem: &'a Problem, count: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let evaluator = problem.evaluator(&problem.correct);
        let mut draw = || [random.usize(..problem.width()), random.usize(..problem.height())];
        let mut draw_written =
            || (0..MAX_DRAWS).map(|_| draw()).find(|&point| !evaluator.is_fill(point)).unwrap_or_else(&mut draw);
        Self::of(problem, (0..count).map(|_| draw_written()).collect())
    }

    pub fn of(problem: &'a Problem, points: Vec<Point>) -> Self {
        Self { problem, points, samples: (None, Vec::new()), theirs: (None, Vec::new()) }
    }

    /// Returns each judged pixel's error beyond its allowance. Unlike [`Self::score`], this lets an unknown filter choose
    /// its chroma.
    fn errors(&self, recipe: &Recipe) -> impl Iterator<Item = f32> {
        let evaluator = self.problem.evaluator(recipe);
        self.points.iter().filter_map(move |&point| Some(evaluator.error_and_excess(point)?.1))
    }

    /// The share of pixels that are more than this many codes off.
    pub fn share_beyond(&self, recipe: &Recipe, codes: f32) -> f32 {
        let limit = codes * self.problem.depths.one_code();
        self.errors(recipe).filter(|&error| error > limit).count() as f32 / self.points.len() as f32
    }

    pub fn largest_error(&self, recipe: &Recipe) -> f32 {
        self.errors(recipe).fold(0.0, f32::max)
    }

    pub fn missed_by(&self, recipe: &Recipe) -> f32 {
        self.share_beyond(recipe, 1.0)
    }

    /// The mean error of each pixel's worst channel, in output codes.
    pub fn mean_error(&self, recipe: &Recipe) -> f32 {
        let (sum, count) = self.errors(recipe).fold((0.0, 0.0), |(sum, count), error| (sum + error, count + 1.0));
        sum / f32::max(count, 1.0)
    }

    pub fn score(&mut self, recipe: &Recipe) -> Score {
        let evaluator = self.problem.evaluator(recipe);
        let code = self.problem.depths.one_code();
        let key = Some((recipe.reading, recipe.chroma, recipe.geometry));
        if self.samples.0 != key {
            self.samples = (key, self.points.iter().map(|&point| evaluator.samples(point)).collect());
        }
        if self.theirs.0 != Some(recipe.writing) {
            self.theirs = (Some(recipe.writing), self.points.iter().map(|&point| evaluator.theirs(point)).collect());
        }
        let (mut bits, mut missed, mut judged) = (0.0, 0.0, 0.0);
        for (&samples, &theirs) in self.samples.1.iter().zip(&self.theirs.1) {
            let Some([red, green, blue]) = evaluator.errors(samples, theirs) else { continue };
            bits += rough_log2((1.0 + red) * (1.0 + green) * (1.0 + blue));
            missed += f32::from(red.max(green).max(blue) > code);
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
