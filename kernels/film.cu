// The sums that field matching decides by. src/process/deinterlace/film.rs explains them, and takes the same on the CPU.
#include "fields.cuh"

typedef unsigned long long u64;

struct Evidence {
    u64 energies[9];  // the changes, and then the combing
    u64 most_combed[2];
};

// As `FilmParameters` in src/process/deinterlace/gpu.rs.
struct Parameters {
    Rows frames[4];
    Rows previous, before, current, after, next;
    Evidence* evidence;
    int rows, kept_parity, shift;
};

constexpr int COMB_STEP = 8, TILES = 8;

// A block is a cell of 16 by 8 missing samples, which has 8 tiles.
template <int BYTES, bool IS_BIG_ENDIAN>
__device__ void measure(const Parameters& p) {
    __shared__ int sums[8][TILES];
    const int thread = threadIdx.y * 16 + threadIdx.x, tile = threadIdx.y / 4 * 4 + threadIdx.x / 4;
    if (thread < 8 * TILES) sums[thread / TILES][thread % TILES] = 0;
    __syncthreads();

    const int x = blockIdx.x * 16 + threadIdx.x, kept = 2 * (blockIdx.y * 8 + threadIdx.y) + p.kept_parity, y = kept ^ 1;
    auto at = [&](Rows plane, int row) {
        return int(Word<BYTES, IS_BIG_ENDIAN>::load(plane, x, within(row, p.rows)) >> p.shift) & 255;
    };
#pragma unroll
    for (int index = 0; index < 6; index++) {
        const int row = index % 2 ? kept : y;
        atomicAdd(&sums[index][tile], at(p.frames[index / 2 + 1], row) - at(p.frames[index / 2], row));
    }
    const int above = at(p.current, y - 1), below = at(p.current, y + 1), near = above + below;
    const int own_motion = max(abs(at(p.previous, y - 1) - above), abs(at(p.next, y - 1) - above));
    const int motion = max(own_motion, abs(at(p.before, y) - at(p.after, y)));
#pragma unroll
    for (int side = 0; side < 2; side++) {
        const Rows field = side ? p.after : p.before;
        const int own = at(field, y), outer = at(field, y - 2) + at(field, y + 2);
        atomicAdd(&sums[6 + side][tile], outer + 6 * own - 4 * near);
        const int step = max(own - max(above, below), min(above, below) - own);
        const bool is_sharp = abs(outer + 4 * own - 3 * near) > 6 * COMB_STEP;
        const int combed = __syncthreads_count(min(motion, step) > COMB_STEP && is_sharp);
        if (thread == 0 && combed > 0) atomicMax(&p.evidence->most_combed[side], (u64)combed);
    }

    if (thread >= 9) return;
    u64 energy = 0;
    for (int index = 0; index < TILES; index++) {
        const long long sum = thread < 8 ? sums[thread][index] : sums[6][index] - sums[7][index];
        energy += sum * sum;
    }
    atomicAdd(&p.evidence->energies[thread], energy);
}

extern "C" __global__ void measure_u8(Parameters p) { measure<1, false>(p); }
extern "C" __global__ void measure_u16le(Parameters p) { measure<2, false>(p); }
extern "C" __global__ void measure_u16be(Parameters p) { measure<2, true>(p); }
extern "C" __global__ void measure_u32le(Parameters p) { measure<4, false>(p); }
