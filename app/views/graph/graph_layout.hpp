// Where the graph view puts each tensor.
#pragma once

#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope::app {

/// Tensors run left to right, in columns by their depth. Each keeps its lane, as a wire, until the
/// last layer that reads it, so a shortcut is a straight line past its block.
struct GraphLayout {
    struct Place {
        int column = 0;
        int lane = 0;
        int last_reader = 0;  ///< That layer's column; its own if nothing reads it.
    };

    /// The columns are wrapped into lines, like text.
    struct Line {
        std::vector<TensorId> tensors;
        std::vector<TensorId> wires;  ///< Those that are made or still wanted here.
        /// For each lane in use: whether a tensor sits in it, or only a wire.
        std::vector<bool> has_tensor;
    };

    GraphLayout(const Graph& graph, int columns_per_line);

    int columns;
    std::vector<Place> places;
    std::vector<Line> lines;
};

}  // namespace convscope::app
