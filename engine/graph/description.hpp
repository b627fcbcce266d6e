// Descriptions of a layer for the user.
#pragma once

#include <string>

#include "engine/graph/graph.hpp"

namespace convscope {

/// The operator's name for the user, such as "Convolution" or "ReLU".
std::string operator_title(const Graph& graph, TensorId tensor);

/// One sentence on what the layer does, with its own sizes.
std::string operator_sentence(const Graph& graph, TensorId tensor);

/// As "row 3, column 4", "slice 2, row 3, column 4" or "sample 17".
std::string format_position(const MapLayout& layout, int position);

}  // namespace convscope
