//! Quantises rows of floats and stores them as output pixels.

use crate::process::convert::vector::{fraction_digit, quantize};
use crate::process::convert::{Conversion, RgbFormat};

/// Writes `color(values)`, which must be within 0..1, for every pixel. `words` is scratch space for one row.
#[inline(always)]
pub fn row(
    plan: &Conversion,
    [first, second, third]: [&[f32]; 3],
    words: &mut [u32],
    out: &mut [u8],
    color: impl Fn([f32; 3]) -> [f32; 3],
) {
    let (format, values) = (plan.output, first.iter().zip(second).zip(third));
    if plan.keeps_fractions {
        for (pixel, ((&first, &second), &third)) in out.as_chunks_mut::<4>().0.iter_mut().zip(values) {
            let [red, green, blue] = color([first, second, third]);
            let digits = fraction_digit(red) + 5 * fraction_digit(green) + 25 * fraction_digit(blue);
            let [red, green, blue] = [quantize(red, 255.0), quantize(green, 255.0), quantize(blue, 255.0)];
            *pixel = (red & 255 | (green & 255) << 8 | (blue & 255) << 16 | digits << 24).to_le_bytes();
        }
        return;
    }
    if format == RgbFormat::Rgb48Le {
        for (pixel, ((&first, &second), &third)) in out.as_chunks_mut::<6>().0.iter_mut().zip(values) {
            for (word, value) in pixel.as_chunks_mut().0.iter_mut().zip(color([first, second, third])) {
                *word = (quantize(value, 65535.0) as u16).to_le_bytes();
            }
        }
        return;
    }
    let shifts = format.offsets().map(|offset| offset as u32 * 8 % 32);
    let alpha = !(255 << shifts[0] | 255 << shifts[1] | 255 << shifts[2]);
    for (word, ((&first, &second), &third)) in words.iter_mut().zip(values) {
        let [red, green, blue] = color([first, second, third]);
        let [red, green, blue] = [quantize(red, 255.0), quantize(green, 255.0), quantize(blue, 255.0)];
        *word = ((red & 255) << shifts[0] | (green & 255) << shifts[1] | (blue & 255) << shifts[2] | alpha).to_le();
    }
    match format.bytes_per_pixel() {
        4 => out.copy_from_slice(bytemuck::cast_slice(words)),
        _ => drop_fourth_bytes(words, out),
    }
}

#[inline(always)]
fn drop_fourth_bytes(words: &[u32], out: &mut [u8]) {
    for (pixel, word) in out.as_chunks_mut::<3>().0.iter_mut().zip(words) {
        let [first, second, third, _] = word.to_ne_bytes();
        *pixel = [first, second, third];
    }
}
