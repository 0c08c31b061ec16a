//! Describes each cause in plain words: what their code does, and what to change.

pub mod color;
mod formula;
pub mod layout;
pub mod reading;

use serde::Serialize;

pub use formula::{formula_lines, matrix_name};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Words {
    /// The label is a few words for the headline.
    pub label: String,
    /// This text completes "Your output ...".
    pub what: String,
    pub fix: String,
}

pub fn words(label: impl ToString, what: impl ToString, fix: impl ToString) -> Words {
    Words { label: label.to_string(), what: what.to_string(), fix: fix.to_string() }
}

/// Suggests what to check when their picture has only one colour.
pub fn flat_picture([red, green, blue]: [u32; 3]) -> String {
    let hint = match (red, green, blue) {
        (0, 0, 0) => "Check that the code ran without error, and had finished before its output was copied.",
        (0, _, 0) => "Y, U and V near zero give this green: check that the source was copied in, and any shift.",
        _ => "Check that the code wrote this buffer, and that it does not scale the samples far out of range.",
    };
    format!("Every pixel is {red}, {green}, {blue}.\n{hint}")
}
