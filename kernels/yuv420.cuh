// The kernel for what decoders give: progressive 4:2:0 with aligned rows and a width that is a multiple of 4.
// A thread converts 4x4 pixels from 4x4 chroma samples, which keeps it under the time that the memory takes.
#pragma once
#include "strip.cuh"

constexpr int ROWS = 4;

// One access of up to eight bytes. Not __ldg, which the compiler would put off until after the first stores.
template <int BYTES>
INLINE uint2 load(const u8* address) {
    if (BYTES == 8) return *(const uint2*)address;
    if (BYTES == 4) return {*(const u32*)address, 0};
    if (BYTES == 2) return {*(const u16*)address, 0};
    return {*address, 0};
}

// Turns the samples of an access into floats. Samples in the high bits of their words are not shifted down:
// a smaller bias puts the binary point after them instead.
template <typename Word>
struct Unpacker {
    u32 mask, bias_bits;

    INLINE Unpacker(const Parameters& p)
        : mask((p.max_sample << p.components[0].shift) * 0x10001),
          bias_bits(INTEGER_BIAS_BITS - (sizeof(Word) == 1 ? 0 : p.components[0].shift << 23)) {}

    INLINE float operator()(uint2 words, int index, float zero) const {
        u32 biased = sizeof(Word) == 1
                         ? __byte_perm(words.x, bias_bits, 0x7650 + index)
                         : __byte_perm((index < 2 ? words.x : words.y) & mask, bias_bits, index % 2 ? 0x7632 : 0x7610);
        return __uint_as_float(biased) - (__uint_as_float(bias_bits) + zero);
    }
};

// An even pixel lies between the previous sample and its own, an odd one between its own and the next.
INLINE float between(const float (&weights)[3], int pixel, float own, float other) {
    return fmaf(weights[pixel % 2 * 2], other, weights[1] * own);
}

// PER_PLANE is 2 where U and V alternate in one plane, and 1 where each has its own.
template <typename Word, int PER_PLANE, int PIXEL_BYTES>
INLINE void convert_yuv420(const Parameters& p) {
    int lane = threadIdx.x, left = blockIdx.x * STRIP, top = (blockIdx.y * WARPS + threadIdx.y) * ROWS;
    if (top >= p.height) return;
    // Threads past the edge repeat the last pixels, and store nothing.
    int x = min(left + 4 * lane, p.width - 4), column = x >> 1;
    constexpr int STEP = PER_PLANE * sizeof(Word), PLANES = 2 / PER_PLANE;

    uint2 luma[ROWS], previous[PLANES][4], own[PLANES][4], next[PLANES][4];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const Component& plane = p.components[0];
        u32 y = min(top + row, p.height - 1);
        luma[row] = load<4 * sizeof(Word)>(plane.address + x * sizeof(Word) + (u64)y * plane.pitch);
    }
    bool is_first = column == 0, is_last = column + 2 == p.across.count;
#pragma unroll
    for (int row = 0; row < 4; row++) {
        u32 y = min(max((top >> 1) + row - 1, 0), p.down.count - 1);
#pragma unroll
        for (int index = 0; index < PLANES; index++) {
            const Component& plane = p.components[1 + index];
            const u8* address = plane.address + column * STEP + (u64)y * plane.pitch;
            own[index][row] = load<2 * STEP>(address);
            previous[index][row] = load<STEP>(address - (is_first ? 0 : STEP));
            next[index][row] = load<STEP>(address + (is_last ? STEP : 2 * STEP));
        }
    }

    Unpacker<Word> unpack(p);
    float widened[2][4][4];
#pragma unroll
    for (int c = 0; c < 2; c++) {
        int plane = c % PLANES, place = c % PER_PLANE;
        float zero = p.zero[1 + c];
#pragma unroll
        for (int row = 0; row < 4; row++) {
            float first = unpack(own[plane][row], place, zero);
            float second = unpack(own[plane][row], place + PER_PLANE, zero);
            widened[c][row][0] = between(p.across_weights[0], 0, first, unpack(previous[plane][row], place, zero));
            widened[c][row][1] = between(p.across_weights[1], 1, first, second);
            widened[c][row][2] = between(p.across_weights[0], 2, second, first);
            widened[c][row][3] = between(p.across_weights[1], 3, second, unpack(next[plane][row], place, zero));
        }
    }

    __shared__ uint4 staging[PIXEL_BYTES == 3 ? WARPS : 1][ROWS][STRIP * 3 / 16];
    u8* out = p.out + top * p.out_pitch + (left * PIXEL_BYTES + lane * 16);
    bool is_inside = lane * 16 < min(p.width - left, STRIP) * PIXEL_BYTES;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        int own_row = 1 + row / 2, other_row = own_row + row % 2 * 2 - 1;
        float3 colors[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float u = between(p.down_weights[row % 2], row, widened[0][own_row][i], widened[0][other_row][i]);
            float v = between(p.down_weights[row % 2], row, widened[1][own_row][i], widened[1][other_row][i]);
            colors[i] = to_clipped_rgb(p, unpack(luma[row], i, p.zero[0]), u, v);
        }
        uint4 pixels = four_bytes_each(p, colors);
        if (PIXEL_BYTES == 3) {
            stage_three_bytes_each(staging[threadIdx.y][row], pixels);
            __syncwarp();
            if (is_inside) pixels = staging[threadIdx.y][row][lane];
        }
        if (is_inside && top + row < p.height) *(uint4*)(out + row * p.out_pitch) = pixels;
    }
}

// Asking for only eight blocks to a multiprocessor leaves a thread the registers to have all its loads under way.
#define YUV420_KERNEL(name, ...)                                                       \
    extern "C" __global__ void __launch_bounds__(WARP * WARPS, 8) name(Parameters p) { \
        convert_yuv420<__VA_ARGS__>(p);                                                \
    }
