#include "engine/onnx/builder/builder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/graph/structure.hpp"
#include "engine/onnx/builder/folding.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {
namespace {

/// The receptive field map of an operator whose output has its input's height and width.
std::optional<ReceptiveFieldMap> identity_field_map(const Operator& op, int plane) {
    const auto mixing = [plane](int inner) {
        const AxisFieldMap axis{.reach = inner % plane == 0 ? 0 : AxisFieldMap::kEverywhere};
        return ReceptiveFieldMap{axis, axis};
    };
    if (const auto* softmax = std::get_if<op::Softmax>(&op)) return mixing(softmax->inner);
    if (const auto* norm = std::get_if<op::Normalise>(&op)) return mixing(norm->problem.rows.inner);
    if (const auto* reduce = std::get_if<op::Reduce>(&op)) return mixing(reduce->rows.inner);
    if (const auto* lrn = std::get_if<op::Lrn>(&op)) return mixing(lrn->rows.inner);
    if (const auto* permute = std::get_if<op::Permute>(&op)) {
        const bool moves_whole_maps =
            permute->strided.last_stride() == 1 && permute->strided.last_size() % plane == 0;
        if (!moves_whole_maps) return std::nullopt;
    }
    if (is_one_of<op::Dense, op::Product, op::Resample, op::Constant, op::VolumeConv, op::Gather,
                  op::Scatter, op::TopK>(op))
        return std::nullopt;
    return ReceptiveFieldMap{};
}

/// Whether the results keep the inputs' quantisation scale, as in a max pool, a clip or a reshape.
bool keeps_scale(const Operator& op) {
    using kernels::Function;
    using kernels::Reduction;
    if (const auto* pool = std::get_if<op::MaxPool>(&op))
        return pool->result == kernels::MaxPoolProblem::Result::Value;
    if (const auto* reduce = std::get_if<op::Reduce>(&op))
        return reduce->reduction == Reduction::Max || reduce->reduction == Reduction::Min;
    if (const auto* unary = std::get_if<op::Unary>(&op)) {
        const Function function = unary->unary_op.function;
        return function == Function::Clip || function == Function::Round ||
               function == Function::Truncate;
    }
    return is_one_of<op::Reshape, op::Permute, op::Resample, op::Concat, op::Relu>(op);
}

std::optional<Quantisation> quantisation_after(const Graph& graph, const Node& node) {
    const std::optional<Quantisation>& first = graph.tensors[node.inputs[0]].quantisation;
    const auto agrees = [&](TensorId input) { return graph.tensors[input].quantisation == first; };
    return keeps_scale(node.op) && std::ranges::all_of(node.inputs, agrees) ? first : std::nullopt;
}

}  // namespace

Value Builder::add_input(const std::string& name, Value form) {
    element_count(form.shape);  // Refuses a shape that is past the limit.
    graph_.tensors.push_back(form.info());
    graph_.tensors.back().name = name;
    graph_.tensors.back().is_half = form.type == DataType::Float16;
    form.tensor = Graph::kInput;
    return form;
}

void Builder::begin_node(const std::string& type, const std::string& output,
                         std::vector<std::string> modules) {
    modules_ = std::move(modules);
    type_ = type;
    output_ = output;
    first_of_node_ = graph_.tensor_count();
}

void Builder::drop_node() {
    for (TensorId made = first_of_node_; made < graph_.tensor_count(); ++made) {
        for (const TensorId input : graph_.producer(made)->inputs)
            std::erase(graph_.tensors[input].read_by, made);
    }
    graph_.tensors.resize(first_of_node_);
    graph_.nodes.resize(first_of_node_ - 1);
}

Value Builder::add(Operator op, const Values& operands, Value form,
                   std::optional<ReceptiveFieldMap> field_map) {
    form = {form.shape, form.type, form.is_channels_last};
    Node node{.op = std::move(op), .field_map = field_map};
    const bool lists_operands =
        is_one_of<op::Binary, op::Concat, op::Product, op::Gather, op::Scatter>(node.op);
    const MapLayout after = form.info().layout();
    for (const Value& operand : operands) {
        if (lists_operands) node.constants.push_back(operand.constant.tensor);
        if (!operand.tensor) continue;
        node.inputs.push_back(*operand.tensor);
        const MapLayout before = operand.info().layout();
        if (!node.field_map && before.height == after.height && before.width == after.width) {
            node.field_map = identity_field_map(node.op, after.plane());
        }
    }
    return node.inputs.empty() ? fold(node, operands, form) : append(std::move(node), form);
}

Value Builder::append(Node node, Value form) {
    if (graph_.tensor_count() == kMostTensors) {
        throw LimitError(LimitError::Kind::Fixed,
                         fmt::format("the model is past the limit of {} layers", kMostTensors));
    }
    node.type = type_;
    node.output = graph_.tensor_count();
    if (node.output == channels_last_) form.is_channels_last = true;
    TensorDesc made = form.info();
    made.name = fmt::format("{} (step {})", output_, node.output - first_of_node_ + 1);
    made.is_signed = can_be_negative(graph_, node);
    made.is_internal = true;
    made.modules = modules_;
    made.quantisation = quantisation_after(graph_, node);
    graph_.tensors.push_back(std::move(made));
    form.tensor = node.output;
    form.constant = {};
    for (const TensorId input : node.inputs) {
        std::vector<TensorId>& readers = graph_.tensors[input].read_by;
        if (readers.empty() || readers.back() != node.output) readers.push_back(node.output);
    }
    graph_.nodes.push_back(std::move(node));
    return form;
}

Value Builder::with_windows(Value value, const std::vector<SlidingWindow>& windows) {
    if (value.tensor >= first_of_node_) graph_.nodes[value.tensor.value() - 1].windows = windows;
    return value;
}

void Builder::set_quantisation(const Value& levels, Quantisation quantisation) {
    for (std::optional<TensorId> tensor = levels.tensor; tensor;) {
        if (graph_.tensors[*tensor].quantisation) return;
        graph_.tensors[*tensor].quantisation = quantisation;
        const Node* node = graph_.producer(*tensor);
        if (!node || !is_one_of<op::Reshape, op::Permute>(node->op)) return;
        tensor = node->inputs[0];
    }
}

Value Builder::name(const Value& value, const std::string& name) {
    Value named = value;
    if (value.is_constant()) {
        named = append(
            {.op = op::Constant{}, .inputs = {Graph::kInput}, .constants = {value.constant.tensor}},
            value);
    } else if (!graph_.tensors[*value.tensor].is_internal || *value.tensor < first_of_node_) {
        named = add(op::Reshape{}, {value}, value);
    }
    TensorDesc& info = graph_.tensors[named.tensor.value()];
    info.name = name;
    info.is_internal = false;
    info.is_half = value.type == DataType::Float16;
    return named;
}

}  // namespace convscope::onnx_import
