// From any format to a resized, turned and normalised tensor. src/process/convert/cpu/tensor.rs is the twin.
//
// A block makes part of one row. Its threads convert the source's columns and filter them downward into shared memory,
// and then filter those across. Until a pixel is stored, every coordinate is in the source's orientation.
#pragma once
#include "pixel.cuh"

// These mirror src/process/convert/cuda/tensor.rs.
constexpr int THREADS = 128, PER_THREAD = 4, STRIP = THREADS * PER_THREAD;
enum DataType { UINT8, UINT16, FLOAT16, FLOAT32 };

struct Resampling {
    const int2* spans;     // each output's first source pixel, and its number of taps
    const float* weights;  // tap by tap, and within a tap output by output
    int length;
    u32 is_flipped;  // of the output's axis that has this number
};

struct TensorParameters {
    PixelParameters source;
    Resampling axes[2];
    u8* channels[4];  // R, G, B, and alpha or null
    u64 pitches[4];
    int columns_per_block;
    u32 step, data_type, swaps_axes;
    float mean[3], deviation[3], fill;
};

// A loader gives the samples, less their zeros, of four pixels from a column that is a multiple of four.
struct AnyFormat {
    static INLINE void load(const PixelParameters& q, int x, int y, float3 (&samples)[PER_THREAD]) {
        const Parameters& p = q.conversion;
        // Unrolled, the kernel would take the driver seconds to compile. Shifting keeps the samples in registers.
#pragma unroll 1
        for (int i = 0; i < PER_THREAD; i++) {
            float3 stored = load_pixel(q, min(x + i, p.width - 1), y);
            samples[0] = samples[1], samples[1] = samples[2], samples[2] = samples[3];
            samples[3] = {stored.x - p.zero[0], stored.y - p.zero[1], stored.z - p.zero[2]};
        }
    }
};

// For 4:2:0 and 4:2:2 in planes, with aligned rows and a width that is a multiple of four.
template <typename Word, typename Pair, bool IS_INTERLEAVED>
struct HalfWidthChroma {
    static INLINE float sample(const Parameters& p, int component, u32 words, int index) {
        u32 biased = sizeof(Word) == 1
                         ? __byte_perm(words, INTEGER_BIAS_BITS, 0x7440 + index)
                         : (words >> (16 * index + p.components[component].shift) & p.max_sample) | INTEGER_BIAS_BITS;
        return centered(biased, p.zero[component]);
    }

    static INLINE const u8* row(const Parameters& p, int component, int y) {
        return p.components[component].address + (u64)(u32)y * p.components[component].pitch;
    }

    static INLINE float2 chroma(const Parameters& p, int column, int y) {
        if (IS_INTERLEAVED) {
            u32 pair = __ldg((const Pair*)row(p, 1, y) + column);
            return {sample(p, 1, pair, 0), sample(p, 2, pair, 1)};
        }
        u32 u = __ldg((const Word*)row(p, 1, y) + column), v = __ldg((const Word*)row(p, 2, y) + column);
        return {sample(p, 1, u, 0), sample(p, 2, v, 0)};
    }

    static INLINE void load(const PixelParameters& q, int x, int y, float3 (&samples)[PER_THREAD]) {
        const Parameters& p = q.conversion;
        const u8* start = row(p, 0, y) + x * sizeof(Word);
        uint2 luma = sizeof(Word) == 1 ? uint2{__ldg((const u32*)start), 0} : __ldg((const uint2*)start);
        Taps down = taps(p.down, y);
        int columns[4] = {max(x / 2 - 1, 0), x / 2, x / 2 + 1, min(x / 2 + 2, p.across.count - 1)};
        float u[4], v[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float2 above = chroma(p, columns[i], down.first), below = chroma(p, columns[i], down.second);
            u[i] = blend(above.x, below.x, down.weight), v[i] = blend(above.y, below.y, down.weight);
        }
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++) {
            const float(&weights)[3] = p.across_weights[i % 2];
            int own = i / 2 + 1;
            samples[i].x = sizeof(Word) == 1 ? sample(p, 0, luma.x, i) : sample(p, 0, i < 2 ? luma.x : luma.y, i % 2);
            samples[i].y = dot(weights, {u[own - 1], u[own], u[own + 1]});
            samples[i].z = dot(weights, {v[own - 1], v[own], v[own + 1]});
        }
    }
};

INLINE void add(float3& sum, float3 color, float weight) {
    sum = {fmaf(color.x, weight, sum.x), fmaf(color.y, weight, sum.y), fmaf(color.z, weight, sum.z)};
}

INLINE void store(const TensorParameters& t, int channel, int x, int y, float value) {
    u8* out = t.channels[channel] + y * t.pitches[channel] + x * t.step;
    if (t.data_type == UINT8) {
        *out = quantize(value, 255.0f);
    } else if (t.data_type == UINT16) {
        *(u16*)out = quantize(value, 65535.0f);
    } else {
        // Adding zero makes a negative zero positive.
        if (channel < 3) value = __fdiv_rn(value - t.mean[channel], t.deviation[channel]) + 0.0f;
        u16 half;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
        if (t.data_type == FLOAT16) *(u16*)out = half;
        if (t.data_type == FLOAT32) *(float*)out = value;
    }
}

INLINE void store_pixel(const TensorParameters& t, int column, int row, float3 color) {
    int x = t.swaps_axes ? row : column, y = t.swaps_axes ? column : row;
    int width = t.swaps_axes ? t.axes[1].length : t.axes[0].length;
    int height = t.swaps_axes ? t.axes[0].length : t.axes[1].length;
    x = t.axes[0].is_flipped ? width - 1 - x : x, y = t.axes[1].is_flipped ? height - 1 - y : y;
    store(t, 0, x, y, color.x), store(t, 1, x, y, color.y), store(t, 2, x, y, color.z);
    if (t.channels[3]) store(t, 3, x, y, 1.0f);
}

// Converts four columns from `x`, and filters them downward for the block's row.
template <typename Loader, bool IS_TONE_MAPPED>
INLINE void filter_down(const TensorParameters& t, int x, int2 rows, float3 (&sums)[PER_THREAD]) {
    const Parameters& p = t.source.conversion;
    const float* weights = t.axes[1].weights + blockIdx.y;
#pragma unroll 1
    for (int tap = 0; tap < rows.y; tap++) {
        float3 samples[PER_THREAD] = {};
        Loader::load(t.source, x, rows.x + tap, samples);
        float weight = __ldg(weights + tap * t.axes[1].length);
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++) {
            float3 color = clip(multiply(p.matrix, samples[i]));
            add(sums[i], IS_TONE_MAPPED ? tone_map(p, color) : color, weight);
        }
    }
}

template <typename Loader, bool IS_TONE_MAPPED>
INLINE void make_tensor(const TensorParameters& t) {
    __shared__ float4 filtered[3][THREADS];
    const Resampling& across = t.axes[0];
    int first_output = blockIdx.x * t.columns_per_block, end_output = min(first_output + t.columns_per_block, across.length);
    int2 rows = __ldg(t.axes[1].spans + blockIdx.y), last = __ldg(across.spans + end_output - 1);
    int start = __ldg(across.spans + first_output).x & -PER_THREAD, end = rows.y ? last.x + last.y : 0;

    float3 totals[PER_THREAD] = {};
    // A block has one strip, unless a single output has more taps than a strip has columns.
    for (int strip = start; strip < end; strip += STRIP) {
        int x = strip + threadIdx.x * PER_THREAD;
        float3 sums[PER_THREAD] = {};
        if (x < end) filter_down<Loader, IS_TONE_MAPPED>(t, x, rows, sums);
        if (strip != start) __syncthreads();
        filtered[0][threadIdx.x] = {sums[0].x, sums[1].x, sums[2].x, sums[3].x};
        filtered[1][threadIdx.x] = {sums[0].y, sums[1].y, sums[2].y, sums[3].y};
        filtered[2][threadIdx.x] = {sums[0].z, sums[1].z, sums[2].z, sums[3].z};
        __syncthreads();
        const float* columns = (const float*)filtered;
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++) {
            int output = first_output + threadIdx.x + i * THREADS;
            if (output >= end_output) break;
            int2 span = __ldg(across.spans + output);
            int from = max(strip - span.x, 0), to = min(strip + STRIP - span.x, span.y);
#pragma unroll 4
            for (int tap = from; tap < to; tap++) {
                const float* column = columns + (span.x + tap - strip);
                float weight = __ldg(across.weights + tap * across.length + output);
                add(totals[i], {column[0], column[STRIP], column[2 * STRIP]}, weight);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        int output = first_output + threadIdx.x + i * THREADS;
        if (output >= end_output) break;
        bool is_bar = rows.y == 0 || __ldg(across.spans + output).y == 0;
        store_pixel(t, output, blockIdx.y, is_bar ? gray(t.fill) : clip(totals[i]));
    }
}

#define TENSOR_KERNEL(name, is_tone_mapped, ...) \
    extern "C" __global__ void __launch_bounds__(THREADS) name(TensorParameters t) { \
        make_tensor<__VA_ARGS__, is_tone_mapped>(t); \
    }
