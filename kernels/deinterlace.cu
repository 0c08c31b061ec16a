// Makes one plane of a progressive picture from one field. The method is described in src/process/deinterlace/mod.rs,
// and src/process/deinterlace/cpu.rs does the same arithmetic.

struct Rows {
    unsigned char* start;
    unsigned long long pitch;
};

// As `DeinterlaceParameters` in src/process/deinterlace/gpu.rs.
struct Parameters {
    Rows previous, before, current, after, next, output;
    int words, rows;
    int kept_parity, least_motion;
    int shift, depth;
};

// Rows need not be aligned, so words are moved a byte at a time.
template <int BYTES, bool IS_BIG_ENDIAN>
struct Word {
    static __device__ int bit_of(int byte) { return 8 * (IS_BIG_ENDIAN ? BYTES - 1 - byte : byte); }

    static __device__ unsigned load(Rows plane, int x, int y) {
        const unsigned char* bytes = plane.start + y * plane.pitch + x * BYTES;
        unsigned word = 0;
        for (int byte = 0; byte < BYTES; byte++) word |= unsigned(__ldg(bytes + byte)) << bit_of(byte);
        return word;
    }

    static __device__ void store(Rows plane, int x, int y, unsigned word) {
        unsigned char* bytes = plane.start + y * plane.pitch + x * BYTES;
        for (int byte = 0; byte < BYTES; byte++) bytes[byte] = word >> bit_of(byte);
    }
};

// The row of the plane that is nearest to `y` and in the same field.
__device__ inline int within(int y, int rows) {
    return y < 0 ? y & 1 : y < rows ? y : rows - 1 - ((y - rows + 1) & 1);
}

__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }

// A thread writes one word of each of two rows: the field's own, and the missing one beside it.
template <int BYTES, bool IS_BIG_ENDIAN>
__device__ void deinterlace(const Parameters& p) {
    using W = Word<BYTES, IS_BIG_ENDIAN>;
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int kept = 2 * (blockIdx.y * blockDim.y + threadIdx.y) + p.kept_parity, y = kept ^ 1;
    if (x >= p.words) return;
    if (kept < p.rows) W::store(p.output, x, kept, W::load(p.current, x, kept));
    if (y >= p.rows) return;

    // Bits that belong to no sample stay as they are, and so does a plane of one row.
    unsigned word = W::load(p.current, x, y);
    const int lanes = p.rows == 1 ? 0 : BYTES == 4 ? 3 : 1, largest = (1 << p.depth) - 1;
    for (int lane = 0; lane < lanes; lane++) {
        const int shift = p.shift + lane * p.depth;
        auto at = [&](Rows plane, int down) {
            return int(W::load(plane, x, within(y + down, p.rows)) >> shift) & largest;
        };
        auto both = [&](int down) { return at(p.before, down) + at(p.after, down); };

        const int above = at(p.current, -1), below = at(p.current, 1);
        const int far_above = at(p.current, -3), far_below = at(p.current, 3);
        auto change = [&](Rows plane) { return abs(at(plane, -1) - above) + abs(at(plane, 1) - below); };

        const int contrast = 4 * (abs(far_above - above) + abs(above - below) + abs(below - far_below));
        const int detail = clamp(2 * both(0) - both(-2) - both(2), -contrast, contrast);
        const int guess = (17 * (above + below) - far_above - far_below + 3 * detail + 16) >> 5;

        const int largest_change = max(abs(at(p.before, 0) - at(p.after, 0)), max(change(p.previous), change(p.next)));
        const int motion = max((largest_change + 1) >> 1, p.least_motion);
        const int woven = (both(0) + 1) >> 1;
        const int sample = clamp(clamp(guess, woven - motion, woven + motion), 0, largest);
        word = (word & ~(unsigned(largest) << shift)) | unsigned(sample) << shift;
    }
    W::store(p.output, x, y, word);
}

extern "C" __global__ void deinterlace_u8(Parameters p) { deinterlace<1, false>(p); }
extern "C" __global__ void deinterlace_u16le(Parameters p) { deinterlace<2, false>(p); }
extern "C" __global__ void deinterlace_u16be(Parameters p) { deinterlace<2, true>(p); }
extern "C" __global__ void deinterlace_u32le(Parameters p) { deinterlace<4, false>(p); }
