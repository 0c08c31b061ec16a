//! Explains what the best recipe leaves: pixels that were never written, stray pixels and imprecise arithmetic.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use super::causes::Cause;
use super::geometry::Point;
use super::leftover::{Leftover, Place};
use super::memory::NOT_FINITE;
use super::problem::{Evaluator, Problem};
use super::recipe::Recipe;
use super::thresholds::{MAX_MISSED, NEAR_CODES};
use super::wording::{Words, words};

/// A line at the picture's side is no part of the conversion if this share of it is far off.
const WRONG_LINE_SHARE: f32 = 0.6;
/// This many lines at each side may have the wide allowance of a chroma filter's edge.
const EDGE_LINES: usize = 2;
/// A margin ends at its last line with an error over the near limit divided by this, so a black border is not blamed.
const VISIBLE_ERROR_DIVISOR: u8 = 3;
/// If more than this share is missing, too little remains to confirm the recipe.
const MOST_UNWRITTEN: f32 = 0.875;
/// A colour, or a span of samples, is the cause of far-off pixels only if it accounts for this share of them.
const NEARLY_ALL: f32 = 0.9;
/// Up to one pixel in this many may be far off anywhere, and count as stray.
const STRAY_ONE_IN: usize = 1000;
/// More may, within a box that has up to one pixel in this many.
const STRAY_BOX_ONE_IN: usize = 4;
/// Adding this before truncating rounds up to whole codes, without raising an exact one.
const ROUND_UP: f32 = 0.999;
/// Fewer pixels of one colour than this are stray, and not a part that was never written.
const FEWEST_UNWRITTEN: usize = 32;
/// Pixels are scattered if they are fewer than one in this many of their bounding box.
const SCATTERED_ONE_IN: usize = 4;
/// Pixels with equal samples must have equal errors this often, or the errors are noise and not arithmetic.
const REPEATABLE_SHARE: f32 = 0.5;
/// Errors count as equal within this many codes, which leaves room for dither and for chroma that was rounded.
const REPEATED_CODES: f32 = 2.5;
/// The statistics look at about this many pixels.
const SAMPLED: usize = 200_000;

/// Each pixel's error beyond its allowance, in codes of the shallower picture, up to 255.
pub struct ErrorMap {
    width: usize,
    /// A pixel that is not judged, or has been explained otherwise, is `None`.
    errors: Vec<Option<u8>>,
}

/// The faults and the imprecision that the best recipe leaves unexplained.
#[derive(Default)]
pub struct Remainder {
    pub faults: Vec<(Cause, Words, f32)>,
    /// The largest error of the other pixels, in codes of the shallower picture.
    pub imprecision: u8,
    /// More than a few pixels are over one code off.
    pub is_inexact: bool,
    pub stray: usize,
}

impl ErrorMap {
    pub fn new(problem: &Problem, recipe: &Recipe) -> Self {
        let (evaluator, code, width) = (problem.evaluator(recipe), problem.depths.one_code(), problem.width());
        let mut errors = vec![None; problem.size.pixels()];
        errors.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
            for (x, error) in row.iter_mut().enumerate() {
                *error = evaluator.error_and_excess([x, y]).map(|(_, excess)| (excess / code + ROUND_UP) as u8);
            }
        });
        Self { width, errors }
    }

    fn at(&self, [x, y]: Point) -> Option<u8> {
        self.errors[y * self.width + x]
    }

    fn beyond(&self, codes: u8) -> Vec<Point> {
        let places = self.errors.iter().enumerate().filter(|(_, error)| **error > Some(codes));
        places.map(|(index, _)| [index % self.width, index / self.width]).collect()
    }

    fn judged(&self) -> usize {
        self.errors.iter().flatten().count()
    }

    /// Takes the points out of the map, and returns their part of the picture's mean error.
    fn remove(&mut self, points: impl IntoIterator<Item = Point>) -> f32 {
        let sum: f64 =
            points.into_iter().filter_map(|[x, y]| self.errors[y * self.width + x].take()).map(f64::from).sum();
        (sum / self.errors.len() as f64) as f32
    }

    pub fn leftover(&self, problem: &Problem, recipe: &Recipe) -> Option<Leftover> {
        self.leftover_of(problem, recipe, &self.beyond(1))
    }

    fn leftover_of(&self, problem: &Problem, recipe: &Recipe, points: &[Point]) -> Option<Leftover> {
        let ends =
            |axis: usize| Some([points.iter().map(|it| it[axis]).min()?, points.iter().map(|it| it[axis]).max()?]);
        let worst = *points.iter().max_by_key(|&&point| self.at(point))?;
        let max_error = problem.evaluator(recipe).error_and_excess(worst)?.0 as u32;
        Some(Leftover {
            pixels: points.len(),
            max_error,
            x: ends(0)?,
            y: ends(1)?,
            place: Place::common_to(points, problem, recipe),
        })
    }

    /// Returns `None` if the remainder is too large or too irregular for `recipe` to be what their code does.
    /// `tolerance` is in the map's unit.
    pub fn explain(mut self, problem: &Problem, recipe: &Recipe, tolerance: u8) -> Option<Remainder> {
        let (evaluator, mut remainder) = (problem.evaluator(recipe), Remainder::default());
        let near = (NEAR_CODES as u8).max(tolerance);
        // Every other column may be missing, and then the last is only one of them.
        let alternate = self
            .take_holes(problem, recipe, near, |leftover| leftover.place.and_then(Place::alternate_lines).is_some());
        remainder.faults.extend(alternate.or_else(|| self.take_margins(problem, &evaluator, near)));
        remainder.faults.extend(self.take_holes(problem, recipe, near, |_| true));
        let (far, judged) = (self.beyond(near), self.judged());
        let confined = self.leftover_of(problem, recipe, &far).filter(|_| far.len() > judged / STRAY_ONE_IN);
        let mut stray = match confined {
            Some(Leftover { x, y, .. }) if (x[1] - x[0] + 1) * (y[1] - y[0] + 1) > judged / STRAY_BOX_ONE_IN => {
                return None;
            }
            Some(Leftover { x, y, .. }) => {
                let is_inside = |point: &Point| (x[0]..=x[1]).contains(&point[0]) && (y[0]..=y[1]).contains(&point[1]);
                self.beyond(1).into_iter().filter(is_inside).collect()
            }
            None => Vec::new(),
        };
        if stray.is_empty() {
            stray = self.beyond(self.usual_limit().clamp(tolerance, near));
        }
        if let Some(leftover) = self.leftover_of(problem, recipe, &stray) {
            let (pixels, codes) = (leftover.pixels, leftover.max_error);
            let what = format!("has {pixels} stray pixel(s), off by up to {codes}, {}", leftover.location());
            let fix = "Look for a race, a write out of bounds, or something drawn on the picture.";
            remainder.stray = pixels;
            remainder.faults.push((
                Cause::Stray,
                words(format!("{pixels} stray pixel(s)"), what, fix),
                self.remove(stray),
            ));
        }
        let judged = self.judged();
        remainder.imprecision = self.errors.iter().flatten().copied().max()?;
        remainder.is_inexact = self.beyond(1).len() as f32 > judged as f32 * MAX_MISSED;
        let code = problem.depths.one_code();
        (remainder.imprecision <= tolerance || self.is_repeatable(&evaluator, tolerance, code)).then_some(remainder)
    }

    /// Returns the largest error that is not stray: twice that of nearly all pixels, and one more.
    fn usual_limit(&self) -> u8 {
        let mut counts = [0; 256];
        for &error in self.errors.iter().flatten() {
            counts[usize::from(error)] += 1;
        }
        let rare = self.judged() / STRAY_ONE_IN;
        let usual = (0..=u8::MAX).find(|&error| counts[usize::from(error) + 1..].iter().sum::<usize>() <= rare);
        usual.unwrap_or(0).saturating_mul(2).saturating_add(1)
    }

    /// Finds the rows and columns at the sides that have the fill colour or are far off.
    fn take_margins(&mut self, problem: &Problem, evaluator: &Evaluator<'_>, near: u8) -> Option<(Cause, Words, f32)> {
        let mut inner: [Range<usize>; 2] = [0..problem.width(), 0..problem.height()];
        let (mut sides, mut points) = (Vec::new(), Vec::new());
        for (axis, is_end) in [(1, true), (0, true), (1, false), (0, false)] {
            let line =
                |at: usize| inner[1 - axis].clone().map(move |along| if axis == 0 { [at, along] } else { [along, at] });
            let far_share = |at| {
                line(at).filter(|&point| self.at(point) > Some(near)).count() as f32 / inner[1 - axis].len() as f32
            };
            let is_wrong =
                |&at: &usize| line(at).all(|point| evaluator.is_fill(point)) || far_share(at) > WRONG_LINE_SHARE;
            let inward =
                inner[axis].clone().map(|at| if is_end { inner[axis].start + inner[axis].end - 1 - at } else { at });
            let mut lines: Vec<_> = inward.collect();
            // The outermost lines have a wide allowance, which can hide that they are wrong too.
            let skipped =
                if lines.get(EDGE_LINES).is_some_and(|&at| far_share(at) > WRONG_LINE_SHARE) { EDGE_LINES } else { 0 };
            lines.truncate(skipped + lines[skipped..].iter().take_while(|at| is_wrong(at)).count());
            lines.truncate(
                lines
                    .iter()
                    .rposition(|&at| line(at).any(|point| self.at(point) > Some(near / VISIBLE_ERROR_DIVISOR)))
                    .map_or(0, |last| last + 1),
            );
            if lines.is_empty() || lines.len() as f32 > MOST_UNWRITTEN * inner[axis].len() as f32 {
                continue;
            }
            points.extend(lines.iter().flat_map(|&at| line(at)));
            let count = lines.len();
            sides.push(format!("{} {count} {}(s)", if is_end { "last" } else { "first" }, ["column", "row"][axis]));
            inner[axis] = if is_end {
                inner[axis].start..inner[axis].end - count
            } else {
                inner[axis].start + count..inner[axis].end
            };
        }
        // So few pixels cannot show that the recipe is right.
        if inner[0].len() * inner[1].len() < FEWEST_UNWRITTEN {
            return None;
        }
        let (short, sides, first) = (sides.join(" and "), format!("the {}", sides.join(" and the ")), *points.first()?);
        let (label, what) = match points.iter().all(|&point| evaluator.is_fill(point)) {
            true => {
                ("never written", format!("never writes {sides}, which hold {}", color_text(problem, evaluator, first)))
            }
            false => {
                ("wrong or never written", format!("has nothing of the picture in {sides}, as if it never wrote them"))
            }
        };
        let fix = "Round the grid up, to (size + block - 1) / block, and check the bounds of your loops.";
        Some((Cause::Unwritten, words(format!("{short} {label}"), what, fix), self.remove(points)))
    }

    /// Finds pixels of one colour within the picture, such as a tile or every other row.
    fn take_holes(
        &mut self,
        problem: &Problem,
        recipe: &Recipe,
        near: u8,
        accepts: fn(&Leftover) -> bool,
    ) -> Option<(Cause, Words, f32)> {
        let evaluator = problem.evaluator(recipe);
        let far = self.beyond(near);
        let color = evaluator.sorted_color(*far.get(far.len() / 2)?);
        let has_color = |point: &Point| evaluator.sorted_color(*point) == color;
        let count = far.iter().filter(|point| has_color(point)).count();
        if (count as f32) < NEARLY_ALL * far.len() as f32
            || count as f32 > MOST_UNWRITTEN * self.judged() as f32
            || (count < FEWEST_UNWRITTEN && color[0] != NOT_FINITE)
        {
            return None;
        }
        let points: Vec<_> = self.beyond(1).into_iter().filter(has_color).collect();
        let leftover = self.leftover_of(problem, recipe, &points).filter(accepts)?;
        let (pixels, held) = (leftover.pixels, color_text(problem, &evaluator, points[0]));
        if let Some((name, [low, high])) = self.deciding_sample(&evaluator, &points) {
            let what = format!("gives {held} for the {pixels} pixel(s) whose {name} is from {low} to {high}");
            let fix = "Look for a type that wraps, or a table that is too short.";
            return Some((
                Cause::Stray,
                words(format!("wrong for some values of {name}"), what, fix),
                self.remove(points),
            ));
        }
        let what = format!("has {pixels} pixel(s) that all hold {held}, as if never written, {}", leftover.location());
        let which = leftover.place.and_then(Place::alternate_lines).map_or(format!("{pixels} pixel(s)"), str::to_owned);
        let label = format!("{which} {}", if color[0] == NOT_FINITE { "not a number" } else { "never written" });
        Some((
            Cause::Unwritten,
            words(label, what, "Check that every pixel has a thread, and that each stores it."),
            self.remove(points),
        ))
    }

    /// Returns the component and the span of its values that only `points` have, if they are scattered. Then their
    /// samples went wrong, and not their place.
    fn deciding_sample(&self, evaluator: &Evaluator<'_>, points: &[Point]) -> Option<(&'static str, [f32; 2])> {
        let side =
            |axis: usize| Some(points.iter().map(|it| it[axis]).max()? + 1 - points.iter().map(|it| it[axis]).min()?);
        if points.len() * SCATTERED_ONE_IN > side(0)? * side(1)? {
            return None;
        }
        ["Y", "U", "V"].into_iter().enumerate().find_map(|(index, name)| {
            let sample = |point: Point| evaluator.samples(point)[index].round();
            let own = points.iter().map(|&point| sample(point));
            let (low, high) = (own.clone().reduce(f32::min)?, own.reduce(f32::max)?);
            let all = (0..self.errors.len()).map(|at| sample([at % self.width, at / self.width]));
            let alike = all.filter(|value| (low..=high).contains(value)).count();
            (NEARLY_ALL * alike as f32 <= points.len() as f32).then_some((name, [low, high]))
        })
    }

    /// Arithmetic makes the same error whenever it has the same samples. Compression, scaling and motion do not.
    fn is_repeatable(&self, evaluator: &Evaluator<'_>, tolerance: u8, code: f32) -> bool {
        let mut earlier = HashMap::new();
        let (mut pairs, mut alike) = (0, 0);
        for (index, error) in self.errors.iter().enumerate().step_by(self.errors.len().div_ceil(SAMPLED) | 1) {
            let Some(error) = *error else { continue };
            let point = [index % self.width, index / self.width];
            let (samples, theirs) = (evaluator.samples(point), evaluator.theirs(point));
            let values = evaluator.values(samples);
            let residuals = [0, 1, 2].map(|at| evaluator.calculator.residual(values[at], theirs[at]).unwrap_or(0.0));
            let before = earlier.insert(samples.map(|sample| (sample + 0.5) as i32), residuals);
            if let Some(before) = before.filter(|_| error > tolerance) {
                pairs += 1;
                alike += usize::from((0..3).all(|at| (before[at] - residuals[at]).abs() <= REPEATED_CODES * code));
            }
        }
        alike as f32 >= REPEATABLE_SHARE * pairs as f32
    }
}

fn color_text(problem: &Problem, evaluator: &Evaluator<'_>, point: Point) -> String {
    match evaluator.theirs(point) {
        color if color.contains(&NOT_FINITE) => "NaN or infinity".into(),
        _ if problem.output.format.is_float() => "one value".into(),
        [red, green, blue] => format!("{red}, {green}, {blue}"),
    }
}
