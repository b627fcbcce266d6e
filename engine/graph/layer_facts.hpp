#pragma once

#include <string>

#include "engine/graph/graph.hpp"

namespace convscope {

/// A layer's hyperparameters and sizes, in the words of a textbook. Those that it lacks are empty.
struct LayerFacts {
    std::string window;             ///< "Kernel 5×5 · stride 1 · padding 2"
    std::string parameters;         ///< "156 parameters"
    std::string parameter_formula;  ///< "6 × (1 × 5 × 5 + 1)"
    std::string output;             ///< "output size (28 + 2·2 − 5) / 1 + 1 = 28"
    std::string output_rule;        ///< "(input + 2·padding − kernel) / stride + 1"

    /// On one line, with or without the formula for the parameters.
    std::string line(bool is_full) const;
};

LayerFacts facts_about(const Graph& graph, TensorId tensor);

}  // namespace convscope
