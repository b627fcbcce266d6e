#version 330 core
// One instance for each map, as a strip of two triangles.

layout(location = 0) in vec4 rect;    // Left, top, width and height, in window units.
layout(location = 1) in ivec4 values; // First index in the page, width, height and count.
layout(location = 2) in vec2 range;   // The values at the two ends of the colour map.
layout(location = 3) in int spacing;  // From one value to the next; tokens interleave their channels.

uniform vec2 window_size;
uniform bool is_overlay;

out vec2 position; // Within the map, in values.
flat out ivec4 map;
flat out vec2 ends;
flat out int stride;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 size = vec2(values.yz);
    // An overlay fades out over half a value beyond its edge.
    position = corner * size + (is_overlay ? corner - 0.5 : vec2(0));
    vec2 point = (rect.xy + position / size * rect.zw) / window_size;
    gl_Position = vec4(2 * point.x - 1, 1 - 2 * point.y, 0, 1);
    map = values;
    ends = range;
    stride = spacing;
}
