#include "engine/onnx/functions.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/onnx/builder/newer_fields.hpp"
#include "engine/onnx/readers/readers.hpp"
#include "engine/onnx/scopes.hpp"

// Calls and branches nest, to the depth that is checked below.
// NOLINTBEGIN(misc-no-recursion)
namespace convscope::onnx_import {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Attributes = std::map<std::string, onnx::AttributeProto>;

constexpr int kDeepestNesting = 32;
constexpr int kMostNodes = 200'000;

// Fields of onnx.proto that are newer than Debian's schema.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

std::string overload_of(const google::protobuf::Message& message, int number) {
    const std::vector<std::string> values = field_of(message, number);
    return values.empty() ? "" : values.back();
}

struct Definition {
    const onnx::FunctionProto* proto = nullptr;
    Attributes defaults;
};

Definition definition_of(const onnx::FunctionProto& function) {
    Definition definition{&function};
    for (const std::string& bytes : field_of(function, kFunctionDefaults)) {
        onnx::AttributeProto attribute;
        if (!attribute.ParseFromString(bytes))
            throw InputError(fmt::format("the function '{}' is damaged", function.name()));
        definition.defaults[attribute.name()] = attribute;
    }
    return definition;
}

/// Puts the values in place of the attributes that refer to them, and drops those that have none.
void bind_attributes(onnx::NodeProto& node, const Attributes& values) {
    auto& attributes = *node.mutable_attribute();
    for (auto attribute = attributes.begin(); attribute != attributes.end();) {
        if (attribute->ref_attr_name().empty()) {
            if (attribute->has_g()) {
                for (auto& inner : *attribute->mutable_g()->mutable_node())
                    bind_attributes(inner, values);
            }
            ++attribute;
        } else if (const auto value = values.find(attribute->ref_attr_name());
                   value != values.end()) {
            const std::string name = attribute->name();
            *attribute = value->second;
            (attribute++)->set_name(name);
        } else {
            attribute = attributes.erase(attribute);
        }
    }
}

class Inliner {
public:
    explicit Inliner(onnx::ModelProto& model) : fresh_(*model.mutable_graph()) {
        for (onnx::FunctionProto& function : *model.mutable_functions()) {
            if (all_readers().contains(function.domain() + "." + function.name())) continue;
            separate_scopes(function);
            definitions_[{function.domain(), function.name()}]
                        [overload_of(function, kFunctionOverload)] = definition_of(function);
        }
    }

    void flatten(Nodes& nodes, int depth) {
        Nodes flat;
        for (onnx::NodeProto& node : nodes) {
            if (depth > kDeepestNesting || added_ > kMostNodes) {
                throw InputError(
                    fmt::format("its functions are past the limit of {} levels or {} nodes",
                                kDeepestNesting, kMostNodes));
            }
            if (const Definition* called = find(node)) {
                Nodes body = body_for(node, *called);
                flatten(body, depth + 1);
                for (onnx::NodeProto& inner : body) flat.Add(std::move(inner));
                continue;
            }
            for (auto& attribute : *node.mutable_attribute()) {
                if (attribute.has_g()) flatten(*attribute.mutable_g()->mutable_node(), depth + 1);
            }
            flat.Add(std::move(node));
            if (depth > 0) ++added_;
        }
        nodes.Swap(&flat);
    }

private:
    const Definition* find(const onnx::NodeProto& node) const {
        const auto named = definitions_.find({node.domain(), node.op_type()});
        if (named == definitions_.end() || node.output_size() == 0) return nullptr;
        const std::string overload = overload_of(node, kNodeOverload);
        const auto found = named->second.find(overload);
        if (found == named->second.end()) {
            throw InputError(
                fmt::format("its function '{}' has no overload '{}'", node.op_type(), overload));
        }
        return &found->second;
    }

    /// The function's nodes, with the caller's names and attributes in place of its own.
    Nodes body_for(const onnx::NodeProto& call, const Definition& called) {
        const onnx::FunctionProto& function = *called.proto;
        Nodes body = function.node();
        Nodes copies;
        std::map<std::string, std::string> names{{"", ""}};
        for (int i = 0; i < function.input_size(); ++i)
            names[function.input(i)] = i < call.input_size() ? call.input(i) : "";
        for (int i = 0; i < std::min(function.output_size(), call.output_size()); ++i) {
            if (call.output(i).empty()) continue;
            const auto [known, is_new] = names.emplace(function.output(i), call.output(i));
            if (is_new) continue;
            // It returns one of its inputs, or one tensor twice.
            onnx::NodeProto& copy = *copies.Add();
            copy.set_op_type("Identity");
            copy.add_input(known->second);
            copy.add_output(call.output(i));
        }
        Attributes values = called.defaults;
        for (const auto& given : call.attribute()) values[given.name()] = given;
        for (onnx::NodeProto& node : body) {
            for_each_name(node, [&](std::string& name) {
                const auto [known, is_new] = names.try_emplace(name);
                if (is_new) known->second = fresh_.take(call.output(0) + "/" + name);
                name = known->second;
            });
            bind_attributes(node, values);
        }
        body.MergeFrom(copies);
        ++added_;
        return body;
    }

    /// By domain and name, and then by overload.
    std::map<std::pair<std::string, std::string>, std::map<std::string, Definition>> definitions_;
    FreshNames fresh_;
    int added_ = 0;
};

}  // namespace

void inline_functions(onnx::ModelProto& model) {
    if (model.functions().empty()) return;
    Inliner(model).flatten(*model.mutable_graph()->mutable_node(), 0);
}

}  // namespace convscope::onnx_import
// NOLINTEND(misc-no-recursion)
