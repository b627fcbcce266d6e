// Which tensors stand for a network, when all of it must fit in one picture.
#pragma once

#include <optional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

/// A tensor that is shown. It also stands for the layers between it and the earlier columns.
struct Column {
    TensorId tensor = 0;
    /// Each of its channels comes from the same channel of the column before, as after a ReLU.
    bool keeps_channels = false;
    /// Each of its channels may read every channel of the column before.
    bool mixes_channels = false;
    /// Where paths join on the way to it: the earliest column that one of them comes from.
    std::optional<int> skip_from;
};

/// At most `most` columns in running order, and `chosen` besides. The input and `output` are always
/// among them. As room runs out, a layer gives way to its activation, and a branch to its block.
std::vector<Column> columns_of(const Graph& graph, TensorId output, TensorId chosen, int most);

}  // namespace convscope
