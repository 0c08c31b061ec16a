// Makes one plane of a progressive picture from one field. The method is described in src/process/deinterlace/mod.rs,
// and src/process/deinterlace/cpu.rs does the same arithmetic.
#include "fields.cuh"

// As `DeinterlaceParameters` in src/process/deinterlace/gpu.rs.
struct Parameters {
    Rows previous, before, current, after, next, output;
    int words, rows;
    int kept_parity;
    float least_speed;
    int shift, depth;
    int partner;
};

// A thread writes one word of each of two rows: the field's own, and the missing one beside it.
template <int BYTES, bool IS_BIG_ENDIAN>
__device__ void deinterlace(const Parameters& p) {
    using W = Word<BYTES, IS_BIG_ENDIAN>;
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int kept = 2 * (blockIdx.y * blockDim.y + threadIdx.y) + p.kept_parity, y = kept ^ 1;
    if (x >= p.words) return;
    if (kept < p.rows) W::store(p.output, x, kept, W::load(p.current, x, kept));
    if (y >= p.rows) return;
    if (p.partner && p.rows > 1) return W::store(p.output, x, y, W::load(p.partner == 1 ? p.before : p.after, x, y));

    // Bits that belong to no sample stay as they are, and so does a plane of one row.
    unsigned word = W::load(p.current, x, y);
    const int lanes = p.rows == 1 ? 0 : BYTES == 4 ? 3 : 1, largest = (1 << p.depth) - 1, noise = 2 << (p.depth - 8);
    for (int lane = 0; lane < lanes; lane++) {
        const int shift = p.shift + lane * p.depth;
        auto at = [&](Rows plane, int down) {
            return int(W::load(plane, x, within(y + down, p.rows)) >> shift) & largest;
        };
        auto own = [&](int down) { return at(p.current, down); };
        auto both = [&](int down) { return at(p.before, down) + at(p.after, down); };
        auto gap = [&](int down) { return abs(at(p.before, down) - at(p.after, down)); };
        auto alike = [&](int down) { return at(p.previous, down) + at(p.next, down); };
        auto change = [&](int down) { return abs(at(p.previous, down) - own(down)) + abs(at(p.next, down) - own(down)); };
        auto step = [&](int down) { return abs(own(down) - own(down + 2)); };

        const int motion = 2 * gap(0) + gap(-2) + gap(2) + change(-1) + change(1);
        const int contrast = 2 * (step(-3) + step(-1) + step(1)) + abs(both(0) - both(-2)) + abs(both(0) - both(2));
        const float speed = fmaxf(__fdiv_rn(4 * motion, motion + contrast + noise), p.least_speed);

        // Each of these is four times a difference of means.
        const int near = 2 * (own(-1) + own(1));
        const float weave = 2 * both(0) - near;
        const float drift = alike(-1) + alike(1) - near;
        const float curve = near - 2 * (own(-3) + own(3));
        const float detail = 2 * both(0) - both(-2) - both(2);
        const float aliasing = alike(-1) + alike(1) - alike(-3) - alike(3);

        const float still = weave - 0.34f * drift;
        const float slow = 0.6f * weave - 0.04f * drift - 0.02f * curve + 0.24f * detail - 0.06f * aliasing;
        const float brisk = 0.16f * curve + 0.11f * detail - 0.07f * aliasing;
        const float fast = 0.1f * curve - 0.04f * detail;
        auto blend = [&](float from, float to, float start) { return from + (to - from) * __saturatef(speed - start); };
        const float correction = blend(blend(blend(still, slow, 0.0f), brisk, 1.0f), fast, 2.0f);
        const unsigned sample = __float2uint_rn(fminf(fmaxf((near + correction) * 0.25f, 0.0f), largest));
        word = (word & ~(unsigned(largest) << shift)) | sample << shift;
    }
    W::store(p.output, x, y, word);
}

extern "C" __global__ void deinterlace_u8(Parameters p) { deinterlace<1, false>(p); }
extern "C" __global__ void deinterlace_u16le(Parameters p) { deinterlace<2, false>(p); }
extern "C" __global__ void deinterlace_u16be(Parameters p) { deinterlace<2, true>(p); }
extern "C" __global__ void deinterlace_u32le(Parameters p) { deinterlace<4, false>(p); }
