// 8-bit 4:2:0, which is most video. A kernel's number is the bytes in an output pixel.
#include "yuv420.cuh"

YUV420_KERNEL(nv12_to_3, u8, 2, 3)
YUV420_KERNEL(nv12_to_4, u8, 2, 4)
YUV420_KERNEL(i420_to_3, u8, 1, 3)
YUV420_KERNEL(i420_to_4, u8, 1, 4)
