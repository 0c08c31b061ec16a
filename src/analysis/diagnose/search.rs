//! Finds the simplest recipe that reproduces their picture. The search is a coordinate descent on a subset of the
//! pixels, and its result is confirmed on all of them.

use rayon::prelude::*;

use super::arithmetic::{Clamping, LumaRange, Overflow, Rounding};
use super::causes::Cause;
use super::chroma::FilterKernel;
use super::curve::Srgb;
use super::fit::{distance, fit, fit_loss};
use super::geometry::Part;
use super::memory::PairIndex;
use super::mistakes::MISTAKES;
use super::moves::{self, Move};
use super::problem::{Problem, Tally};
use super::recipe::Recipe;
use super::registration::Registration;
use super::subset::PixelSubset;
use super::thresholds::*;
use super::{DEFAULT_TOLERANCE, stride};
use crate::media::color::Matrix;
use crate::media::format::Model;

/// These moves change only what correct converters also differ in.
const REMARKS: &[Move] = &[moves::filters, moves::roundings, moves::clampings];
/// These moves vary the common choices, and fit nothing.
const STANDARD: &[Move] = &[
    moves::tone_mapping,
    moves::coefficients,
    moves::whites,
    moves::channels,
    moves::curves,
    moves::filters,
    moves::roundings,
    moves::clampings,
    moves::mistakes,
    moves::layouts,
    moves::indexings,
];
/// These moves change what fitted coefficients cannot absorb.
const FITTED: &[Move] = &[moves::filters, moves::curves, moves::clampings];

/// Returns the best recipe, the subset that chose it, and its errors over the whole picture.
pub fn search<'a>(problem: &'a Problem, registrations: &[Registration]) -> (Recipe, PixelSubset<'a>, Tally) {
    let mut subset = PixelSubset::random(problem, FINAL_PIXELS);
    let mut starts: Vec<_> = moves::tone_mapping(problem, problem.correct);
    starts.dedup();
    let registered = |start: Recipe| registrations.iter().map(move |registration| registration.applied_to(start));
    let layouts = starts
        .into_iter()
        .flat_map(|start| moves::layouts(problem, start).into_iter().chain(registered(start)))
        .collect();
    let placed = registrations[0].applied_to(problem.correct);
    let mut best = explore(&mut subset, layouts, &[]);
    let is_doubtful = |subset: &mut PixelSubset<'_>, best: &Recipe| {
        subset.score(best).missed > KEEP_SEARCHING_MISSED || best.arithmetic.fitted.is_some()
    };
    // On saturated colours a curve can pass for coarse rounding, and lead the descent astray.
    if is_doubtful(&mut subset, &best) {
        let start = descend(&subset, problem.correct, &[moves::roundings, moves::filters, moves::coefficients]);
        let plain = refine(&mut subset, start, &[]);
        best = prefer_standard(&mut subset, best, plain);
    }
    if is_doubtful(&mut subset, &best) {
        // These faults change colours beyond recognition, so no descent leads to them.
        let nearest = placed.with(|it| it.chroma.kernels = [FilterKernel::Nearest; 2]);
        // Those that garble the luma also mislead the registration.
        let upright = Recipe { chroma: nearest.chroma, ..problem.correct };
        let places = [nearest, upright, upright.with(|it| it.geometry.flip = true)];
        let places = places.into_iter().skip(usize::from(places[1..].contains(&nearest)));
        let starts = places.flat_map(|start| moves::sample_faults(problem, start));
        let mistaken = MISTAKES.iter().map(|mistake| nearest.with(|it| it.arithmetic.mistake = Some(mistake)));
        let misread = explore(
            &mut subset,
            starts.chain(mistaken.filter(|_| problem.source.format.model == Model::Yuv)).collect(),
            &[],
        );
        best = prefer_standard(&mut subset, best, misread);
    }
    if subset.score(&best).missed > KEEP_SEARCHING_MISSED && !is_near(&subset, &best) {
        let mut starts = stride::likely(problem);
        starts.extend(stride::chroma_offsets(
            problem,
            Recipe { geometry: best.geometry, writing: best.writing, ..problem.correct },
        ));
        let strided = explore(&mut subset, starts, &[stride::chroma_offsets, stride::row_strides]);
        best = cheapest(&subset, [best, strided]);
    }
    best = simplify(&mut subset, best);
    let mut tally = problem.tally(&best);
    // A fault may touch only a few pixels, such as highlights that wrap, so missed pixels join the subset for a retry.
    for _ in 0..MAX_RETRIES {
        if tally.missed == 0 || tally.missed > tally.judged / RETRY_MAX_MISSED_ONE_IN {
            break;
        }
        let hard = (0..RETRY_PIXELS).map(|index| tally.examples[index * tally.examples.len() / RETRY_PIXELS]);
        subset = PixelSubset::of(problem, subset.points.into_iter().chain(hard).collect());
        // A descent would first take results that wrap, which mimic samples that do, and stay there.
        let start = cheapest(&subset, [best].into_iter().chain(moves::sample_faults(problem, best)));
        let refined = refine(&mut subset, start, &[stride::chroma_offsets, moves::sample_faults]);
        let refined = simplify(&mut subset, refined);
        if refined == best {
            break;
        }
        let refined_tally = problem.tally(&refined);
        if refined_tally.missed >= tally.missed {
            break;
        }
        best = refined;
        tally = refined_tally;
    }
    let (best, tally) = allow_any_filter(&mut subset, best, &tally).unwrap_or((best, tally));
    let named = allow_inexact_filter(&subset, best);
    let named = prefer_common_matrix(&mut subset, named);
    let named = drop_unproven_faults(&mut subset, named);
    let tally = if named == best { tally } else { problem.tally(&named) };
    (named, subset, tally)
}

/// In pale colours, a wrong matrix or range can mimic the bias of imprecise arithmetic. Such a fault is named only if
/// it clearly lowers the largest error.
fn drop_unproven_faults(subset: &mut PixelSubset<'_>, best: Recipe) -> Recipe {
    if subset.score(&best).missed <= MAX_MISSED || !is_near(subset, &best) {
        return best;
    }
    let correct = &subset.problem.correct;
    let limit =
        (PROVEN_FAULT_ERROR_FACTOR * subset.largest_error(&best)).min(NEAR_CODES * subset.problem.depths.one_code());
    let plain = best.without(Cause::Rounding, correct);
    let faultless = plain.faults(correct).fold(plain, |recipe, fault| recipe.without(fault, correct));
    let milder = std::iter::once(faultless).chain(plain.faults(correct).map(|fault| plain.without(fault, correct)));
    milder.filter(|recipe| *recipe != plain).find(|recipe| subset.largest_error(recipe) <= limit).unwrap_or(best)
}

/// Names BT.601 or BT.709 in place of its rare near twin, unless only that twin gives their picture exactly.
fn prefer_common_matrix(subset: &mut PixelSubset<'_>, best: Recipe) -> Recipe {
    let problem = subset.problem;
    if problem.is_likely(best.arithmetic.matrix) {
        return best;
    }
    let twin = if best.arithmetic.matrix == Matrix::Fcc { Matrix::Bt601 } else { Matrix::Bt709 };
    let common = descend(subset, best.with(|it| it.arithmetic.matrix = twin), REMARKS);
    let [rare_cost, common_cost] = [best, common].map(|recipe| subset.score(&recipe).cost);
    if rare_cost < NEARLY_EXACT_COST && rare_cost * RARE_MATRIX_COST_FACTOR < common_cost { best } else { common }
}

/// Marks the chroma filter as unknown if that leaves only the small errors of imprecise arithmetic.
fn allow_inexact_filter(subset: &PixelSubset<'_>, best: Recipe) -> Recipe {
    let loose = best.with(|it| it.chroma.is_unknown = true);
    let [far, still_far] = [best, loose].map(|recipe| subset.share_beyond(&recipe, NEAR_CODES));
    let has_filter = subset.problem.source.format.chroma_shift != [0, 0] && !best.arithmetic.is_tone_mapped;
    if has_filter && far > NEGLIGIBLE_MISSED && still_far == 0.0 { loose } else { best }
}

/// Whether all that a recipe leaves could come from imprecise arithmetic. The cost cannot tell: it favours a recipe that
/// is exact in most places and far off in some over one that is a little off everywhere.
fn is_near(subset: &PixelSubset<'_>, recipe: &Recipe) -> bool {
    subset.share_beyond(recipe, NEAR_CODES) == 0.0
}

/// Picks the cheaper of two recipes. A fit can mimic many known mistakes and tells the user less, so a fitted `best`
/// stays only if it also explains more pixels.
fn prefer_standard(subset: &mut PixelSubset<'_>, best: Recipe, other: Recipe) -> Recipe {
    if is_near(subset, &best) && !is_near(subset, &other) {
        return best;
    }
    let replaces_fit = best.arithmetic.fitted.is_some() && other.arithmetic.fitted.is_none();
    if replaces_fit && subset.score(&other).missed <= subset.score(&best).missed + NEGLIGIBLE_MISSED {
        return other;
    }
    cheapest(subset, [best, other])
}

/// Marks the chroma filter as unknown, if that explains the remaining errors.
fn allow_any_filter(subset: &mut PixelSubset<'_>, best: Recipe, tally: &Tally) -> Option<(Recipe, Tally)> {
    let problem = subset.problem;
    let is_settled = tally.far == 0 && tally.missed as f32 <= tally.judged as f32 * MAX_MISSED;
    if (is_settled && best.arithmetic.fitted.is_none())
        || problem.source.format.chroma_shift == [0, 0]
        || best.arithmetic.is_tone_mapped
    {
        return None;
    }
    let bare = best.with(|it| {
        it.arithmetic.fitted = None;
        it.reading.sample_fault = None;
        it.reading.pair_index = PairIndex::EvenColumn;
    });
    let standard = descend(subset, bare, STANDARD).without(Cause::Precision, &problem.correct);
    let plain = standard.without(Cause::Rounding, &problem.correct);
    let loosen = |recipe: Recipe| recipe.with(|it| it.chroma.is_unknown = true);
    let fits = |recipe: &Recipe| subset.missed_by(recipe) <= UNKNOWN_FILTER_MAX_MISSED;
    let found = [Some(plain), Some(standard), fit_loss(subset, plain)].into_iter().flatten().map(loosen).find(fits);
    // A free choice of chroma could hide slightly wrong gains, which a fit over many pixels still shows.
    let fitted =
        fit(subset, plain).filter(|fitted| distance(problem, fitted, &plain) > UNKNOWN_FILTER_FIT_MIN_DISTANCE);
    let loose = match (found, fitted) {
        (Some(_), Some(fitted))
            if subset.score(&fitted).cost < WRONG_GAINS_COST_RATIO * subset.score(&standard).cost =>
        {
            return None;
        }
        (Some(found), _) => found,
        (None, _) if is_settled || is_near(subset, &best) => return None,
        (None, fitted) => fitted.map(loosen).filter(|it| subset.missed_by(it) <= UNKNOWN_FILTER_MAX_MISSED)?,
    };
    let better = problem.tally(&loose);
    // The recipe must not depend on the user's tolerance, which decides only the verdict.
    let is_tolerated = |tally: &Tally| tally.max_excess <= f32::from(DEFAULT_TOLERANCE) * problem.depths.one_code();
    let removes_far =
        better.far * UNKNOWN_FILTER_FAR_FACTOR <= tally.far || (is_tolerated(&better) && !is_tolerated(tally));
    let is_much_better = removes_far && better.missed * UNKNOWN_FILTER_MISSED_FACTOR <= tally.missed;
    is_much_better.then_some((loose, better))
}

/// Returns the cost of a recipe's errors, raised a little for each way in which it departs from the correct recipe.
fn penalized_cost(subset: &mut PixelSubset<'_>, recipe: &Recipe) -> f32 {
    let arithmetic = &recipe.arithmetic;
    let correct = &subset.problem.correct;
    let departures: f32 =
        recipe.causes(correct).map(|cause| if cause.is_fault() { FAULT_PENALTY } else { REMARK_PENALTY }).sum();
    // Where two recipes fit alike, the mistake that people make more often wins.
    let uncommon = [
        arithmetic.luma != LumaRange::of(arithmetic.chroma_range),
        arithmetic.matrix != correct.arithmetic.matrix && !matches!(arithmetic.matrix, Matrix::Bt601 | Matrix::Bt709),
        matches!(arithmetic.overflow, Overflow::WrapBelow | Overflow::WrapAbove),
        arithmetic.is_coarse(),
        matches!(arithmetic.srgb, Srgb::PowerEncoded | Srgb::PowerDecoded),
        recipe.chroma.kernels != [FilterKernel::Nearest; 2] && recipe.chroma.kernels != [FilterKernel::Linear; 2],
        recipe.chroma.is_by_field != correct.chroma.is_by_field,
        recipe.reading.chroma_stride.is_some(),
        recipe.reading.rows.is_some(),
        arithmetic.fitted.is_some(),
        arithmetic.mistake.is_some(),
        recipe.geometry.indexing.is_some(),
        recipe.geometry.indexing.is_some_and(|indexing| indexing.of == Part::Pixel),
        !matches!(arithmetic.clamping, Clamping::None | Clamping::LumaFloor),
    ];
    let penalty = departures + uncommon.into_iter().map(f32::from).sum::<f32>() * UNCOMMON_PENALTY;
    subset.score(recipe).cost * (1.0 + RELATIVE_COST_PER_PENALTY * penalty) + ABSOLUTE_COST_PER_PENALTY * penalty
}

/// Sorts recipes by rising cost. Recipes of equal cost keep their order.
fn ranked(subset: &PixelSubset<'_>, recipes: impl IntoIterator<Item = Recipe>) -> Vec<Recipe> {
    let recipes = Vec::from_iter(recipes).into_par_iter().with_min_len(MIN_RECIPES_PER_TASK);
    let mut costed: Vec<_> =
        recipes.map_with(subset.clone(), |own, recipe| (penalized_cost(own, &recipe), recipe)).collect();
    costed.sort_by(|a, b| a.0.total_cmp(&b.0));
    costed.dedup();
    costed.into_iter().map(|(_, recipe)| recipe).collect()
}

/// Picks the cheapest recipe. The earliest wins a tie.
fn cheapest(subset: &PixelSubset<'_>, recipes: impl IntoIterator<Item = Recipe>) -> Recipe {
    ranked(subset, recipes)[0]
}

/// Takes the best move of each kind in turn, until no kind helps.
fn descend(subset: &PixelSubset<'_>, mut recipe: Recipe, kinds: &[Move]) -> Recipe {
    let mut unhelpful = 0;
    for kind in kinds.iter().cycle().take(MAX_DESCENT_PASSES * kinds.len()) {
        let next = cheapest(subset, [recipe].into_iter().chain(kind(subset.problem, recipe)));
        unhelpful = if next == recipe { unhelpful + 1 } else { 1 };
        recipe = next;
        if unhelpful == kinds.len() {
            break;
        }
    }
    recipe
}

/// Gives each layout its best coarse colour choices, then descends from the most promising until one explains the
/// subset. The moves in `more` are tried only where the standard moves are not enough.
fn explore(subset: &mut PixelSubset<'_>, layouts: Vec<Recipe>, more: &[Move]) -> Recipe {
    let problem = subset.problem;
    let coarse_subset = PixelSubset::random(problem, COARSE_PIXELS);
    let mut descent_subset = PixelSubset::random(problem, DESCENT_PIXELS);
    let starts: Vec<_> =
        layouts.into_iter().map(|it| cheapest(&coarse_subset, moves::coarse_colors(problem, it))).collect();
    let mut ends = Vec::new();
    for start in ranked(&descent_subset, starts).into_iter().take(MAX_DESCENTS) {
        let mut end = descend(&descent_subset, start, STANDARD);
        for &kind in more {
            if descent_subset.score(&end).missed > MAX_MISSED {
                end = descend(&descent_subset, end, &[&[kind], STANDARD].concat());
            }
        }
        ends.push(end);
        if descent_subset.score(&end).missed <= MAX_MISSED {
            break;
        }
    }
    let best = cheapest(subset, ends);
    refine(subset, best, &more[..more.len().min(1)])
}

/// Descends among the standards, and takes fitted coefficients only where they do far better.
fn refine(subset: &mut PixelSubset<'_>, recipe: Recipe, more: &[Move]) -> Recipe {
    let problem = subset.problem;
    let nearest_standard = |subset: &mut PixelSubset<'_>, from: Recipe| {
        let found = descend(subset, from.with(|it| it.arithmetic.fitted = None), &[STANDARD, more].concat());
        allow_loss(subset, found)
    };
    let standard = nearest_standard(subset, recipe);
    let score = subset.score(&standard);
    let has_fault = |recipe: Recipe| recipe.faults(&problem.correct).next().is_some();
    if score.missed == 0.0 && (!has_fault(standard) || score.cost < NEARLY_EXACT_COST) {
        return standard;
    }
    let Some(fitted) = best_fit(subset, standard) else { return standard };
    // A fit can also lead out of a local minimum, to a standard that the descent missed.
    let second = nearest_standard(subset, fitted);
    let mut standard = cheapest(subset, [standard, second]);
    // Under imprecise arithmetic, only the fit shows which chroma filter is theirs.
    let unfitted = fitted.with(|it| it.arithmetic.fitted = None);
    if !is_near(subset, &standard) && is_near(subset, &unfitted) {
        standard = unfitted;
    }
    let score = subset.score(&standard);
    let is_apart = distance(problem, &standard, &fitted) > FIT_MIN_DISTANCE;
    let fit_score = subset.score(&fitted);
    let explains_more = score.missed > NEGLIGIBLE_MISSED && fit_score.missed < score.missed / FIT_MISSED_FACTOR;
    // A wrong standard may come within a code by chance, and must not be reported if the fit is much more exact.
    let is_more_exact = has_fault(standard) && fit_score.cost < score.cost / FIT_COST_FACTOR && is_apart;
    // A fit always smooths over some of coarse arithmetic's errors.
    let is_only_coarse = standard.arithmetic.is_coarse() && score.missed <= MAX_MISSED;
    // Gains that were rounded to a few bits are still the standard's, and so is arithmetic that no fit can follow.
    let slack = if fit_score.missed > NEGLIGIBLE_MISSED { NEAR_CODES } else { ROUNDED_GAINS_CODES };
    let is_only_imprecise = subset.share_beyond(&standard, slack) == 0.0;
    if (explains_more || is_more_exact) && !is_only_coarse && !is_only_imprecise { fitted } else { standard }
}

/// Adds a mean loss to each channel, if that explains more pixels. Fixed-point code truncates at more stages than can
/// be modelled one by one, and their sum shows as such a loss.
fn allow_loss(subset: &mut PixelSubset<'_>, recipe: Recipe) -> Recipe {
    let problem = subset.problem;
    let missed = subset.score(&recipe).missed;
    if missed <= NEGLIGIBLE_MISSED || recipe.reading.sample_fault.is_some() {
        return recipe;
    }
    let plain = recipe.without(Cause::Rounding, &problem.correct);
    let Some(mut lossy) = fit_loss(subset, plain) else { return recipe };
    for _ in 0..REFIT_ROUNDS {
        let moved = descend(subset, lossy, &[moves::filters, moves::coefficients]);
        let refits: Vec<_> =
            moves::roundings(problem, moved).into_iter().filter_map(|it| fit_loss(subset, it)).collect();
        lossy = cheapest(subset, [moved].into_iter().chain(refits));
    }
    if subset.score(&lossy).missed < missed * LOSS_MAX_MISSED_RATIO { lossy } else { recipe }
}

/// Fits coefficients under each kind of overflow and gamma curve, and improves the best of those fits.
fn best_fit(subset: &mut PixelSubset<'_>, start: Recipe) -> Option<Recipe> {
    let problem = subset.problem;
    let plain = start.with(|it| {
        it.arithmetic.rounding = Rounding::Nearest;
        it.arithmetic.precision = problem.correct.arithmetic.precision;
    });
    let curves = [Overflow::Clip, Overflow::Wrap].into_iter().flat_map(|overflow| {
        Srgb::DISTINCT.into_iter().map(move |srgb| {
            plain.with(|it| {
                it.arithmetic.overflow = overflow;
                it.arithmetic.srgb = srgb;
            })
        })
    });
    let fits: Vec<_> = curves.chain([start]).filter_map(|recipe| fit(subset, recipe)).collect();
    let mut best = *ranked(subset, fits).first()?;
    for _ in 0..REFIT_ROUNDS {
        let moved = descend(subset, best, FITTED);
        let others =
            moves::roundings(problem, moved).into_iter().filter(|it| it.arithmetic.rounding == Rounding::Nearest);
        let refits: Vec<_> = others.filter_map(|recipe| fit(subset, recipe)).collect();
        best = cheapest(subset, [moved].into_iter().chain(refits));
    }
    Some(best)
}

/// Drops each fault without which the recipe explains about as many pixels.
fn simplify(subset: &mut PixelSubset<'_>, mut recipe: Recipe) -> Recipe {
    let correct = subset.problem.correct;
    for fault in recipe.faults(&correct) {
        let missed = subset.score(&recipe).missed;
        let mut milder = recipe.without(fault, &correct);
        if subset.score(&milder).missed < missed + REMARKS_MAY_EXPLAIN_MISSED {
            milder = descend(subset, milder, REMARKS);
        }
        if subset.score(&milder).missed <= missed * DROPPED_FAULT_MISSED_RATIO {
            recipe = milder;
        }
    }
    recipe
}
