#include "engine/onnx/picture_inputs.hpp"

#include <algorithm>
#include <vector>

#include "engine/onnx/input_shapes.hpp"

namespace convscope::onnx_import {
namespace {

bool is_full_picture(const TensorDesc& tensor) {
    return tensor.is_picture() && tensor.layout().height > 1 && tensor.layout().width > 1;
}

bool keeps_places(const Graph& graph, const Node& node) {
    return is_one_of<op::Reshape, op::Unary, op::Relu, op::Binary>(node.op) &&
           node.inputs.size() == 1 &&
           graph.tensors[node.output].count() == graph.tensors[node.inputs[0]].count();
}

/// Whether the nodes before `tensor` work the same in NCHW and NHWC.
bool has_free_order_before(const Graph& graph, TensorId tensor) {
    const auto differs_by_place = [](const SharedTensor& constant) {
        return constant && constant->values.size() > 1;
    };
    for (const Node* node = graph.producer(tensor); node; node = graph.producer(node->inputs[0])) {
        if (graph.tensors[node->inputs[0]].read_by.size() > 1 ||
            std::ranges::any_of(node->constants, differs_by_place)) {
            return false;
        }
    }
    return true;
}

}  // namespace

std::int64_t pictures_convolved(const Graph& graph) {
    const auto conv = std::ranges::find_if(
        graph.nodes, [](const Node& node) { return is_one_of<op::Conv>(node.op); });
    if (conv == graph.nodes.end()) return 0;
    const auto& windows = std::get<op::Conv>(conv->op);
    const bool is_2d = windows.y.input > 1 && windows.x.input > 1;
    return is_2d ? graph.tensors[conv->inputs[0]].shape[0] : 0;
}

bool convolves_rows_as_channels(const Graph& graph) {
    const TensorDesc& input = graph.tensors[Graph::kInput];
    const auto conv = std::ranges::find_if(
        graph.nodes, [](const Node& node) { return is_one_of<op::Conv>(node.op); });
    if (!input.is_channels_last || input.shape.size() != 4 || conv == graph.nodes.end())
        return false;
    const TensorDesc& read = graph.tensors[conv->inputs[0]];
    return !read.is_channels_last && read.shape.size() == 4 && read.shape[1] == input.shape[1] &&
           read.shape[3] == input.shape[3];
}

std::optional<FlatPicture> find_flat_picture(const Graph& graph) {
    const TensorDesc& input = graph.tensors[Graph::kInput];
    if (is_full_picture(input) || input.is_channels_last) return std::nullopt;
    std::vector<bool> is_in_input_order(graph.tensors.size());
    is_in_input_order[Graph::kInput] = true;
    for (const Node& node : graph.nodes) {
        if (!is_in_input_order[node.inputs[0]] || !keeps_places(graph, node)) continue;
        is_in_input_order[node.output] = true;
        const Shape& shape = graph.tensors[node.output].shape;
        const TensorDesc seen = TensorDesc::of(shape, looks_channels_last(shape));
        if (!is_one_of<op::Reshape>(node.op) || shape.size() != 4 || !is_full_picture(seen))
            continue;
        const bool is_interleaved = seen.is_channels_last && seen.layout().channels > 1;
        if (is_interleaved && !has_free_order_before(graph, node.output)) return std::nullopt;
        return FlatPicture{node.output, seen.layout(), seen.is_channels_last};
    }
    return std::nullopt;
}

void unflatten(Graph& graph, const FlatPicture& flat) {
    for (TensorId tensor = flat.picture; tensor != Graph::kInput;) {
        Node& node = graph.nodes[tensor - 1];
        node.field_map = ReceptiveFieldMap{};
        tensor = node.inputs[0];
        graph.tensors[tensor].unflattened = flat.layout;
        graph.tensors[tensor].is_channels_last = flat.is_channels_last && flat.layout.channels > 1;
    }
}

}  // namespace convscope::onnx_import
