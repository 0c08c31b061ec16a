// Writing a strip: the 128 neighbouring pixels of a row that a warp converts, four to a thread.
#pragma once
#include "conversion.cuh"

constexpr int WARP = 32, WARPS = 4, STRIP = 4 * WARP, ROWS = 4;

// Keeps the compiler from taking a sum apart again, which costs two more instructions for each load.
INLINE const u8* settled(const u8* address) {
    asm("" : "+l"(address));
    bool is_global = __isGlobal(address);
    __builtin_assume(is_global);
    return address;
}

template <bool MAY_KEEP_FRACTIONS = true>
INLINE uint4 four_bytes_each(const Parameters& p, const float3 (&colors)[4]) {
    if (MAY_KEEP_FRACTIONS && p.keeps_fractions) {
        auto pack = [&](int i) { return pack_with_fractions(p, colors[i]); };
        return {pack(0), pack(1), pack(2), pack(3)};
    }
    return {pack_bytes(p, colors[0]), pack_bytes(p, colors[1]), pack_bytes(p, colors[2]), pack_bytes(p, colors[3])};
}

// Pixels of three or six bytes go through shared memory, so that they too leave in whole, adjacent sectors.
INLINE void stage_three_bytes_each(uint4* staged, uint4 pixels) {
    u32* words = (u32*)staged + 3 * threadIdx.x;
    words[0] = __byte_perm(pixels.x, pixels.y, 0x4210);
    words[1] = __byte_perm(pixels.y, pixels.z, 0x5421);
    words[2] = __byte_perm(pixels.z, pixels.w, 0x6542);
}

INLINE u32 two_words(float first, float second) {
    return __byte_perm(quantize(first, 65535.0f), quantize(second, 65535.0f), 0x5410);
}

INLINE void stage_six_bytes_each(uint4* staged, const float3 (&colors)[4]) {
    uint2* words = (uint2*)staged + 3 * threadIdx.x;
    words[0] = {two_words(colors[0].x, colors[0].y), two_words(colors[0].z, colors[1].x)};
    words[1] = {two_words(colors[1].y, colors[1].z), two_words(colors[2].x, colors[2].y)};
    words[2] = {two_words(colors[2].z, colors[3].x), two_words(colors[3].y, colors[3].z)};
}

// Any output format, address and width. The whole warp must call it.
INLINE void store_strip(const Parameters& p, int y, const float3 (&colors)[4]) {
    __shared__ uint4 staging[WARPS][STRIP * 6 / 16];
    uint4* staged = staging[threadIdx.y];
    int left = blockIdx.x * STRIP, lane = threadIdx.x;
    u8* out = p.out + y * p.out_pitch + left * p.pixel_bytes;
    int bytes = min(p.width - left, STRIP) * p.pixel_bytes;
    int vectors = (u64)out % 16 == 0 ? bytes >> 4 : 0;

    if (p.pixel_bytes == 6) {
        stage_six_bytes_each(staged, colors);
    } else {
        uint4 pixels = four_bytes_each(p, colors);
        if (p.pixel_bytes == 3) {
            stage_three_bytes_each(staged, pixels);
        } else if (vectors == WARP) {
            ((uint4*)out)[lane] = pixels;
            return;
        } else {
            staged[lane] = pixels;
        }
    }
    __syncwarp();
    if (lane < vectors) ((uint4*)out)[lane] = staged[lane];
    if (lane + WARP < vectors) ((uint4*)out)[lane + WARP] = staged[lane + WARP];
#pragma unroll 1
    for (int byte = vectors * 16 + lane; byte < bytes; byte += WARP) out[byte] = ((const u8*)staged)[byte];
}
