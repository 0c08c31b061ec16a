// Sums over the blocks of a picture. Their CPU twins give the same integers.
#include "block_sum.cuh"
#include "turned_plane.cuh"

// It mirrors src/analysis/alignment/signature.rs.
struct CellParameters {
    Plane plane;
    u64* sums;
};

// The length that a sample shares with a cell, if a sample is `cells` long and a cell is `side` long.
INLINE u32 overlap(u32 sample, u32 cell, u32 side, u32 cells) {
    return min((sample + 1) * cells, (cell + 1) * side) - max(sample * cells, cell * side);
}

// A block adds up the samples under one cell of a grid, each by the area that it has there.
extern "C" __global__ void sum_cells(CellParameters p) {
    u32 cells = gridDim.x, width = p.plane.width, height = p.plane.height;
    u64 sum = 0;
    for (u32 y = blockIdx.y * height / cells + threadIdx.y; y * cells < (blockIdx.y + 1) * height; y += blockDim.y) {
        u32 row = 0;
        for (u32 x = blockIdx.x * width / cells + threadIdx.x; x * cells < (blockIdx.x + 1) * width; x += blockDim.x) {
            row += overlap(x, blockIdx.x, width, cells) * p.plane.code(x, y);
        }
        sum += (u64)row * overlap(y, blockIdx.y, height, cells);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0 && threadIdx.y == 0) p.sums[blockIdx.y * cells + blockIdx.x] = sum;
}

// It mirrors src/analysis/metrics/error_map.rs.
struct ErrorParameters {
    TurnedPlane a, b;
    u64* sums;
    u32 width, height, side;
};

// A block adds the squared error of one component in a square of `side` pixels to the sum of that square.
extern "C" __global__ void sum_errors(ErrorParameters p) {
    u64 sum = 0;
    for (u32 at = threadIdx.x; at < p.side * p.side; at += blockDim.x) {
        u32 x = blockIdx.x * p.side + at % p.side, y = blockIdx.y * p.side + at / p.side;
        u32 difference = x < p.width && y < p.height ? __usad(p.a.at(x, y), p.b.at(x, y), 0) : 0;
        sum += difference * difference;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) p.sums[blockIdx.y * gridDim.x + blockIdx.x] += sum;
}
