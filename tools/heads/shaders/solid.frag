uniform float pattern;  // how much of a photo is printed on it

void main() {
    vec3 albedo = mix(v_colour, texture(background, v_chart / 24).rgb, pattern);
    fragment = vec4(shade(albedo * (1 + grain * noise_at(2 * v_chart).r)), 1);
}
