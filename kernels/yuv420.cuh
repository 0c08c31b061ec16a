// The kernel for what decoders give: progressive 4:2:0 with aligned rows and a width that is a multiple of 4.
// A thread converts 4x4 pixels from 4x4 chroma samples, which keeps it under the time that the memory takes.
#pragma once
#include "strip.cuh"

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
          bias_bits(INTEGER_BIAS_BITS - (p.components[0].shift << 23)) {}

    INLINE float biased(uint2 words, int index) const {
        if (sizeof(Word) == 1) return __uint_as_float(__byte_perm(words.x, bias_bits, 0x7650 + index));
        u32 pair = (index < 2 ? words.x : words.y) & mask;
        return __uint_as_float(__byte_perm(pair, bias_bits, index % 2 ? 0x7632 : 0x7610));
    }

    INLINE float center(float biased, float zero) const { return biased - (__uint_as_float(bias_bits) + zero); }
};

// The rows of chroma that the pixels from row `top` need, of which there are four.
INLINE u32 chroma_row(const Parameters& p, int top, int row) {
    return min(max((top >> 1) + row - 1, 0), p.down.count - 1);
}

// With a plane of bytes for each of U and V, loads are what takes the time. So a thread gets the samples after its own
// from the next thread, and the warp fetches the eight beyond its strip in one load.
INLINE void pass_next_samples(const Parameters& p, int top, bool is_last, const uint2 (&own)[2][4],
                              uint2 (&next)[2][4]) {
    int row = threadIdx.x & 3, column = min((int)(blockIdx.x + 1) * (STRIP / 2), p.across.count - 1);
    const u8* address = threadIdx.x & 4 ? p.components[2].address : p.components[1].address;
    u32 pitch = threadIdx.x & 4 ? p.components[2].pitch : p.components[1].pitch;
    u32 beyond = (u32)address[column + (u64)chroma_row(p, top, row) * pitch] << 8 * row;
    beyond |= __shfl_xor_sync(~0u, beyond, 1);
    beyond |= __shfl_xor_sync(~0u, beyond, 2);
#pragma unroll
    for (int plane = 0; plane < 2; plane++) {
        u32 upper = __byte_perm(own[plane][0].x, own[plane][1].x, 0x40);
        u32 lower = __byte_perm(own[plane][2].x, own[plane][3].x, 0x40);
        u32 neighbours = __shfl_down_sync(~0u, __byte_perm(upper, lower, 0x5410), 1);
        u32 outside = __shfl_sync(~0u, beyond, 4 * plane);
#pragma unroll
        for (int i = 0; i < 4; i++) next[plane][i].x = (is_last ? outside : neighbours) >> 8 * i;
    }
}

// How chroma is stored: U and V in a plane each, or alternating in one, with either first.
enum Chroma { PLANAR, UV, VU };

// IS_USUAL promises that even pixels take their own chroma sample alone, that red owes nothing to U and that blue
// owes nothing to V. It leaves out terms that are then zero.
template <typename Word, Chroma CHROMA, int PIXEL_BYTES, bool IS_USUAL = false>
INLINE void convert_yuv420(const Parameters& p) {
    int lane = threadIdx.x, left = blockIdx.x * STRIP, top = (blockIdx.y * WARPS + threadIdx.y) * ROWS;
    if (top >= p.height) return;
    // Threads past the edge repeat the last pixels, and store nothing.
    int x = min(left + 4 * lane, p.width - 4), column = x >> 1;
    constexpr int PLANES = CHROMA == PLANAR ? 2 : 1, PER_PLANE = 2 / PLANES, STEP = PER_PLANE * sizeof(Word);

    uint2 luma[ROWS], previous[PLANES][4] = {}, own[PLANES][4], next[PLANES][4];
    const u8* luma_at = settled(p.components[0].address + x * sizeof(Word));
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        luma[row] = load<4 * sizeof(Word)>(luma_at + (u64)(u32)min(top + row, p.height - 1) * p.components[0].pitch);
#pragma unroll
    for (int index = 0; index < PLANES; index++) {
        const Component& plane = p.components[CHROMA == VU ? 2 : 1 + index];
        const u8* previous_at = settled(plane.address + max(column - 1, 0) * STEP);
        const u8* own_at = settled(plane.address + column * STEP);
        const u8* next_at = settled(plane.address + min(column + 2, p.across.count - 1) * STEP);
#pragma unroll
        for (int row = 0; row < 4; row++) {
            u64 down = (u64)chroma_row(p, top, row) * plane.pitch;
            if (!IS_USUAL) previous[index][row] = load<STEP>(previous_at + down);
            own[index][row] = load<2 * STEP>(own_at + down);
            if (STEP > 1) next[index][row] = load<STEP>(next_at + down);
        }
    }
    if constexpr (STEP == 1) pass_next_samples(p, top, lane == WARP - 1 || column + 2 == p.across.count, own, next);

    // U and V for each row of pixels, at the previous sample, the thread's own two, and the next.
    // An even pixel lies between its own sample and the one before, an odd one between its own and the one after.
    Unpacker<Word> unpack(p);
    float chroma[2][ROWS][4];
#pragma unroll
    for (int c = 0; c < 2; c++) {
        int plane = c % PLANES, place = CHROMA == VU ? 1 - c : c % PER_PLANE;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint2* words = i == 0 ? previous[plane] : i == 3 ? next[plane] : own[plane];
            int index = i == 2 ? place + PER_PLANE : place;
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                float near = unpack.biased(words[1 + row / 2], index);
                float far = unpack.biased(words[row / 2 + row % 2 * 2], index);
                float weight = p.down_weights[row % 2][row % 2 * 2];
                chroma[c][row][i] = fmaf(far - near, weight, unpack.center(near, p.zero[1 + c]));
            }
        }
    }

    __shared__ uint4 staging[PIXEL_BYTES == 3 ? WARPS : 1][ROWS][STRIP * 3 / 16];
    u8* out = p.out + top * p.out_pitch + (left * PIXEL_BYTES + lane * 16);
    bool is_inside = lane * 16 < min(p.width - left, STRIP) * PIXEL_BYTES;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        float3 colors[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            int near = 1 + i / 2, far = i / 2 + i % 2 * 2;
            float y = unpack.center(unpack.biased(luma[row], i), p.zero[0]);
            float u = chroma[0][row][near], v = chroma[1][row][near];
            if (!IS_USUAL || i % 2) {
                u = blend(u, chroma[0][row][far], p.across_weights[i % 2][i % 2 * 2]);
                v = blend(v, chroma[1][row][far], p.across_weights[i % 2][i % 2 * 2]);
            }
            colors[i] = to_clipped_rgb(p, y, u, v);
            if (IS_USUAL) {
                colors[i].x = __saturatef(fmaf(p.matrix[0][0], y, p.matrix[0][2] * v));
                colors[i].z = __saturatef(fmaf(p.matrix[2][0], y, p.matrix[2][1] * u));
            }
        }
        uint4 pixels = four_bytes_each<sizeof(Word) == 2 && PIXEL_BYTES == 4>(p, colors);
        if (PIXEL_BYTES == 3) {
            stage_three_bytes_each(staging[threadIdx.y][row], pixels);
            __syncwarp();
            if (is_inside) pixels = staging[threadIdx.y][row][lane];
        }
        if (is_inside && top + row < p.height) *(uint4*)(out + row * p.out_pitch) = pixels;
    }
}

// `blocks` to a multiprocessor is as many as leave a thread the registers to have all its loads under way.
#define YUV420_KERNEL(name, blocks, ...)                                                    \
    extern "C" __global__ void __launch_bounds__(WARP * WARPS, blocks) name(Parameters p) { \
        convert_yuv420<__VA_ARGS__>(p);                                                     \
    }
