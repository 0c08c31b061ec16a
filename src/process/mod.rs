//! Picture processing. Each step has a CUDA kernel and a CPU implementation that give the same bytes.

pub mod convert;
pub mod deinterlace;
