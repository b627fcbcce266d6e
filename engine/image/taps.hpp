#pragma once

#include <vector>

namespace convscope {

/// The input positions that make each output position along one axis, and their weights, which sum
/// to 1. Every output has equally many, padded with zeros: loops of varying length would mostly be
/// mispredicted.
struct Taps {
    int each = 0;
    std::vector<int> firsts;     ///< For each output; they never fall.
    std::vector<float> weights;  ///< [output][each]

    /// The stretch of the input that is read.
    int begin() const { return firsts.front(); }
    int length() const { return firsts.back() + each - begin(); }
};

/// An antialiased triangle filter over `length` inputs from `start` on: Pillow's BILINEAR.
Taps triangle_taps(double start, double length, int input_size, int output_size);

}  // namespace convscope
