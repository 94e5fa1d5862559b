void main() {
    fragment = vec4(shade(v_colour), 1);
}
