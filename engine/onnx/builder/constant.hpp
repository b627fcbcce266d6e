#pragma once

#include <memory>

#include "engine/base/elements.hpp"
#include "engine/base/files.hpp"
#include "engine/graph/operators.hpp"
#include "engine/onnx/builder/external_data.hpp"

namespace onnx {
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// TensorProto's types of ordinary numbers, under its own codes.
enum class DataType : std::uint8_t {
    Float = 1,
    Uint8 = 2,
    Int8 = 3,
    Uint16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    Bool = 9,
    Float16 = 10,
    Double = 11,
    Uint32 = 12,
    Uint64 = 13,
};

/// Throws Unsupported for any other code.
DataType data_type_of(std::int64_t code);
ElementType element_type_of(DataType type);

/// A value that is known when the model is loaded.
struct Constant {
    SharedTensor tensor;
    /// The exact values, if they are int32 or int64: ONNX's types for shapes and axes.
    std::shared_ptr<const Shape> integers;
    DataType type = DataType::Float;

    static Constant of(Tensor tensor) { return {std::make_shared<Tensor>(std::move(tensor))}; }
    /// Makes an integer constant, wrapping each value into the range of `type`.
    static Constant of_integers(const Shape& shape, Shape values, DataType type = DataType::Int64);

    Shape as_integers() const;
};

/// Truncates to an int64, saturating at its limits. NaN becomes zero.
std::int64_t saturated(long double value);

/// Without `external_data`, the values must be in the proto.
Constant decode_constant(const onnx::TensorProto& proto, ExternalData* external_data = nullptr);
/// Decodes a sparse tensor into a dense one.
Constant decode_constant(const onnx::SparseTensorProto& proto, ExternalData* external_data);

/// Reads a serialised TensorProto: a `.pb` file of an ONNX test-data folder.
Constant read_constant(const Path& file);

}  // namespace convscope::onnx_import
