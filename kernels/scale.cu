// Resamples one component of a picture. src/analysis/scale/cpu.rs does the same operations in the same order.
#include "plane.cuh"

// The structs mirror src/analysis/scale/cuda.rs.
struct AxisTaps {
    const int* firsts;
    const float* weights;  // tap by tap, so that neighbouring outputs read neighbouring words
    u32 outputs, count;
};

struct ScaleParameters {
    Plane from;
    AxisTaps across, down;
    u8* to;
    u32 pitch;
    float gain, peak;
};

extern "C" __global__ void scale(ScaleParameters p) {
    u32 x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.across.outputs || y >= p.down.outputs) return;
    int left = p.across.firsts[x], top = p.down.firsts[y];
    float sum = 0;
    for (int j = 0; j < p.down.count; j++) {
        u32 row = min(max(top + j, 0), (int)p.from.height - 1);
        float along = 0;
        for (int i = 0; i < p.across.count; i++) {
            u32 column = min(max(left + i, 0), (int)p.from.width - 1);
            along += __ldg(p.across.weights + i * p.across.outputs + x) * (float)p.from.code(column, row);
        }
        sum += __ldg(p.down.weights + j * p.down.outputs + y) * along;
    }
    u32 code = fminf(fmaxf(sum * p.gain, 0), p.peak) + 0.5f;
    u8* row = p.to + (u64)y * p.pitch;
    if (p.peak > 255) ((u16*)row)[x] = code;
    else row[x] = code;
}
