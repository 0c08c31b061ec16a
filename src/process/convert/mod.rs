//! YUV to RGB. A [`Conversion`] plans it, and a [`Converter`] runs the plan on CUDA or the CPU, with equal bytes.

mod axis;
mod converter;
mod cpu;
mod cuda;
mod output;
mod plan;
mod probe;
mod reference;
mod repack;
mod samples;
mod tensor;
#[cfg(test)]
mod tests;
mod tone;
mod vector;
mod view;

pub use converter::Converter;
pub use cuda::Kernels;
pub use output::RgbFormat;
pub use plan::Conversion;
pub use probe::Probe;
pub use reference::{Reference, chroma_position, error_bound};
pub use repack::{repack, repack_codes};
pub use tensor::{DataType, Fit, ResizeFilter, TensorLayout, TensorOptions, TensorPlan};
pub use view::View;
