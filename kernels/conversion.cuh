// What every conversion kernel shares: the plan, and the arithmetic from samples to output codes.
// src/process/convert/ does the same operations in the same order on the CPU, which is why the bytes are equal.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define INLINE __device__ __forceinline__

// The structs mirror src/process/convert/cuda/parameters.rs.
struct Component {
    const u8* address;  // of the first sample's word
    u32 pitch;
    u32 step;
    u32 shift;
    u32 v210_offset;
};

// src/process/convert/axis.rs explains the fields.
struct Axis {
    int step, offset, weight_mask, field_mask, count;
};

struct Parameters {
    Component components[3];
    u8* out;
    u64 out_pitch;
    const float2* tone_tables;  // null without tone mapping
    int width, height;
    Axis across, down;
    // For each pixel of a block, the weights of the previous, own and next chroma sample.
    float across_weights[4][3];
    float down_weights[2][3];
    u32 max_sample;
    u32 word_order;  // a __byte_perm selector that puts a word's bytes in order
    float zero[3];
    float matrix[3][3];
    float gamut[3][3];
    u32 is_hlg;
    u32 pixel_bytes;
    u32 pixel_order;  // a __byte_perm selector: 0 is R, 1 is G, 4 is B and 5 is opaque alpha
    u32 keeps_fractions;
};

// A float of 2^23 or a little more holds an integer in its low bits. Going through it converts
// either way at the rate of an addition, where a conversion instruction is eight times slower.
constexpr float INTEGER_BIAS = 8388608.0f;
constexpr u32 INTEGER_BIAS_BITS = 0x4B000000;

// A sample less the code that stands for zero. Exact.
INLINE float centered(u32 biased_sample, float zero) {
    return __uint_as_float(biased_sample) - (INTEGER_BIAS + zero);
}

struct Taps {
    int first, second;
    float weight;  // of the second
};

INLINE Taps taps(const Axis& axis, int pixel) {
    int field = pixel & axis.field_mask;
    int position = pixel * axis.step - axis.offset - field * (axis.weight_mask & 4);
    int before = position >> 3, last = (axis.count - 1 - field) >> axis.field_mask;
    return {(min(max(before, 0), last) << axis.field_mask) + field, (min(before + 1, last) << axis.field_mask) + field,
            centered(INTEGER_BIAS_BITS | (position & axis.weight_mask), 0.0f) * 0.125f};
}

// Weights are eighths and samples have 16 bits, so interpolation is exact in any order.
INLINE float blend(float first, float second, float weight) {
    return fmaf(second - first, weight, first);
}

INLINE float dot(const float (&row)[3], float3 v) {
    return fmaf(row[0], v.x, fmaf(row[1], v.y, row[2] * v.z));
}

INLINE float3 multiply(const float (&matrix)[3][3], float3 v) {
    return {dot(matrix[0], v), dot(matrix[1], v), dot(matrix[2], v)};
}

INLINE float3 clip(float3 v) {
    return {__saturatef(v.x), __saturatef(v.y), __saturatef(v.z)};
}

INLINE float3 to_clipped_rgb(const Parameters& p, float y, float u, float v) {
    return clip(multiply(p.matrix, {y, u, v}));
}

// src/process/convert/tone/tables.rs describes the tables.
constexpr int TABLE_LENGTH = 4096;
enum Table { TO_LIGHT, HLG_GAIN, TONE_GAIN, TO_SIGNAL };

INLINE float by_signal(const float2* table, float signal) {
    float nearest = fmaf(signal, TABLE_LENGTH - 1.0f, INTEGER_BIAS);
    float beyond = fmaf(signal, TABLE_LENGTH - 1.0f, INTEGER_BIAS - nearest);
    bool is_before = beyond < 0.0f;
    float2 entry = __ldg(table + (__float_as_uint(nearest) - INTEGER_BIAS_BITS - is_before));
    return fmaf(entry.y, is_before ? beyond + 1.0f : beyond, entry.x);
}

INLINE float by_light(const float2* table, float light) {
    int position = max(__float_as_int(light), (127 - 56) << 23) - ((127 - 56) << 23);
    float2 entry = __ldg(table + (position >> 17));
    return fmaf(entry.y, centered(INTEGER_BIAS_BITS | (position & 0x1FFFF), 0.0f), entry.x);
}

// From clipped R'G'B' to light in BT.709's primaries, where 1 is SDR white. It may lie outside 0..1.
INLINE float3 to_light(const Parameters& p, float3 signal) {
    const float2* table = p.tone_tables + TO_LIGHT * TABLE_LENGTH;
    float3 light = {by_signal(table, signal.x), by_signal(table, signal.y), by_signal(table, signal.z)};
    if (p.is_hlg) {
        const float luminance[3] = {0.2627f, 0.6780f, 0.0593f};
        float gain = by_light(p.tone_tables + HLG_GAIN * TABLE_LENGTH, dot(luminance, light));
        light = {light.x * gain, light.y * gain, light.z * gain};
    }
    return multiply(p.gamut, light);
}

INLINE float3 tone_map(const Parameters& p, float3 signal) {
    float3 light = to_light(p, signal);
    const float2 *gains = p.tone_tables + TONE_GAIN * TABLE_LENGTH, *table = p.tone_tables + TO_SIGNAL * TABLE_LENGTH;
    float brightest = fmaxf(light.x, fmaxf(light.y, light.z)), common = by_light(gains, brightest);
    auto mapped = [&](float channel) {
        float own = by_light(gains, fmaxf(channel, brightest * 0.25f));
        return by_light(table, channel * blend(common, own, brightest * common));
    };
    return clip({mapped(light.x), mapped(light.y), mapped(light.z)});
}

// The nearest code, in the low bits of the result.
INLINE u32 quantize(float value, float max_code, float bias = INTEGER_BIAS) {
    return __float_as_uint(fmaf(value, max_code, bias));
}

// A pixel of three or four bytes. Blue's bias brings the opaque alpha along.
INLINE u32 pack_bytes(const Parameters& p, float3 color) {
    u32 red_green = __byte_perm(quantize(color.x, 255.0f), quantize(color.y, 255.0f), 0x40);
    return __byte_perm(red_green, quantize(color.z, 255.0f, INTEGER_BIAS + 0xFF00), p.pixel_order);
}

// RGBA whose alpha holds what rounding took from each channel. `fraction_digit` in src/process/convert/vector.rs.
INLINE u32 pack_with_fractions(const Parameters& p, float3 color) {
    auto digit = [](float value) {
        float remainder = fmaf(value, 255.0f, INTEGER_BIAS - fmaf(value, 255.0f, INTEGER_BIAS));
        return quantize(remainder, 5.0f, INTEGER_BIAS + 8.0f + 2.0f) & 7;
    };
    return __byte_perm(pack_bytes(p, color), digit(color.x) + 5 * digit(color.y) + 25 * digit(color.z), 0x4210);
}
