#pragma once

#include <string>

#include "engine/onnx/builder/value.hpp"

namespace convscope::onnx_import {

/// Builds the graph. An operator whose operands are all constants is folded on the CPU instead.
class Builder {
public:
    static constexpr int kMostTensors = 50'000;

    Value add_input(const std::string& name, Value form);

    /// The tensors added from here on are steps of one ONNX node.
    void begin_node(const std::string& type, const std::string& output,
                    std::vector<std::string> modules = {});
    /// The steps from here on stand for an operator that was fused into the node.
    void continue_as(const std::string& type) { type_ = type; }
    /// Removes the steps that were added for the current node.
    void drop_node();

    /// Adds an operator; `form` gives the result's shape, layout and type. Without a `field_map`,
    /// an operator that moves no values is aligned with an input of the same height and width.
    Value add(Operator op, const Values& operands, Value form,
              std::optional<ReceptiveFieldMap> field_map = std::nullopt);

    /// Notes the windows of the node that made `value`, and returns that.
    Value with_windows(Value value, const std::vector<SlidingWindow>& windows);

    /// Returns the value as a tensor of the graph with this name.
    Value name(const Value& value, const std::string& name);

    /// Records the scale and zero point of a quantised value, unless they are known already.
    void set_quantisation(const Value& levels, Quantisation quantisation);

    /// Declares that the reshape that will make this tensor gives NHWC from values stored as NCHW.
    void expect_channels_last(TensorId tensor) { channels_last_ = tensor; }

    Graph& graph() { return graph_; }

private:
    Value append(Node node, Value form);

    Graph graph_;
    std::string type_;
    std::string output_;
    std::vector<std::string> modules_;
    int first_of_node_ = 0;
    std::optional<TensorId> channels_last_;
};

}  // namespace convscope::onnx_import
