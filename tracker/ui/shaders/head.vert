#version 330 core
layout(location = 0) in vec3 position;  // from -1 to 1 across the panel, with y down and z away
layout(location = 1) in vec3 shade;

out vec4 tint;

void main() {
    gl_Position = vec4(position.xy, position.z / 2.0, 1.0 + position.z / 6.0);
    // The shoulders fade out above the panel's edge.
    tint = vec4(shade, (0.98 - position.y / gl_Position.w) / 0.2);
}
