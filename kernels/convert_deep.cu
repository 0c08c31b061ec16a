// 4:2:0 at any depth in little-endian 16-bit words. A kernel's number is the bytes in an output pixel.
#include "yuv420.cuh"

YUV420_KERNEL(p016_to_3, 8, u16, UV, 3)
YUV420_KERNEL(p016_to_4, 8, u16, UV, 4)
YUV420_KERNEL(i016_to_3, 8, u16, PLANAR, 3)
YUV420_KERNEL(i016_to_4, 8, u16, PLANAR, 4)
