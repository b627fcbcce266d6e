// The readers, which turn each ONNX operator into layers or constants. Each family has a file.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/onnx/builder/compose.hpp"
#include "engine/onnx/builder/node_reader.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {

struct Reader {
    /// Returns the outputs in order; unwanted ones at the end may be left out.
    std::function<Values(const NodeReader&)> read;
};

/// The readers by operator type: "Conv", or "domain.Name" outside the standard domain.
using Readers = std::map<std::string, Reader>;

const Readers& all_readers();

/// Wraps a function as the Reader of an operator with one output.
Reader single(std::function<Value(const NodeReader&)> read);

Readers activation_readers();
Readers arithmetic_readers();
Readers attention_readers();
Readers constant_readers();
Readers einsum_readers();
Readers fused_readers();
Readers indexing_readers();
Readers layer_readers();
Readers logic_readers();
Readers movement_readers();
Readers normalisation_readers();
Readers pool_readers();
Readers quantised_readers();
Readers resize_readers();
Readers sampling_readers();
Readers selection_readers();

/// These take their attributes from the node, so that quantised and fused operators can share them.
Value convolve(const NodeReader& node, const Value& input, const Value& weights,
               const std::optional<Value>& bias);
Value gemm(const NodeReader& node, Value a, Value b, std::optional<Value> bias);
Value global_pool(const NodeReader& node, const Value& input, Reduction reduction);
Value average_pool(const NodeReader& node, const Value& input);
Value softmax(const NodeReader& node, Value input, std::int64_t opset, bool is_log = false);
/// Applies the operator `type`, whose attributes have `prefix` before their names.
Value activate(const NodeReader& node, const std::string& type, const Value& input,
               const std::string& prefix = "");

/// Normalises over the axes from `axis` on. The gain and bias are broadcast over the input.
Value layer_norm(Builder& builder, Value input, int axis, float epsilon, const Value& gain,
                 const std::optional<Value>& bias);

/// Returns an input, but refuses computed integers.
const Value& real_input(const NodeReader& node, int index = 0);

}  // namespace convscope::onnx_import
