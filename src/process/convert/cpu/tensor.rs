//! Makes a tensor on the CPU. Each sum runs in the order of `kernels/tensor.cuh`: down and then across, first tap first.

use half::f16;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::load::Loader;
use crate::frame::HostView;
use crate::media::format::Word;
use crate::process::convert::tensor::{FilterTable, TensorPlan};
use crate::process::convert::tone::Tables;
use crate::process::convert::vector::{clip, multiply, quantize};
use crate::process::convert::view::Shading;

/// A band converts the source rows at its edges a second time, so it must not be short.
const BAND_ROWS: usize = 16;

/// `out` has the plan's layout.
pub fn convert(plan: &TensorPlan, tables: Option<&Tables>, source: HostView<'_>, out: &mut [u8]) {
    let filters = plan.axes.each_ref().map(|axis| axis.table());
    let width = filters[0].spans.len();
    let mut colors = vec![[plan.fill; 3]; width * filters[1].spans.len()];
    colors.par_chunks_mut(width * BAND_ROWS).enumerate().for_each(|(index, colors)| {
        Arch::new().dispatch(Band { plan, tables, source, filters: &filters, top: index * BAND_ROWS, colors });
    });
    match plan.output.format().word {
        Word::U8 => store(plan, &colors, out, |value, _, _| [quantize(value, 255.0) as u8]),
        Word::U16Le => store(plan, &colors, out, |value, _, _| (quantize(value, 65535.0) as u16).to_le_bytes()),
        Word::F16Le => {
            store(plan, &colors, out, |value, mean, std| f16::from_f32(normalized(value, mean, std)).to_le_bytes())
        }
        _ => store(plan, &colors, out, |value, mean, std| normalized(value, mean, std).to_le_bytes()),
    }
}

/// Adding zero makes a negative zero positive.
fn normalized(value: f32, mean: f32, std: f32) -> f32 {
    (value - mean) / std + 0.0
}

/// Some rows of the resized picture, in the source's orientation.
struct Band<'a> {
    plan: &'a TensorPlan,
    tables: Option<&'a Tables>,
    source: HostView<'a>,
    filters: &'a [FilterTable; 2],
    top: usize,
    colors: &'a mut [[f32; 3]],
}

impl WithSimd for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { plan: TensorPlan { conversion, .. }, filters: [across, down], top, .. } = self;
        let (source_width, width) = (conversion.size.width() as usize, across.spans.len());
        let rows = top..top + self.colors.len() / width;
        let (mut loader, shading, matrix) =
            (Loader::new(conversion, self.source), Shading::new(conversion), conversion.matrix);
        let mut sums = vec![0.0f32; 3 * source_width * rows.len()];
        for y in down.span(rows.start).start..down.span(rows.end - 1).end {
            if !rows.clone().any(|row| down.span(row).contains(&y)) {
                continue;
            }
            let [red, green, blue] = loader.row(y);
            if self.tables.is_some() {
                super::shade_row(&shading, conversion, self.tables, [red, green, blue]);
            } else {
                for ((red, green), blue) in red.iter_mut().zip(&mut *green).zip(&mut *blue) {
                    [*red, *green, *blue] = clip(multiply(&matrix, [*red, *green, *blue]));
                }
            }
            for (row, sums) in rows.clone().zip(sums.chunks_mut(3 * source_width)) {
                if down.span(row).contains(&y) {
                    let weight = down.weight(row, y - down.span(row).start);
                    for (sums, channel) in sums.chunks_mut(source_width).zip([&*red, &*green, &*blue]) {
                        for (sum, value) in sums.iter_mut().zip(channel) {
                            *sum = value.mul_add(weight, *sum);
                        }
                    }
                }
            }
        }
        for ((row, sums), colors) in rows.zip(sums.chunks(3 * source_width)).zip(self.colors.chunks_mut(width)) {
            for (x, color) in colors.iter_mut().enumerate() {
                let mut total = [0.0; 3];
                for (tap, column) in across.span(x).enumerate() {
                    for (channel, total) in total.iter_mut().enumerate() {
                        *total = sums[channel * source_width + column].mul_add(across.weight(x, tap), *total);
                    }
                }
                if !across.span(x).is_empty() && !down.span(row).is_empty() {
                    *color = clip(total);
                }
            }
        }
    }
}

/// Turns the resized picture, and writes `encode(value, mean, std)` of each channel.
fn store<const BYTES: usize>(
    plan: &TensorPlan,
    colors: &[[f32; 3]],
    out: &mut [u8],
    encode: impl Fn(f32, f32, f32) -> [u8; BYTES] + Sync,
) {
    let (layout, size, stored_width) = (&plan.output, plan.output.size(), plan.axes[0].output as usize);
    let rows = out.par_chunks_mut(layout.pitches()[0]).enumerate().with_min_len(BAND_ROWS);
    rows.for_each(|(index, row)| {
        let (plane, y) = (index / size.height() as usize, index % size.height() as usize);
        for (index, component) in layout.format().stored().filter(|(_, it)| usize::from(it.plane) == plane) {
            let words = row[component.offset.into()..].chunks_mut(component.step.into());
            for (x, word) in words.enumerate() {
                let [column, row] = plan.orientation.stored_pixel([x, y], size);
                // The components are G, B, R and alpha.
                word[..BYTES].copy_from_slice(&match [1, 2, 0].get(index) {
                    Some(&channel) => {
                        encode(colors[row * stored_width + column][channel], plan.mean[channel], plan.std[channel])
                    }
                    None => encode(1.0, 0.0, 1.0),
                });
            }
        }
    });
}
