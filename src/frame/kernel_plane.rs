//! One component of a picture in GPU memory, as kernels take it.

use super::DeviceView;
use crate::media::format::Packing;

/// Mirrors `Encoding` in `kernels/plane.cuh`.
#[derive(Clone, Copy)]
#[repr(u32)]
enum Encoding {
    Word,
    V210,
    Mipi,
    Short,
    Float,
}

/// Mirrors `Plane` in `kernels/plane.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct KernelPlane {
    address: u64,
    pitch: u32,
    step: u32,
    shift: u32,
    v210_offset: u32,
    word_bytes: u32,
    word_order: u32,
    encoding: Encoding,
    max_stored: u32,
    width: u32,
    height: u32,
}

impl KernelPlane {
    pub fn new(view: DeviceView<'_>, index: usize) -> Self {
        let (format, component) = (view.format(), view.format().components[index]);
        let (rows, size) = (view.plane(component.plane.into()), format.component_size(index, view.size()));
        let is_v210 = format.packing == Packing::V210;
        let (byte_offset, v210_offset) = if is_v210 { (0, component.offset) } else { (component.offset, 0) };
        Self {
            address: rows.address + u64::from(byte_offset),
            pitch: rows.pitch as u32,
            step: component.step.into(),
            shift: component.shift.into(),
            v210_offset: v210_offset.into(),
            word_bytes: format.word.bytes() as u32,
            word_order: match (format.word.is_big_endian(), format.word.bytes()) {
                (false, _) => 0x3210,
                (true, 2) => 0x3201,
                (true, _) => 0x0123,
            },
            encoding: match format.packing {
                _ if format.is_float() => Encoding::Float,
                Packing::Regular => Encoding::Word,
                Packing::V210 => Encoding::V210,
                Packing::Mipi => Encoding::Mipi,
                Packing::Bits(_) => Encoding::Short,
            },
            max_stored: format.max_stored(index),
            width: size.width(),
            height: size.height(),
        }
    }
}
