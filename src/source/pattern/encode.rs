//! Samples and quantises a continuous picture by the equations of ITU-T H.273.

use crate::frame::Frame;
use crate::media::color::{Color, Matrix, Range};
use crate::media::format::{Model, PixelFormat, Size};

/// A design gives its colours in either form. Values outside the nominal ranges are kept as far as there are codes for
/// them.
#[derive(Clone, Copy)]
pub enum Signal {
    /// R', G' and B' run from 0 to 1. The colour is the same under every matrix.
    Rgb([f64; 3]),
    /// Y' runs from 0 to 1, and Cb and Cr from -0.5 to 0.5. The samples are the same under every matrix.
    Yuv([f64; 3]),
}

/// Evaluates `design` at the site of each sample. Its argument is a position in luma samples.
pub fn frame(format: PixelFormat, size: Size, color: &Color, design: impl Fn([f64; 2]) -> Signal) -> Frame {
    let matrix = color.matrix.value;
    let halves = color.siting.value.halves();
    Frame::from_fn(format, size, |component, x, y| {
        let position = [0, 1].map(|axis| {
            let block = if component == 0 { 1.0 } else { f64::from(1 << format.chroma_shift[axis]) };
            [x, y][axis] as f64 * block + (block - 1.0) * f64::from(halves[axis]) / 2.0
        });
        let component = if format.model == Model::Bayer { format.color_at(x, y) } else { component };
        let is_chroma = component > 0 && matrix != Matrix::Rgb;
        quantise(components(design(position), matrix)[component], is_chroma, format, color.range.value)
    })
}

fn components(signal: Signal, matrix: Matrix) -> [f64; 3] {
    match (signal, matrix.luma_weights()) {
        (Signal::Rgb([r, g, b]), Some((kr, kb))) => {
            let y = kr * r + (1.0 - kr - kb) * g + kb * b;
            [y, 0.5 * (b - y) / (1.0 - kb), 0.5 * (r - y) / (1.0 - kr)]
        }
        (Signal::Rgb([r, g, b]), None) if matrix == Matrix::Rgb => [g, b, r],
        (Signal::Rgb([r, g, b]), None) => [0.5 * g + 0.25 * (r + b), 0.5 * g - 0.25 * (r + b), 0.5 * (r - b)],
        // An RGB format shows what BT.709 makes of these samples.
        (Signal::Yuv([y, cb, cr]), _) if matrix == Matrix::Rgb => {
            let (kr, kb) = Matrix::Bt709.luma_weights().expect("BT.709 is defined by its weights");
            let (r, b) = (y + 2.0 * (1.0 - kr) * cr, y + 2.0 * (1.0 - kb) * cb);
            [(y - kr * r - kb * b) / (1.0 - kr - kb), b, r]
        }
        (Signal::Yuv(samples), _) => samples,
    }
}

fn quantise(value: f64, is_chroma: bool, format: PixelFormat, range: Range) -> u16 {
    let unit = f64::from(1 << (format.depth() - 8));
    let highest = f64::from(format.max_sample());
    let code = match (range, is_chroma) {
        (Range::Limited, false) => (219.0 * value + 16.0) * unit,
        (Range::Limited, true) => (224.0 * value + 128.0) * unit,
        (Range::Full, false) => highest * value,
        (Range::Full, true) => highest * value + 128.0 * unit,
    };
    code.round().clamp(0.0, highest) as u16
}
