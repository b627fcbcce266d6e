// From a decoded picture to a network's input, in one kernel.
#pragma once

#include <cstdint>

#include "kernels/common/scalar.hpp"

namespace convscope::kernels {

/// The Rec. 601 luma, rounded to an integer.
CONVSCOPE_SCALAR int luma(int red, int green, int blue) {
    return (299 * red + 587 * green + 114 * blue + 500) / 1000;
}

struct PictureAxis {
    int outputs = 0;
    int taps = 0;                    ///< For each output.
    const int* firsts = nullptr;     ///< `source` starts at the first of them.
    const float* weights = nullptr;  ///< [output][tap]
};

/// Resizes, converts the colours and normalises; an index is an output pixel. It sums and rounds
/// in the order that the host does.
struct FeedPicture {
    const std::uint8_t* source = nullptr;  ///< Interleaved.
    int source_row = 0;                    ///< In samples.
    int source_channels = 0;
    PictureAxis across;
    PictureAxis down;
    int channels = 0;
    bool is_reversed = false;        ///< The tensor is BGR.
    float mean[3]{};                 // NOLINT(*-avoid-c-arrays): read on the GPU.
    float deviation[3]{};            // NOLINT(*-avoid-c-arrays)
    std::uint8_t* fitted = nullptr;  ///< [y][x][channel]
    float* values = nullptr;         ///< [channel][y][x]

    CONVSCOPE_SCALAR int count() const { return across.outputs * down.outputs; }

    CONVSCOPE_SCALAR int resized(int pixel, int channel) const {
        const int x = pixel % across.outputs;
        const int y = pixel / across.outputs;
        const std::uint8_t* corner = source + (down.firsts[y] - down.firsts[0]) * source_row +
                                     (across.firsts[x] - across.firsts[0]) * source_channels +
                                     channel;
        float sum = 0;
        for (int i = 0; i < across.taps; ++i) {
            float column = 0;
            for (int j = 0; j < down.taps; ++j)
                column +=
                    down.weights[y * down.taps + j] * corner[j * source_row + i * source_channels];
            sum += across.weights[x * across.taps + i] * column;
        }
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
        return static_cast<int>(sum + 0.5F);
    }

    CONVSCOPE_SCALAR void operator()(int pixel) const {
        const int red = resized(pixel, 0);
        const int green = source_channels == 3 ? resized(pixel, 1) : red;
        const int blue = source_channels == 3 ? resized(pixel, 2) : red;
        if (channels == 1) return store(pixel, 0, luma(red, green, blue));
        store(pixel, 0, red);
        store(pixel, 1, green);
        store(pixel, 2, blue);
    }

    CONVSCOPE_SCALAR void store(int pixel, int colour, int sample) const {
        const int channel = is_reversed ? channels - 1 - colour : colour;
        fitted[pixel * channels + colour] = sample;
        values[channel * count() + pixel] = (sample - mean[channel]) / deviation[channel];
    }
};

}  // namespace convscope::kernels
