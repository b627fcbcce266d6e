// Linear centred kernel alignment (Kornblith et al., 2019). For features X and Y with a centred row
// for each input: CKA = ‖YᵀX‖² / (‖XᵀX‖ ‖YᵀY‖), in Frobenius norms.
#pragma once

#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

/// One layer's features, with a row for each input.
using FeatureRows = std::vector<std::vector<float>>;

struct CkaTable {
    static constexpr int kFewestInputs = 4;
    static constexpr int kMostInputs = 256;

    std::vector<TensorId> rows;     ///< Of the first model.
    std::vector<TensorId> columns;  ///< Of the other.
    std::vector<float> values;      ///< From 0 to 1. It is 0 for a layer that never varies.
    int inputs = 0;

    float at(std::size_t row, std::size_t column) const {
        return values[row * columns.size() + column];
    }
    std::size_t best_column(std::size_t row) const;
};

/// The activations, or else the layers with weights; 48 at most, evenly spread; and the output.
std::vector<TensorId> layers_for_cka(const Graph& graph, TensorId output);

/// [ours, theirs]
std::vector<float> cka_between(const std::vector<FeatureRows>& ours,
                               const std::vector<FeatureRows>& theirs);

}  // namespace convscope
