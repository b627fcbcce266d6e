#include "engine/onnx/functions.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

constexpr int kDeepestNesting = 32;
constexpr int kMostNodes = 200'000;

// A branch's nodes are adapted too. Protobuf's parser limits how deeply they nest.
// NOLINTBEGIN(misc-no-recursion)
class Call {
public:
    Call(const onnx::NodeProto& call, const onnx::FunctionProto& function) : call_(call) {
        for (int i = 0; i < function.input_size(); ++i) {
            names_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
        }
        for (int i = 0; i < std::min(function.output_size(), call.output_size()); ++i) {
            names_[function.output(i)] = call.output(i);
        }
    }

    /// Puts the caller's names and attributes in place of the function's own.
    void adapt(onnx::NodeProto& node) const {
        for (std::string& name : *node.mutable_input()) name = renamed(name);
        for (std::string& name : *node.mutable_output()) name = renamed(name);
        auto& attributes = *node.mutable_attribute();
        for (auto attribute = attributes.begin(); attribute != attributes.end();) {
            if (attribute->has_g()) adapt_branch(*attribute->mutable_g());
            attribute = bind(*attribute) ? attribute + 1 : attributes.erase(attribute);
        }
    }

private:
    std::string renamed(const std::string& name) const {
        const auto found = names_.find(name);
        return found != names_.end() ? found->second : call_.output(0) + "/" + name;
    }

    void adapt_branch(onnx::GraphProto& branch) const {
        for (onnx::NodeProto& node : *branch.mutable_node()) adapt(node);
        for (auto& output : *branch.mutable_output()) output.set_name(renamed(output.name()));
        for (auto& stored : *branch.mutable_initializer()) stored.set_name(renamed(stored.name()));
    }

    /// False if the attribute refers to one that the caller leaves out.
    bool bind(onnx::AttributeProto& attribute) const {
        if (attribute.ref_attr_name().empty()) return true;
        for (const onnx::AttributeProto& given : call_.attribute()) {
            if (given.name() != attribute.ref_attr_name()) continue;
            const std::string name = attribute.name();
            attribute = given;
            attribute.set_name(name);
            return true;
        }
        return false;
    }

    const onnx::NodeProto& call_;
    std::map<std::string, std::string> names_{{"", ""}};
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void inline_functions(onnx::ModelProto& model) {
    std::map<std::string, const onnx::FunctionProto*> functions;
    for (const onnx::FunctionProto& function : model.functions()) {
        const std::string type = function.domain() + "." + function.name();
        if (!all_readers().contains(type)) functions[type] = &function;
    }
    Nodes& nodes = *model.mutable_graph()->mutable_node();
    bool found_a_call = !functions.empty();
    for (int depth = 0; found_a_call; ++depth) {
        found_a_call = false;
        Nodes flatter;
        for (onnx::NodeProto& node : nodes) {
            const auto function = functions.find(node.domain() + "." + node.op_type());
            if (function == functions.end() || node.output_size() == 0) {
                flatter.Add(std::move(node));
                continue;
            }
            if (depth == kDeepestNesting || flatter.size() > kMostNodes) {
                throw InputError(
                    fmt::format("its functions are past the limit of {} levels or {} nodes",
                                kDeepestNesting, kMostNodes));
            }
            found_a_call = true;
            const Call call(node, *function->second);
            for (const onnx::NodeProto& inner : function->second->node())
                call.adapt(*flatter.Add() = inner);
        }
        nodes.Swap(&flatter);
    }
}

}  // namespace convscope::onnx_import
