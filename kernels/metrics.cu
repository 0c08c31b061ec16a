// Squared error, largest difference and SSIM of each plane. src/analysis/metrics/cpu.rs gives the same integers.
#include "turned_plane.cuh"

// `difference` in src/analysis/metrics/floats.rs.
INLINE u32 float_difference(float a, float b) {
    if (a == b || (isnan(a) && isnan(b))) return 0;
    return max((u32)(fminf(fabsf(a - b), 1.0f) * 65535.0f + 0.5f), 1u);
}

// The structs mirror src/analysis/metrics/.
struct Sums {
    u64 squared_error;
    i64 similarity;
    u32 largest, unused;
};

struct MetricsParameters {
    TurnedPlane sides[3][2];
    Sums* sums;
    i64 stabilizers[2];
};

// Of a cell of 4x4 samples. An SSIM window is 2x2 cells, and windows overlap by one.
struct Moments {
    u32 a, b;
    u64 squares, products;
};

// A thread sums a cell. A block's last column and row only complete its windows, and belong to the next block.
constexpr u32 ACROSS = 32, DOWN = 8;
constexpr float SIMILARITY_UNIT = 1 << 24;

extern "C" __global__ void __launch_bounds__(ACROSS * DOWN) measure(MetricsParameters p) {
    __shared__ Moments cells[ACROSS * DOWN];
    __shared__ Sums partial[ACROSS * DOWN];
    // Indexing the argument by a variable would copy all of it to local memory.
    const TurnedPlane a = blockIdx.z == 0 ? p.sides[0][0] : blockIdx.z == 1 ? p.sides[1][0] : p.sides[2][0];
    const TurnedPlane b = blockIdx.z == 0 ? p.sides[0][1] : blockIdx.z == 1 ? p.sides[1][1] : p.sides[2][1];
    u32 width = max(a.width(), b.width()), height = max(a.height(), b.height());
    u32 block_left = blockIdx.x * (ACROSS - 1) * 4, block_top = blockIdx.y * (DOWN - 1) * 4;
    if (block_left >= width || block_top >= height) return;
    u32 left = block_left + threadIdx.x * 4, top = block_top + threadIdx.y * 4;
    u32 thread = threadIdx.y * ACROSS + threadIdx.x;

    Moments cell = {};
    u32 largest = 0;
#pragma unroll 1
    for (u32 y = top; y < min(top + 4, height); y++) {
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            if (left + i >= width) break;
            u32 first = a.at(left + i, y), second = b.at(left + i, y);
            cell.a += first, cell.b += second;
            cell.squares += (u64)(first * first) + second * second, cell.products += first * second;
            largest = max(largest, max(first, second) - min(first, second));
        }
    }
    u64 squared_error = cell.squares - 2 * cell.products;
    if (a.plane.encoding == FLOAT && b.plane.encoding == FLOAT) {
        squared_error = 0, largest = 0;
#pragma unroll 1
        for (u32 i = 0; i < 16; i++) {
            u32 x = left + i % 4, y = top + i / 4;
            u32 difference = x < width && y < height ? float_difference(a.value(x, y), b.value(x, y)) : 0;
            squared_error += difference * difference, largest = max(largest, difference);
        }
    }
    cells[thread] = cell;
    __syncthreads();

    Sums own = {};
    if (threadIdx.x < ACROSS - 1 && threadIdx.y < DOWN - 1) {
        own.squared_error = squared_error, own.largest = largest;
        if (left + 8 <= width && top + 8 <= height) {
            i64 sum_a = 0, sum_b = 0, squares = 0, products = 0;
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                const Moments& part = cells[thread + i / 2 * ACROSS + i % 2];
                sum_a += part.a, sum_b += part.b, squares += part.squares, products += part.products;
            }
            i64 cross = sum_a * sum_b, level = sum_a * sum_a + sum_b * sum_b;
            float above = (float)(2 * cross + p.stabilizers[0]) * (float)(2 * (64 * products - cross) + p.stabilizers[1]);
            float below = (float)(level + p.stabilizers[0]) * (float)(64 * squares - level + p.stabilizers[1]);
            own.similarity = (i64)(above / below * SIMILARITY_UNIT);
        }
    }
    for (u32 half = ACROSS * DOWN / 2; half > 0; half /= 2) {
        if (thread >= half && thread < 2 * half) partial[thread] = own;
        __syncthreads();
        if (thread < half) {
            const Sums& other = partial[thread + half];
            own.squared_error += other.squared_error, own.similarity += other.similarity;
            own.largest = max(own.largest, other.largest);
        }
    }
    if (thread == 0) {
        Sums* total = p.sums + blockIdx.z;
        atomicAdd(&total->squared_error, own.squared_error);
        atomicAdd((u64*)&total->similarity, (u64)own.similarity);
        atomicMax(&total->largest, own.largest);
    }
}
