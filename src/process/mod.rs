//! What turns one picture into another. Each step has a CUDA kernel and a CPU twin that give the same bytes.

pub mod convert;
pub mod deinterlace;
