#version 330 core

uniform sampler2D picture;
// From a pixel of the target to a position in the picture, in texels.
uniform mat2 to_texels;
uniform vec2 origin;
// Along each axis of the picture: how many texels one pixel covers, up to 1.
uniform vec2 footprint;
// Along each axis: how many samples are averaged, and how many texels apart.
uniform ivec2 taps;
uniform vec2 spacing;

out vec4 color;

void main() {
    vec2 centre = to_texels * gl_FragCoord.xy + origin;
    vec2 texel = 1.0 / vec2(textureSize(picture, 0));

    // Enlarged, a texel is a flat block: only a pixel that straddles an edge blends, by its share of each side.
    vec2 edge = floor(centre + 0.5);
    centre = edge + clamp((centre - edge) / footprint, -0.5, 0.5);

    // Reduced, a tent of bilinear samples removes the detail that would alias.
    vec2 middle = vec2(taps - 1) * 0.5;
    vec4 sum = vec4(0.0);
    for (int y = 0; y < taps.y; y++) {
        for (int x = 0; x < taps.x; x++) {
            vec2 offset = vec2(x, y) - middle;
            vec2 weight = middle + 1.0 - abs(offset);
            sum += weight.x * weight.y * vec4(textureLod(picture, (centre + offset * spacing) * texel, 0.0).rgb, 1.0);
        }
    }
    color = sum / sum.a;
}
