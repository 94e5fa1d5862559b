#version 330 core
in vec2 at;

uniform sampler2D image;
uniform vec4 tint;

out vec4 colour;

void main() {
    colour = texture(image, at) * tint;
}
