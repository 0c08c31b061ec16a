//! The kernels' arguments. The structs mirror `Component` and `Parameters` in `kernels/conversion.cuh`.

use crate::frame::{DeviceView, KernelPlane};
use crate::media::format::{Model, Packing, Word};
use crate::process::convert::axis::Axis;
use crate::process::convert::vector::Matrix3;
use crate::process::convert::view::Shading;
use crate::process::convert::{Conversion, RgbFormat};
use crate::sys::cuda::Rows;

#[derive(Clone, Copy)]
#[repr(C)]
struct KernelComponent {
    address: u64,
    pitch: u32,
    step: u32,
    shift: u32,
    v210_offset: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ConversionParameters {
    components: [KernelComponent; 3],
    out: u64,
    out_pitch: u64,
    tone_tables: u64,
    width: u32,
    height: u32,
    across: Axis,
    down: Axis,
    across_weights: [[f32; 3]; 4],
    down_weights: [[f32; 3]; 2],
    max_sample: u32,
    word_order: u32,
    zero: [f32; 3],
    matrix: Matrix3,
    gamut: Matrix3,
    is_hlg: u32,
    pixel_bytes: u32,
    pixel_order: u32,
    keeps_fractions: u32,
}

impl ConversionParameters {
    /// `tone_tables` is the address of the plan's tables, or zero if it needs none.
    pub fn new(plan: &Conversion, source: DeviceView<'_>, to: Rows, tone_tables: u64) -> Self {
        let format = plan.format;
        let components = format.components.map(|component| {
            let plane = source.plane(component.plane.into());
            let offset = u32::from(component.offset);
            let v210_offset = if format.packing == Packing::V210 { offset } else { 0 };
            KernelComponent {
                address: plane.address + u64::from(offset - v210_offset),
                pitch: plane.pitch as u32,
                step: component.step.into(),
                shift: component.shift.into(),
                v210_offset,
            }
        });
        Self {
            components,
            out: to.address,
            out_pitch: to.pitch as u64,
            tone_tables,
            width: plan.size.width(),
            height: plan.size.height(),
            across: plan.across,
            down: plan.down,
            across_weights: plan.across.block_weights(),
            down_weights: plan.down.block_weights(),
            max_sample: format.max_sample().into(),
            word_order: if format.word == Word::U16Be { 0x3201 } else { 0x3210 },
            zero: plan.zero,
            matrix: plan.matrix,
            gamut: plan.tone.map(|tone| tone.gamut).unwrap_or_default(),
            is_hlg: plan.tone.is_some_and(|tone| tone.is_hlg()).into(),
            pixel_bytes: plan.output.bytes_per_pixel() as u32,
            pixel_order: pixel_order(plan.output),
            keeps_fractions: plan.keeps_fractions.into(),
        }
    }
}

/// Builds the `__byte_perm` selector that orders a pixel's bytes: 0 is R, 1 is G, 4 is B and 5 is opaque alpha.
fn pixel_order(output: RgbFormat) -> u32 {
    let source = |byte| output.offsets().iter().position(|&offset| offset == byte).map_or(5, |index| [0, 1, 4][index]);
    (0..4).map(|byte| source(byte) << (4 * byte)).sum()
}

/// The argument of the kernel in `convert_pixels.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PixelParameters {
    conversion: ConversionParameters,
    shading: Shading,
    planes: [KernelPlane; 3],
    is_mosaic: u32,
    red_site: [u32; 2],
}

impl PixelParameters {
    pub fn new(plan: &Conversion, conversion: ConversionParameters, source: DeviceView<'_>) -> Self {
        Self {
            conversion,
            shading: Shading::new(plan),
            planes: [0, 1, 2].map(|index| KernelPlane::new(source, index)),
            is_mosaic: (plan.format.model == Model::Bayer).into(),
            red_site: plan.format.red_site.map(u32::from),
        }
    }
}

#[test]
fn the_parameters_are_as_long_as_the_kernel_takes_them() {
    assert!(super::Ptx::Pixels.text().contains(&format!("pixels_param_0[{}]", size_of::<PixelParameters>())));
}
