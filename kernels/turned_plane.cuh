// One component of a picture, upright and on the grid and depth of another picture.
#pragma once
#include "plane.cuh"

typedef long long i64;

// It mirrors src/analysis/planes.rs.
struct TurnedPlane {
    Plane plane;
    u32 repeat[2];  // doublings across and down that bring it to the other side's grid
    u32 raise;      // bits that bring it to the other side's depth
    u32 swaps_axes, flips[2];  // its orientation; sizes and places here are those of the turned picture

    INLINE u32 width() const { return swaps_axes ? plane.height : plane.width; }
    INLINE u32 height() const { return swaps_axes ? plane.width : plane.height; }

    INLINE uint2 stored_place(u32 x, u32 y) const {
        x >>= repeat[0], y >>= repeat[1];
        if (flips[0]) x = width() - 1 - x;
        if (flips[1]) y = height() - 1 - y;
        return {swaps_axes ? y : x, swaps_axes ? x : y};
    }

    INLINE u32 at(u32 x, u32 y) const {
        uint2 place = stored_place(x, y);
        return plane.code(place.x, place.y) << raise;
    }

    INLINE float value(u32 x, u32 y) const {
        uint2 place = stored_place(x, y);
        return rare_value(plane, place.x, place.y);
    }
};
