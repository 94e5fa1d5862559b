#version 330 core
in vec2 offset;
flat in vec3 bar;  // half the length, half the thickness, the corners' radius
flat in vec4 tint;

out vec4 colour;

void main() {
    // The distance to the outline gives the pixel's coverage, so no multisampling is needed.
    vec2 past = abs(offset) - bar.xy + bar.z;
    float outside = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - bar.z;
    colour = vec4(tint.rgb, tint.a * clamp(0.5 - outside, 0.0, 1.0));
}
