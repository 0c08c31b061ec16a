//! Searches for wrong strides. They are searched apart, because there are too many to try with every other fault.

use std::ops::RangeInclusive;

use super::chroma::FilterKernel;
use super::geometry::Point;
use super::memory::ReadMode;
use super::problem::{Evaluator, Problem};
use super::recipe::Recipe;
use super::statistics::Correlation;
use super::subset::{PixelSubset, rough_log2};

/// Every stride within this many samples of a row's length is tried. Beyond that, only aligned and scaled ones are.
const NEAR_SAMPLES: usize = 128;
/// A chroma stride mostly follows from the luma stride, so fewer of its neighbours are tried.
const NEAR_CHROMA_SAMPLES: usize = 8;
/// Strides are tried with every power-of-two alignment from 4 to 1024 samples, as allocators and GPUs pad them.
const STRIDE_ALIGNMENT_POWERS: RangeInclusive<u32> = 2..=10;
/// Plane heights are tried with every power-of-two alignment up to 128 rows, the largest coding block.
const HEIGHT_ALIGNMENT_POWERS: RangeInclusive<u32> = 0..=7;
/// Hundreds of strides are ranked in each layout, so the correlation uses few pixels.
const CORRELATION_PIXELS: usize = 160;
/// Each of the two correlations keeps this many of its best strides, since every one kept adds starting points.
const STRIDES_KEPT: usize = 2;
/// An edge is the difference between pixels this far apart, so that soft edges show too.
const EDGE_DISTANCE: usize = 3;

/// Lists the wrong strides that a programmer might use for rows that are `length` samples long and `actual` apart.
fn candidates(length: usize, actual: usize, near: usize) -> Vec<usize> {
    let aligned = STRIDE_ALIGNMENT_POWERS.map(|power| length.next_multiple_of(1 << power));
    let scaled = [length / 2, length / 3 * 4, length / 4 * 3, length * 2, actual / 2, actual * 2];
    let mut strides: Vec<_> = (length.saturating_sub(near)..=length + near).chain(aligned).chain(scaled).collect();
    strides.retain(|&stride| stride > 0 && stride != actual);
    strides.sort_unstable();
    strides.dedup();
    strides
}

/// The widest stride that is tried for rows of `length`.
#[cfg(feature = "player")]
pub fn widest_stride(length: usize) -> usize {
    candidates(length, length, NEAR_SAMPLES).last().copied().unwrap_or(length)
}

/// Lists the ways in which a converter may have derived the chroma planes from a luma stride.
fn readings(problem: &Problem, is_repacked: bool, stride: Option<usize>) -> Vec<ReadMode> {
    let plain = ReadMode { is_repacked, stride, ..ReadMode::default() };
    if !problem.source.has_chroma_planes() {
        return vec![plain];
    }
    let [luma, chroma, _] = problem.source.layouts(plain);
    let block = 1 << problem.source.format.chroma_shift[0];
    let scaled = [luma.pitch * chroma.step / block, luma.pitch.div_ceil(block) * chroma.step, chroma.pitch, luma.pitch];
    let mut readings = Vec::new();
    for pitch in scaled {
        for rows in [None, Some(problem.height())] {
            let reading = ReadMode { chroma_stride: (pitch != chroma.pitch).then_some(pitch), rows, ..plain };
            if !readings.contains(&reading) {
                readings.push(reading);
            }
        }
    }
    readings
}

fn source_strides(problem: &Problem) -> Vec<usize> {
    let luma = problem.source.layouts(ReadMode::default())[0];
    if problem.source.has_strides() {
        candidates(problem.width() * luma.step, luma.pitch, NEAR_SAMPLES)
    } else {
        Vec::new()
    }
}

/// Varies the stride of the source's first plane, and that of the output.
pub fn row_strides(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    let length = problem.output.row_length(recipe.writing.is_planar);
    let near = NEAR_SAMPLES * length / problem.width();
    let outputs =
        candidates(length, length, near).into_iter().map(|stride| recipe.with(|it| it.writing.stride = Some(stride)));
    let sources = source_strides(problem).into_iter().map(|stride| {
        let following = readings(problem, recipe.reading.is_repacked, Some(stride));
        Recipe { reading: following[following.len().min(2) - 1], ..recipe }
    });
    sources.chain(outputs).collect()
}

/// Varies the start and stride of the chroma planes, and keeps the luma stride.
pub fn chroma_offsets(problem: &Problem, recipe: Recipe) -> Vec<Recipe> {
    if !problem.source.has_chroma_planes() {
        return Vec::new();
    }
    let now = recipe.reading;
    let mut places: Vec<_> =
        [false, true].into_iter().flat_map(|repacked| readings(problem, repacked, now.stride)).collect();
    let chroma = problem.source.layouts(ReadMode { chroma_stride: None, ..now })[1];
    let length = problem.source.format.component_size(1, problem.size).width() as usize * chroma.step;
    for stride in candidates(length, chroma.pitch, NEAR_CHROMA_SAMPLES) {
        places.extend([None, Some(problem.height())].map(|rows| ReadMode { chroma_stride: Some(stride), rows, ..now }));
    }
    places.extend(
        HEIGHT_ALIGNMENT_POWERS
            .map(|power| ReadMode { rows: Some(problem.height().next_multiple_of(1 << power)), ..now }),
    );
    places
        .into_iter()
        .map(|reading| Recipe { reading: ReadMode { sample_fault: now.sample_fault, ..reading }, ..recipe })
        .collect()
}

/// Picks the few strides under which their picture correlates best with the source's luma, whatever its colours.
pub fn likely(problem: &Problem) -> Vec<Recipe> {
    let points = PixelSubset::random(problem, CORRELATION_PIXELS).points;
    let upright = [false, true].map(|is_planar| problem.correct.with(|recipe| recipe.writing.is_planar = is_planar));
    let layouts = upright.into_iter().flat_map(|recipe| [recipe, recipe.with(|it| it.geometry.flip = true)]);
    let mut scored: Vec<_> = (layouts.flat_map(|layout| row_strides(problem, layout)))
        .map(|recipe| (luma_correlation(problem, &problem.evaluator(&recipe), &points), recipe))
        .collect();
    // Padding that is ignored is the commonest of these mistakes, so it is tried however it correlates.
    let tight = problem.width() * problem.source.layouts(ReadMode::default())[0].step;
    let is_tight = |recipe: &Recipe| recipe.reading.stride == Some(tight) && !recipe.geometry.flip;
    // It makes noise of chroma, in which one filter is nothing like another.
    let with_filters = |recipe: Recipe| [recipe, recipe.with(|it| it.chroma.kernels = [FilterKernel::Nearest; 2])];
    let mut best: Vec<_> = scored.iter().map(|&(_, recipe)| recipe).filter(is_tight).flat_map(with_filters).collect();
    for measure in 0..2 {
        scored.sort_by(|a, b| b.0[measure].total_cmp(&a.0[measure]));
        for &(_, recipe) in scored.iter().take(STRIDES_KEPT) {
            if !best.contains(&recipe) {
                best.push(recipe);
            }
        }
    }
    let variants = |recipe: Recipe| {
        let both = [false, problem.source.has_chroma_planes()]
            .map(|repacked| readings(problem, repacked, recipe.reading.stride));
        both.concat().into_iter().map(move |reading| Recipe { reading, ..recipe })
    };
    best.into_iter().flat_map(variants).collect()
}

/// Correlates their levels with the luma, and their edges with its edges. Edges survive an overflow that wraps. Levels
/// serve where the picture has no edges, or nothing but edges.
fn luma_correlation(problem: &Problem, evaluator: &Evaluator<'_>, points: &[Point]) -> [f32; 2] {
    let (mut levels, mut edges) = (Correlation::default(), Correlation::default());
    let modulus = problem.depths.output_max() + 1.0;
    for &point in points {
        let beside = [(point[0] + EDGE_DISTANCE) % problem.width(), point[1]];
        let luma = evaluator.luma(point);
        let (theirs, next) = (evaluator.theirs(point), evaluator.theirs(beside));
        let step = |channel: usize| modulus / 2.0 - ((theirs[channel] - next[channel]).abs() - modulus / 2.0).abs();
        levels.add(luma, theirs[0] + theirs[1] + theirs[2]);
        let (luma_step, their_step) = ((luma - evaluator.luma(beside)).abs(), step(0) + step(1) + step(2));
        if !(luma_step + their_step).is_nan() {
            edges.add(rough_log2(1.0 + luma_step), rough_log2(1.0 + their_step));
        }
    }
    [levels.value(points.len()), edges.value(points.len())]
}
