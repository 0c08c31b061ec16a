//! Finds the colour of the pixels that their code may never have written.

use std::collections::HashMap;

use super::arithmetic::BLACK;
use super::problem::Problem;
use super::subset::PixelSubset;

/// The commonest colour is sought among this many pixels, and counts if more than a twentieth of them have it.
const PIXELS: usize = 500;
const FEWEST_ALIKE: usize = PIXELS / 20;

/// The colour that a buffer may have been cleared to: that of a whole side of their picture, or of much of it.
pub fn fill_color(problem: &Problem) -> Option<[f32; 3]> {
    let (evaluator, width, height) = (problem.evaluator(&problem.correct), problem.width(), problem.height());
    let rows = [height - 1, 0].map(|y| (0..width).map(|x| [x, y]).collect::<Vec<_>>());
    let columns = [width - 1, 0].map(|x| (0..height).map(|y| [x, y]).collect::<Vec<_>>());
    let mut alike: HashMap<_, Vec<_>> = HashMap::new();
    for point in PixelSubset::random(problem, PIXELS).points {
        alike.entry(evaluator.sorted_color(point).map(f32::to_bits)).or_default().push(point);
    }
    let commonest = alike.into_iter().max_by_key(|(color, points)| (points.len(), *color)).map(|(_, points)| points);
    rows.into_iter().chain(columns).chain(commonest.filter(|points| points.len() > FEWEST_ALIKE)).find_map(|points| {
        let color = evaluator.sorted_color(points[0]);
        let is_flat = points.iter().all(|&point| evaluator.sorted_color(point) == color);
        let follows_source = points.iter().all(|&point| evaluator.samples(point) == evaluator.samples(points[0]));
        let is_below_black = points.iter().all(|&point| evaluator.luma(point) < BLACK * problem.depths.source_scale());
        (is_flat && !follows_source && !is_below_black).then_some(color)
    })
}
