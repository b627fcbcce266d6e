// Reading a model for one item, when its exporter wrote the size of a batch into it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/onnx/builder/builder.hpp"

namespace onnx {
class NodeProto;
}  // namespace onnx

namespace convscope::onnx_import {

class FixedBatch {
public:
    /// `whole` was read with the batch that the model declares.
    explicit FixedBatch(const Graph& whole);

    /// Takes the batch out of a node's constant inputs.
    void adapt(Builder& builder, const onnx::NodeProto& node,
               std::vector<std::optional<Value>>& inputs) const;

    /// Whether each tensor of `graph` has the shape of one item of the whole batch's.
    bool is_item(const Graph& graph) const;

private:
    /// The shape of one item, if the batch could be the tensor's outermost axis.
    std::optional<Shape> item_shape(const std::string& name) const;

    std::int64_t size_;
    std::map<std::string, Shape> shapes_;
};

}  // namespace convscope::onnx_import
