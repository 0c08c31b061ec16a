//! Fields to frames, the same bytes from CUDA and from the CPU.
