// Backpropagation from one unit, on the host. Only the values that the unit depends on are visited,
// which is far quicker than a backward pass over whole tensors.
#pragma once

#include <map>

#include "engine/arithmetic/pass_values.hpp"

namespace convscope {

/// d unit / d (the value at `index` of some tensor)
struct Slope {
    int index = 0;
    float slope = 0;
};

/// An index may occur more than once, and its slopes then add up.
using Slopes = std::map<TensorId, std::vector<Slope>>;

/// The chain rule through one node: adds to `earlier` the slopes of the node's inputs, given those
/// of its output. The divisor of a softmax or a normalisation counts as a constant, and a reduction
/// other than a sum or a mean goes by its largest input.
void pass_slopes_back(PassValues& values, const Node& node, std::span<const Slope> output,
                      Slopes& earlier);

/// The indices of the inputs in the window of a max pool's output `index`, without the padding.
std::vector<int> pool_window(const kernels::Axis& y, const kernels::Axis& x, int index);

}  // namespace convscope
