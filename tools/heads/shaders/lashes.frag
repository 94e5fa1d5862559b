// v_chart.y: centimetres from the lid.
uniform float density;

void main() {
    float alpha = density * smoothstep(0.8, 0.15, v_chart.y) * (1 + noise_at(vec2(9 * v_chart.x, 0)).r);
    fragment = vec4(shade(v_colour), 1) * clamp(alpha, 0, 1);
}
