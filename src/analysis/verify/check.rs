//! The result of one check, which is one line of the `verify` report.

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Check {
    pub name: String,
    /// The converter is `cpu` or `cuda`.
    pub converter: &'static str,
    /// How many values were compared.
    pub values: u64,
    /// The largest difference, in output codes.
    pub worst_error: f64,
    pub bound: f64,
    pub passed: bool,
    /// Where the worst error is, if it is past the bound.
    pub miss: Option<String>,
}

impl Check {
    /// `place` describes where the worst error is.
    pub fn new(
        name: &str,
        converter: &'static str,
        values: u64,
        worst_error: f64,
        bound: f64,
        place: impl FnOnce() -> String,
    ) -> Self {
        let passed = worst_error <= bound;
        Self { name: name.into(), converter, values, worst_error, bound, passed, miss: (!passed).then(place) }
    }

    /// Merges this check into the one in `checks` with the same name and converter, or appends it if there is none.
    pub fn add_to(self, checks: &mut Vec<Self>) {
        let Some(sum) = checks.iter_mut().find(|sum| (&sum.name, sum.converter) == (&self.name, self.converter)) else {
            checks.push(self);
            return;
        };
        sum.values += self.values;
        sum.passed &= self.passed;
        if self.worst_error.total_cmp(&sum.worst_error).is_gt() {
            sum.worst_error = self.worst_error;
            sum.miss = self.miss;
        }
    }
}
