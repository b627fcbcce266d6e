#include "engine/onnx/fixed_batch.hpp"

#include <algorithm>
#include <set>

#include <onnx/onnx_pb.h>

#include "engine/onnx/builder/compose.hpp"

namespace convscope::onnx_import {
namespace {

Value list_of(const Shape& values) {
    return Value::of_integers({std::ssize(values)}, values);
}

Shape axes_of_one(const Shape& shape) {
    Shape axes;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] == 1) axes.push_back(axis);
    }
    return axes;
}

}  // namespace

FixedBatch::FixedBatch(const Graph& whole) : size_(whole.tensors[Graph::kInput].shape[0]) {
    for (const TensorDesc& tensor : whole.tensors) shapes_[tensor.name] = tensor.shape;
}

std::optional<Shape> FixedBatch::item_shape(const std::string& name) const {
    const auto found = shapes_.find(name);
    if (found == shapes_.end()) return std::nullopt;
    Shape shape = found->second;
    const auto outermost = std::ranges::find_if(shape, [](std::int64_t size) { return size != 1; });
    if (outermost == shape.end() || *outermost % size_ != 0) return std::nullopt;
    *outermost /= size_;
    return shape;
}

void FixedBatch::adapt(Builder& builder, const onnx::NodeProto& node,
                       std::vector<std::optional<Value>>& inputs) const {
    static const std::set<std::string> joining{"Add", "Concat", "Div", "Max",
                                               "Min", "Mul",    "Sub", "Sum"};
    const std::optional<Shape> result = item_shape(node.output(0));
    if (!result || inputs.empty()) return;
    for (int i = 0; i < node.input_size(); ++i) {
        if (inputs[i] && !inputs[i]->is_constant() && item_shape(node.input(i)) != inputs[i]->shape)
            return;
    }
    const std::string& type = node.op_type();
    if (joining.contains(type)) {
        const std::int64_t items = shapes_.at(node.output(0))[0];
        for (std::optional<Value>& input : inputs) {
            if (input && input->is_constant() && input->shape.size() == result->size() &&
                input->shape[0] == items) {
                input = first_items(builder, *input, result->front());
            }
        }
    } else if ((type == "Reshape" || type == "Expand") && inputs.size() == 2) {
        inputs[1] = list_of(*result);
    } else if (type == "Resize" && inputs.size() == 4 && inputs[3] &&
               inputs[3]->count() == std::ssize(*result)) {
        inputs[3] = list_of(*result);
    } else if (type == "Squeeze" && inputs.size() == 1 && shapes_.contains(node.input(0))) {
        inputs.emplace_back(list_of(axes_of_one(shapes_.at(node.input(0)))));
    }
}

bool FixedBatch::is_item(const Graph& graph) const {
    return std::ranges::all_of(graph.nodes, [&](const Node& node) {
        const TensorDesc& tensor = graph.tensors[node.output];
        if (tensor.is_internal || is_one_of<op::Constant>(node.op)) return true;
        const auto whole = shapes_.find(tensor.name);
        if (whole == shapes_.end() || whole->second.size() != tensor.shape.size()) return false;
        Shape shape = tensor.shape;
        const auto batch_axis = std::ranges::mismatch(shape, whole->second).in1;
        if (batch_axis == shape.end()) return false;
        *batch_axis *= size_;
        return shape == whole->second;
    });
}

}  // namespace convscope::onnx_import
