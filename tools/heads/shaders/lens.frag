uniform float opacity, glare;
uniform vec2 glare_offset;

void main() {
    // A lens mirrors the bright parts of the room, and a screen or a window.
    vec3 mirrored = reflect(normalize(v_position - eye), normalize(v_normal));
    vec3 room = texture(background, 0.35 * mirrored.xy + glare_offset).rgb;
    vec2 screen = abs(mirrored.xy - 0.6 * (glare_offset - 0.5)) - (0.05 + 0.2 * glare_offset.yx);
    float shine = glare * max(0.75 * smoothstep(0.4, 0.85, room.g), 0.9 - smoothstep(0, 0.06, max(screen.x, screen.y)));
    fragment = mix(vec4(v_colour, 1) * opacity, vec4(0.6 + 0.4 * room, 1), shine);
}
