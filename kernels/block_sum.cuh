// The sum of one value from each thread of a block, in a fixed order so that floats give the same result on every run.
#pragma once
#include "conversion.cuh"

// Every thread must call it, and the block's width must be a multiple of a warp. Only thread 0 gets the sum.
template <typename T>
INLINE T block_sum(T value) {
    __shared__ T of_warps[32];
    u32 thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (u32 step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
    // An earlier call may still be reading.
    __syncthreads();
    if (thread % 32 == 0) of_warps[thread / 32] = value;
    __syncthreads();
    if (thread == 0) {
        for (u32 warp = 1; warp < blockDim.x * blockDim.y / 32; warp++) value += of_warps[warp];
    }
    return value;
}
