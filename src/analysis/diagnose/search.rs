//! Finding the simplest recipe that gives their picture: searched on a sample of pixels, confirmed on all.

use rayon::prelude::*;

use super::arithmetic::{Luma, Overflow, Rounding};
use super::case::{Case, Sample, Tally};
use super::chroma::Kernel;
use super::curve::Srgb;
use super::fit::{distance, fit, fit_loss};
use super::moves::{self, Move};
use super::recipe::{Cause, Recipe};
use super::stride;
use crate::media::color::Matrix;

/// Pixels that tell gross layouts apart, that guide a descent, and that decide between close recipes.
const SAMPLE_SIZES: [usize; 3] = [64, 192, 1024];
/// A recipe that misses more than this share of pixels has not explained the picture.
pub const MOST_MISSED: f32 = 0.02;

const REMARKS: &[Move] = &[moves::filters, moves::roundings];
const STANDARD: &[Move] = &[
    moves::tone_mapping,
    moves::coefficients,
    moves::whites,
    moves::channels,
    moves::curves,
    moves::filters,
    moves::roundings,
    moves::layouts,
];
const FITTED: &[Move] = &[moves::filters, moves::curves];

/// The best recipe, the sample that chose it, and how it fares on the whole picture.
pub fn search(case: &Case) -> (Recipe, Sample<'_>, Tally) {
    let mut sample = Sample::random(case, SAMPLE_SIZES[2]);
    let mut starts: Vec<_> = moves::tone_mapping(case, case.right);
    starts.dedup();
    let layouts = starts.into_iter().flat_map(|start| moves::layouts(case, start)).collect();
    let mut best = explore(&mut sample, layouts, &[]);
    let is_doubtful = |sample: &mut Sample<'_>, best: &Recipe| {
        sample.score(best).missed > MOST_MISSED / 2.0 || best.arithmetic.fitted.is_some()
    };
    // On saturated colours a curve can pass for coarse rounding, and lead the descent astray.
    if is_doubtful(&mut sample, &best) {
        let start = descend(&sample, case.right, &[moves::roundings, moves::filters, moves::coefficients]);
        let plain = refine(&mut sample, start, &[]);
        best = plainer(&mut sample, best, plain);
    }
    if is_doubtful(&mut sample, &best) {
        let nearest = case.right.with(|it| it.chroma.kernels = [Kernel::Nearest; 2]);
        let starts = [false, true].into_iter().flat_map(|flip| moves::slips(case, Recipe { flip, ..nearest }));
        let slipped = explore(&mut sample, starts.collect(), &[]);
        best = plainer(&mut sample, best, slipped);
    }
    if sample.score(&best).missed > MOST_MISSED / 2.0 {
        let mut starts = stride::likely(case);
        starts.extend(stride::chroma_places(case, Recipe { flip: best.flip, writing: best.writing, ..case.right }));
        let strided = explore(&mut sample, starts, &[stride::chroma_places, stride::row_strides]);
        best = cheapest(&sample, [best, strided]);
    }
    best = simplify(&mut sample, best);
    let mut tally = case.tally(&best);
    // A fault may touch only a few pixels, such as highlights that wrap. Those that were missed join the sample.
    for _ in 0..3 {
        if tally.missed == 0 || tally.missed > tally.judged / 4 {
            break;
        }
        let hard = (0..128).map(|index| tally.examples[index * tally.examples.len() / 128]);
        sample = Sample::of(case, sample.points.into_iter().chain(hard).collect());
        let refined = refine(&mut sample, best, &[stride::chroma_places]);
        let refined = simplify(&mut sample, refined);
        match (refined != best).then(|| case.tally(&refined)) {
            Some(better) if better.missed < tally.missed => (best, tally) = (refined, better),
            _ => break,
        }
    }
    (best, tally) = allow_any_filter(&mut sample, best, &tally).unwrap_or((best, tally));
    (best, sample, tally)
}

/// The cheaper of two. A fit can mimic many a known mistake and says less, so it must also explain more.
fn plainer(sample: &mut Sample<'_>, best: Recipe, other: Recipe) -> Recipe {
    let replaces_fit = best.arithmetic.fitted.is_some() && other.arithmetic.fitted.is_none();
    if replaces_fit && sample.score(&other).missed <= sample.score(&best).missed + 0.002 {
        return other;
    }
    cheapest(sample, [best, other])
}

/// Gives up on naming the chroma filter, if that explains all that is left.
fn allow_any_filter(sample: &mut Sample<'_>, best: Recipe, tally: &Tally) -> Option<(Recipe, Tally)> {
    let case = sample.case;
    let is_settled = tally.far == 0 && tally.missed as f32 <= tally.judged as f32 * MOST_MISSED;
    if (is_settled && best.arithmetic.fitted.is_none())
        || case.source.format.chroma_shift == [0, 0]
        || best.arithmetic.is_tone_mapped
    {
        return None;
    }
    let bare = best.with(|it| (it.arithmetic.fitted, it.reading.slip, it.reading.splits_pairs) = (None, None, false));
    let standard = descend(sample, bare, STANDARD).without(Cause::Precision, &case.right);
    let plain = standard.without(Cause::Rounding, &case.right);
    let loosen = |recipe: Recipe| recipe.with(|it| it.chroma.is_unknown = true);
    let fits = |recipe: &Recipe| sample.missed_by(recipe) <= MOST_MISSED / 4.0;
    let found = [Some(plain), Some(standard), fit_loss(sample, plain)].into_iter().flatten().map(loosen).find(fits);
    // A free choice of chroma could hide slightly wrong gains, which a fit over many pixels still shows.
    let fitted = fit(sample, plain).filter(|fitted| distance(case, fitted, &plain) > 0.05);
    let loose = match (found, fitted) {
        (Some(_), Some(fitted)) if sample.score(&fitted).cost < 0.75 * sample.score(&standard).cost => return None,
        (Some(found), _) => found,
        (None, fitted) => fitted.map(loosen).filter(|it| !is_settled && sample.missed_by(it) <= MOST_MISSED / 4.0)?,
    };
    let better = case.tally(&loose);
    (better.far * 1000 <= tally.far && better.missed * 4 <= tally.missed).then_some((loose, better))
}

/// The cost of a recipe's errors, raised a little for each way in which it departs from the right one.
fn price(sample: &mut Sample<'_>, recipe: &Recipe) -> f32 {
    let (steps, right) = (&recipe.arithmetic, &sample.case.right);
    let departures: f32 = recipe.causes(right).map(|cause| if cause.is_fault() { 2.0 } else { 1.0 }).sum();
    // Where two recipes fit alike, the mistake that people make more often wins.
    let oddities = [
        steps.luma != Luma::of(steps.chroma_range),
        steps.matrix != right.arithmetic.matrix && !matches!(steps.matrix, Matrix::Bt601 | Matrix::Bt709),
        matches!(steps.overflow, Overflow::WrapBelow | Overflow::WrapAbove),
        steps.is_coarse(),
        matches!(steps.srgb, Srgb::PowerEncoded | Srgb::PowerDecoded),
        recipe.chroma.kernels != [Kernel::Nearest; 2] && recipe.chroma.kernels != [Kernel::Linear; 2],
        recipe.chroma.is_by_field != right.chroma.is_by_field,
        recipe.reading.chroma_stride.is_some(),
        recipe.reading.rows.is_some(),
        steps.fitted.is_some(),
    ];
    let doubt = departures + oddities.into_iter().map(f32::from).sum::<f32>() / 2.0;
    sample.score(recipe).cost * (1.0 + 0.01 * doubt) + 0.004 * doubt
}

fn ranked(sample: &Sample<'_>, recipes: impl IntoIterator<Item = Recipe>) -> Vec<Recipe> {
    // Neighbours stay on one thread, since they share the samples that it has read.
    let recipes = Vec::from_iter(recipes).into_par_iter().with_min_len(8);
    let mut priced: Vec<_> = recipes.map_with(sample.clone(), |own, recipe| (price(own, &recipe), recipe)).collect();
    priced.sort_by(|a, b| a.0.total_cmp(&b.0));
    priced.dedup();
    priced.into_iter().map(|(_, recipe)| recipe).collect()
}

/// The first of the cheapest.
fn cheapest(sample: &Sample<'_>, recipes: impl IntoIterator<Item = Recipe>) -> Recipe {
    ranked(sample, recipes)[0]
}

/// Takes the best step of each kind in turn, until none helps.
fn descend(sample: &Sample<'_>, mut recipe: Recipe, kinds: &[Move]) -> Recipe {
    let mut unhelpful = 0;
    for kind in kinds.iter().cycle().take(5 * kinds.len()) {
        let next = cheapest(sample, [recipe].into_iter().chain(kind(sample.case, recipe)));
        unhelpful = if next == recipe { unhelpful + 1 } else { 1 };
        recipe = next;
        if unhelpful == kinds.len() {
            break;
        }
    }
    recipe
}

/// Gives each layout its best gross colours, then descends from the most promising until one explains the sample.
fn explore(sample: &mut Sample<'_>, layouts: Vec<Recipe>, more: &[Move]) -> Recipe {
    let case = sample.case;
    let (few, mut some) = (Sample::random(case, SAMPLE_SIZES[0]), Sample::random(case, SAMPLE_SIZES[1]));
    let starts: Vec<_> = layouts.into_iter().map(|it| cheapest(&few, moves::gross_colors(case, it))).collect();
    let mut ends = Vec::new();
    for start in ranked(&some, starts).into_iter().take(3) {
        let mut end = descend(&some, start, STANDARD);
        for &kind in more {
            if some.score(&end).missed > MOST_MISSED {
                end = descend(&some, end, &[&[kind], STANDARD].concat());
            }
        }
        ends.push(end);
        if some.score(&end).missed <= MOST_MISSED {
            break;
        }
    }
    let best = cheapest(sample, ends);
    refine(sample, best, &more[..more.len().min(1)])
}

/// Descends among the standards, and takes fitted coefficients only where they do far better.
fn refine(sample: &mut Sample<'_>, recipe: Recipe, more: &[Move]) -> Recipe {
    let case = sample.case;
    let nearest_standard = |sample: &mut Sample<'_>, from: Recipe| {
        let found = descend(sample, from.with(|it| it.arithmetic.fitted = None), &[STANDARD, more].concat());
        allow_loss(sample, found)
    };
    let standard = nearest_standard(sample, recipe);
    let score = sample.score(&standard);
    let is_blamed = |recipe: Recipe| recipe.faults(&case.right).next().is_some();
    if score.missed == 0.0 && (!is_blamed(standard) || score.cost < 0.2) {
        return standard;
    }
    let Some(fitted) = best_fit(sample, standard) else { return standard };
    // A fit can also lead out of a dead end, to a standard that the descent missed.
    let second = nearest_standard(sample, fitted);
    let standard = cheapest(sample, [standard, second]);
    let (score, is_blamed) = (sample.score(&standard), is_blamed(standard));
    let is_apart = distance(case, &standard, &fitted) > 0.03;
    let fit_score = sample.score(&fitted);
    let explains_more = score.missed > 0.002 && fit_score.missed < score.missed / 4.0;
    // Another standard may come within a code by chance, and must then not take the blame.
    let is_exacter = is_blamed && fit_score.cost < score.cost / 2.0 && is_apart;
    // A fit always smooths over some of coarse arithmetic's errors.
    let is_only_coarse = standard.arithmetic.is_coarse() && score.missed <= MOST_MISSED;
    if (explains_more || is_exacter) && !is_only_coarse { fitted } else { standard }
}

/// Fixed-point code truncates at more stages than can be modelled one by one, which shows as a loss in each channel.
fn allow_loss(sample: &mut Sample<'_>, recipe: Recipe) -> Recipe {
    let (case, missed) = (sample.case, sample.score(&recipe).missed);
    if missed <= 0.002 || recipe.reading.slip.is_some() {
        return recipe;
    }
    let plain = recipe.with(|it| (it.arithmetic.rounding, it.arithmetic.loss) = (Rounding::Nearest, [0.0; 3]));
    let Some(mut lossy) = fit_loss(sample, plain) else { return recipe };
    for _ in 0..2 {
        let moved = descend(sample, lossy, &[moves::filters, moves::coefficients]);
        let refits: Vec<_> = moves::roundings(case, moved).into_iter().filter_map(|it| fit_loss(sample, it)).collect();
        lossy = cheapest(sample, [moved].into_iter().chain(refits));
    }
    if sample.score(&lossy).missed < missed * 0.75 { lossy } else { recipe }
}

fn best_fit(sample: &mut Sample<'_>, start: Recipe) -> Option<Recipe> {
    let case = sample.case;
    let plain = start.with(|it| {
        (it.arithmetic.rounding, it.arithmetic.precision) = (Rounding::Nearest, case.right.arithmetic.precision)
    });
    let curves = [Overflow::Clip, Overflow::Wrap].into_iter().flat_map(|overflow| {
        Srgb::DISTINCT
            .into_iter()
            .map(move |srgb| plain.with(|it| (it.arithmetic.overflow, it.arithmetic.srgb) = (overflow, srgb)))
    });
    let fits: Vec<_> = curves.chain([start]).filter_map(|recipe| fit(sample, recipe)).collect();
    let mut best = *ranked(sample, fits).first()?;
    for _ in 0..2 {
        let moved = descend(sample, best, FITTED);
        let others = moves::roundings(case, moved).into_iter().filter(|it| it.arithmetic.rounding == Rounding::Nearest);
        let refits: Vec<_> = others.filter_map(|recipe| fit(sample, recipe)).collect();
        best = cheapest(sample, [moved].into_iter().chain(refits));
    }
    Some(best)
}

/// Drops each fault that explains no pixel which would not be explained without it.
fn simplify(sample: &mut Sample<'_>, mut recipe: Recipe) -> Recipe {
    let right = sample.case.right;
    for fault in recipe.faults(&right) {
        let (missed, mut milder) = (sample.score(&recipe).missed, recipe.without(fault, &right));
        if sample.score(&milder).missed < missed + 0.25 {
            milder = descend(sample, milder, REMARKS);
        }
        if sample.score(&milder).missed <= missed * 1.125 {
            recipe = milder;
        }
    }
    recipe
}
