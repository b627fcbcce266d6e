#version 330 core
// Colours raw floats. A page holds a stretch of the arena as it lies in memory, ROW values a row.

const int ROW = 2048; // Plan::kArenaRow
const int MOST_SAMPLES = 3;
const int MOST_SIGNAL_SAMPLES = 32;

uniform sampler2D page;
uniform sampler2D colours;
uniform int colour_row;
uniform vec3 non_finite_colour;
uniform bool is_overlay;
uniform bool is_signal;

in vec2 position;
flat in ivec4 map;
flat in vec2 ends;
flat in int stride;

out vec4 colour;

int index_of(ivec2 cell) { return cell.y * map.y + cell.x; }

float value_at(ivec2 cell) {
    int index = map.x + stride * min(index_of(clamp(cell, ivec2(0), map.yz - 1)), map.w - 1);
    return texelFetch(page, ivec2(index % ROW, index / ROW), 0).r;
}

float interpolated() {
    vec2 place = position - 0.5;
    ivec2 cell = ivec2(floor(place));
    vec2 share = smoothstep(0.0, 1.0, fract(place));
    return mix(mix(value_at(cell), value_at(cell + ivec2(1, 0)), share.x),
               mix(value_at(cell + ivec2(0, 1)), value_at(cell + ivec2(1, 1)), share.x),
               share.y);
}

// The mean of the values under this pixel; exactly one value once the map is magnified.
float averaged(vec2 pixel) {
    int samples = clamp(int(ceil(max(pixel.x, pixel.y) - 0.05)), 1, MOST_SAMPLES);
    float sum = 0.0;
    for (int y = 0; y < samples; ++y) {
        for (int x = 0; x < samples; ++x) {
            sum += value_at(ivec2(position + ((vec2(x, y) + 0.5) / samples - 0.5) * pixel));
        }
    }
    return sum / (samples * samples);
}

// The end of the colour map on the line's side where this pixel is on the line, and otherwise zero.
// The line spans all the values under the pixel's column.
float plotted(vec2 pixel) {
    int samples = clamp(int(ceil(pixel.x)), 1, MOST_SIGNAL_SAMPLES);
    float low = 3e38;
    float high = -3e38;
    for (int i = 0; i <= samples; ++i) {
        float place = position.x + (float(i) / samples - 0.5) * pixel.x - 0.5;
        int cell = int(floor(place));
        float value = mix(value_at(ivec2(cell, 0)), value_at(ivec2(cell + 1, 0)), fract(place));
        if ((floatBitsToUint(value) & 0x7F800000u) == 0x7F800000u) return value;
        low = min(low, value);
        high = max(high, value);
    }
    float level = mix(ends.y, ends.x, (position.y - 0.06) / 0.88);
    float apart = max(low - level, level - high) / ((ends.y - ends.x) * pixel.y);
    return (level < 0.0 && ends.x < 0.0 ? ends.x : ends.y) * 0.8 * clamp(1.4 - apart, 0.0, 1.0);
}

void main() {
    vec2 pixel = fwidth(position);
    if (!is_overlay && index_of(ivec2(position)) >= map.w) discard;
    float value = is_signal ? plotted(pixel) : is_overlay ? interpolated() : averaged(pixel);

    // By the bits, since a driver may assume that isnan() is false.
    if ((floatBitsToUint(value) & 0x7F800000u) == 0x7F800000u) {
        colour = vec4(non_finite_colour, 1);
        return;
    }
    float place = clamp((value - ends.x) / (ends.y - ends.x), 0.0, 1.0);
    int step = int(place * (textureSize(colours, 0).x - 1) + 0.5);
    float opacity = is_overlay ? 0.9 * smoothstep(0.02, 0.55, abs(value) / ends.y) : 1.0;
    colour = vec4(texelFetch(colours, ivec2(step, colour_row), 0).rgb, opacity);
}
