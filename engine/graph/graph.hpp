#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/operators.hpp"

namespace convscope {

/// A place in Graph::tensors.
using TensorId = int;

/// A tensor seen as a stack of pictures. A vector's units are channels of one value each.
struct MapLayout {
    int channels = 0;
    int height = 1;
    int width = 1;

    int plane() const { return height * width; }
    bool is_vector() const { return plane() == 1; }
};

struct TensorInfo {
    std::string name;
    Shape shape;

    std::int64_t count() const { return element_count(shape); }
    MapLayout layout() const;
};

struct Node {
    Operator op;
    std::vector<TensorId> inputs;  ///< Constants are part of `op`.
    TensorId output = 0;
};

/// A network with its constants folded and every shape known. Shared as const once imported.
struct Graph {
    static constexpr TensorId kInput = 0;

    std::vector<TensorInfo> tensors;  ///< The input, then each node's output, in running order.
    std::vector<Node> nodes;          ///< Node `i` makes tensor `i + 1`.
    std::vector<TensorId> outputs;

    int tensor_count() const { return static_cast<int>(tensors.size()); }
    std::optional<TensorId> find(std::string_view name) const;

    /// Null for the input.
    const Node* producer(TensorId tensor) const {
        return tensor == kInput ? nullptr : &nodes[tensor - 1];
    }

    /// The operator that makes `tensor`, if it is of this type.
    template <class Op>
    const Op* made_by(TensorId tensor) const {
        return tensor == kInput ? nullptr : std::get_if<Op>(&nodes[tensor - 1].op);
    }

    std::vector<const Node*> consumers(TensorId tensor) const;
    std::int64_t parameter_count() const;
};

}  // namespace convscope
