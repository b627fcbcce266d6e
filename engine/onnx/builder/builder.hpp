#pragma once

#include <string>

#include "engine/onnx/builder/value.hpp"

namespace convscope::onnx_import {

/// Grows the graph. An operator whose operands are all constants is computed at once instead.
class Builder {
public:
    static constexpr int kMostTensors = 50'000;

    Value add_input(const std::string& name, Value form);

    /// The tensors added from here on are steps of one ONNX node.
    void begin_node(const std::string& type, const std::string& output,
                    std::vector<std::string> modules = {});
    /// The steps from here on stand for an operator that was fused into the node.
    void continue_as(const std::string& type) { type_ = type; }
    /// Takes the node's steps out again.
    void drop_node();

    /// `form` gives the result's shape, order and type. Without a footing, an operator that
    /// keeps values in their places lies exactly over an input of the same height and width.
    Value add(Operator op, const Values& operands, Value form,
              std::optional<ReceptiveFieldMap> field_map = std::nullopt);

    /// A tensor of the graph with this name and these values.
    Value name(const Value& value, const std::string& name);

    /// Notes what the levels stand for, unless that is known.
    void set_quantisation(const Value& levels, Quantisation quantisation);

    /// The reshape that is going to make this tensor gives NHWC maps, and its input is stored so.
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
