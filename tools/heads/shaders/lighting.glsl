// Lights, in the head's axes and in linear colour. ICT's triangles are a pixel or two, so this runs per vertex.
uniform vec3 key_direction, key_colour, rim_direction, rim_colour, sky_direction, sky_colour;
uniform mat4x3 light_view;
uniform sampler2D shadow;
uniform float penumbra;  // in the shadow map's texels

float unshadowed(vec3 point, vec3 normal) {
    // A wider filter needs more clearance, or a slanting surface shadows itself.
    vec3 place = light_view * vec4(point + normal * (0.15 + 0.2 * penumbra), 1);
    float sum = 0;
    for (int tap = 0; tap < 8; tap++) {
        vec2 offset = penumbra * sqrt((tap + 0.5) / 8) * vec2(cos(2.4 * tap), sin(2.4 * tap));
        ivec2 texel = clamp(ivec2(place.xy + offset + 0.5), ivec2(0), textureSize(shadow, 0) - 1);
        sum += smoothstep(-0.8, -0.1, texelFetch(shadow, texel, 0).r - place.z);
    }
    return sum / 8;
}

vec3 diffuse(vec3 normal, float key, float occlusion) {
    float wrapped = max(dot(normal, key_direction) + 0.15, 0) / 1.15;  // Light spreads under skin.
    vec3 sky = sky_colour * (0.8 + 0.35 * dot(normal, sky_direction));
    vec3 rim = rim_colour * max(dot(normal, rim_direction), 0) * occlusion * occlusion;
    return key_colour * wrapped * key * min(2 * occlusion, 1) + (sky + rim + 0.06 * key_colour) * occlusion;
}

float specular(vec3 normal, vec3 view, float key) {
    return key * key_colour.g * pow(max(dot(normal, normalize(key_direction + view)), 1e-4), 28);
}
