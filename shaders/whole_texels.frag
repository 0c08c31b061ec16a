#version 330 core

uniform sampler2D picture;
// From a pixel of the target to a position in the picture, in texels.
uniform mat2 to_texels;
uniform vec2 origin;

out vec4 color;

void main() {
    color = vec4(texelFetch(picture, ivec2(to_texels * gl_FragCoord.xy + origin), 0).rgb, 1.0);
}
