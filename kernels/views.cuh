// The inspector's views of a pixel: the twin of src/process/convert/view.rs.
#pragma once
#include "conversion.cuh"

enum View { NORMAL, VIEW_Y, VIEW_U, VIEW_V, VIEW_R, VIEW_G, VIEW_B, OUT_OF_RANGE, OUT_OF_GAMUT, ERROR };
enum Mix { BY_WEIGHTS, YCGCO, GBR, GRAY };

// `Equations` in src/process/convert/reference/equations.rs.
struct Equations {
    double zero[3], unit[3], balance[3];
    double kr, kb;
    u32 mix;
};

// `Shading` in src/process/convert/view.rs.
struct Shading {
    Equations reference;
    double max_code, bound;
    float lowest[3], highest[3];
    float scale, offset;
    u32 view;
};

constexpr float GAMUT_MARGIN = 0.01f;

INLINE float3 gray(float level) {
    return {level, level, level};
}

INLINE float3 highlight(bool is_above, bool is_below, float3 color) {
    if (is_above || is_below) return {is_above ? 1.0f : 0.0f, 0.0f, is_below ? 1.0f : 0.0f};
    const float dimmed_luma[3] = {0.125f, 0.3125f, 0.0625f};
    return gray(dot(dimmed_luma, color));
}

INLINE float largest(float3 v) {
    return fmaxf(v.x, fmaxf(v.y, v.z));
}

INLINE float smallest(float3 v) {
    return fminf(v.x, fminf(v.y, v.z));
}

INLINE double3 reference_signal(const Equations& e, double3 samples) {
    double y = (samples.x - e.zero[0]) / e.unit[0];
    double u = (samples.y - e.zero[1]) / e.unit[1];
    double v = (samples.z - e.zero[2]) / e.unit[2];
    if (e.mix == GRAY) return {y, y, y};
    if (e.mix == GBR) return {v, y, u};
    if (e.mix == YCGCO) return {y - u + v, y + u, y - u - v};
    double red = y + 2.0 * (1.0 - e.kr) * v, blue = y + 2.0 * (1.0 - e.kb) * u;
    return {red, (y - e.kr * red - e.kb * blue) / (1.0 - e.kr - e.kb), blue};
}

INLINE float3 error_view(const Parameters& p, const Shading& s, float3 samples, float3 color) {
    double3 stored = {samples.x + p.zero[0], samples.y + p.zero[1], samples.z + p.zero[2]};
    double3 exact = reference_signal(s.reference, stored);
    exact = {exact.x * s.reference.balance[0], exact.y * s.reference.balance[1], exact.z * s.reference.balance[2]};
    auto error = [&](float ours, double right) {
        return fabs((quantize(ours, (float)s.max_code) & 0xFFFF) - fmin(fmax(right, 0.0), 1.0) * s.max_code);
    };
    double worst = fmax(error(color.x, exact.x), fmax(error(color.y, exact.y), error(color.z, exact.z)));
    return worst > s.bound ? float3{1.0f, 0.0f, 0.0f} : gray((float)worst);
}

// `samples` are less their zeros.
INLINE float3 shade(const Parameters& p, const Shading& s, float3 samples) {
    float3 signal = multiply(p.matrix, samples), clipped = clip(signal);
    if (s.view == ERROR) return error_view(p, s, samples, clipped);
    float3 color = p.tone_tables ? tone_map(p, clipped) : clipped;
    switch (s.view) {
        case VIEW_Y: return clip(gray(fmaf(samples.x, s.scale, s.offset)));
        case VIEW_U: return clip(gray(fmaf(samples.y, s.scale, s.offset)));
        case VIEW_V: return clip(gray(fmaf(samples.z, s.scale, s.offset)));
        case VIEW_R: return gray(color.x);
        case VIEW_G: return gray(color.y);
        case VIEW_B: return gray(color.z);
        case OUT_OF_RANGE:
            return highlight(samples.x > s.highest[0] || samples.y > s.highest[1] || samples.z > s.highest[2],
                             samples.x < s.lowest[0] || samples.y < s.lowest[1] || samples.z < s.lowest[2], color);
        case OUT_OF_GAMUT: {
            float3 light = p.tone_tables ? to_light(p, clipped) : clipped;
            bool is_below = smallest(signal) < -GAMUT_MARGIN || smallest(light) < -GAMUT_MARGIN * largest(light);
            return highlight(largest(signal) > 1.0f + GAMUT_MARGIN, is_below, color);
        }
        default: return color;
    }
}
