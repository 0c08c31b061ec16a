// Resamples a picture along one axis. src/player/render/resampling.rs defines these before it is compiled:
// FILTER, AXIS, HAS_FRACTIONS, READS_LIGHT, WRITES_LIGHT and DITHERS.
#define WHOLE_TEXELS 0
#define BLOCKS 1
#define LANCZOS 2
#define MITCHELL 3
#define BILINEAR 4

uniform sampler2D picture;
uniform ivec2 last_texel;
// From a pixel of the target to a position in the picture, in texels.
uniform mat2 to_texels;
uniform vec2 origin;
// How many texels one pixel covers along the axis.
uniform float footprint;

out vec4 color;

const float PI = 3.14159265;
// Monitors follow this power more closely than any other curve.
const float GAMMA = 2.2;
// White has this much light, so that a half float still holds the darkest codes.
const float WHITE = 1024.0;

vec3 fetch(ivec2 texel, int step) {
    vec4 stored = texelFetch(picture, clamp(texel + step * AXIS, ivec2(0), last_texel), 0);
    vec3 value = stored.rgb;
#if HAS_FRACTIONS
    // `Conversion::with_fractions` says what the alpha byte holds.
    vec3 quotients = floor((stored.a * 255.0 + 0.5) / vec3(1.0, 5.0, 25.0));
    value += (quotients - 5.0 * vec3(quotients.yz, 0.0) - 2.0) / (5.0 * 255.0);
#endif
#if FILTER == MITCHELL && !READS_LIGHT
    value = WHITE * pow(max(value, 1e-6), vec3(GAMMA));
#endif
    return value;
}

// `past` is how far the pixel's centre lies past that of `texel`, from 0 up to 1.
vec3 resample(ivec2 texel, float past) {
#if FILTER == BLOCKS
    // A texel is a flat block: only a pixel that straddles an edge blends, by its share of each side.
    return mix(fetch(texel, 0), fetch(texel, 1), clamp((past - 0.5) / footprint + 0.5, 0.0, 1.0));
#elif FILTER == LANCZOS
    // Three lobes. sin(PI * x) differs only in sign between the taps, and the weights are normalised anyway.
    float shifted = clamp(past, 1e-3, 1.0 - 1e-3);
    vec3 before = shifted + vec3(2.0, 1.0, 0.0), after = before - 3.0;
    vec3 window = sin(before * (PI / 3.0)) * vec3(1.0, -1.0, 1.0);
    vec3 left = window / (before * before), right = window / (after * after);
    vec3 sum = left.x * fetch(texel, -2) + left.y * fetch(texel, -1) + left.z * fetch(texel, 0)
        + right.x * fetch(texel, 1) + right.y * fetch(texel, 2) + right.z * fetch(texel, 3);
    return sum / dot(left + right, vec3(1.0));
#else
    // Mitchell and Netravali's cubic hardly rings, and ringing in linear light would leave black halos.
    vec4 sum = vec4(0.0);
    int first = int(ceil(past - 2.0 * footprint)), last = int(floor(past + 2.0 * footprint));
    for (int step = first; step <= last; step++) {
        float x = abs(float(step) - past) / footprint;
        float weight = x < 1.0 ? (21.0 * x - 36.0) * x * x + 16.0 : ((36.0 - 7.0 * x) * x - 60.0) * x + 32.0;
        sum += weight * vec4(fetch(texel, step), 1.0);
    }
    return sum.rgb / sum.a;
#endif
}

void main() {
    vec2 position = to_texels * gl_FragCoord.xy + origin;
#if FILTER == WHOLE_TEXELS
    vec3 value = fetch(ivec2(position), 0);
#elif FILTER == BILINEAR
    // This is the one filter that works along both axes at once.
    vec2 texel = 1.0 / vec2(last_texel + 1);
    vec3 value = textureLod(picture, position * texel, 0.0).rgb;
#else
    position -= 0.5 * vec2(AXIS);
    vec3 value = resample(ivec2(floor(position)), dot(fract(position), vec2(AXIS)));
#endif
#if FILTER == MITCHELL && !WRITES_LIGHT
    value = pow(max(value / WHITE, 1e-12), vec3(1.0 / GAMMA));
#endif
#if DITHERS
    // Roberts's R2 sequence spreads its thresholds evenly, and leaves a whole code as it is.
    value += (fract(dot(gl_FragCoord.xy, vec2(0.75487767, 0.56984029))) - 0.5) * (0.96 / 255.0);
    value = round(value * 255.0) / 255.0;
#endif
    color = vec4(value, 1.0);
}
