#pragma once

#include <optional>
#include <vector>

#include "engine/base/errors.hpp"
#include "engine/graph/graph.hpp"
#include "engine/onnx/builder/constant.hpp"

namespace convscope::onnx_import {

/// What a name in the model stands for: a tensor of the graph, or a constant.
struct Value {
    Shape shape;                      ///< In the model's own layout.
    DataType type = DataType::Float;  ///< The model's type. Every type is held as float32.
    bool is_channels_last = false;    ///< See TensorDesc. Never set for a constant.
    std::optional<TensorId> tensor;
    Constant constant;

    static Value of(const Constant& constant) {
        return {.shape = constant.tensor->shape, .type = constant.type, .constant = constant};
    }
    static Value of(float number) { return of(Constant::of({{}, {number}})); }
    static Value of_integers(const Shape& shape, Shape values, DataType type = DataType::Int64) {
        return of(Constant::of_integers(shape, std::move(values), type));
    }

    /// Relabels the value's type without converting it. Its numbers must fit the new type.
    Value typed(DataType other) const {
        Value value = *this;
        value.type = value.constant.type = other;
        if (value.is_float()) value.constant.integers.reset();
        return value;
    }

    bool is_float() const { return element_type_of(type).kind == ElementKind::Float; }
    bool is_constant() const { return !tensor; }
    int rank() const { return static_cast<int>(shape.size()); }
    std::int64_t count() const { return element_count(shape); }
    TensorDesc info() const { return TensorDesc::of(shape, is_channels_last); }
    Shape stored_shape() const { return info().stored_shape(); }
    int stored_axis(int axis) const {
        if (!is_channels_last || axis < rank() - 3) return axis;
        return axis == rank() - 1 ? rank() - 3 : axis + 1;
    }
};

using Values = std::vector<Value>;

}  // namespace convscope::onnx_import
