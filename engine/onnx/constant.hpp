#pragma once

#include <optional>

#include "engine/base/files.hpp"
#include "engine/graph/operators.hpp"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// A value that is known when the model is loaded.
struct Constant {
    SharedTensor tensor;
    /// The exact values, if they are int64: ONNX's type for shapes and axes.
    std::optional<Shape> integers;
    bool is_float = true;
    bool was_half = false;

    static Constant of(Tensor tensor) { return {std::make_shared<Tensor>(std::move(tensor))}; }
    static Constant of_integers(const Shape& shape, const Shape& values);
};

Constant decode_constant(const onnx::TensorProto& proto);

/// Reads a serialised TensorProto: a `.pb` file of an ONNX test-data folder.
Constant read_constant(const Path& file);

}  // namespace convscope::onnx_import
