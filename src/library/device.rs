//! Converting a frame that is already on the GPU.
