// 8-bit 4:2:0 with the usual siting and matrices, which is most video.
// A kernel's number is the bytes in an output pixel.
#include "yuv420.cuh"

YUV420_KERNEL(nv12_to_3, 12, u8, UV, 3, true)
YUV420_KERNEL(nv12_to_4, 12, u8, UV, 4, true)
YUV420_KERNEL(i420_to_3, 12, u8, PLANAR, 3, true)
YUV420_KERNEL(i420_to_4, 12, u8, PLANAR, 4, true)
