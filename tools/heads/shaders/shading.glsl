// What every fragment shader shares. Colours have a gamma of 2, and alpha is premultiplied.
uniform sampler2D noise, background;
uniform vec3 eye, key_direction;
uniform float grain;

in vec4 v_light, v_coords;
in vec3 v_colour, v_position, v_normal;
in vec2 v_chart;

out vec4 fragment;

// Three channels of smooth noise, about -0.5 to 0.5, with features one unit wide.
vec3 noise_at(vec2 place) {
    return texture(noise, place / 40).rgb - 0.5;
}

vec3 shade(vec3 albedo) {
    vec3 light = sqrt(max(albedo * albedo * v_light.rgb + v_light.a, 0));
    return light - 0.6 * clamp(light - 0.8, 0, 0.5);  // A camera's highlights roll off.
}
