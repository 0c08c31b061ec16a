// Reading the rows of fields, for the deinterlacer and for field matching.
#pragma once

struct Rows {
    unsigned char* start;
    unsigned long long pitch;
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
