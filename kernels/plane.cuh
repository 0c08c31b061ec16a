// One component of a picture in any format, for kernels that measure stored samples.
#pragma once
#include "conversion.cuh"

// Mirrors src/analysis/planes.rs.
struct Plane {
    Component component;
    u32 word_bytes;
    u32 word_order;  // a __byte_perm selector that puts a word's bytes in order
    u32 is_v210;
    u32 max_sample;
    u32 width, height;

    // Byte by byte, since a raw file's stride may leave words at odd addresses.
    INLINE u32 at(u32 x, u32 y) const {
        u32 position = component.v210_offset + x * component.step;
        const u8* address = component.address + (u64)y * component.pitch + (is_v210 ? position / 3 * 4 : position);
        u32 word = __ldg(address);
        if (word_bytes == 1) return word;
        word |= __ldg(address + 1) << 8;
        if (word_bytes == 4) word |= __ldg(address + 2) << 16 | (u32)__ldg(address + 3) << 24;
        return __byte_perm(word, 0, word_order) >> (is_v210 ? position % 3 * 10 : component.shift) & max_sample;
    }
};
