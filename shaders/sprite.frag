#version 330 core

uniform sampler2D sprite;
// The sprite's top left corner on the target, and its width and height there. GL counts rows from the bottom.
uniform vec2 corner;
uniform vec2 sides;

out vec4 color;

void main() {
    color = textureLod(sprite, (gl_FragCoord.xy - corner) / sides * vec2(1.0, -1.0), 0.0);
}
