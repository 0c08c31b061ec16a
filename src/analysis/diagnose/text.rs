//! A diagnosis as text.

use std::fmt;

use super::ambiguities::Ambiguity;
use super::report::{CorrectConversion, Diagnosis};
use super::verdict::{Finding, Verdict};
use super::wording::{Words, flat_picture, matrix_name};

/// If the closest conversion explains less than this share, the two files may not hold the same picture.
const MOSTLY_EXPLAINED: f64 = 0.5;

/// Rounds down, so that only a share of exactly 1 prints as 100%.
fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).floor() / 10.0)
}

impl Diagnosis {
    /// Sums up the verdict in one line.
    pub fn headline(&self) -> String {
        let labels = |is_wanted: fn(&Finding) -> bool, form: fn(String) -> String| {
            let wanted: Vec<_> = self.findings.iter().filter(|it| is_wanted(it)).map(|it| &*it.words.label).collect();
            if wanted.is_empty() { String::new() } else { form(wanted.join(", ")) }
        };
        match self.verdict {
            Verdict::Correct => {
                let guess = self.guesses.color_words().map(|words| format!(" for {words}, which is a guess"));
                format!("Correct{}{}", guess.unwrap_or_default(), labels(|_| true, |list| format!(" ({list})")))
            }
            Verdict::Depends => {
                let conditions: Vec<_> = self.depends_on.iter().map(|it| &*it.condition).collect();
                let choices: Vec<_> = self.depends_on.iter().map(|it| it.choices()).collect();
                let (conditions, choices) = (conditions.join(" and "), choices.join(", and "));
                format!(
                    "Depends: right if the source is {conditions}, and nothing says what it is; settle it with {choices}"
                )
            }
            Verdict::Wrong => {
                let doubtful =
                    labels(|it| it.depends_on.is_some(), |list| format!("; if the guess holds, also {list}"));
                format!("Wrong: {}{doubtful}", labels(|it| it.fault && it.depends_on.is_none(), |list| list))
            }
            Verdict::Unexplained => "Unexplained: no known mistake accounts for this picture".into(),
        }
    }

    /// Prints their formula if it was fitted, then the correct one and any tags that were guessed for it. Equations are
    /// indented.
    pub fn formulas(&self) -> String {
        let indented = |lines: &[String; 3]| lines.iter().map(|line| format!("    {line}\n")).collect::<String>();
        let fitted = self.fitted_formula.as_ref();
        let fitted = fitted.map(|lines| format!("Your formula, fitted to your output, is\n{}\n", indented(lines)));
        let CorrectConversion { matrix, range, formula, max, .. } = &self.right;
        let doubts = self.guesses.advice().into_iter().chain(self.guesses.range_doubt.as_deref());
        format!(
            "{}The right formula ({}, {} range) is\n{}clamped to 0..{max} and rounded to nearest.{}",
            fitted.unwrap_or_default(),
            matrix_name(matrix.value),
            range.value,
            indented(formula),
            doubts.map(|doubt| format!("\n{}.", doubt.trim_end_matches('.'))).collect::<String>()
        )
    }

    fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Finding { fault, words: Words { what, fix, .. }, depends_on, .. }) in
            self.findings.iter().enumerate()
        {
            let subject = if index == 0 { "Your output" } else { "It also" };
            let (kind, fix) = match depends_on {
                Some(option) => {
                    ("Doubt:", &format!("That is a fault only if the guess about the source holds: give {option}."))
                }
                None => (if *fault { "Fault:" } else { "Remark:" }, fix),
            };
            writeln!(f, "{kind:8}{subject} {what}.\n{:8}{fix}", "")?;
        }
        let share = percent(self.explained);
        match self.findings.len() {
            0 => writeln!(f, "{share} of pixels are within 1 code of the right conversion.")?,
            1 => writeln!(f, "\nWith this, {share} of pixels are explained to within 1 code.")?,
            count => writeln!(f, "\nWith these {count}, {share} of pixels are explained to within 1 code.")?,
        }
        if self.not_judged > 0.0 {
            let share = self.not_judged * 100.0;
            writeln!(
                f,
                "That leaves out {share:.1}% of the picture, which came from padding or from memory in neither file."
            )?;
        }
        Ok(())
    }

    fn write_closest(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.not_finite > 0 {
            writeln!(f, "{} of your values are NaN or infinite.", self.not_finite)?;
        }
        if let Some(color) = self.flat {
            return writeln!(f, "{}", flat_picture(color));
        }
        let standard = format!("{}, {} range", matrix_name(self.best.matrix), self.best.range);
        let differences = if self.closest.is_empty() { "the right one".into() } else { self.closest.join(", ") };
        writeln!(f, "The closest conversion is {standard} ({differences}).")?;
        let (share, mean) = (percent(self.explained), self.mean_error);
        writeln!(f, "It gives {share} of pixels to within 1 code, and is {mean:.1} code(s) off on average.")?;
        if self.explained < MOSTLY_EXPLAINED {
            writeln!(f, "Check that both files hold the same frame, and that yours was not scaled or compressed.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.headline())?;
        if self.verdict == Verdict::Unexplained { self.write_closest(f) } else { self.write_findings(f) }?;
        if let Some(leftover) = self.leftover.as_ref().filter(|_| self.flat.is_none()) {
            writeln!(
                f,
                "{} pixel(s) are off by up to {}, {}.",
                leftover.pixels,
                leftover.max_error,
                leftover.location()
            )?;
        }
        writeln!(f, "The largest difference from the right conversion is {} code(s).", self.max_error)?;
        if self.max_error_with_own_filter < self.max_error {
            let own = self.max_error_with_own_filter;
            writeln!(
                f,
                "With your chroma filter and clamping it is {own}: the rest belongs to them, and is no fault."
            )?;
        }
        if !self.cannot_tell.is_empty() {
            writeln!(f)?;
        }
        for Ambiguity { between, pattern, .. } in &self.cannot_tell {
            writeln!(f, "This picture cannot tell {between}; {pattern} can.")?;
        }
        write!(f, "\n{}", self.formulas())
    }
}
