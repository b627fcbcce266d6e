// What people are told about a tensor.
#pragma once

#include <string>

#include "engine/graph/graph.hpp"

namespace convscope {

/// "Convolution", "ReLU" and so on.
std::string operator_title(const Graph& graph, TensorId tensor);

/// One sentence on what the layer does, with its own sizes.
std::string operator_sentence(const Graph& graph, TensorId tensor);

}  // namespace convscope
