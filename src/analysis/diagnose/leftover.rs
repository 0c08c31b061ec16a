//! Says where the pixels lie that the best recipe misses.

use serde::Serialize;
use strum::VariantArray;

use super::geometry::Point;
use super::problem::{Evaluator, Problem};
use super::recipe::Recipe;
use super::subset::PixelSubset;

/// The shares of a place are estimated from this many pixels.
const PIXELS: usize = 500;
/// Fewer pixels than this, or lines that span no more than this, share a place by chance.
const FEWEST_PIXELS: usize = 32;
const LEAST_SPREAD: usize = 4;
/// A place is named if it has this share of the missed pixels.
const LEAST_SHARE_OF_MISSED: f32 = 0.9;
/// It must have less than this share of all pixels, which is over a half so that odd or even lines count.
const MOST_SHARE_OF_ALL: f32 = 0.6;
/// These 8-bit codes are about 16 inside limited-range white and black.
const HIGHLIGHT_LUMA: f32 = 220.0;
const SHADOW_LUMA: f32 = 32.0;
/// A larger step in 8-bit codes is an edge.
const CHROMA_EDGE: f32 = 2.0;
const LUMA_EDGE: f32 = 6.0;
/// A step is measured to the pixel this far away, which has the next chroma sample in 4:2:0.
const EDGE_REACH: usize = 2;

/// The pixels that the best recipe does not give to within one code.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Leftover {
    pub pixels: usize,
    pub max_error: u32,
    /// `x` and `y` are the first and last column and row that hold such a pixel.
    pub x: [usize; 2],
    pub y: [usize; 2],
    /// What nearly all of them have in common, such as "at colour edges".
    pub place: Option<Place>,
}

impl Leftover {
    pub fn location(&self) -> String {
        let Self { x: [left, right], y: [top, bottom], place, .. } = self;
        format!(
            "in columns {left} to {right} of rows {top} to {bottom}{}",
            place.map_or(String::new(), |it| format!(", {it}"))
        )
    }
}

/// A kind of pixel. Where several fit, the first is named.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, VariantArray)]
pub enum Place {
    #[strum(serialize = "in odd columns")]
    OddColumns,
    #[strum(serialize = "in even columns")]
    EvenColumns,
    #[strum(serialize = "in odd rows")]
    OddRows,
    #[strum(serialize = "in even rows")]
    EvenRows,
    #[strum(serialize = "in the highlights")]
    Highlights,
    #[strum(serialize = "in the shadows")]
    Shadows,
    #[strum(serialize = "at colour edges")]
    ColorEdges,
    #[strum(serialize = "at edges of luma")]
    LumaEdges,
}

impl Serialize for Place {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Place {
    /// Returns the kind of pixel that nearly all of `points` are, and that most others are not.
    pub fn common_to(points: &[Point], problem: &Problem, recipe: &Recipe) -> Option<Self> {
        let is_spread = |axis: usize| points.iter().any(|point| point[axis].abs_diff(points[0][axis]) > LEAST_SPREAD);
        if points.len() < FEWEST_PIXELS || !is_spread(0) || !is_spread(1) {
            return None;
        }
        let (evaluator, scale) = (problem.evaluator(recipe), problem.depths.source_scale());
        let all = PixelSubset::random(problem, PIXELS).points;
        let missed: Vec<_> = points.iter().copied().step_by(points.len().div_ceil(PIXELS) | 1).collect();
        let share = |place: Self, points: &[Point]| {
            points.iter().filter(|&&point| place.holds(point, &evaluator, scale)).count() as f32 / points.len() as f32
        };
        let is_telling =
            |&place: &Self| share(place, &missed) > LEAST_SHARE_OF_MISSED && share(place, &all) < MOST_SHARE_OF_ALL;
        Self::VARIANTS.iter().copied().find(is_telling)
    }

    /// Names the lines, if this is every other column or row.
    pub fn alternate_lines(self) -> Option<&'static str> {
        match self {
            Self::OddColumns => Some("odd columns"),
            Self::EvenColumns => Some("even columns"),
            Self::OddRows => Some("odd rows"),
            Self::EvenRows => Some("even rows"),
            Self::Highlights | Self::Shadows | Self::ColorEdges | Self::LumaEdges => None,
        }
    }

    /// `scale` is the number of source codes in an 8-bit one.
    fn holds(self, [x, y]: Point, evaluator: &Evaluator<'_>, scale: f32) -> bool {
        let step = |index: usize| {
            let [left, above] = [x, y].map(|at| at.saturating_sub(EDGE_REACH));
            let around = [[left, y], [x + EDGE_REACH, y], [x, above], [x, y + EDGE_REACH]];
            let steps = around.map(|other| (evaluator.samples(other)[index] - evaluator.samples([x, y])[index]).abs());
            steps.into_iter().fold(0.0, f32::max) / scale
        };
        match self {
            Self::OddColumns => x % 2 == 1,
            Self::EvenColumns => x % 2 == 0,
            Self::OddRows => y % 2 == 1,
            Self::EvenRows => y % 2 == 0,
            Self::Highlights => evaluator.luma([x, y]) > HIGHLIGHT_LUMA * scale,
            Self::Shadows => evaluator.luma([x, y]) < SHADOW_LUMA * scale,
            Self::ColorEdges => step(1).max(step(2)) > CHROMA_EDGE,
            Self::LumaEdges => step(0) > LUMA_EDGE,
        }
    }
}
