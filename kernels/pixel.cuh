// The samples of one pixel, in any format and at any address. src/process/convert/cpu/load.rs gives the same.
#pragma once
#include "plane.cuh"
#include "views.cuh"

// It mirrors src/process/convert/cuda/parameters.rs.
struct PixelParameters {
    Parameters conversion;
    Shading shading;
    Plane planes[3];
    u32 is_mosaic;
    u32 red_site[2];
};

// `FAR_OUT` in src/process/convert/plan.rs.
constexpr float FAR_OUT = 1e20f;

INLINE float interpolate(const Plane& plane, Taps across, Taps down) {
    auto row = [&](int y) { return blend(plane.value(across.first, y), plane.value(across.second, y), across.weight); };
    return blend(row(down.first), row(down.second), down.weight);
}

// A mosaic is mirrored at its edges, which keeps the colours in their places.
INLINE int mirrored(int position, int length) {
    return min(max(position < length ? abs(position) : length - 2, 0), length - 1);
}

// G, B and R by bilinear demosaicing. The sums are exact.
INLINE float3 demosaic(const PixelParameters& q, int x, int y) {
    const Plane& plane = q.planes[0];
    auto at = [&](int i, int j) { return plane.value(mirrored(x + i, plane.width), mirrored(y + j, plane.height)); };
    float own = at(0, 0), across = (at(-1, 0) + at(1, 0)) * 0.5f, down = (at(0, -1) + at(0, 1)) * 0.5f;
    bool is_red_column = x % 2 == q.red_site[0], is_red_row = y % 2 == q.red_site[1];
    if (is_red_column != is_red_row) return {own, is_red_row ? down : across, is_red_row ? across : down};
    float green = (across + down) * 0.5f, diagonal = (at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1)) * 0.25f;
    return {green, is_red_row ? diagonal : own, is_red_row ? own : diagonal};
}

// A pixel that has a NaN is magenta.
INLINE float3 load_floats(const PixelParameters& q, int x, int y) {
    float3 stored = {q.planes[0].value(x, y), q.planes[1].value(x, y), q.planes[2].value(x, y)};
    if (isnan(stored.x) || isnan(stored.y) || isnan(stored.z)) return {-FAR_OUT, FAR_OUT, FAR_OUT};
    auto finite = [](float value) { return fminf(fmaxf(value, -FAR_OUT), FAR_OUT); };
    return {finite(stored.x), finite(stored.y), finite(stored.z)};
}

INLINE float3 load_pixel(const PixelParameters& q, int x, int y) {
    if (q.is_mosaic) return demosaic(q, x, y);
    if (q.planes[0].encoding == FLOAT) return load_floats(q, x, y);
    Taps across = taps(q.conversion.across, x), down = taps(q.conversion.down, y);
    return {q.planes[0].value(x, y), interpolate(q.planes[1], across, down), interpolate(q.planes[2], across, down)};
}
