//! Wrong strides, of which there are too many to try with every other fault.

use super::case::{Case, Point, Run, Sample, rough_log2};
use super::memory::Reading;
use super::recipe::Recipe;

/// Strides this near to a row's length are all tried; of the others, only those that alignment gives.
const NEAR: usize = 128;

/// What a programmer might take for the stride of rows that are `length` samples long and `actual` apart.
fn candidates(length: usize, actual: usize, near: usize) -> Vec<usize> {
    let aligned = (2..=10).map(|power| length.next_multiple_of(1 << power));
    let scaled = [length / 2, length / 3 * 4, length / 4 * 3, length * 2, actual / 2, actual * 2];
    let mut strides: Vec<_> = (length.saturating_sub(near)..=length + near).chain(aligned).chain(scaled).collect();
    strides.retain(|&stride| stride > 0 && stride != actual);
    strides.sort_unstable();
    strides.dedup();
    strides
}

/// The ways in which the chroma planes may have followed a luma stride.
fn readings(case: &Case, is_repacked: bool, stride: Option<usize>) -> Vec<Reading> {
    let plain = Reading { is_repacked, stride, ..Reading::default() };
    if !case.source.has_chroma_planes() {
        return vec![plain];
    }
    let [luma, chroma, _] = case.source.tracks(plain);
    let block = 1 << case.source.format.chroma_shift[0];
    let scaled = [luma.pitch * chroma.step / block, luma.pitch.div_ceil(block) * chroma.step, chroma.pitch, luma.pitch];
    let mut readings = Vec::new();
    for pitch in scaled {
        for rows in [None, Some(case.height())] {
            let reading = Reading { chroma_stride: (pitch != chroma.pitch).then_some(pitch), rows, ..plain };
            if !readings.contains(&reading) {
                readings.push(reading);
            }
        }
    }
    readings
}

fn source_strides(case: &Case) -> Vec<usize> {
    let luma = case.source.tracks(Reading::default())[0];
    if case.source.has_strides() { candidates(case.width() * luma.step, luma.pitch, NEAR) } else { Vec::new() }
}

/// Every other stride of the source's first plane, and of the output.
pub fn row_strides(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    let length = case.output.row_length(recipe.writing.is_planar);
    let near = NEAR * length / case.width();
    let outputs =
        candidates(length, length, near).into_iter().map(|stride| recipe.with(|it| it.writing.stride = Some(stride)));
    let sources = source_strides(case).into_iter().map(|stride| {
        let following = readings(case, recipe.reading.is_repacked, Some(stride));
        Recipe { reading: following[following.len().min(2) - 1], ..recipe }
    });
    sources.chain(outputs).collect()
}

/// Other places for the chroma planes, given the luma's stride.
pub fn chroma_places(case: &Case, recipe: Recipe) -> Vec<Recipe> {
    if !case.source.has_chroma_planes() {
        return Vec::new();
    }
    let now = recipe.reading;
    let mut places: Vec<_> =
        [false, true].into_iter().flat_map(|repacked| readings(case, repacked, now.stride)).collect();
    let chroma = case.source.tracks(Reading { chroma_stride: None, ..now })[1];
    let length = case.source.format.component_size(1, case.size).width() as usize * chroma.step;
    for stride in candidates(length, chroma.pitch, 8) {
        places.extend([None, Some(case.height())].map(|rows| Reading { chroma_stride: Some(stride), rows, ..now }));
    }
    places.extend((0..=7).map(|power| Reading { rows: Some(case.height().next_multiple_of(1 << power)), ..now }));
    places.into_iter().map(|reading| Recipe { reading: Reading { slip: now.slip, ..reading }, ..recipe }).collect()
}

/// The few strides under which their picture looks most like the source's luma, whatever became of its colours.
pub fn likely(case: &Case) -> Vec<Recipe> {
    const KEPT: usize = 2;
    let points = Sample::random(case, 160).points;
    let upright = [false, true].map(|is_planar| case.right.with(|recipe| recipe.writing.is_planar = is_planar));
    let layouts = upright.into_iter().flat_map(|recipe| [recipe, Recipe { flip: true, ..recipe }]);
    let mut scored: Vec<_> = (layouts.flat_map(|layout| row_strides(case, layout)))
        .map(|recipe| (likeness(case, &case.run(&recipe), &points), recipe))
        .collect();
    let mut best = Vec::new();
    for measure in 0..2 {
        scored.sort_by(|a, b| b.0[measure].total_cmp(&a.0[measure]));
        for &(_, recipe) in scored.iter().take(KEPT) {
            if !best.contains(&recipe) {
                best.push(recipe);
            }
        }
    }
    let variants = |recipe: Recipe| {
        let both =
            [false, case.source.has_chroma_planes()].map(|repacked| readings(case, repacked, recipe.reading.stride));
        both.concat().into_iter().map(move |reading| Recipe { reading, ..recipe })
    };
    best.into_iter().flat_map(variants).collect()
}

/// How well their levels follow the luma, and how well their edges follow its edges. Edges survive an overflow
/// that wraps; levels serve where the picture has no edges, or nothing else.
fn likeness(case: &Case, run: &Run<'_>, points: &[Point]) -> [f32; 2] {
    let (mut levels, mut edges) = (Correlation::default(), Correlation::default());
    let turn = case.depths.output_max() + 1.0;
    for &point in points {
        let beside = [(point[0] + 3) % case.width(), point[1]];
        let (luma, theirs, next) = (run.luma(point), run.theirs(point), run.theirs(beside));
        let step = |channel: usize| turn / 2.0 - ((theirs[channel] - next[channel]).abs() - turn / 2.0).abs();
        levels.add(luma, theirs[0] + theirs[1] + theirs[2]);
        let (luma_step, their_step) = ((luma - run.luma(beside)).abs(), step(0) + step(1) + step(2));
        if !(luma_step + their_step).is_nan() {
            edges.add(rough_log2(1.0 + luma_step), rough_log2(1.0 + their_step));
        }
    }
    [levels.value(points.len()), edges.value(points.len())]
}

/// Pearson's, over the pairs that are numbers.
#[derive(Default)]
struct Correlation {
    count: f64,
    a: f64,
    b: f64,
    aa: f64,
    bb: f64,
    ab: f64,
}

impl Correlation {
    #[inline]
    fn add(&mut self, a: f32, b: f32) {
        if !(a + b).is_nan() {
            let (a, b) = (f64::from(a), f64::from(b));
            (self.count, self.a, self.b) = (self.count + 1.0, self.a + a, self.b + b);
            (self.aa, self.bb, self.ab) = (self.aa + a * a, self.bb + b * b, self.ab + a * b);
        }
    }

    /// Zero where too few of the pairs `offered` were numbers.
    fn value(&self, offered: usize) -> f32 {
        let spread = (self.count * self.aa - self.a * self.a) * (self.count * self.bb - self.b * self.b);
        let is_known = spread > 0.0 && self.count * 3.0 > offered as f64;
        if is_known { ((self.count * self.ab - self.a * self.b) / spread.sqrt()) as f32 } else { 0.0 }
    }
}
