// v_coords.x: centimetres above the hair's end.
uniform float ragged, curl;

void main() {
    vec3 locks = noise_at(v_chart * vec2(0.5, 0.25));
    vec3 strands = noise_at((v_chart + 3 * curl * locks.rg) * vec2(3.5, 0.15 + curl));
    float alpha = smoothstep(-0.45, 0.45, v_coords.x / ragged + 1.3 * strands.g + locks.b);
    if (alpha < 0.05) discard;
    fragment = vec4(shade(v_colour) * (1 + grain * (0.8 * strands.r + 0.6 * locks.b)), 1) * alpha;
}
