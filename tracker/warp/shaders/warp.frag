#version 330 core
flat in vec4 origin;
flat in vec4 to_weights;
flat in vec4 to_source;

uniform sampler2D source;
uniform vec4 sizes;
uniform float gain;

out vec4 colour;

// By hand, because texture units keep only 8 bits of a sample's position.
vec3 bilinear(vec2 at) {
    at = clamp(at, vec2(0.0), sizes.zw - 1.0);
    ivec2 low = ivec2(at), high = min(low + 1, ivec2(sizes.zw) - 1);
    vec2 share = at - vec2(low);
    vec3 above = mix(texelFetch(source, low, 0).rgb, texelFetch(source, ivec2(high.x, low.y), 0).rgb, share.x);
    vec3 below = mix(texelFetch(source, ivec2(low.x, high.y), 0).rgb, texelFetch(source, high, 0).rgb, share.x);
    return mix(above, below, share.y);
}

void main() {
    vec2 weights = mat2(to_weights) * (gl_FragCoord.xy - 0.5 - origin.xy);
    if (min(min(weights.x, weights.y), 1.0 - weights.x - weights.y) < -4e-6) discard;
    colour = vec4(gain * bilinear(origin.zw + mat2(to_source) * weights), 1.0);
}
