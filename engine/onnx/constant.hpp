#pragma once

#include <memory>

#include "engine/base/elements.hpp"
#include "engine/base/files.hpp"
#include "engine/graph/operators.hpp"
#include "engine/onnx/side_files.hpp"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// A value that is known when the model is loaded.
struct Constant {
    SharedTensor tensor;
    /// The exact values, if they are int32 or int64: ONNX's types for shapes and axes.
    std::shared_ptr<const Shape> integers;
    bool is_float = true;
    ElementType stored_type;

    static Constant of(Tensor tensor) { return {std::make_shared<Tensor>(std::move(tensor))}; }
    static Constant of_integers(const Shape& shape, Shape values);

    Shape as_integers() const;
};

constexpr int kBoolType = 9;  // TensorProto::BOOL

/// Of one of TensorProto's data types. Throws Unsupported unless it is an ordinary number.
ElementType element_type_of(int data_type);

/// Truncated, and held within int64. NaN is zero.
std::int64_t saturated(long double value);

/// Without `side_files`, the values must be in the proto.
Constant decode_constant(const onnx::TensorProto& proto, SideFiles* side_files = nullptr);

/// Reads a serialised TensorProto: a `.pb` file of an ONNX test-data folder.
Constant read_constant(const Path& file);

}  // namespace convscope::onnx_import
