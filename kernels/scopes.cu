// Counts for the waveform, the vectorscope and the legal range. src/analysis/scopes/cpu.rs gives the same.
// Real pictures send most samples to a few counters, so each block counts in shared memory first.
#include "plane.cuh"

constexpr u32 LEVELS = 256, MAX_COLUMNS = 256;
constexpr u32 ACROSS = 32, DOWN = 8, THREADS = ACROSS * DOWN;
// Rows of samples that one block takes.
constexpr u32 BAND = 64;

// The structs mirror src/analysis/scopes/.
struct Counts {
    u32 waveforms[3][MAX_COLUMNS][LEVELS];
    u32 vectorscope[LEVELS][LEVELS];
    u32 outside[3][2];
};

struct ScopeParameters {
    Plane planes[3];
    Counts* counts;
    u32 legal[3][2];
    u32 columns;
    u32 level_shift;
};

// Waveform columns that one block takes.
constexpr u32 GROUP = 8;

extern "C" __global__ void __launch_bounds__(THREADS) waveform(ScopeParameters p) {
    __shared__ u32 levels[GROUP * LEVELS], outside[2];
    // Indexing the argument by a variable would copy all of it to local memory.
    u32 index = blockIdx.z;
    const Plane plane = index == 0 ? p.planes[0] : index == 1 ? p.planes[1] : p.planes[2];
    u32 lowest = index == 0 ? p.legal[0][0] : index == 1 ? p.legal[1][0] : p.legal[2][0];
    u32 highest = index == 0 ? p.legal[0][1] : index == 1 ? p.legal[1][1] : p.legal[2][1];
    u32 thread = threadIdx.y * ACROSS + threadIdx.x, first_column = blockIdx.x * GROUP, top = blockIdx.y * BAND;
    if (top >= plane.height) return;
    for (u32 i = thread; i < GROUP * LEVELS; i += THREADS) levels[i] = 0;
    if (thread < 2) outside[thread] = 0;
    __syncthreads();

    auto start_of = [&](u32 column) { return min((column * plane.width + p.columns - 1) / p.columns, plane.width); };
    u32 below = 0, above = 0, end = start_of(first_column + GROUP), bottom = min(top + BAND, plane.height);
    for (u32 x = start_of(first_column) + threadIdx.x; x < end; x += ACROSS) {
        u32* column = levels + (x * p.columns / plane.width - first_column) * LEVELS;
        for (u32 y = top + threadIdx.y; y < bottom; y += DOWN) {
            u32 sample = plane.code(x, y);
            if (plane.encoding == FLOAT) {
                float value = plane.value(x, y);
                below += value < 0.0f, above += !(value <= 1.0f);
            } else {
                below += sample < lowest, above += sample > highest;
            }
            atomicAdd(column + (sample >> p.level_shift), 1);
        }
    }
    if (below) atomicAdd(outside, below);
    if (above) atomicAdd(outside + 1, above);
    __syncthreads();

    for (u32 i = thread; i < GROUP * LEVELS; i += THREADS)
        if (levels[i]) atomicAdd(&p.counts->waveforms[index][first_column + i / LEVELS][i % LEVELS], levels[i]);
    if (thread < 2 && outside[thread]) atomicAdd(&p.counts->outside[index][thread], outside[thread]);
}

// All the cells do not fit in shared memory. A slot goes to the first cell that asks, and others count globally.
constexpr u32 SLOTS_ACROSS = 64, SLOTS_DOWN = 32, SLOTS = SLOTS_ACROSS * SLOTS_DOWN, FREE = 0xFFFFFFFF;

// A block takes a square of BAND by BAND samples.
extern "C" __global__ void __launch_bounds__(THREADS) vectorscope(ScopeParameters p) {
    __shared__ u32 owners[SLOTS], counts[SLOTS];
    u32 thread = threadIdx.y * ACROSS + threadIdx.x, left = blockIdx.x * BAND, top = blockIdx.y * BAND;
    for (u32 i = thread; i < SLOTS; i += THREADS) owners[i] = FREE, counts[i] = 0;
    __syncthreads();

    for (u32 y = top + threadIdx.y; y < min(top + BAND, p.planes[1].height); y += DOWN) {
        for (u32 x = left + threadIdx.x; x < min(left + BAND, p.planes[1].width); x += ACROSS) {
            u32 u = p.planes[1].code(x, y) >> p.level_shift, v = p.planes[2].code(x, y) >> p.level_shift;
            u32 cell = v * LEVELS + u, slot = v % SLOTS_DOWN * SLOTS_ACROSS + u % SLOTS_ACROSS;
            u32 owner = atomicCAS(owners + slot, FREE, cell);
            if (owner == FREE || owner == cell) atomicAdd(counts + slot, 1);
            else atomicAdd(&p.counts->vectorscope[v][u], 1);
        }
    }
    __syncthreads();

    for (u32 i = thread; i < SLOTS; i += THREADS)
        if (counts[i]) atomicAdd(&p.counts->vectorscope[owners[i] / LEVELS][owners[i] % LEVELS], counts[i]);
}
