#version 330 core
// One instance is a rounded bar from `ends.xy` to `ends.zw`: a line, a dot or a panel.
layout(location = 0) in vec4 ends;
layout(location = 1) in vec2 form;  // half the thickness, and the corners' radius
layout(location = 2) in vec4 paint;

uniform vec2 viewport;

out vec2 offset;
flat out vec3 bar;
flat out vec4 tint;

void main() {
    vec2 span = ends.zw - ends.xy;
    vec2 along = length(span) > 1e-4 ? normalize(span) : vec2(1.0, 0.0);
    bar = vec3(length(span) / 2.0 + form.y, form);
    tint = paint;
    offset = (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0) * (bar.xy + 1.0);
    vec2 pixel = (ends.xy + ends.zw) / 2.0 + along * offset.x + vec2(-along.y, along.x) * offset.y;
    gl_Position = vec4((pixel / viewport * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
