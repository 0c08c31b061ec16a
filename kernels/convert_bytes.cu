// Any layout of 8-bit samples. A kernel's number is how many pixels across share a chroma sample.
#include "any_layout.cuh"

ANY_LAYOUT_KERNEL(bytes_1, u8, 0)
ANY_LAYOUT_KERNEL(bytes_2, u8, 1)
ANY_LAYOUT_KERNEL(bytes_4, u8, 2)
