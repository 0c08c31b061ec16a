#version 330 core

uniform sampler2D first;
uniform sampler2D second;
// From a position in the first picture, in texels, to the same place in the second, from 0 to 1.
uniform mat2 to_second;
uniform vec2 origin;
uniform float gain;

out vec4 color;

void main() {
    vec2 place = to_second * gl_FragCoord.xy + origin;
    vec3 other = place == clamp(place, 0.0, 1.0) ? textureLod(second, place, 0.0).rgb : vec3(0.0);
    // In whole codes, so that equal pixels stay black at any gain.
    vec3 codes = round(abs(texelFetch(first, ivec2(gl_FragCoord.xy), 0).rgb - other) * 255.0);
    color = vec4(codes * gain / 255.0, 1.0);
}
