uniform float opacity, glare;
uniform vec2 glare_offset;

void main() {
    // A lens mirrors the bright parts of the room.
    vec3 mirrored = reflect(normalize(v_position - eye), normalize(v_normal));
    vec3 room = texture(background, 0.35 * mirrored.xy + glare_offset).rgb;
    float shine = glare * smoothstep(0.4, 0.85, room.g) * 0.75;
    fragment = mix(vec4(v_colour, 1) * opacity, vec4(0.6 + 0.4 * room, 1), shine);
}
