// The features of VMAF's v0.6.1 models, as sums that src/analysis/perceptual/features.rs finishes.
//
// VIF is that of Sheikh and Bovik, "Image information and visual quality" (2006), in the pixel domain. ADM is the detail
// loss of Li et al., "Image quality assessment by separately evaluating detail losses and additive impairments" (2011).
// The filters, the borders and the places where values are rounded are libvmaf's, since the models were fitted to them.
#include "block_sum.cuh"
#include "turned_plane.cuh"

// The structs mirror src/analysis/perceptual/features.rs.
struct LumaParameters {
    TurnedPlane from;
    u16* to;
};

// Two dense pictures of one size, and what a kernel makes of them. Luma has 8 bits before the point and 8 after it.
struct Level {
    const void* pictures[2];  // the reference, and the distorted picture or the reference's previous one
    void* halves[2];
    i64* sums;
    int width, height;
    int margins[2];    // ADM leaves these columns and rows of coefficients out at each edge
    float weights[2];  // ADM's contrast sensitivity for the horizontal and vertical bands, and for the diagonal one
    float gain_limit;
    float unit;  // sums count in steps of its inverse, so that the order of the blocks does not matter
};

INLINE void add_up(const Level& p, int slot, float value) {
    value = block_sum(value);
    if (threadIdx.x == 0 && threadIdx.y == 0) atomicAdd((u64*)p.sums + slot, (u64)__float2ll_rn(value * p.unit));
}

extern "C" __global__ void luma(LumaParameters p) {
    u32 x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < p.from.width() && y < p.from.height()) p.to[y * p.from.width() + x] = p.from.at(x, y);
}

// Tap `offset` from the centre of a Gaussian window whose deviation is a fifth of its width. The taps add up to 65536.
template <int RADIUS>
INLINE u32 gaussian(int offset) {
    constexpr u32 of_17[] = {7784, 7455, 6547, 5274, 3896, 2640, 1640, 935, 489};
    constexpr u32 of_9[] = {14692, 12590, 7925, 3663, 1244}, of_5[] = {26386, 16004, 3571}, of_3[] = {43728, 10904};
    return (RADIUS == 8 ? of_17 : RADIUS == 4 ? of_9 : RADIUS == 2 ? of_5 : of_3)[abs(offset)];
}

// Mirrors about the first and the last sample. Threads far outside the picture are only kept within it.
INLINE int mirrored(int at, int length) { return max(length - 1 - abs(length - 1 - abs(at)), 0); }

INLINE u32 rounded(u64 sum, int bits) { return (sum + (1ull << (bits - 1))) >> bits; }

INLINE u32 luma_at(const Level& p, int side, int x, int y) {
    return __ldg((const u16*)p.pictures[side] + mirrored(y, p.height) * p.width + mirrored(x, p.width));
}

// The mean absolute change of the blurred reference.
extern "C" __global__ void motion(Level p) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float change = 0;
#pragma unroll
    for (int j = -2; j <= 2; j++) {
#pragma unroll
        for (int i = -2; i <= 2; i++) {
            float weight = gaussian<2>(i) / 65536.0f * (gaussian<2>(j) / 65536.0f) / 256;
            change = fmaf(weight, (int)(luma_at(p, 0, x + i, y + j) - luma_at(p, 1, x + i, y + j)), change);
        }
    }
    add_up(p, 0, x < p.width && y < p.height ? fabsf(change) : 0);
}

// Blurs both pictures and keeps every other column and row, for VIF's next scale.
template <int RADIUS>
INLINE void halve(const Level& p) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= p.width / 2 || y >= p.height / 2) return;
#pragma unroll
    for (int side = 0; side < 2; side++) {
        u32 sum = 0;
#pragma unroll
        for (int i = -RADIUS; i <= RADIUS; i++) {
            u32 column = 0;
#pragma unroll
            for (int j = -RADIUS; j <= RADIUS; j++) column += gaussian<RADIUS>(j) * luma_at(p, side, 2 * x + i, 2 * y + j);
            sum += gaussian<RADIUS>(i) * rounded(column, 16);
        }
        ((u16*)p.halves[side])[y * (p.width / 2) + x] = rounded(sum, 16);
    }
}

extern "C" __global__ void halve_0(Level p) { halve<4>(p); }
extern "C" __global__ void halve_1(Level p) { halve<2>(p); }
extern "C" __global__ void halve_2(Level p) { halve<1>(p); }

// What a pixel tells of the scene through the distorted picture, and through the reference. The moments count 65536ths.
INLINE float2 information(int reference_variance, int distorted_variance, int covariance, float gain_limit) {
    constexpr float VISUAL_NOISE = 2 * 65536;
    float variance = reference_variance, distorted = max(distorted_variance, 0);
    // A flat area loses only by the noise that was added to it.
    if (variance < VISUAL_NOISE) return {1 - distorted * (4.0f / 65536 / (255 * 255)), 1};
    float available = __log2f(1 + variance / VISUAL_NOISE);
    if (covariance <= 0 || distorted_variance <= 0) return {0, available};
    float gain = covariance / variance, added_noise = fmaxf(fmaf(-gain, covariance, distorted), 0);
    gain = fminf(gain, gain_limit);
    return {__log2f(1 + gain * gain * variance / (added_noise + VISUAL_NOISE)), available};
}

// A block of 64x4 threads takes a tile of 48x16 pixels. Each thread filters a run of a column, then a run of a row.
constexpr int TILE_WIDTH = 48, TILE_HEIGHT = 16, COLUMNS = 64, COLUMN_RUN = 4, ROW_RUN = 3;

// The means of the two pictures and of their three products, over a run of windows.
template <int RADIUS, int RUN>
struct Moments {
    u32 means[RUN][2] = {};
    u64 products[RUN][3] = {};

    // `at` counts from the start of the first window.
    INLINE void add(int at, const u32 (&values)[5]) {
#pragma unroll
        for (int window = 0; window < RUN; window++) {
            if (abs(at - window - RADIUS) > RADIUS) continue;
            u32 weight = gaussian<RADIUS>(at - window - RADIUS);
#pragma unroll
            for (int k = 0; k < 2; k++) means[window][k] += weight * values[k];
#pragma unroll
            for (int k = 0; k < 3; k++) products[window][k] += (u64)weight * values[2 + k];
        }
    }
};

template <int RADIUS>
INLINE void vif(const Level& p) {
    __shared__ u32 filtered[5][TILE_HEIGHT][COLUMNS];
    int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    if (threadIdx.x < TILE_WIDTH + 2 * RADIUS) {
        int first_row = threadIdx.y * COLUMN_RUN;
        Moments<RADIUS, COLUMN_RUN> down;
#pragma unroll
        for (int at = 0; at < COLUMN_RUN + 2 * RADIUS; at++) {
            int x = left + (int)threadIdx.x - RADIUS, y = top + first_row + at - RADIUS;
            u32 a = luma_at(p, 0, x, y), b = luma_at(p, 1, x, y);
            down.add(at, {a, b, a * a, b * b, a * b});
        }
#pragma unroll
        for (int row = 0; row < COLUMN_RUN; row++) {
#pragma unroll
            for (int k = 0; k < 5; k++) {
                filtered[k][first_row + row][threadIdx.x] = rounded(k < 2 ? down.means[row][k] : down.products[row][k - 2], 16);
            }
        }
    }
    __syncthreads();

    int thread = threadIdx.y * COLUMNS + threadIdx.x;
    int row = thread / (TILE_WIDTH / ROW_RUN), first_column = thread % (TILE_WIDTH / ROW_RUN) * ROW_RUN;
    Moments<RADIUS, ROW_RUN> across;
#pragma unroll
    for (int at = 0; at < ROW_RUN + 2 * RADIUS; at++) {
        u32 values[5];
#pragma unroll
        for (int k = 0; k < 5; k++) values[k] = filtered[k][row][first_column + at];
        across.add(at, values);
    }
    float2 sum = {0, 0};
#pragma unroll
    for (int column = 0; column < ROW_RUN; column++) {
        if (left + first_column + column >= p.width || top + row >= p.height) break;
        u64 a = across.means[column][0], b = across.means[column][1];
        const u64* products = across.products[column];
        float2 own = information(rounded(products[0], 16) - rounded(a * a, 32), rounded(products[1], 16) - rounded(b * b, 32),
                                 rounded(products[2], 16) - rounded(a * b, 32), p.gain_limit);
        sum.x += own.x, sum.y += own.y;
    }
    add_up(p, 0, sum.x);
    add_up(p, 1, sum.y);
}

extern "C" __global__ void __launch_bounds__(256) vif_0(Level p) { vif<8>(p); }
extern "C" __global__ void __launch_bounds__(256) vif_1(Level p) { vif<4>(p); }
extern "C" __global__ void __launch_bounds__(256) vif_2(Level p) { vif<2>(p); }
extern "C" __global__ void __launch_bounds__(256) vif_3(Level p) { vif<1>(p); }

// ADM mirrors about the first sample, but repeats the last.
INLINE int extended(int at, int length) { return max(at < length ? abs(at) : 2 * length - 1 - at, 0); }

// The low and the high pass of Daubechies' wavelet of four taps, rounded to multiples of `step` unless that is 0.
INLINE float2 daubechies(const float (&samples)[4], float step) {
    constexpr float h0 = 15826 / 32768.0f, h1 = 27411 / 32768.0f, h2 = 7345 / 32768.0f, h3 = -4240 / 32768.0f;
    float low = fmaf(h3, samples[3], fmaf(h2, samples[2], fmaf(h1, samples[1], h0 * samples[0])));
    // The taps add up to 0, and this form gives exactly that in a flat area.
    float high = fmaf(-h0, samples[3] - samples[2], fmaf(-h2, samples[1] - samples[2], h3 * (samples[0] - samples[2])));
    if (step == 0) return {low, high};
    return {floorf(low / step + 0.5f) * step, floorf(high / step + 0.5f) * step};
}

struct Coefficients {
    float approximation, details[3];  // horizontal, vertical and diagonal
};

// The first scale reads luma, and has few bits. The others read the approximation of the scale before.
template <bool IS_FIRST>
INLINE Coefficients transform(const Level& p, int side, int x, int y) {
    float lows[4], highs[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        float column[4];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            int at = extended(2 * y - 1 + j, p.height) * p.width + extended(2 * x - 1 + i, p.width);
            column[j] = IS_FIRST ? __ldg((const u16*)p.pictures[side] + at) / 256.0f - 128 : __ldg((const float*)p.pictures[side] + at);
        }
        float2 split = daubechies(column, IS_FIRST ? 1.0f / 128 : 0);
        lows[i] = split.x, highs[i] = split.y;
    }
    float2 of_lows = daubechies(lows, IS_FIRST ? 1.0f / 64 : 0), of_highs = daubechies(highs, IS_FIRST ? 1.0f / 64 : 0);
    return {of_lows.x, {of_highs.x, of_lows.y, of_highs.y}};
}

// Whether the edge keeps its direction within a degree, so that only its contrast has changed.
INLINE bool keeps_direction(const float* a, const float* b) {
    constexpr float TANGENT_OF_A_DEGREE = 0.017455065f;
    return fabsf(a[0] * b[1] - a[1] * b[0]) <= TANGENT_OF_A_DEGREE * (a[0] * b[0] + a[1] * b[1]);
}

// A thread takes one place in the bands. The outer threads of a block only give their neighbours the masking.
constexpr int BAND_COLUMNS = 32, BAND_ROWS = 16;

template <bool IS_FIRST>
INLINE void adm(const Level& p) {
    __shared__ float impairments[BAND_ROWS][BAND_COLUMNS];
    int width = (p.width + 1) / 2, height = (p.height + 1) / 2;
    int x = blockIdx.x * (BAND_COLUMNS - 2) + threadIdx.x - 1, y = blockIdx.y * (BAND_ROWS - 2) + threadIdx.y - 1;
    Coefficients reference = transform<IS_FIRST>(p, 0, extended(x, width), extended(y, height));
    Coefficients distorted = transform<IS_FIRST>(p, 1, extended(x, width), extended(y, height));

    // The distorted detail splits into what is left of the reference's, and an impairment that was added.
    bool is_contrast_change = keeps_direction(reference.details, distorted.details);
    float restored[3], impairment = 0;
#pragma unroll
    for (int band = 0; band < 3; band++) {
        float own = reference.details[band], other = distorted.details[band];
        float kept = fminf(fmaxf(other, fminf(own, 0)), fmaxf(own, 0));
        if (is_contrast_change) kept = copysignf(fminf(fabsf(kept) * p.gain_limit, fabsf(other)), kept);
        restored[band] = fabsf(kept) * p.weights[band / 2];
        impairment += fabsf(other - kept) * p.weights[band / 2];
    }
    impairments[threadIdx.y][threadIdx.x] = impairment;
    __syncthreads();

    bool is_own = threadIdx.x - 1 < BAND_COLUMNS - 2 && threadIdx.y - 1 < BAND_ROWS - 2 && x < width && y < height;
    if (is_own) {
        ((float*)p.halves[0])[y * width + x] = reference.approximation;
        ((float*)p.halves[1])[y * width + x] = distorted.approximation;
    }
    bool counts = is_own && min(x, width - 1 - x) >= p.margins[0] && min(y, height - 1 - y) >= p.margins[1];
    // Impairments mask the detail round them, by a fifteenth in their own place and a thirtieth beside it.
    float masking = impairment;
    for (int at = 0; counts && at < 9; at++) masking += impairments[threadIdx.y - 1 + at / 3][threadIdx.x - 1 + at % 3];
#pragma unroll
    for (int band = 0; band < 3; band++) {
        float seen = fmaxf(restored[band] - masking / 30, 0), whole = fabsf(reference.details[band]) * p.weights[band / 2];
        add_up(p, 2 * band, counts ? seen * seen * seen : 0);
        add_up(p, 2 * band + 1, counts ? whole * whole * whole : 0);
    }
}

extern "C" __global__ void __launch_bounds__(BAND_COLUMNS * BAND_ROWS) adm_of_luma(Level p) { adm<true>(p); }
extern "C" __global__ void __launch_bounds__(BAND_COLUMNS * BAND_ROWS) adm_of_approximation(Level p) { adm<false>(p); }
