//! Models the filters with which converters upsample chroma.

use std::f32::consts::PI;

use super::memory::{ComponentLayout, PairIndex};
use crate::media::color::Siting;
use crate::media::format::{PixelFormat, Size};

/// An unknown filter may ring past the nearest samples by the local contrast over this. Sharp filters ring by about
/// a tenth of a step.
const RINGING_DIVISOR: f32 = 8.0;
/// A known filter is taken to overshoot by at most the local contrast over this. Where that leaves the range of
/// codes, implementations differ, because they clip at different stages.
const OVERSHOOT_DIVISOR: f32 = 6.0;
/// An unknown filter takes at most these shares from the nearer and the farther neighbour of a sample.
const NEAR_WEIGHT: f32 = 0.6;
const FAR_WEIGHT: f32 = 0.3;
/// The local contrast is taken over this many samples each way.
const CUBIC_RADIUS: isize = 2;

/// The interpolation kernel along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FilterKernel {
    Nearest,
    Linear,
    /// Keys' cubic with this sharpness.
    Cubic(f32),
    Lanczos,
}

impl FilterKernel {
    /// The cubics are Catmull-Rom's, swscale's and OpenCV's.
    pub const INTERPOLATING: [Self; 5] =
        [Self::Linear, Self::Cubic(0.5), Self::Cubic(0.6), Self::Cubic(0.75), Self::Lanczos];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nearest => "nearest",
            Self::Linear => "bilinear",
            Self::Cubic(_) => "bicubic",
            Self::Lanczos => "lanczos",
        }
    }

    fn radius(self) -> isize {
        match self {
            Self::Nearest | Self::Linear => 1,
            Self::Cubic(_) => 2,
            Self::Lanczos => 3,
        }
    }

    fn weight(self, distance: f32) -> f32 {
        let sinc = |x: f32| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        match self {
            Self::Nearest | Self::Linear => 1.0 - distance,
            Self::Cubic(a) if distance < 1.0 => ((2.0 - a) * distance + a - 3.0) * distance * distance + 1.0,
            Self::Cubic(a) => -a * (distance - 1.0) * (distance - 2.0).powi(2),
            Self::Lanczos => sinc(distance) * sinc(distance / 3.0),
        }
    }
}

/// How chroma is upsampled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chroma {
    /// The horizontal kernel comes first, then the vertical one.
    pub kernels: [FilterKernel; 2],
    pub siting: Siting,
    /// Each field takes chroma only from its own rows.
    pub is_by_field: bool,
    /// Their filter is some other blend of the samples around each pixel, and `kernels` are only the nearest match.
    pub is_unknown: bool,
}

/// The weights of the samples that make up one interpolated value.
#[derive(Clone, Copy, Default)]
struct FilterTaps {
    /// The first tap is this many samples from that of the pixel's own block.
    first: isize,
    count: usize,
    weights: [f32; 6],
}

/// A polyphase filter along one axis. Its taps repeat with each block of pixels.
struct AxisFilter {
    shift: u8,
    /// This is 1 where the rows of two fields alternate, and otherwise 0.
    field_shift: u8,
    samples: usize,
    phases: [FilterTaps; 8],
}

impl AxisFilter {
    fn new(kernel: FilterKernel, halves: u8, shift: u8, is_by_field: bool, samples: u32) -> Self {
        let field_shift = u8::from(is_by_field && shift == 1 && samples > 1);
        let (block, fields) = (1usize << shift, 1usize << field_shift);
        let phases = std::array::from_fn(|phase| {
            if kernel == FilterKernel::Nearest || shift == 0 {
                return FilterTaps { first: 0, count: 1, weights: [1.0; 6] };
            }
            let own_site = (phase % fields * block) as f32 + f32::from(halves) / 2.0 * (block - 1) as f32;
            let position = (phase as f32 - own_site) / (block * fields) as f32;
            if position.fract() == 0.0 {
                return FilterTaps { first: position as isize, count: 1, weights: [1.0; 6] };
            }
            let (first, count) = (position.floor() as isize + 1 - kernel.radius(), 2 * kernel.radius() as usize);
            let weights: [f32; 6] =
                std::array::from_fn(|tap| kernel.weight((position - first as f32 - tap as f32).abs()));
            let total: f32 = weights[..count].iter().sum();
            FilterTaps { first, count, weights: weights.map(|weight| weight / total) }
        });
        Self { shift, field_shift, samples: samples as usize, phases }
    }

    #[inline]
    fn taps(&self, pixel: usize) -> &FilterTaps {
        &self.phases[pixel & ((1 << (self.shift + self.field_shift)) - 1)]
    }

    /// The most weight that any filter gives to the previous, own and next sample. A pixel in the later half of its
    /// block can be as near to the next sample as to its own.
    fn greatest_weights(&self, pixel: usize) -> [(isize, f32); 3] {
        let [previous, next] = match self.shift {
            0 => [0.0, 0.0],
            shift if pixel >> (self.field_shift + shift - 1) & 1 == 0 => [NEAR_WEIGHT, FAR_WEIGHT],
            _ => [FAR_WEIGHT, 1.0],
        };
        [(-1, previous), (0, 1.0), (1, next)]
    }

    /// Returns the index of the sample `offset` from the pixel's own, within its field. Edge samples repeat.
    #[inline]
    fn sample(&self, pixel: usize, offset: isize) -> usize {
        let field = pixel & usize::from(self.field_shift);
        let wanted = (pixel >> (self.shift + self.field_shift)).saturating_add_signed(offset);
        (wanted.min((self.samples - 1 - field) >> self.field_shift) << self.field_shift) + field
    }
}

/// Applies a [`Chroma`] to pictures of one format and size.
pub struct Upsampler {
    across: AxisFilter,
    down: AxisFilter,
    max: f32,
}

impl Upsampler {
    pub fn new(chroma: Chroma, format: PixelFormat, size: Size, pair_index: PairIndex) -> Self {
        let shift = [if pair_index == PairIndex::Column { 0 } else { format.chroma_shift[0] }, format.chroma_shift[1]];
        let halves = chroma.siting.halves();
        let samples = size.subsampled(shift);
        Self {
            across: AxisFilter::new(chroma.kernels[0], halves[0], shift[0], false, samples.width()),
            down: AxisFilter::new(chroma.kernels[1], halves[1], shift[1], chroma.is_by_field, samples.height()),
            max: format.max_sample().into(),
        }
    }

    /// Interpolates U and V at a pixel.
    #[inline]
    pub fn at(&self, samples: &[f32], u: ComponentLayout, v: ComponentLayout, x: usize, y: usize) -> [f32; 2] {
        let (across, down) = (self.across.taps(x), self.down.taps(y));
        let mut sums = [0.0; 2];
        for j in 0..down.count {
            let row = self.down.sample(y, down.first + j as isize);
            for i in 0..across.count {
                let column = self.across.sample(x, across.first + i as isize);
                let weight = across.weights[i] * down.weights[j];
                sums[0] += weight * u.read(samples, column, row);
                sums[1] += weight * v.read(samples, column, row);
            }
        }
        [sums[0].clamp(0.0, self.max), sums[1].clamp(0.0, self.max)]
    }

    /// Returns the least and the greatest of one component's samples within `reach` of a pixel's own.
    fn extremes(&self, samples: &[f32], layout: ComponentLayout, [x, y]: [usize; 2], reach: isize) -> (f32, f32) {
        let offsets = |axis: &AxisFilter| if axis.shift > 0 { -reach..=reach } else { 0..=0 };
        let read = |i, j| layout.read(samples, self.across.sample(x, i), self.down.sample(y, j));
        let around = offsets(&self.down).flat_map(|j| offsets(&self.across).map(move |i| read(i, j)));
        around.fold((self.max, 0.0), |(low, high), sample| (sample.min(low), sample.max(high)))
    }

    /// Returns the interval that any filter's result lies in: a blend of the neighbouring samples, with some ringing.
    pub fn span(&self, samples: &[f32], layout: ComponentLayout, [x, y]: [usize; 2]) -> (f32, f32) {
        let read = |i, j| layout.read(samples, self.across.sample(x, i), self.down.sample(y, j));
        let own = read(0, 0);
        let (mut low, mut high) = (own, own);
        for (j, down) in self.down.greatest_weights(y) {
            for (i, across) in self.across.greatest_weights(x) {
                let blend = own + (read(i, j) - own) * across.min(down);
                low = low.min(blend);
                high = high.max(blend);
            }
        }
        let (lowest, highest) = self.extremes(samples, layout, [x, y], CUBIC_RADIUS);
        let ringing = (highest - lowest) / RINGING_DIVISOR;
        (low - ringing, high + ringing)
    }

    /// Returns how far one component may differ at a pixel between implementations of this filter. At the picture's
    /// edge they may repeat, mirror or stop interpolating, and they clip overshoot at different stages.
    pub fn variation(&self, samples: &[f32], layout: ComponentLayout, x: usize, y: usize) -> f32 {
        let reach = |axis: &AxisFilter, pixel| (axis.taps(pixel).count as isize / 2).max(1);
        let is_at_edge = |axis: &AxisFilter, pixel: usize| {
            let reach = reach(axis, pixel);
            let is_cut = |side: isize| axis.sample(pixel, side * reach) == axis.sample(pixel, side * (reach - 1));
            axis.shift > 0 && (is_cut(-1) || is_cut(1))
        };
        let is_at_edge = is_at_edge(&self.across, x) || is_at_edge(&self.down, y);
        if !is_at_edge && reach(&self.across, x).max(reach(&self.down, y)) == 1 {
            return 0.0;
        }
        let (low, high) = self.extremes(samples, layout, [x, y], CUBIC_RADIUS);
        let overshoot = (high - low) / OVERSHOOT_DIVISOR;
        if is_at_edge { high - low } else { (overshoot - low.min(self.max - high)).max(0.0) }
    }
}
