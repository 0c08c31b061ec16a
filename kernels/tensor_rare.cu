// The tensors of HDR video and of every other format.
#include "tensor.cuh"

TENSOR_KERNEL(p016_tone_mapped, true, HalfWidthChroma<u16, u32, true>)
TENSOR_KERNEL(any, false, AnyFormat)
TENSOR_KERNEL(any_tone_mapped, true, AnyFormat)
