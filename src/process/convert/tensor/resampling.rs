//! The filter taps of resizing along one axis. Pixel centres lie at half-integers, and a filter widens when it shrinks.

use std::f64::consts::PI;
use std::ops::Range;

/// The filter that resizes a picture. The results are Pillow's on float images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum ResizeFilter {
    /// Each pixel is the one under its centre. It is the only filter with no antialiasing.
    Nearest,
    /// A triangle.
    #[default]
    Bilinear,
    /// Catmull-Rom.
    Bicubic,
    /// Lanczos with three lobes.
    Lanczos,
}

impl ResizeFilter {
    pub(crate) fn radius(self) -> f64 {
        self as u8 as f64
    }

    pub(crate) fn weight(self, distance: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        match (self, distance.abs()) {
            (_, x) if x >= self.radius() => 0.0,
            (Self::Nearest | Self::Bilinear, x) => 1.0 - x,
            (Self::Bicubic, x @ ..1.0) => (1.5 * x - 2.5) * x * x + 1.0,
            (Self::Bicubic, x) => -0.5 * (x - 1.0) * (x - 2.0).powi(2),
            (Self::Lanczos, x) => sinc(x) * sinc(x / 3.0),
        }
    }
}

/// Maps part of an axis of the source to part of an axis of the output.
#[derive(Clone, Debug, PartialEq)]
pub struct Resampling {
    pub source: u32,
    pub output: u32,
    /// This part of the source is shown. Taps may reach beyond it.
    pub window: Range<f64>,
    /// The outputs outside this part are bars.
    pub picture: Range<u32>,
    pub filter: ResizeFilter,
    /// `window` and `picture` count from the far end, because the axis is flipped for display.
    pub is_mirrored: bool,
}

/// The taps of every output along an axis.
pub struct FilterTable {
    /// Each output has its first source pixel and its number of taps, which is 0 in a bar. Neither end ever goes back.
    pub spans: Vec<[u32; 2]>,
    /// The weights run tap by tap, so that neighbouring outputs read neighbouring words.
    pub weights: Vec<f32>,
}

impl FilterTable {
    pub fn weight(&self, output: usize, tap: usize) -> f32 {
        self.weights[tap * self.spans.len() + output]
    }

    pub fn span(&self, output: usize) -> Range<usize> {
        let [first, count] = self.spans[output].map(|value| value as usize);
        first..first + count
    }
}

impl Resampling {
    /// Source pixels for each output.
    pub fn scale(&self) -> f64 {
        (self.window.end - self.window.start) / self.picture.len() as f64
    }

    /// How far the taps of an output reach to either side, in source pixels.
    pub fn reach(&self) -> f64 {
        if self.is_copy() { 0.0 } else { self.filter.radius() * self.scale().max(1.0) }
    }

    fn is_copy(&self) -> bool {
        self.filter == ResizeFilter::Nearest || (self.scale() == 1.0 && self.window.start.fract() == 0.0)
    }

    /// Returns the first source pixel of an output, and the weights from there on.
    pub fn taps(&self, output: u32) -> (u32, Vec<f64>) {
        if !self.is_mirrored {
            return self.displayed_taps(output);
        }
        let (first, mut weights) = self.displayed_taps(self.output - 1 - output);
        weights.reverse();
        (self.source - first - weights.len() as u32, weights)
    }

    fn displayed_taps(&self, output: u32) -> (u32, Vec<f64>) {
        if !self.picture.contains(&output) {
            return (if output < self.picture.start { 0 } else { self.source }, Vec::new());
        }
        let center = self.window.start + (f64::from(output - self.picture.start) + 0.5) * self.scale();
        if self.is_copy() {
            return ((center as u32).min(self.source - 1), vec![1.0]);
        }
        let [first, end] = [-1.0, 1.0].map(|side| ((center + side * self.reach() + 0.5) as u32).min(self.source));
        let weight = |pixel: u32| self.filter.weight((f64::from(pixel) + 0.5 - center) / self.scale().max(1.0));
        let weights: Vec<f64> = (first..end).map(weight).collect();
        let total: f64 = weights.iter().sum();
        (first, weights.into_iter().map(|weight| weight / total).collect())
    }

    pub fn table(&self) -> FilterTable {
        let taps: Vec<_> = (0..self.output).map(|output| self.taps(output)).collect();
        let most = taps.iter().map(|(_, weights)| weights.len()).max().unwrap_or(0);
        let of_tap = |tap: usize| taps.iter().map(move |(_, weights)| weights.get(tap).map_or(0.0, |&it| it as f32));
        FilterTable {
            spans: taps.iter().map(|(first, weights)| [*first, weights.len() as u32]).collect(),
            weights: (0..most).flat_map(of_tap).collect(),
        }
    }
}
