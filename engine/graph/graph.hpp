#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/operators.hpp"
#include "engine/graph/tensor_desc.hpp"

namespace convscope {

/// Output `i` along an axis is centred on input `first + i * step`, and depends on the inputs
/// within `reach` of that.
struct AxisFieldMap {
    static constexpr double kEverywhere = 1e12;

    double first = 0;
    double step = 1;
    double reach = 0;

    static AxisFieldMap of(const kernels::Axis& axis);
};

struct ReceptiveFieldMap {
    AxisFieldMap y;
    AxisFieldMap x;
};

struct Node {
    Operator op;
    std::vector<TensorId> inputs;  ///< The computed ones. Never empty.
    TensorId output = 0;
    std::string type;  ///< The ONNX operator that it comes from.
    /// Binary, Concat, Product and Constant only: each operand, or null where the next input goes.
    std::vector<SharedTensor> constants;
    std::optional<ReceptiveFieldMap>
        field_map;  ///< None if the output's places do not lie over the input's.
};

/// A network with its constants folded and every shape known. Shared as const once imported.
struct Graph {
    static constexpr TensorId kInput = 0;

    std::vector<TensorDesc> tensors;  ///< The input, then each node's output, in running order.
    std::vector<Node> nodes;          ///< Node `i` makes tensor `i + 1`.
    std::vector<TensorId> outputs;
    /// As the file lists them, also those that a partial import did not reach.
    std::vector<std::string> declared_outputs;
    bool takes_bytes = false;  ///< The input's type is uint8.
    /// As the model itself names the classes of its first output, in a ZipMap. Mostly empty.
    std::vector<std::string> class_names;

    int tensor_count() const { return static_cast<int>(tensors.size()); }
    /// By its exact name.
    std::optional<TensorId> find(std::string_view name) const;
    /// By its exact name; or else by its module path, or as the output of the module of that path.
    std::optional<TensorId> find_layer(std::string_view name) const;

    /// Null for the input.
    const Node* producer(TensorId tensor) const {
        return tensor == kInput ? nullptr : &nodes[tensor - 1];
    }

    /// The operator that makes `tensor`, if it is of this type.
    template <class Op>
    const Op* made_by(TensorId tensor) const {
        return tensor == kInput ? nullptr : std::get_if<Op>(&nodes[tensor - 1].op);
    }

    /// The tensor whose values a chain of reshapes passes on as `tensor`.
    TensorId before_reshapes(TensorId tensor) const;

    std::vector<const Node*> consumers(TensorId tensor) const;
    std::int64_t parameter_count() const;
};

/// By the tensor that a convolution or dense layer makes.
using LayerParameters = std::map<TensorId, Parameters>;

/// A copy in which those layers have other parameters, of the same shapes.
std::shared_ptr<const Graph> with_parameters(const Graph& graph, const LayerParameters& layers);

}  // namespace convscope
