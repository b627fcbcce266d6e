#include "engine/onnx/tail.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "engine/onnx/graph_reader.hpp"
#include "engine/onnx/scopes.hpp"

namespace convscope::onnx_import {

struct TailBuilder::Parts {
    onnx::GraphProto nodes;
    std::map<std::string, Value> fed;
};

namespace {

Constant as_constant(const std::string& name, const Value& form, Tensor tensor) {
    if (!form.is_float() && !all_finite(tensor.values))
        throw InputError(
            fmt::format("the integer tensor '{}' holds a value that is no number", name));
    const Constant real = Constant::of(std::move(tensor));
    return form.is_float() ? Value::of(real).typed(form.type).constant
                           : Constant::of_integers(form.shape, real.as_integers(), form.type);
}

}  // namespace

TailBuilder::TailBuilder() : parts_(std::make_shared<Parts>()) {}

void TailBuilder::add(const onnx::NodeProto& node) {
    *parts_->nodes.add_node() = node;
    computed_.insert(node.output().begin(), node.output().end());
    computed_.erase("");
}

void TailBuilder::feed(const std::string& name, const Value& value) {
    parts_->fed.emplace(name, value);
}

std::shared_ptr<const Tail> TailBuilder::finish(const NodeReader::Context& context) const {
    auto tail = std::make_shared<Tail>();
    for (const auto& [name, value] : parts_->fed) {
        if (value.tensor) tail->inputs.push_back(*value.tensor);
    }
    for (const auto& node : parts_->nodes.node()) {
        for (const std::string& name : node.output()) {
            if (!name.empty()) tail->names.push_back(name);
        }
    }
    const GraphReader::Settings settings{.opset = context.opset,
                                         .producer = std::string(context.producer)};
    tail->run = [parts = parts_, settings, files = context.external_data](
                    std::vector<Tensor> inputs, const std::vector<std::string>& wanted) {
        ExternalData external_data = files;
        GraphReader reader(external_data, settings);
        auto input = inputs.begin();
        for (const auto& [name, value] : parts->fed)
            reader.bind(name, value.tensor ? as_constant(name, value, *input++) : value.constant);
        return reader.fold(parts->nodes, wanted);
    };
    return tail;
}

std::set<std::string> names_used_by(const onnx::NodeProto& node) {
    std::set<std::string> names(node.input().begin(), node.input().end());
    if (node.op_type() != "If") return names;
    onnx::NodeProto copy = node;
    copy.clear_output();
    for_each_name(copy, [&](const std::string& name) { names.insert(name); });
    return names;
}

}  // namespace convscope::onnx_import
