uniform vec3 pupil, eye_axis, iris_colour;
uniform float iris_radius, pupil_radius;
uniform vec2 glint;  // strength and exponent

const float CORNEA_DEPTH = 0.55;  // from the pupil back to the cornea's centre of curvature

void main() {
    // The iris lies behind the cornea, so follow the ray to its plane.
    vec3 ray = normalize(v_position - eye);
    float height = dot(v_position - pupil, eye_axis);
    vec3 offset = v_position - pupil - ray * max(height, 0) / min(dot(ray, eye_axis), -0.35);
    float r = length(offset);
    vec3 iris = iris_colour * (1 + 0.6 * noise_at(6 * offset.xy / max(r, 0.1)).r);
    iris *= smoothstep(-0.05, 0.05, r - pupil_radius) * (1 - 0.45 * smoothstep(0.7, 1, r / iris_radius)) + 0.1;
    float white = smoothstep(-0.06, 0.06, r - iris_radius);
    vec3 normal = normalize(mix(normalize(v_position - pupil + CORNEA_DEPTH * eye_axis), v_normal, white));
    float highlight = glint.x * pow(max(dot(normal, normalize(key_direction - ray)), 1e-4), glint.y);
    fragment = vec4(shade(mix(iris, v_colour, white)) + highlight * min(v_light.g, 1), 1);
}
