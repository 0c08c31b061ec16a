// The tensors of ordinary video.
#include "tensor.cuh"

TENSOR_KERNEL(nv12, false, HalfWidthChroma<u8, u16, true>)
TENSOR_KERNEL(i420, false, HalfWidthChroma<u8, u16, false>)
TENSOR_KERNEL(p016, false, HalfWidthChroma<u16, u32, true>)
