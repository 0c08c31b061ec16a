//! Parses the values of options that arrive as text, from C and from Python.

use std::str::FromStr;

use strum::VariantArray;

use crate::base::{Error, Result, printable};

/// The error for a value that `option` does not take. `cure` follows "write".
pub fn bad_value(option: &str, value: &str, cure: &str) -> Error {
    Error::Invalid(format!("'{}' is no {option}; write {cure}", printable(value)))
}

pub fn unknown_option(option: &str) -> Error {
    Error::Invalid(format!("there is no option '{}'", printable(option)))
}

/// Finds a variant by its name, in any case.
pub fn variant<T: VariantArray + Copy + Into<&'static str>>(option: &str, value: &str) -> Result<T> {
    let names: Vec<&str> = T::VARIANTS.iter().map(|&variant| variant.into()).collect();
    let index = names.iter().position(|name| name.eq_ignore_ascii_case(value));
    index
        .map(|index| T::VARIANTS[index])
        .ok_or_else(|| bad_value(option, value, &format!("one of {}", names.join(", "))))
}

pub fn number<T: FromStr>(option: &str, value: &str) -> Result<T> {
    value.trim().parse().map_err(|_| bad_value(option, value, "a number within its range"))
}

/// Parses numbers with commas between them.
pub fn numbers<T: FromStr>(option: &str, value: &str) -> Result<Vec<T>> {
    value.split(',').map(|part| number(option, part)).collect()
}

/// Parses a number for each of three channels, or one for them all.
pub fn triple(option: &str, value: &str) -> Result<[f32; 3]> {
    match numbers(option, value)?[..] {
        [all] => Ok([all; 3]),
        [first, second, third] => Ok([first, second, third]),
        _ => Err(bad_value(option, value, "one number or three")),
    }
}

pub fn switch(option: &str, value: &str) -> Result<bool> {
    match &*value.to_ascii_lowercase() {
        "true" | "auto" => Ok(true),
        "false" | "off" => Ok(false),
        _ => Err(bad_value(option, value, "true or false")),
    }
}
