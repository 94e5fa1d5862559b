#version 330 core
uniform vec4 box;  // left, top, right, bottom in pixels
uniform vec2 viewport;

out vec2 at;

void main() {
    at = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4((mix(box.xy, box.zw, at) / viewport * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
