#include "engine/graph/graph.hpp"

#include <algorithm>

namespace convscope {

const Parameters* parameters_of(const Operator& op) {
    return std::visit(
        [](const auto& typed) -> const Parameters* {
            if constexpr (requires { typed.parameters; }) return &typed.parameters;
            return nullptr;
        },
        op);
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

std::optional<TensorId> Graph::find_layer(std::string_view name) const {
    if (const std::optional<TensorId> exact = find(name)) return exact;
    for (TensorId tensor = tensor_count() - 1; tensor >= 0; --tensor) {
        const TensorDesc& desc = tensors[tensor];
        if (desc.label() == name || std::ranges::count(desc.modules, name) > 0) return tensor;
    }
    return std::nullopt;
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

std::vector<std::string> outputs_in_tail(const Graph& graph) {
    std::vector<std::string> names = graph.declared_outputs;
    std::erase_if(
        names, [&](const std::string& name) { return !graph.tail || !graph.tail->computes(name); });
    return names;
}

Tail::Tensors run_tail(const Graph& graph, const std::vector<std::string>& wanted,
                       const ReadTensor& read) {
    std::vector<Tensor> inputs;
    for (const TensorId tensor : graph.tail->inputs) {
        const TensorDesc& info = graph.tensors[tensor];
        inputs.push_back(info.in_model_order({info.stored_shape(), read(tensor)}));
    }
    return graph.tail->run(std::move(inputs), wanted);
}

Consumers consumers_through_reshapes(const Graph& graph) {
    Consumers consumers(graph.tensors.size());
    for (const Node& node : graph.nodes) {
        if (is_one_of<op::Reshape>(node.op)) continue;
        for (const TensorId input : node.inputs)
            consumers[graph.before_reshapes(input)].push_back(&node);
    }
    return consumers;
}

std::int64_t parameter_count(const Node& node) {
    if (is_one_of<op::Constant, op::Gather, op::Scatter>(node.op)) return 0;
    std::size_t count = 0;
    if (const Parameters* learned = parameters_of(node.op)) {
        count += learned->weights->values.size();
        if (learned->has_bias) count += learned->bias->values.size();
    }
    // Some exporters write a bias or a gain as an operator of its own.
    for (const SharedTensor& constant : node.constants) {
        if (constant && constant->values.size() > 1) count += constant->values.size();
    }
    return static_cast<std::int64_t>(count);
}

std::int64_t Graph::parameter_count() const {
    std::int64_t count = 0;
    for (const Node& node : nodes) count += convscope::parameter_count(node);
    return count;
}

std::shared_ptr<const Graph> with_parameters(const Graph& graph, const LayerParameters& layers) {
    auto copy = std::make_shared<Graph>(graph);
    for (const auto& [tensor, parameters] : layers) {
        Operator& op = copy->nodes[tensor - 1].op;
        if (auto* conv = std::get_if<op::Conv>(&op)) {
            conv->parameters = parameters;
        } else if (auto* transposed = std::get_if<op::TransposedConv>(&op)) {
            transposed->parameters = parameters;
        } else if (auto* volume = std::get_if<op::VolumeConv>(&op)) {
            volume->parameters = parameters;
        } else {
            std::get<op::Dense>(op) = {parameters, all_finite(parameters.weights->values)};
        }
    }
    return copy;
}

}  // namespace convscope
