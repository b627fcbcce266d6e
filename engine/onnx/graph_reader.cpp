#include "engine/onnx/graph_reader.hpp"

#include <algorithm>

#include <fmt/format.h>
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

/// Adds the operators with no reader, of the node and of its branches.
void find_unknown(const onnx::NodeProto& node, std::set<std::string>& unknown) {
    if (node.op_type() != "If" && !all_readers().contains(type_of(node)))
        unknown.insert(type_of(node));
    for (const auto& attribute : node.attribute()) {
        for (const auto& inner : attribute.g().node()) find_unknown(inner, unknown);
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

void GraphReader::hold(const std::string& name, const Constant& constant) {
    require_new(name);
    builder_.begin_node("Input", name);
    values_[name] = builder_.name(Value::of(constant), name);
}

Tail::Tensors GraphReader::fold(const onnx::GraphProto& source,
                                const std::vector<std::string>& wanted) {
    builder_.add_input("", {});
    count_uses(source, uses_left_);
    for (const std::string& name : wanted) ++uses_left_[name];
    read_nodes(source);
    if (!unsupported_.empty())
        throw InputError(fmt::format("unsupported operators: {}", fmt::join(unsupported_, ", ")));
    Tail::Tensors results;
    for (const std::string& name : wanted) results[name] = *find(name).constant.tensor;
    return results;
}

Graph GraphReader::read(const onnx::GraphProto& source) {
    count_uses(source, uses_left_);
    naming_ = find_classifier_tail(source);
    for (const std::string& name : naming_.outputs) ++uses_left_[name];
    read_nodes(source);
    Graph& graph = builder_.graph();
    graph.declared_outputs = naming_.outputs;
    for (const std::string& name : naming_.outputs) {
        if (!lost_.contains(name) && !tail_.computes(name))
            graph.outputs.push_back(output_named(name));
    }
    if (!graph.outputs.empty() && !lost_.contains(naming_.outputs[0]) &&
        graph.tensors[graph.outputs[0]].count() == std::ssize(naming_.class_names)) {
        graph.class_names = naming_.class_names;
    }
    if (!tail_.is_empty()) graph.tail = tail_.finish(context_);
    if (graph.outputs.size() < naming_.outputs.size()) {
        if (graph.tail) loose_ends_.insert(graph.tail->inputs.begin(), graph.tail->inputs.end());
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
        if (naming_.naming_nodes.contains(&node)) continue;
        const std::string type = type_of(node);
        if (node.output_size() == 0) throw InputError(fmt::format("a {} node has no output", type));
        builder_.begin_node(node.op_type(), node.output(0), modules_of(node));
        try {
            read_node(node);
        } catch (const SizeDependsOnData&) {
            builder_.drop_node();
            defer(node);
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
    if (type != "If" && reader == all_readers().end()) throw Unsupported("");
    if (std::ranges::any_of(names, [&](const auto& n) { return lost_.contains(n); }))
        return leave_out(node);
    if (std::ranges::any_of(names, [&](const auto& n) { return tail_.computes(n); }))
        return defer(node);
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : names) {
        inputs.push_back(name.empty() ? std::nullopt : std::optional(find(name)));
    }
    if (settings_.batch) settings_.batch->adapt(builder_, node, inputs);
    std::vector<bool> wanted;
    for (const std::string& name : node.output()) wanted.push_back(is_wanted(name));
    const NodeReader source(node, context_, std::move(inputs), std::move(wanted));
    if (type == "If") return read_branch(node, source);
    Values outputs = reader->second.read(source);
    // ONNX's operators compute in their first input's type, which a reader need not pass on.
    const bool reads_half = source.has_input(0) && source.input(0).type == DataType::Float16;
    if (reads_half && !type.starts_with("Cast") && !outputs.empty() &&
        outputs[0].type == DataType::Float)
        outputs[0] = outputs[0].typed(DataType::Float16);
    define_outputs(node, outputs);
}

void GraphReader::read_branch(const onnx::NodeProto& node, const NodeReader& reader) {
    reader.sizing(0);  // The branches may give different sizes.
    const std::string chosen = reader.number(0, 0) != 0 ? "then_branch" : "else_branch";
    const auto branch =
        std::find_if(node.attribute().begin(), node.attribute().end(),
                     [&](const auto& attribute) { return attribute.name() == chosen; });
    if (branch == node.attribute().end())
        throw InputError(fmt::format("the attribute '{}' is missing", chosen));
    if (branch->g().output_size() < node.output_size())
        throw InputError("a branch has too few outputs");
    read_nodes(branch->g());
    builder_.begin_node("Identity", node.output(0));
    for (const auto& output : branch->g().output()) {
        if (lost_.contains(output.name())) throw Unsupported("with such operators within it");
    }
    for (int i = 0; i < node.output_size(); ++i) {
        onnx::NodeProto identity;
        identity.set_op_type("Identity");
        identity.add_input(branch->g().output(i).name());
        identity.add_output(node.output(i));
        if (!node.output(i).empty()) read_node(identity);
    }
}

void GraphReader::defer(const onnx::NodeProto& node) {
    const std::set<std::string> names = names_used_by(node);
    std::set<std::string> unknown;
    find_unknown(node, unknown);
    unsupported_.insert(unknown.begin(), unknown.end());
    if (!unknown.empty() ||
        std::ranges::any_of(names, [&](const auto& n) { return lost_.contains(n); }))
        return leave_out(node);
    for (const std::string& name : names) {
        const bool is_outer =
            values_.contains(name) || stored_.contains(name) || sparse_.contains(name);
        if (is_outer ||
            (!name.empty() && !tail_.computes(name) && std::ranges::count(node.input(), name) > 0))
            tail_.feed(name, find(name));
    }
    for (const std::string& name : node.output()) {
        if (!name.empty()) require_new(name);
    }
    tail_.add(node);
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
        if (values_.contains(name)) loose_ends_.insert(values_.at(name).tensor.value());
    }
    for (const std::string& name : node.output()) {
        if (name.empty()) continue;
        require_new(name);
        lost_[name] = depends_on_input;
    }
}

bool GraphReader::is_computed(const std::string& name) const {
    if (const auto lost = lost_.find(name); lost != lost_.end()) return lost->second;
    if (tail_.computes(name)) return true;
    const auto value = values_.find(name);
    return value != values_.end() && !value->second.is_constant();
}

bool GraphReader::is_wanted(const std::string& name) const {
    return !name.empty() && (uses_left_.contains(name) || settings_.exposed.contains(name));
}

void GraphReader::require_new(const std::string& name) const {
    if (name.empty() || values_.contains(name) || lost_.contains(name) || tail_.computes(name)) {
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
