#version 330 core
in vec4 tint;

out vec4 colour;

void main() {
    colour = clamp(tint, 0.0, 1.0);
}
