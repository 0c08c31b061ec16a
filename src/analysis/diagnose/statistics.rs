//! Correlation and robust least squares.

/// A correlation needs more than one pixel in this many to be within the files, or it may be high by chance.
const MIN_KNOWN_ONE_IN: f64 = 3.0;
/// The normal equations start with this on their diagonal, so that a gain which the picture does not exercise stays
/// as it was.
const RIDGE: f64 = 0.01;
/// Each round of a fit gives little weight to residuals beyond its band, in 8-bit codes. The bands narrow, which
/// sheds the pixels that another fault has moved.
pub const OUTLIER_BANDS: [f32; 5] = [64.0, 16.0, 4.0, 2.0, 2.0];

/// Solves for the change to three gains and an offset that best removes the residuals. Residuals beyond `band` get
/// little weight.
pub fn least_squares(residuals: impl Iterator<Item = ([f32; 3], f32)>, origin: [f32; 3], band: f32) -> [f32; 4] {
    let mut system: [[f64; 5]; 4] = std::array::from_fn(|i| std::array::from_fn(|j| if i == j { RIDGE } else { 0.0 }));
    for ([y, u, v], residual) in residuals {
        let row = [y - origin[0], u - origin[1], v - origin[2], 1.0, residual].map(f64::from);
        let weight = 1.0 / (1.0 + f64::from(residual / band).powi(2));
        for (equation, factor) in system.iter_mut().zip(row) {
            for (sum, value) in equation.iter_mut().zip(row) {
                *sum += weight * factor * value;
            }
        }
    }
    // The system is positive definite, so elimination needs no pivoting.
    for i in 0..4 {
        let pivot = system[i].map(|value| value / system[i][i]);
        system = system.map(|equation| std::array::from_fn(|j| equation[j] - equation[i] * pivot[j]));
        system[i] = pivot;
    }
    system.map(|equation| equation[4] as f32)
}

/// The sums for Pearson's correlation coefficient. Pairs that are not finite are skipped.
#[derive(Default)]
pub struct Correlation {
    count: f64,
    a: f64,
    b: f64,
    aa: f64,
    bb: f64,
    ab: f64,
}

impl Correlation {
    #[inline]
    pub fn add(&mut self, a: f32, b: f32) {
        if (a + b).is_finite() {
            let (a, b) = (f64::from(a), f64::from(b));
            self.count += 1.0;
            self.a += a;
            self.b += b;
            self.aa += a * a;
            self.bb += b * b;
            self.ab += a * b;
        }
    }

    /// Returns zero if too many of the `offered` pairs were skipped.
    pub fn value(&self, offered: usize) -> f32 {
        let spread = (self.count * self.aa - self.a * self.a) * (self.count * self.bb - self.b * self.b);
        let is_known = spread > 0.0 && self.count * MIN_KNOWN_ONE_IN > offered as f64;
        if is_known { ((self.count * self.ab - self.a * self.b) / spread.sqrt()) as f32 } else { 0.0 }
    }
}
