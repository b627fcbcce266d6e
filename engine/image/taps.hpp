#pragma once

#include <cstdint>
#include <vector>

namespace convscope {

/// All but `Linear` are Pillow's filters, which antialias when a picture shrinks. `Linear` takes
/// the two nearest pixels whatever the scale, as OpenCV and Keras do.
enum class Interpolation : std::uint8_t { Bilinear, Bicubic, Nearest, Linear, Lanczos };

/// Whether some weights are negative, so that a sum can leave the range of the samples.
constexpr bool overshoots(Interpolation filter) {
    return filter == Interpolation::Bicubic || filter == Interpolation::Lanczos;
}

/// The input positions that make each output position along one axis, and their weights, which sum
/// to 1. Every output has equally many, padded with zeros: loops of varying length would mostly be
/// mispredicted.
struct Taps {
    int each = 0;
    std::vector<int> firsts;     ///< Each output's first input position, in ascending order.
    std::vector<float> weights;  ///< [output][each]

    /// The stretch of the input that is read.
    int begin() const { return firsts.front(); }
    int length() const { return firsts.back() + each - begin(); }
};

/// The taps that resample the `length` inputs from `start` on to `output_size` outputs.
Taps make_taps(Interpolation filter, double start, double length, int input_size, int output_size);

}  // namespace convscope
