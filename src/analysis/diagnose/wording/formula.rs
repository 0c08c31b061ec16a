//! Names a matrix, and writes out a formula.

use crate::analysis::diagnose::arithmetic::Formula;
use crate::media::color::Matrix;

/// A gain this many times smaller than the largest is a fit's noise, and is not printed. It moves no result by a
/// third of a code.
const NEGLIGIBLE_GAIN_DIVISOR: f32 = 1000.0;
/// An offset of fewer codes than this is a fit's noise, and is not printed.
const MIN_PRINTED_OFFSET: f32 = 0.25;

pub fn matrix_name(matrix: Matrix) -> &'static str {
    match matrix {
        Matrix::Bt601 => "BT.601",
        Matrix::Bt709 => "BT.709",
        Matrix::Bt2020 => "BT.2020",
        Matrix::Smpte240m => "SMPTE 240M",
        Matrix::Fcc => "FCC",
        Matrix::Ycgco => "YCgCo",
        Matrix::Rgb => "identity (GBR)",
    }
}

/// Writes a line for each of R, G and B, such as `R = 1.1644 (Y - 16) + 1.7927 (V - 128)`.
pub fn formula_lines(formula: &Formula) -> [String; 3] {
    let largest = formula.gains.as_flattened().iter().fold(0.0, |largest: f32, gain| largest.max(gain.abs()));
    let decimals = (4.0 - largest.log10().floor()).clamp(2.0, 8.0) as usize;
    let sign = |value: f32| if value < 0.0 { '-' } else { '+' };
    std::array::from_fn(|channel| {
        let mut line = format!("{} =", ['R', 'G', 'B'][channel]);
        for ((gain, origin), name) in formula.gains[channel].into_iter().zip(formula.origin).zip(['Y', 'U', 'V']) {
            if gain.abs() > largest / NEGLIGIBLE_GAIN_DIVISOR {
                let input = if origin == 0.0 { name.to_string() } else { format!("({name} - {origin})") };
                line += &format!(" {} {:.decimals$} {input}", sign(gain), gain.abs());
            }
        }
        let offset = formula.offsets[channel];
        if offset.abs() >= MIN_PRINTED_OFFSET {
            line += &format!(" {} {:.1}", sign(offset), offset.abs());
        }
        line.replacen("= + ", "= ", 1)
    })
}
