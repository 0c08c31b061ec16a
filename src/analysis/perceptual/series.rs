//! One metric's score for each pair, pooled as libvmaf pools it.

use super::Metric;

#[derive(Clone, Debug)]
pub struct Series {
    pub metric: Metric,
    /// There is at least one.
    pub values: Vec<f64>,
}

impl Series {
    pub fn mean(&self) -> f64 {
        self.values.iter().sum::<f64>() / self.values.len() as f64
    }

    /// One is added to each value and taken off the result, so that a score of 0 does not decide it alone.
    pub fn harmonic_mean(&self) -> f64 {
        self.values.len() as f64 / self.values.iter().map(|value| 1.0 / (value + 1.0)).sum::<f64>() - 1.0
    }

    /// The place of the first pair with the lowest value, or with the highest.
    pub fn place_of_extreme(&self, is_highest: bool) -> usize {
        let key = |place: &usize| if is_highest { -self.values[*place] } else { self.values[*place] };
        (0..self.values.len()).min_by(|a, b| key(a).total_cmp(&key(b))).expect("there is a value")
    }
}
