#include "engine/onnx/graph_reader.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/onnx/module_paths.hpp"
#include "engine/onnx/readers/readers.hpp"
#include "kernels/common/overflow.hpp"

// An If reads its branch's nodes. Protobuf's parser limits how deeply they nest.
// NOLINTBEGIN(misc-no-recursion)
namespace convscope::onnx_import {
namespace {

std::string type_of(const onnx::NodeProto& node) {
    const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
    return is_standard ? node.op_type() : node.domain() + "." + node.op_type();
}

std::string naming_node(const onnx::NodeProto& node, const InputError& error) {
    return fmt::format("{} '{}': {}", type_of(node), node.output(0), error.what());
}

void count_uses(const onnx::GraphProto& graph, std::unordered_map<std::string, int>& uses) {
    for (const auto& output : graph.output()) ++uses[output.name()];
    for (const auto& node : graph.node()) {
        for (const std::string& name : node.input()) ++uses[name];
        for (const auto& attribute : node.attribute()) {
            if (attribute.has_g()) count_uses(attribute.g(), uses);
        }
    }
}

/// A float16 constant that was computed at load overflows as a tensor would.
Value within_its_type(Builder& builder, const Value& value) {
    const bool overflows =
        value.is_constant() && value.type == DataType::Float16 &&
        largest_finite_magnitude(value.constant.tensor->values) >= kernels::kHalfOverflow;
    return overflows ? unary(builder, value, {Function::RoundToHalf}) : value;
}

}  // namespace

GraphReader::GraphReader(ExternalData& external_data, Settings settings)
    : settings_(std::move(settings)),
      context_{builder_, external_data, settings_.opset, settings_.producer} {
    if (settings_.channels_last) builder_.expect_channels_last(*settings_.channels_last);
}

void GraphReader::add_input(const std::string& name, const Value& form) {
    require_new(name);
    values_[name] = builder_.add_input(name, form);
    if (settings_.copies == 1) return;
    Shape all = form.shape;
    all[0] = settings_.copies;
    builder_.begin_node("Expand", name);
    values_[name] = expand(builder_, values_[name], all);
}

void GraphReader::bind(const std::string& name, const Constant& constant) {
    require_new(name);
    values_[name] = Value::of(constant);
}

Graph GraphReader::read(const onnx::GraphProto& source) {
    count_uses(source, uses_left_);
    tail_ = find_classifier_tail(source);
    for (const std::string& name : tail_.outputs) ++uses_left_[name];
    read_nodes(source);
    Graph& graph = builder_.graph();
    graph.declared_outputs = tail_.outputs;
    for (const std::string& name : tail_.outputs) {
        if (!lost_.contains(name)) graph.outputs.push_back(output_named(name));
    }
    if (!graph.outputs.empty() && !lost_.contains(tail_.outputs[0]) &&
        graph.tensors[graph.outputs[0]].count() == std::ssize(tail_.class_names)) {
        graph.class_names = tail_.class_names;
    }
    if (graph.outputs.size() < tail_.outputs.size()) {
        for (const TensorId end : std::vector(loose_ends_.rbegin(), loose_ends_.rend())) {
            if (std::ranges::count(graph.outputs, end) == 0) graph.outputs.push_back(end);
        }
    }
    if (graph.outputs.empty() && unsupported_.empty()) throw InputError("the model has no output");
    name_by_modules(graph);
    return std::move(graph);
}

void GraphReader::read_nodes(const onnx::GraphProto& source) {
    for (const auto& stored : source.initializer()) stored_[stored.name()] = &stored;
    for (const auto& stored : source.sparse_initializer())
        sparse_[stored.values().name()] = &stored;
    for (const auto& node : source.node()) {
        if (tail_.naming_nodes.contains(&node)) continue;
        const std::string type = type_of(node);
        if (node.output_size() == 0) throw InputError(fmt::format("a {} node has no output", type));
        builder_.begin_node(node.op_type(), node.output(0), modules_of(node));
        try {
            read_node(node);
        } catch (const Unsupported& refusal) {
            builder_.drop_node();
            unsupported_.insert(*refusal.what() == '\0' ? type : type + " " + refusal.what());
            leave_out(node);
        } catch (const LimitError& error) {
            throw LimitError(error.kind(), naming_node(node, error));
        } catch (const InputError& error) {
            throw InputError(naming_node(node, error));
        }
        // Free each constant after its last use, or quantised weights would stay in memory beside
        // their dequantised copies.
        for (const std::string& name : node.input()) {
            if (--uses_left_[name] == 0 && !is_computed(name)) values_.erase(name);
        }
    }
}

void GraphReader::read_node(const onnx::NodeProto& node) {
    const std::string type = type_of(node);
    const auto& names = node.input();
    const auto reader = all_readers().find(type);
    const bool is_layer = std::ranges::any_of(names, [&](const auto& n) { return is_computed(n); });
    if (type != "If" && reader == all_readers().end()) throw Unsupported("");
    if (is_layer && (type == "If" || reader->second.needs_constants)) {
        throw Unsupported("on computed values");
    }
    if (std::ranges::any_of(names, [&](const auto& n) { return lost_.contains(n); })) {
        leave_out(node);
        return;
    }
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : names) {
        inputs.push_back(name.empty() ? std::nullopt : std::optional(find(name)));
    }
    if (settings_.batch) settings_.batch->adapt(builder_, node, inputs);
    std::vector<bool> wanted;
    for (const std::string& name : node.output()) wanted.push_back(is_wanted(name));
    const NodeReader source(node, context_, std::move(inputs), std::move(wanted));
    Values outputs = type == "If" ? read_branch(node, source) : reader->second.read(source);
    // ONNX's operators compute in their first input's type, which a reader need not pass on.
    const bool reads_half = source.has_input(0) && source.input(0).type == DataType::Float16;
    if (reads_half && !type.starts_with("Cast") && !outputs.empty() &&
        outputs[0].type == DataType::Float)
        outputs[0] = outputs[0].typed(DataType::Float16);
    define_outputs(node, outputs);
}

Values GraphReader::read_branch(const onnx::NodeProto& node, const NodeReader& reader) {
    const std::string chosen = reader.number(0, 0) != 0 ? "then_branch" : "else_branch";
    for (const auto& attribute : node.attribute()) {
        if (attribute.name() != chosen) continue;
        read_nodes(attribute.g());
        builder_.begin_node("Identity", node.output(0));
        Values outputs;
        for (const auto& output : attribute.g().output()) {
            if (lost_.contains(output.name())) throw Unsupported("with such operators within it");
            outputs.push_back(find(output.name()));
        }
        return outputs;
    }
    throw InputError(fmt::format("the attribute '{}' is missing", chosen));
}

void GraphReader::define_outputs(const onnx::NodeProto& node, const Values& outputs) {
    for (auto i = static_cast<int>(outputs.size()); i < node.output_size(); ++i) {
        if (is_wanted(node.output(i))) throw Unsupported(fmt::format("with {} outputs", i + 1));
    }
    for (int i = 0; i < std::min<int>(node.output_size(), std::ssize(outputs)); ++i) {
        const std::string& name = node.output(i);
        if (name.empty() && i > 0) continue;
        require_new(name);
        const Value value = within_its_type(builder_, outputs[i]);
        if (value.is_constant() && settings_.exposed.contains(name)) builder_.name(value, name);
        values_[name] = value.is_constant() ? value : builder_.name(value, name);
    }
}

TensorId GraphReader::output_named(const std::string& name) {
    if (!values_.contains(name) && !stored_.contains(name) && !sparse_.contains(name))
        throw InputError(fmt::format("the output '{}' is not a tensor of the model", name));
    Graph& graph = builder_.graph();
    builder_.begin_node("Constant", name);
    if (!graph.find(name)) builder_.name(find(name), name);
    if (settings_.copies == 1) return graph.find(name).value();
    builder_.begin_node("Slice", name);
    graph.tensors[graph.find(name).value()].name += " (all copies)";
    return builder_.name(first_items(builder_, find(name), 1), name).tensor.value();
}

void GraphReader::leave_out(const onnx::NodeProto& node) {
    bool depends_on_input = false;
    for (const std::string& name : node.input()) {
        if (!is_computed(name)) continue;
        depends_on_input = node.op_type() != "Shape" && node.op_type() != "Size";
        if (!lost_.contains(name)) loose_ends_.insert(values_.at(name).tensor.value());
    }
    for (const std::string& name : node.output()) {
        if (name.empty()) continue;
        require_new(name);
        lost_[name] = depends_on_input;
    }
}

bool GraphReader::is_computed(const std::string& name) const {
    if (const auto lost = lost_.find(name); lost != lost_.end()) return lost->second;
    const auto value = values_.find(name);
    return value != values_.end() && !value->second.is_constant();
}

bool GraphReader::is_wanted(const std::string& name) const {
    return !name.empty() && (uses_left_.contains(name) || settings_.exposed.contains(name));
}

void GraphReader::require_new(const std::string& name) const {
    if (name.empty() || values_.contains(name) || lost_.contains(name)) {
        throw InputError(fmt::format("the name '{}' is empty or used twice", name));
    }
}

const Value& GraphReader::find(const std::string& name) {
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    if (const auto sparse = sparse_.find(name); sparse != sparse_.end())
        return values_[name] = Value::of(decode_constant(*sparse->second, &context_.external_data));
    const auto stored = stored_.find(name);
    if (stored == stored_.end()) throw InputError(fmt::format("'{}' is not available", name));
    Value value = Value::of(decode_constant(*stored->second, &context_.external_data));
    return values_[name] = std::move(value);
}

}  // namespace convscope::onnx_import
// NOLINTEND(misc-no-recursion)
