#include "engine/graph/graph.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {
namespace {

// A picture more oblong than this is a thin line on the screen.
constexpr int kMostOblong = 16;

/// `rows` rows of `length` values, each as nearly square a picture as holds it exactly.
MapLayout folded(int rows, int length) {
    auto height = static_cast<int>(std::sqrt(length));
    while (length % height != 0) --height;
    if (length / height > kMostOblong * height) return {.channels = rows * length};
    return {rows, height, length / height};
}

/// NxCxHxW, for as many items of a channels-last tensor as `values` holds.
Shape stacked_maps(const TensorDesc& tensor, const Tensor& values) {
    Shape maps = tensor.stored_shape();
    if (maps.size() == 3) maps.insert(maps.begin(), 1);
    if (tensor.count() > 0) maps[0] *= std::ssize(values.values) / tensor.count();
    return maps;
}

}  // namespace

const Parameters* parameters_of(const Operator& op) {
    return std::visit(
        [](const auto& typed) -> const Parameters* {
            if constexpr (requires { typed.parameters; }) return &typed.parameters;
            return nullptr;
        },
        op);
}

Shape TensorDesc::stored_shape() const {
    if (!is_channels_last) return shape;
    if (unflattened) return unflattened->as_picture();
    Shape stored = shape;
    std::rotate(stored.end() - 3, stored.end() - 1, stored.end());
    return stored;
}

bool TensorDesc::is_folded() const {
    return shape.size() == 3 && !is_channels_last && !unflattened && count() > 0 &&
           shape[2] > kMostOblong * shape[1];
}

bool TensorDesc::is_picture() const {
    if (unflattened) return true;
    const MapLayout maps = layout();
    if (count() == 0 || (maps.channels != 1 && maps.channels != 3)) return false;
    if (shape.size() == 4) return shape[0] == 1;
    return shape.size() == 3 && !maps.is_vector() && !is_folded();
}

MapLayout TensorDesc::layout() const {
    if (unflattened) return *unflattened;
    const auto values = static_cast<int>(count());
    if (shape.size() < 3 || values == 0) return {.channels = values};
    const std::size_t across = shape.size() - (is_channels_last ? 2 : 1);
    const auto height = static_cast<int>(shape[across - 1]);
    const auto width = static_cast<int>(shape[across]);
    if (shape.size() == 3 && (height == 1 || width == 1)) return {.channels = values};
    if (is_folded()) return folded(values / width, width);
    return {values / (height * width), height, width};
}

Tensor TensorDesc::in_model_order(Tensor stored) const {
    const std::int64_t items = std::ssize(stored.values) / std::max<std::int64_t>(count(), 1);
    if (is_channels_last) {
        stored.shape = stacked_maps(*this, stored);
        stored = transposed(stored, {0, 2, 3, 1});
    }
    stored.shape = shape;
    if (items > 1 && shape.empty()) stored.shape = {1};
    if (items > 1) stored.shape[0] *= items;
    return stored;
}

Tensor TensorDesc::in_stored_order(Tensor values) const {
    if (!is_channels_last) return values;
    const Shape maps = stacked_maps(*this, values);
    values.shape = {maps[0], maps[2], maps[3], maps[1]};
    return transposed(values, {0, 3, 1, 2});
}

AxisFieldMap AxisFieldMap::of(const kernels::Axis& axis) {
    const double reach = (axis.kernel - 1) * axis.dilation / 2.0;
    return {reach - axis.pad, static_cast<double>(axis.stride), reach};
}

std::optional<TensorId> Graph::find(std::string_view name) const {
    const auto found = std::ranges::find(tensors, name, &TensorDesc::name);
    if (found == tensors.end()) return std::nullopt;
    return static_cast<TensorId>(found - tensors.begin());
}

TensorId Graph::before_reshapes(TensorId tensor) const {
    while (made_by<op::Reshape>(tensor)) tensor = producer(tensor)->inputs[0];
    return tensor;
}

std::vector<const Node*> Graph::consumers(TensorId tensor) const {
    std::vector<const Node*> found;
    found.reserve(tensors[tensor].read_by.size());
    for (const TensorId reader : tensors[tensor].read_by) found.push_back(producer(reader));
    return found;
}

std::int64_t Graph::parameter_count() const {
    std::size_t count = 0;
    for (const Node& node : nodes) {
        if (const Parameters* learned = parameters_of(node.op)) {
            count += learned->weights->values.size();
            if (learned->has_bias) count += learned->bias->values.size();
        }
        // Some exporters write a bias or a gain as an operator of its own.
        for (const SharedTensor& constant : node.constants) {
            if (constant && constant->values.size() > 1) count += constant->values.size();
        }
    }
    return static_cast<std::int64_t>(count);
}

std::shared_ptr<const Graph> with_parameters(const Graph& graph, const LayerParameters& layers) {
    auto copy = std::make_shared<Graph>(graph);
    for (const auto& [tensor, parameters] : layers) {
        Operator& op = copy->nodes[tensor - 1].op;
        if (auto* conv = std::get_if<op::Conv>(&op)) {
            conv->parameters = parameters;
        } else {
            std::get<op::Dense>(op) = {parameters, all_finite(parameters.weights->values)};
        }
    }
    return copy;
}

}  // namespace convscope
