// v_coords: the place in the photo, the photo's weight, and centimetres inside the hairline.
uniform sampler2D photo, wrinkles;
uniform vec4 left_wrinkles, right_wrinkles;
uniform vec3 hair_colour;

const float WRINKLE_SPAN = 20;

void main() {
    vec3 speckle = noise_at(v_chart * 3.5);
    vec3 fill = v_colour * (1 + grain * speckle.r);
    vec3 albedo = mix(fill, texture(photo, v_coords.xy).rgb, v_coords.z);
    vec4 depths = mix(right_wrinkles, left_wrinkles, clamp(v_chart.x + 0.5, 0, 1));
    albedo *= 1 + 2 * dot(depths, texture(wrinkles, clamp(v_chart / WRINKLE_SPAN + 0.5, 0.01, 0.99)) - 0.5);
    float scalp = smoothstep(-0.7, 0.7, v_coords.w + 1.5 * speckle.g);
    fragment = vec4(shade(mix(albedo, hair_colour * (0.9 + speckle.b), scalp)), 1);
}
