#include "engine/explain/receptive_field.hpp"

#include <algorithm>
#include <optional>

namespace convscope {
namespace {

Field whole(const TensorInfo& tensor) {
    return {0, 0, tensor.layout().height - 1, tensor.layout().width - 1};
}

struct StepBack {
    const TensorInfo& input;
    const TensorInfo& output;
    Field field;

    Field through(const kernels::Axis& y, const kernels::Axis& x) const {
        return {y.source(field.top, 0), x.source(field.left, 0),
                y.source(field.bottom, y.kernel - 1), x.source(field.right, x.kernel - 1)};
    }

    Field operator()(const op::Conv& conv) const { return through(conv.y, conv.x); }
    Field operator()(const op::MaxPool& pool) const { return through(pool.y, pool.x); }
    Field operator()(const op::Lcn& /*lcn*/) const {
        return through({.kernel = 3, .pad = 1}, {.kernel = 3, .pad = 1});
    }
    Field operator()(const op::Relu& /*relu*/) const { return field; }
    Field operator()(const op::Dense& /*dense*/) const { return whole(input); }
    Field operator()(const op::Reshape& /*reshape*/) const {
        return input.shape == output.shape ? field : whole(input);
    }
    Field operator()(const op::Softmax& softmax) const {
        const bool mixes_places = softmax.end_axis > std::ssize(input.shape) - 2;
        return mixes_places ? whole(input) : field;
    }
};

}  // namespace

Field receptive_field(const Graph& graph, TensorId tensor, int position) {
    const int width = graph.tensors[tensor].layout().width;
    std::vector<std::optional<Field>> fields(tensor + 1);
    fields[tensor] = {position / width, position % width, position / width, position % width};
    for (TensorId later = tensor; later > Graph::kInput; --later) {
        if (!fields[later]) continue;
        const Node& node = *graph.producer(later);
        for (const TensorId input : node.inputs) {
            const Field a = std::visit(
                StepBack{graph.tensors[input], graph.tensors[later], *fields[later]}, node.op);
            const Field b = fields[input].value_or(a);
            fields[input] = {std::min(a.top, b.top), std::min(a.left, b.left),
                             std::max(a.bottom, b.bottom), std::max(a.right, b.right)};
        }
    }
    return fields[Graph::kInput].value();
}

Field clipped_to_input(const Graph& graph, const Field& field) {
    const Field all = whole(graph.tensors[Graph::kInput]);
    return {std::clamp(field.top, 0, all.bottom), std::clamp(field.left, 0, all.right),
            std::clamp(field.bottom, 0, all.bottom), std::clamp(field.right, 0, all.right)};
}

}  // namespace convscope
