#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/operators.hpp"
#include "engine/graph/tensor_desc.hpp"

namespace convscope {

/// The receptive field along one axis: output `i` is centred on input `first + i * step`, and
/// depends on the inputs within `reach` of that.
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

/// One axis of the sliding window of a convolution or a pool, as the file states it.
struct SlidingWindow {
    kernels::Axis axis;
    int pad_after = 0;
};

struct Node {
    Operator op;
    std::vector<TensorId> inputs;  ///< The inputs that are not constants. Never empty.
    TensorId output = 0;
    std::string type;  ///< The ONNX operator that it comes from.
    /// For an operator with a list of operands: each constant operand, or null for a computed one.
    std::vector<SharedTensor> constants;
    std::optional<ReceptiveFieldMap> field_map;  ///< None if the output is not spatially aligned.
    std::vector<SlidingWindow>
        windows;  ///< One for each spatial axis, if a window slides over its input.
};

std::int64_t parameter_count(const Node& node);

/// The nodes whose sizes depend on the data, such as a detector's NonMaxSuppression, with all that
/// follows them. They run on the host after a pass, and their tensors are not the graph's.
struct Tail {
    using Tensors = std::map<std::string, Tensor>;

    std::vector<TensorId> inputs;
    std::vector<std::string> names;  ///< Of what it computes, in running order.
    /// From the values of `inputs`, in the model's own order, to the tensors that are wanted.
    std::function<Tensors(std::vector<Tensor> inputs, const std::vector<std::string>& wanted)> run;

    bool computes(const std::string& name) const { return std::ranges::count(names, name) > 0; }
};

/// A network after constant folding and shape inference. It is shared as const once imported.
struct Graph {
    static constexpr TensorId kInput = 0;

    std::vector<TensorDesc> tensors;   ///< The input, then each node's output, in running order.
    std::vector<Node> nodes;           ///< Node `i` makes tensor `i + 1`.
    std::vector<TensorId> outputs;     ///< What feeds the tail stands in for the outputs of that.
    std::shared_ptr<const Tail> tail;  ///< Most models have none.
    /// The outputs that the file lists, including those that a partial import did not reach.
    std::vector<std::string> declared_outputs;
    bool takes_bytes = false;  ///< The input's type is uint8.
    bool takes_integers = false;
    bool has_quantised_weights = false;  ///< The file stores some as integers.
    /// The class names that a ZipMap gives the first output. Most models have none.
    std::vector<std::string> class_names;

    int tensor_count() const { return static_cast<int>(tensors.size()); }
    /// Finds a tensor by its exact name.
    std::optional<TensorId> find(std::string_view name) const;
    /// Finds a tensor by its exact name, or else by its module path or as that module's output.
    std::optional<TensorId> find_layer(std::string_view name) const;

    /// The node that computes the tensor, or null for the input.
    const Node* producer(TensorId tensor) const {
        return tensor == kInput ? nullptr : &nodes[tensor - 1];
    }

    /// The operator that makes `tensor`, if it is of this type.
    template <class Op>
    const Op* made_by(TensorId tensor) const {
        return tensor == kInput ? nullptr : std::get_if<Op>(&nodes[tensor - 1].op);
    }

    /// Follows a chain of reshapes back from `tensor` to the tensor that holds its values.
    TensorId before_reshapes(TensorId tensor) const;

    std::vector<const Node*> consumers(TensorId tensor) const;
    std::int64_t parameter_count() const;
};

/// Gives one item of a tensor, in the stored order.
using ReadTensor = std::function<Floats(TensorId)>;

std::vector<std::string> outputs_in_tail(const Graph& graph);
/// The graph must have a tail.
Tail::Tensors run_tail(const Graph& graph, const std::vector<std::string>& wanted,
                       const ReadTensor& read);

/// For each tensor that is no reshape, the nodes that read its values, under any shape.
using Consumers = std::vector<std::vector<const Node*>>;
Consumers consumers_through_reshapes(const Graph& graph);

/// The weights and biases of convolutions and dense layers, keyed by the layer's output tensor.
using LayerParameters = std::map<TensorId, Parameters>;

/// A copy in which those layers have other parameters, of the same shapes.
std::shared_ptr<const Graph> with_parameters(const Graph& graph, const LayerParameters& layers);

}  // namespace convscope
