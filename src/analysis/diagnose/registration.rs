//! Finds where their picture lies on the source, whatever its colours, by correlating its edges with those of the luma.

use rayon::prelude::*;

use super::geometry::{Geometry, INDEXINGS, Part, Point};
use super::memory::{RgbBuffer, WriteMode};
use super::recipe::Recipe;
use super::statistics::Correlation;
use crate::frame::HostView;
use crate::media::format::Size;

/// Half of these pixels are those with the strongest edges among `DRAWN`, since most of a picture may be flat.
const POINTS: usize = 400;
const DRAWN: usize = 2000;
/// Each pixel is compared with these neighbours. The last is the farthest, and shows soft edges too.
const NEIGHBOURS: [Point; 3] = [[1, 0], [0, 1], [3, 2]];
/// Every shift up to the first distance is tried, and those along one axis up to the second.
const SHIFTS: [isize; 2] = [4, 32];
/// Besides the best geometry, this many more become starting points.
const RUNNERS_UP: usize = 2;

/// The edges of their picture, if it is interleaved or if it is planar.
pub struct Edges {
    is_planar: bool,
    size: Size,
    edges: Vec<(Point, [f32; 3])>,
}

#[derive(Clone, Copy, Debug)]
pub struct Registration {
    pub geometry: Geometry,
    pub is_planar: bool,
    /// The correlation runs up to 1, which no colour picture reaches.
    pub likeness: f32,
}

impl Registration {
    pub fn applied_to(&self, recipe: Recipe) -> Recipe {
        recipe.with(|it| {
            it.geometry = self.geometry;
            it.writing.is_planar = self.is_planar;
        })
    }
}

/// The square root makes the result the same at any scale, and keeps a few wrapped values from deciding it.
fn steps_from([x, y]: Point, level: impl Fn(Point) -> f32) -> [f32; 3] {
    let own = level([x, y]);
    NEIGHBOURS.map(|[right, down]| level([x + right, y + down]) - own).map(|step| step.abs().sqrt().copysign(step))
}

impl Edges {
    /// The declared arrangement comes first.
    pub fn of(output: &RgbBuffer, size: Size) -> [Self; 2] {
        [output.declared.is_planar, !output.declared.is_planar].map(|is_planar| {
            let layouts = output.layouts(WriteMode { is_planar, ..output.declared });
            let level = |[x, y]: Point| {
                let [red, green, blue] = output.pixel(&layouts, x, y);
                red + 2.0 * green + blue
            };
            let mut random = fastrand::Rng::with_seed(2);
            let mut draw = |side: u32, reach: usize| random.usize(..(side as usize).saturating_sub(reach).max(1));
            let points =
                (0..DRAWN).map(|_| [draw(size.width(), NEIGHBOURS[2][0]), draw(size.height(), NEIGHBOURS[2][1])]);
            let mut edges: Vec<_> = points.map(|point| (point, steps_from(point, level))).collect();
            let strength =
                |steps: &[f32; 3]| steps.iter().map(|step| step.abs()).filter(|step| step.is_finite()).sum::<f32>();
            edges[POINTS / 2..].sort_by(|a, b| strength(&b.1).total_cmp(&strength(&a.1)));
            edges.truncate(POINTS);
            Self { is_planar, size, edges }
        })
    }

    fn likeness(&self, source: HostView<'_>, geometry: Geometry) -> f32 {
        let luma =
            |point| geometry.places(point, self.size, [2, 2]).map_or(f32::NAN, |[[x, y], _]| source.value(0, x, y));
        let mut correlation = Correlation::default();
        for (point, theirs) in &self.edges {
            for (ours, &theirs) in steps_from(*point, luma).into_iter().zip(theirs) {
                correlation.add(ours, theirs);
            }
        }
        correlation.value(self.edges.len() * NEIGHBOURS.len())
    }
}

/// Returns the likeliest ways in which their picture lies on `source`, the best first. There is at least one.
pub fn likely(source: HostView<'_>, arrangements: &[Edges; 2]) -> Vec<Registration> {
    let [near, far] = SHIFTS;
    let square = (-near..=near).flat_map(|x| (-near..=near).map(move |y| [x, y]));
    let axes = (near + 1..=far).flat_map(|far| [[far, 0], [-far, 0], [0, far], [0, -far]]);
    let shifted =
        square.chain(axes).filter(|&shift| shift != [0, 0]).map(|shift| Geometry { shift, ..Geometry::default() });
    let indexed = INDEXINGS.iter().filter(|indexing| indexing.of != Part::Chroma);
    let indexed = indexed.map(|indexing| Geometry { indexing: Some(indexing), ..Geometry::default() });
    let upright: Vec<_> = [Geometry::default()].into_iter().chain(shifted).chain(indexed).collect();
    let turns = [[false, false], [true, false], [false, true], [true, true]];
    let geometries =
        turns.into_iter().flat_map(|[flip, mirror]| upright.iter().map(move |&it| Geometry { flip, mirror, ..it }));
    let tried: Vec<_> =
        geometries.flat_map(|geometry| arrangements.iter().map(move |edges| (geometry, edges))).collect();
    let measure = |(geometry, edges): (Geometry, &Edges)| Registration {
        geometry,
        is_planar: edges.is_planar,
        likeness: edges.likeness(source, geometry),
    };
    let mut found: Vec<_> = tried.into_par_iter().map(measure).collect();
    found.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    found.truncate(1 + RUNNERS_UP);
    found
}
