// One pixel a thread and one byte an access: for the inspector's views, and for words at odd addresses.
#include "views.cuh"

struct PixelParameters {
    Parameters conversion;
    Shading shading;
    u32 word_bytes;
    u32 is_v210;
};

INLINE u32 load_sample(const PixelParameters& q, const Component& component, u32 x, u32 y) {
    u32 position = component.v210_offset + x * component.step;
    const u8* address = component.address + (u64)y * component.pitch + (q.is_v210 ? position / 3 * 4 : position);
    u32 word = address[0];
    if (q.word_bytes > 1) word |= address[1] << 8;
    if (q.word_bytes > 2) word |= address[2] << 16 | (u32)address[3] << 24;
    word = __byte_perm(word, 0, q.conversion.word_order);
    return word >> (q.is_v210 ? position % 3 * 10 : component.shift) & q.conversion.max_sample;
}

INLINE float interpolate(const PixelParameters& q, int index, Taps across, Taps down) {
    auto at = [&](int x, int y) {
        u32 sample = load_sample(q, q.conversion.components[index], x, y);
        return centered(INTEGER_BIAS_BITS | sample, q.conversion.zero[index]);
    };
    auto row = [&](int y) { return blend(at(across.first, y), at(across.second, y), across.weight); };
    return blend(row(down.first), row(down.second), down.weight);
}

INLINE void store_pixel(const Parameters& p, int x, int y, float3 color) {
    u8* out = p.out + y * p.out_pitch + x * p.pixel_bytes;
    if (p.pixel_bytes == 6) {
        u32 codes[3] = {quantize(color.x, 65535.0f), quantize(color.y, 65535.0f), quantize(color.z, 65535.0f)};
#pragma unroll
        for (int i = 0; i < 6; i++) out[i] = codes[i / 2] >> i % 2 * 8;
        return;
    }
    u32 pixel = pack_bytes(p, color);
    out[0] = pixel, out[1] = pixel >> 8, out[2] = pixel >> 16;
    if (p.pixel_bytes == 4) out[3] = pixel >> 24;
}

extern "C" __global__ void pixels(PixelParameters q) {
    const Parameters& p = q.conversion;
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.width || y >= p.height) return;
    Taps across = taps(p.across, x), down = taps(p.down, y);
    float3 samples = {centered(INTEGER_BIAS_BITS | load_sample(q, p.components[0], x, y), p.zero[0]),
                      interpolate(q, 1, across, down), interpolate(q, 2, across, down)};
    store_pixel(p, x, y, shade(p, q.shading, samples));
}
