#pragma once

#include <map>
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
    Shape as_picture() const { return {1, channels, height, width}; }
    bool operator==(const MapLayout&) const = default;
};

/// One value of a tensor.
struct Unit {
    TensorId tensor = 0;
    int channel = 0;
    int position = 0;

    bool operator==(const Unit&) const = default;
};

/// real = (level - zero_point) * scale
struct Quantisation {
    float scale = 1;
    float zero_point = 0;

    bool operator==(const Quantisation&) const = default;
};

struct TensorDesc {
    std::string name;
    Shape shape;  ///< As the model has it.
    /// The shape is NxHxWxC or HxWxC. The values are stored channels first all the same, like every
    /// other map's, and change order only on their way to or from a file.
    bool is_channels_last = false;
    bool is_signed = true;     ///< Some input could make a value negative.
    bool is_internal = false;  ///< A step within one of the model's operators.
    bool is_half =
        false;  ///< Its type is float16. It is held as float32, but overflows as that would.
    std::vector<TensorId> read_by;             ///< The outputs of the nodes that take it, in order.
    std::optional<Quantisation> quantisation;  ///< Set if it holds levels that share one scale.
    std::optional<MapLayout> unflattened;      ///< The picture that the model makes of this row.

    std::int64_t count() const { return element_count(shape); }
    /// What it holds for a real value of zero.
    float zero() const { return quantisation ? quantisation->zero_point : 0; }
    Shape stored_shape() const;
    MapLayout layout() const;
    /// Whether the layout breaks each long row of a rank-3 tensor into several.
    bool is_folded() const;
    /// Whether it holds one grey or RGB picture.
    bool is_picture() const;

    /// Both take any number of items along the first axis.
    Tensor in_model_order(Tensor stored) const;
    Tensor in_stored_order(Tensor values) const;
};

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
