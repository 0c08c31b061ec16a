// One pixel a thread and one byte an access: for the inspector's views, for words at odd addresses, and for the formats
// that only dumps have.
#include "pixel.cuh"

INLINE void store_pixel(const Parameters& p, int x, int y, float3 color) {
    u8* out = p.out + y * p.out_pitch + x * p.pixel_bytes;
    if (p.pixel_bytes == 6) {
        u32 codes[3] = {quantize(color.x, 65535.0f), quantize(color.y, 65535.0f), quantize(color.z, 65535.0f)};
#pragma unroll
        for (int i = 0; i < 6; i++) out[i] = codes[i / 2] >> i % 2 * 8;
        return;
    }
    u32 pixel = p.keeps_fractions ? pack_with_fractions(p, color) : pack_bytes(p, color);
    out[0] = pixel, out[1] = pixel >> 8, out[2] = pixel >> 16;
    if (p.pixel_bytes == 4) out[3] = pixel >> 24;
}

extern "C" __global__ void pixels(PixelParameters q) {
    const Parameters& p = q.conversion;
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.width || y >= p.height) return;
    float3 stored = load_pixel(q, x, y);
    float3 samples = {stored.x - p.zero[0], stored.y - p.zero[1], stored.z - p.zero[2]};
    store_pixel(p, x, y, shade(p, q.shading, samples));
}
