// The kernel that reads any row of the format table whose words are aligned, and writes any output.
#pragma once
#include "strip.cuh"

template <typename Word, bool IS_V210>
struct Row {
    const Parameters& p;
    const Component& component;
    const u8* address;

    INLINE Row(const Parameters& p, int index, u32 y)
        : p(p), component(p.components[index]), address(settled(component.address + (u64)y * component.pitch)) {}

    INLINE u32 load(u32 x) const {
        if (!IS_V210) return __ldg((const Word*)(address + (u64)x * component.step));
        u32 position = component.v210_offset + x * component.step;
        return __ldg((const Word*)address + position / 3) >> position % 3 * 10;
    }

    INLINE float sample(u32 word, float zero) const {
        if (sizeof(Word) == 2) word = __byte_perm(word, 0, p.word_order);
        if (sizeof(Word) > 1) word = word >> component.shift & p.max_sample;
        return centered(INTEGER_BIAS_BITS | word, zero);
    }
};

// Chroma is halved SHIFT times across, and any number of times down.
template <typename Word, int SHIFT, bool IS_V210>
INLINE void convert_strip(const Parameters& p, int y) {
    int x = blockIdx.x * STRIP + threadIdx.x * 4;
    typedef Row<Word, IS_V210> Samples;
    constexpr int MARGIN = SHIFT > 0, COLUMNS = (4 >> SHIFT) + 2 * MARGIN;

    // Every load is issued before any is used. Threads past the edge repeat the last sample, and store nothing.
    Taps down = taps(p.down, y);
    bool is_between_rows = down.weight != 0.0f;
    Samples luma(p, 0, y);
    u32 luma_words[4], chroma_words[2][2][COLUMNS] = {};
#pragma unroll
    for (int i = 0; i < 4; i++) luma_words[i] = luma.load(min(x + i, p.width - 1));
#pragma unroll
    for (int tap = 0; tap < 2; tap++) {
        if (tap == 1 && !is_between_rows) break;
#pragma unroll
        for (int c = 0; c < 2; c++) {
            Samples row(p, 1 + c, tap ? down.second : down.first);
#pragma unroll
            for (int i = 0; i < COLUMNS; i++) {
                int column = (x >> SHIFT) + i - MARGIN;
                chroma_words[tap][c][i] = row.load(min(i < MARGIN ? max(column, 0) : column, p.across.count - 1));
            }
        }
    }

    float chroma[2][4];
#pragma unroll
    for (int c = 0; c < 2; c++) {
        Samples row(p, 1 + c, 0);
        float columns[COLUMNS];
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) columns[i] = row.sample(chroma_words[0][c][i], p.zero[1 + c]);
        if (is_between_rows) {
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                columns[i] = blend(columns[i], row.sample(chroma_words[1][c][i], p.zero[1 + c]), down.weight);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float* near = columns + (i >> SHIFT);
            float3 around = {near[0], near[MARGIN], near[2 * MARGIN]};
            chroma[c][i] = SHIFT ? dot(p.across_weights[i % (1 << SHIFT)], around) : around.y;
        }
    }

    float3 colors[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        colors[i] = to_clipped_rgb(p, luma.sample(luma_words[i], p.zero[0]), chroma[0][i], chroma[1][i]);
    if (p.tone_tables) {
        // Rotating the pixels through one copy of the code keeps the driver's first compilation short.
#pragma unroll 1
        for (int i = 0; i < 4; i++) {
            float3 mapped = tone_map(p, colors[0]);
            colors[0] = colors[1], colors[1] = colors[2], colors[2] = colors[3], colors[3] = mapped;
        }
    }
    store_strip(p, y, colors);
}

// A warp takes a few rows in turn, so that what depends only on the column is worked out once.
template <typename Word, int SHIFT, bool IS_V210 = false>
INLINE void convert_any_layout(const Parameters& p) {
    int top = (blockIdx.y * WARPS + threadIdx.y) * ROWS;
#pragma unroll 1
    for (int y = top; y < min(top + ROWS, p.height); y++) {
        convert_strip<Word, SHIFT, IS_V210>(p, y);
        __syncwarp();
    }
}

#define ANY_LAYOUT_KERNEL(name, ...)                                                \
    extern "C" __global__ void __launch_bounds__(WARP * WARPS) name(Parameters p) { \
        convert_any_layout<__VA_ARGS__>(p);                                         \
    }
