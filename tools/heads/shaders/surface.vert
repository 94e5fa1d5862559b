uniform mat4 clip_matrix;
uniform vec3 eye;
uniform float gloss;
uniform float two_sided;

in vec3 position, normal, colour;
in float occlusion;
in vec4 coords;  // Each fragment shader says what these hold.
in vec2 chart;  // centimetres along the surface

out vec4 v_light;  // diffuse colour, and specular
out vec3 v_colour, v_position, v_normal;
out vec4 v_coords;
out vec2 v_chart;

void main() {
    vec3 view = normalize(eye - position);
    vec3 facing = normal * (two_sided * dot(normal, view) < -0.25 ? -1 : 1);
    float key = unshadowed(position, facing);
    v_light = vec4(diffuse(facing, key, occlusion), gloss * occlusion * specular(facing, view, key));
    v_colour = colour;
    v_position = position;
    v_normal = facing;
    v_coords = coords;
    v_chart = chart;
    gl_Position = clip_matrix * vec4(position, 1);
}
