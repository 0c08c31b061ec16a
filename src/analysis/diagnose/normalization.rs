//! Finds how their floats stand for 0 to 1: as they are, up to 255, or less a mean and over a deviation.
//!
//! In every standard, each of R, G and B has a luma gain of one and is zero at black. So a channel's slope along luma
//! gives its deviation, and its value at black its mean, whatever the matrix and the order of the channels.

use super::arithmetic::{BLACK, CHROMA_ZERO, Formula, LumaRange};
use super::chroma::FilterKernel;
use super::problem::Problem;
use super::recipe::Recipe;
use super::statistics::{OUTLIER_BANDS, least_squares};
use super::subset::PixelSubset;
use super::wording::{Words, words};
use crate::media::color::{Matrix, Range};

/// The normalisation is fitted on this many pixels.
const PIXELS: usize = 6000;
/// A fit whose median residual is larger, in 255ths of the values' spread, has met a fault that it cannot follow.
const MAX_RESIDUAL: f32 = 4.0;
/// A fit is a well-known normalisation if it puts black and white within this many codes of that one's.
const PRESET_CODES: f32 = 1.5;
/// Plain floats with a wrong range or offset are this far from their own scale at most, and no normalisation is so near.
const PLAIN_CODES: f32 = 45.0;
/// The ratio of chroma's gain to luma's tells the ranges apart. The other range must halve the distance to be taken.
const OTHER_RANGE_FACTOR: f32 = 2.0;
/// A channel whose luma gain is this many times below another's, as with a transposed matrix, tells no scale.
const MAX_LUMA_GAIN_RATIO: f32 = 2.0;
/// The values' range is taken between these percentiles, so that a few outliers do not decide it.
const RANGE_PERCENTILES: [usize; 2] = [2, 98];
/// ImageNet's white is at most 2.64, so larger values are taken for codes.
const MAX_NORMALIZED: f32 = 4.0;
/// Lower values do not run from -1 to 1. ImageNet's black is about -2.
const MIN_SIGNED_UNIT: f32 = -1.05;
/// Values from 0 to 1 deviate by at most 0.5, and subtracting only a mean leaves 1. The margin allows for a wrong range.
const MAX_DEVIATION: f32 = 1.25;
/// Smaller values, such as 1/255, are printed with more decimals.
const SMALL_VALUE: f32 = 0.05;

/// Each stored value is `(x - mean) / std`, for an x from 0 to 1. The arrays are in the order of the stored channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normalization {
    pub mean: [f32; 3],
    pub std: [f32; 3],
    name: Option<&'static str>,
}

const fn preset(name: &'static str, mean: [f32; 3], std: [f32; 3]) -> Normalization {
    Normalization { mean, std, name: Some(name) }
}

const UNIT: Normalization = preset("0 to 1", [0.0; 3], [1.0; 3]);
const CODES: Normalization = preset("0 to 255", [0.0; 3], [1.0 / 255.0; 3]);
const IMAGENET: Normalization = preset("ImageNet", [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
const PRESETS: [Normalization; 4] = [
    IMAGENET,
    preset("CLIP", [0.481_454_7, 0.457_827_5, 0.408_210_7], [0.268_629_5, 0.261_302_6, 0.275_777_1]),
    preset("-1 to 1", [0.5; 3], [0.5; 3]),
    preset("Caffe", [123.68 / 255.0, 116.779 / 255.0, 103.939 / 255.0], [1.0 / 255.0; 3]),
];

/// One channel as `gains * (samples - origin) + offset`, where the origin is limited-range black.
#[derive(Clone, Copy)]
struct ChannelFit {
    gains: [f32; 3],
    offset: f32,
    residual: f32,
}

impl Normalization {
    /// `layout` is a recipe that puts their pixels in the right places. The output of `problem` is still as it is stored.
    pub fn find(problem: &Problem, layout: Recipe) -> Self {
        let layout = layout.with(|it| it.writing.slots.sort_unstable());
        let points = PixelSubset::random(problem, PIXELS).points;
        let pixels = |kernel| {
            let evaluator = problem.evaluator(&layout.with(|it| it.chroma.kernels = [kernel; 2]));
            let pixels = points.iter().map(|&point| (evaluator.samples(point), evaluator.theirs(point)));
            pixels
                .filter(|(samples, theirs)| samples.iter().chain(theirs).all(|value| value.is_finite()))
                .collect::<Vec<_>>()
        };
        let pixels = [FilterKernel::Nearest, FilterKernel::Linear].map(pixels);
        let scale = problem.depths.source_scale();
        let fit = |channel| {
            let fits = pixels.iter().filter_map(|pixels| ChannelFit::of(pixels, channel, scale));
            fits.min_by(|a, b| a.residual.total_cmp(&b.residual)).filter(|fit| fit.residual < MAX_RESIDUAL)
        };
        let by_values = Self::by_values(pixels[0].iter().flat_map(|pixel| pixel.1).collect());
        let [Some(first), Some(second), Some(third)] = [0, 1, 2].map(fit) else { return by_values };
        let fits = [first, second, third];
        if fits.iter().any(|fit| {
            fit.gains[0] <= 0.0
                || fit.gains[0] * MAX_LUMA_GAIN_RATIO < first.gains[0].max(second.gains[0]).max(third.gains[0])
        }) {
            return by_values;
        }
        let own = problem.correct.arithmetic.chroma_range;
        let mut ranges = [own, if own == Range::Limited { Range::Full } else { Range::Limited }];
        if chroma_distance(problem, &fits, ranges[1]) * OTHER_RANGE_FACTOR < chroma_distance(problem, &fits, own) {
            ranges.reverse();
        }
        let fitted = ranges.map(|range| Self::fitted(problem, &fits, range));
        let plain = [UNIT, CODES].map(|plain| (plain, PLAIN_CODES));
        let presets =
            PRESETS.into_iter().flat_map(|preset| [preset, preset.reversed()]).map(|preset| (preset, PRESET_CODES));
        let mut known = plain.into_iter().chain(presets);
        known
            .find(|(known, codes)| fitted.iter().any(|fit| fit.distance(known) < *codes))
            .map_or(fitted[0], |(known, _)| known)
    }

    /// Without a fit, only the range of the values tells.
    fn by_values(mut values: Vec<f32>) -> Self {
        values.sort_by(f32::total_cmp);
        let [low, high] =
            RANGE_PERCENTILES.map(|percent| values.get(values.len() * percent / 100).copied().unwrap_or(0.0));
        match () {
            () if high > MAX_NORMALIZED => CODES,
            () if low < MIN_SIGNED_UNIT => IMAGENET,
            () => UNIT,
        }
    }

    fn fitted(problem: &Problem, fits: &[ChannelFit; 3], range: Range) -> Self {
        let standard = Formula::standard(Matrix::Bt709, LumaRange::of(range), range, None, problem.depths);
        let std = fits.map(|fit| standard.gains[0][0] / 255.0 / fit.gains[0]);
        let below_origin = BLACK * problem.depths.source_scale() - standard.origin[0];
        let mean = std::array::from_fn(|at| -(fits[at].offset - fits[at].gains[0] * below_origin) * std[at]);
        Self { mean, std, name: None }
    }

    fn reversed(mut self) -> Self {
        self.mean.reverse();
        self.std.reverse();
        self
    }

    /// The 8-bit code of a stored value, not rounded.
    pub fn code(&self, channel: usize, value: f32) -> f32 {
        (value * self.std[channel] + self.mean[channel]) * 255.0
    }

    /// How many codes from black and white `other` reads this one's black and white.
    fn distance(&self, other: &Self) -> f32 {
        let ends = (0..3).flat_map(|channel| [(channel, 0.0), (channel, 1.0)]);
        let miss = |(at, x): (usize, f32)| (other.code(at, (x - self.mean[at]) / self.std[at]) - x * 255.0).abs();
        ends.map(miss).fold(0.0, f32::max)
    }

    /// Whether the floats span less than any normalisation leaves, which is a fault.
    pub fn is_too_small(&self) -> bool {
        self.std.iter().all(|&std| std > MAX_DEVIATION)
    }

    /// Returns `None` for floats from 0 to 1, which need no word.
    pub fn describe(&self) -> Option<Words> {
        let list = |values: [f32; 3]| {
            values.map(|value| format!("{value:.*}", if value.abs() < SMALL_VALUE { 5 } else { 3 })).join(", ")
        };
        let what = format!("is normalised with a mean of {} and a deviation of {}", list(self.mean), list(self.std));
        Some(match self.name {
            _ if *self == UNIT => return None,
            _ if *self == CODES => words("floats up to 255", "has floats from 0 to 255", "Most models take 0 to 1."),
            Some(name) => {
                words("normalised", format!("{what} ({name})"), "Check that your model was trained with these.")
            }
            None if self.is_too_small() => words(
                "floats too small",
                format!("spans only {:.4} from black to white", self.std[0].recip()),
                "Divide by the largest code, and only once.",
            ),
            None => {
                words("normalised", what, "These were fitted, and would hide a wrong offset: check them against yours.")
            }
        })
    }
}

impl ChannelFit {
    fn of(pixels: &[([f32; 3], [f32; 3])], channel: usize, source_scale: f32) -> Option<Self> {
        let values = || pixels.iter().map(|(_, theirs)| theirs[channel]);
        let (low, high) = (values().reduce(f32::min)?, values().reduce(f32::max)?);
        let unit = Some((high - low) / 255.0).filter(|&unit| unit > 0.0)?;
        // The extremes may have been clipped.
        let unclipped = pixels.iter().filter(|(_, theirs)| low < theirs[channel] && theirs[channel] < high);
        let known: Vec<_> = unclipped.map(|(samples, theirs)| (*samples, theirs[channel] / unit)).collect();
        let origin = [BLACK, CHROMA_ZERO, CHROMA_ZERO].map(|code| code * source_scale);
        let mut terms = [0.0; 4];
        let residual = |terms: [f32; 4], &(samples, theirs): &([f32; 3], f32)| {
            theirs - terms[3] - (0..3).map(|at| terms[at] * (samples[at] - origin[at])).sum::<f32>()
        };
        for band in [f32::MAX].into_iter().chain(OUTLIER_BANDS) {
            let change = least_squares(known.iter().map(|pixel| (pixel.0, residual(terms, pixel))), origin, band);
            terms = std::array::from_fn(|at| terms[at] + change[at]);
        }
        let mut residuals: Vec<_> = known.iter().map(|pixel| residual(terms, pixel).abs()).collect();
        residuals.sort_by(f32::total_cmp);
        let [y, u, v, offset] = terms.map(|term| term * unit);
        Some(Self { gains: [y, u, v], offset, residual: *residuals.get(residuals.len() / 2)? })
    }
}

/// How far the channels' gains of chroma, over that of luma, are from those of the nearest matrix in `range`.
fn chroma_distance(problem: &Problem, fits: &[ChannelFit; 3], range: Range) -> f32 {
    let from_matrix = |matrix| {
        let rows = Formula::standard(matrix, LumaRange::of(range), range, None, problem.depths).gains;
        let from_row = |fit: &ChannelFit, row: [f32; 3], [u, v]: [usize; 2]| {
            (fit.gains[1] / fit.gains[0] - row[u] / row[0]).hypot(fit.gains[2] / fit.gains[0] - row[v] / row[0])
        };
        let nearest = |fit| {
            rows.iter()
                .flat_map(|&row| [[1, 2], [2, 1]].map(|order| from_row(fit, row, order)))
                .fold(f32::MAX, f32::min)
        };
        fits.iter().map(nearest).sum()
    };
    [Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020].map(from_matrix).into_iter().fold(f32::MAX, f32::min)
}
