// 8-bit 4:2:0 with any siting and matrix. A kernel's number is the bytes in an output pixel.
#include "yuv420.cuh"

YUV420_KERNEL(nv12_to_3, 8, u8, UV, 3)
YUV420_KERNEL(nv12_to_4, 8, u8, UV, 4)
YUV420_KERNEL(nv21_to_3, 8, u8, VU, 3)
YUV420_KERNEL(nv21_to_4, 8, u8, VU, 4)
YUV420_KERNEL(i420_to_3, 8, u8, PLANAR, 3)
YUV420_KERNEL(i420_to_4, 8, u8, PLANAR, 4)
