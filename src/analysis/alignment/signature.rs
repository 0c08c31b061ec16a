//! A frame's luma, averaged down to a small grid. That removes most coding noise, and makes any two sizes comparable.

/// The grid has this many cells across and down.
pub const SIDE: usize = 48;
pub const CELLS: usize = SIDE * SIDE;
/// An error below this is rounding. Like all errors here, it is a mean square in 8-bit codes.
pub const LEAST_ERROR: f64 = 0.002;
/// Contrast may differ by this factor at no cost, as it does with a wrong range or in a dark and poor encode.
const LARGEST_CONTRAST_RATIO: f64 = 2.0;
/// A difference in brightness and contrast multiplies the error by this at most. A fade with a wrong range would
/// otherwise look like an offset.
const LEVELS_FACTOR: f64 = 4.0;
/// The error of even the poorest encode is a smaller share of the variance.
const CLOSE_SHARE: f64 = 0.1;
/// A picture whose neighbouring cells differ by less has too little detail to be recognised.
const LEAST_DETAIL: f32 = 1.0;
/// The edges of unrelated pictures correlate by less, and those of very poor encodes by far more.
const LEAST_CORRELATION: f32 = 0.3;

pub struct Signature {
    /// The mean has been taken off.
    cells: Vec<f32>,
    mean: f64,
    variance: f64,
}

/// How far apart two signatures are.
#[derive(Clone, Copy)]
pub struct Distance {
    /// This error is left once brightness and contrast have been matched.
    pub error: f64,
    /// The logarithm of an error in which they count a little. A difference of costs is a ratio of errors.
    pub cost: f64,
}

impl Signature {
    pub fn new(mut cells: Vec<f32>) -> Self {
        let mean = cells.iter().map(|&cell| f64::from(cell)).sum::<f64>() / CELLS as f64;
        cells.iter_mut().for_each(|cell| *cell -= mean as f32);
        let variance = cells.iter().map(|&cell| f64::from(cell).powi(2)).sum::<f64>() / CELLS as f64;
        Self { cells, mean, variance }
    }

    /// This one is brought to the contrast of `other`, so that no frame of a fade is nearer just by being darker.
    pub fn distance(&self, other: &Self) -> Distance {
        let mut lanes = [0.0f32; 16];
        for (own, others) in self.cells.as_chunks::<16>().0.iter().zip(other.cells.as_chunks::<16>().0) {
            (0..16).for_each(|lane| lanes[lane] += (own[lane] - others[lane]).powi(2));
        }
        let centred = f64::from(lanes.iter().sum::<f32>()) / CELLS as f64;
        let gain = ((other.variance + LEAST_ERROR) / (self.variance + LEAST_ERROR)).sqrt();
        let gain = gain.clamp(LARGEST_CONTRAST_RATIO.recip(), LARGEST_CONTRAST_RATIO);
        let error = gain * (centred + (gain - 1.0) * self.variance) + (1.0 - gain) * other.variance;
        let error = error.max(0.0) + LEAST_ERROR;
        let whole = centred + (self.mean - other.mean).powi(2) + LEAST_ERROR;
        Distance { error, cost: whole.clamp(error, LEVELS_FACTOR * error).ln() }
    }

    /// Whether the error is small beside the contrast of `other`.
    pub fn is_close_to(&self, other: &Self) -> bool {
        self.distance(other).error < CLOSE_SHARE * other.variance
    }

    pub fn is_flat(&self) -> bool {
        self.variance < LEAST_ERROR
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.mean == other.mean && self.cells == other.cells
    }

    /// Whether the two show the same scene, if either has enough detail to tell.
    pub fn resembles(&self, other: &Self) -> Option<bool> {
        let [mut own, mut others, mut shared] = [0.0; 3];
        for at in (0..CELLS - SIDE).filter(|at| at % SIDE + 1 < SIDE) {
            for next in [at + 1, at + SIDE] {
                let [a, b] = [self, other].map(|signature| signature.cells[next] - signature.cells[at]);
                [own, others, shared] = [own + a * a, others + b * b, shared + a * b];
            }
        }
        (own.max(others) > LEAST_DETAIL * 2.0 * CELLS as f32)
            .then(|| shared.abs() > LEAST_CORRELATION * (own * others).sqrt())
    }
}
