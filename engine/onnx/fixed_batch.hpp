// Imports a model with a batch of one, although it was exported with a larger fixed batch.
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

    /// Rewrites a node's constant inputs that contain the batch size, for a batch of one.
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
