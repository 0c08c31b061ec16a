// One component of a picture in any format. src/media/format/pixel_format.rs reads the same on the CPU.
#pragma once
#include "conversion.cuh"

// These mirror src/frame/kernel_plane.rs.
enum Encoding { WORD, V210, MIPI, SHORT, FLOAT };

struct Plane {
    Component component;
    u32 word_bytes;
    u32 word_order;  // a __byte_perm selector that puts a word's bytes in order
    u32 encoding;
    u32 max_stored;
    u32 width, height;

    INLINE const u8* row(u32 y) const { return component.address + (u64)y * component.pitch; }

    // Byte by byte, since a raw file's stride may leave words at odd addresses. It reads four bytes at most.
    INLINE u32 load(const u8* address) const {
        u32 word = __ldg(address);
        if (word_bytes == 1) return word;
        word |= __ldg(address + 1) << 8;
        if (word_bytes >= 4) word |= __ldg(address + 2) << 16 | (u32)__ldg(address + 3) << 24;
        return __byte_perm(word, 0, word_order);
    }

    INLINE u32 from_word(u32 x, u32 y) const {
        u32 position = component.v210_offset + x * component.step;
        u32 word = load(row(y) + (encoding == V210 ? position / 3 * 4 : position));
        return word >> (encoding == V210 ? position % 3 * 10 : component.shift) & max_stored;
    }

    INLINE u32 from_mipi(u32 x, u32 y) const {
        u32 low_bits = __popc(max_stored) - 8, samples = low_bits == 4 ? 2 : 4, place = x & (samples - 1);
        const u8* group = row(y) + (x - place) * (8 + low_bits) / 8;
        u32 bit = samples * 8 + place * low_bits;
        u32 low = __ldg(group + bit / 8) | __ldg(group + (bit + low_bits - 1) / 8) << 8;
        return __ldg(group + place) << low_bits | (low >> bit % 8 & ((1 << low_bits) - 1));
    }

    INLINE float from_float(u32 x, u32 y) const {
        const u8* address = row(y) + x * component.step;
        u32 word = load(address);
        if (word_bytes == 8) return (float)__hiloint2double(load(address + 4), word);
        if (word_bytes == 4) return __uint_as_float(word);
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)word));
        return value;
    }

    INLINE float value(u32 x, u32 y) const;
    INLINE u32 code(u32 x, u32 y) const;
};

// The rare encodings are not inlined, which keeps the kernels short for the usual ones.
__device__ __noinline__ float rare_value(Plane plane, u32 x, u32 y) {
    if (plane.encoding == FLOAT) return plane.from_float(x, y);
    return plane.encoding == MIPI ? plane.from_mipi(x, y) : plane.from_word(x, y);
}

// A sample as it is stored.
INLINE float Plane::value(u32 x, u32 y) const {
    return encoding <= V210 ? from_word(x, y) : rare_value(*this, x, y);
}

// A sample as a code: short RGB is widened to 8 bits, and floats from 0 to 1 are scaled to 16.
INLINE u32 Plane::code(u32 x, u32 y) const {
    if (encoding <= V210) return from_word(x, y);
    float stored = rare_value(*this, x, y);
    if (encoding == FLOAT) return __saturatef(stored) * 65535.0f + 0.5f;
    return encoding == SHORT ? ((u32)stored * 255 + max_stored / 2) / max_stored : (u32)stored;
}
