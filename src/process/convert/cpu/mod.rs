//! Running a plan on the CPU, a row at a time. Each stage is a plain loop, which the compiler vectorises once for
//! every instruction set that `pulp` can choose at run time; that is why they are all inlined.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod demosaic;
mod load;
mod store;
mod tensor;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::tone::{Curve, Tables};
use super::vector::{Colors, LANES, clip, multiply};
use super::view::Shading;
use super::{Conversion, TensorPlan, View};
use crate::frame::HostView;
use load::Loader;

/// Enough work to be worth a task, little enough to share out evenly.
const BAND_ROWS: usize = 32;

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
        // A single band runs on this thread, which saves a hand-over.
        let rows = if rayon::current_num_threads() == 1 { plan.size.height() as usize } else { BAND_ROWS };
        out.par_chunks_mut(pitch.saturating_mul(rows)).enumerate().for_each(|(index, out)| {
            Arch::new().dispatch(Band { plan, tables, source, top: index * rows, out, pitch });
        });
    }

    /// `out` has the plan's layout.
    pub fn make_tensor(&mut self, plan: &TensorPlan, source: HostView<'_>, out: &mut [u8]) {
        if plan.is_plain {
            return self.convert(&plan.conversion, source, out, plan.conversion.row_bytes());
        }
        tensor::convert(plan, plan.conversion.tone.map(|tone| self.tables(tone.curve)), source, out);
    }
}

/// Replaces the samples of a row with their colours.
#[inline(always)]
fn shade_row(shading: &Shading, plan: &Conversion, tables: Option<&Tables>, [first, second, third]: [&mut [f32]; 3]) {
    let blocks = first.as_chunks_mut::<LANES>().0.iter_mut().zip(second.as_chunks_mut().0);
    for ((first, second), third) in blocks.zip(third.as_chunks_mut().0) {
        Colors([*first, *second, *third]) = shading.shade(plan, tables, &Colors([*first, *second, *third]));
    }
}

/// A struct rather than a closure, which would not be inlined into the code that `pulp` compiles for AVX2.
struct Band<'a> {
    plan: &'a Conversion,
    tables: Option<&'a Tables>,
    source: HostView<'a>,
    top: usize,
    out: &'a mut [u8],
    pitch: usize,
}

impl WithSimd for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { plan, tables, source, .. } = self;
        let rows = (self.top..).zip(self.out.chunks_mut(self.pitch).map(|row| &mut row[..plan.row_bytes()]));
        #[cfg(target_arch = "x86_64")]
        if let Some(mut fast) = avx2::Avx2Rows::new(plan, source) {
            for (y, out) in rows {
                fast.convert(y, out);
            }
            return;
        }
        let (mut loader, mut words) = (Loader::new(plan, source), vec![0; plan.size.width() as usize]);
        let (matrix, shading) = (plan.matrix, Shading::new(plan));
        for (y, out) in rows {
            let [first, second, third] = loader.row(y);
            if plan.view == View::Normal && tables.is_none() {
                store::row(
                    plan,
                    [first, second, third],
                    &mut words,
                    out,
                    #[inline(always)]
                    |samples| clip(multiply(&matrix, samples)),
                );
                continue;
            }
            shade_row(&shading, plan, tables, [first, second, third]);
            store::row(plan, [first, second, third], &mut words, out, |color| color);
        }
    }
}
