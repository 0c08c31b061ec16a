//! YUV to RGB, the same bytes from CUDA and from the CPU.
