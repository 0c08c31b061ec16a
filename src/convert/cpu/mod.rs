//! Running a plan on the CPU, a row at a time. Each stage is a plain loop, which the compiler vectorises once for
//! every instruction set that `pulp` can choose at run time; that is why they are all inlined.

mod load;
mod store;

use rayon::prelude::*;

use super::tone::{Curve, Tables};
use super::vector::{clip, multiply};
use super::view::Shading;
use super::{Conversion, View};
use crate::error::Error;
use crate::frame::HostView;
use load::Loader;

/// Enough work to be worth a task, little enough to share out evenly.
const BAND_ROWS: usize = 16;

#[derive(Default)]
pub struct CpuConverter {
    tables: Option<Tables>,
}

impl CpuConverter {
    fn tables(&mut self, curve: Curve) -> &Tables {
        self.tables.take_if(|tables| tables.curve() != curve);
        self.tables.get_or_insert_with(|| Tables::new(curve))
    }

    /// `out` runs from the first pixel to the end of the last, and is never read.
    pub fn convert(&mut self, plan: &Conversion, source: HostView<'_>, out: &mut [u8], pitch: usize) {
        let tables = plan.tone.map(|tone| self.tables(tone.curve));
        let instructions = pulp::Arch::new();
        out.par_chunks_mut(pitch.saturating_mul(BAND_ROWS)).enumerate().for_each_init(
            || (Loader::new(plan, source), vec![0; plan.size.width() as usize]),
            |(loader, words), (band, out)| {
                instructions.dispatch(
                    #[inline(always)]
                    || {
                        for (row, out) in out.chunks_mut(pitch).enumerate() {
                            let samples = loader.row(band * BAND_ROWS + row);
                            convert_row(plan, tables, samples, words, &mut out[..plan.row_bytes()]);
                        }
                    },
                );
            },
        );
    }
}

#[inline(always)]
fn convert_row(plan: &Conversion, tables: Option<&Tables>, rows: [&mut [f32]; 3], words: &mut [u32], out: &mut [u8]) {
    let [first, second, third] = rows;
    let matrix = plan.matrix;
    let pixels = first.iter_mut().zip(&mut *second).zip(&mut *third);
    if plan.view != View::Normal {
        let shading = Shading::new(plan);
        for ((first, second), third) in pixels {
            [*first, *second, *third] = shading.shade(plan, tables, [*first, *second, *third]);
        }
    } else if let Some((tone, tables)) = plan.tone.zip(tables) {
        for ((first, second), third) in pixels {
            [*first, *second, *third] = tone.apply(tables, clip(multiply(&matrix, [*first, *second, *third])));
        }
    } else {
        // The usual case goes from samples to codes in one pass.
        return store::row(
            plan.output,
            [first, second, third],
            words,
            out,
            #[inline(always)]
            |samples| clip(multiply(&matrix, samples)),
        );
    }
    store::row(plan.output, [first, second, third], words, out, |color| color);
}

pub fn not_on_host() -> Error {
    Error::Gpu("a frame in GPU memory was given to the CPU converter".into())
}
