//! ITU-T H.273's equations from codes to R'G'B'.

use crate::media::color::{Color, Matrix, Range};
use crate::media::format::{Model, Packing, PixelFormat};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
enum Mix {
    ByWeights,
    Ycgco,
    Gbr,
    Gray,
}

/// The error view runs the same equations on the GPU, so this struct mirrors `Equations` in `kernels/views.cuh`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Equations {
    zero: [f64; 3],
    unit: [f64; 3],
    balance: [f64; 3],
    kr: f64,
    kb: f64,
    mix: Mix,
}

impl Equations {
    pub fn new(format: PixelFormat, color: &Color) -> Self {
        let (mix, kr, kb) = match color.matrix.value {
            _ if format.is_float() => (Mix::Gbr, 0.0, 0.0),
            _ if format.model == Model::Gray => (Mix::Gray, 0.0, 0.0),
            Matrix::Rgb => (Mix::Gbr, 0.0, 0.0),
            Matrix::Ycgco => (Mix::Ycgco, 0.0, 0.0),
            Matrix::Bt709 => (Mix::ByWeights, 0.2126, 0.0722),
            Matrix::Fcc => (Mix::ByWeights, 0.30, 0.11),
            Matrix::Bt601 => (Mix::ByWeights, 0.299, 0.114),
            Matrix::Smpte240m => (Mix::ByWeights, 0.212, 0.087),
            Matrix::Bt2020 => (Mix::ByWeights, 0.2627, 0.0593),
        };
        let power = |less: i32| 2f64.powi(i32::from(format.depth()) - less);
        let (luma, chroma) = match color.range.value {
            Range::Limited => ((16.0 * power(8), 219.0 * power(8)), (power(1), 224.0 * power(8))),
            Range::Full => ((0.0, power(0) - 1.0), (power(1), power(0) - 1.0)),
        };
        let nominal = match color.range.value {
            Range::Limited if format.is_float() => [16.0 / 255.0, 235.0 / 255.0],
            Range::Full if format.is_float() => [0.0, 1.0],
            _ => [luma.0, luma.0 + luma.1],
        };
        let [black, white] = color.levels.black_and_white(format, nominal);
        let levels = [0, 1, 2].map(|index| match (mix, index, format.packing) {
            (Mix::ByWeights, 1.., _) => chroma,
            (Mix::Ycgco, 1.., _) => (chroma.0, luma.1),
            (_, _, Packing::Bits(bits)) => {
                let unit = (2f64.powi(bits[index].into()) - 1.0) / 255.0;
                (black * unit, (white - black) * unit)
            }
            _ => (black, white - black),
        });
        let balance = color.levels.balance.map(f64::from);
        Self { zero: levels.map(|level| level.0), unit: levels.map(|level| level.1), balance, kr, kb, mix }
    }

    /// Converts codes to unclipped R'G'B'.
    #[inline(always)]
    pub fn signal(&self, samples: [f64; 3]) -> [f64; 3] {
        let [red, green, blue] = self.mixed(samples);
        [red * self.balance[0], green * self.balance[1], blue * self.balance[2]]
    }

    #[inline(always)]
    fn mixed(&self, samples: [f64; 3]) -> [f64; 3] {
        let scaled = |index: usize| (samples[index] - self.zero[index]) / self.unit[index];
        let (y, u, v) = (scaled(0), scaled(1), scaled(2));
        let (kr, kb) = (self.kr, self.kb);
        match self.mix {
            Mix::Gray => [y; 3],
            Mix::Gbr => [v, y, u],
            Mix::Ycgco => [y - u + v, y + u, y - u - v],
            Mix::ByWeights => {
                let (red, blue) = (y + 2.0 * (1.0 - kr) * v, y + 2.0 * (1.0 - kb) * u);
                [red, (y - kr * red - kb * blue) / (1.0 - kr - kb), blue]
            }
        }
    }
}
